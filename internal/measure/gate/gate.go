// Package gate compares a model with the truth on sampled transitions.
//
// A pass is evidence about what was sampled, and nothing more.
package gate

import (
	"context"
	"maps"
	"slices"

	"github.com/ringfence/ringfence/results"

	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/sim"
)

// Options describe a gate.
type Options struct {
	Seed      uint64 // rollout i uses Seed + i
	Rollouts  int
	Tolerance sim.Tolerance
	Keep      int // how many counterexamples to keep
}

// Run checks the model on every transition of a block of random rollouts, from the true states.
func Run(ctx context.Context, w sim.World, model sim.Model, o Options) (results.Gate, error) {
	type group struct {
		Tally
		checker  *Checker
		rollouts int
		failing  map[int]bool
	}
	var total Tally
	advance := work.Track(ctx, "gate", o.Rollouts)
	err := rollout.Block(ctx, w, o.Seed, o.Rollouts, func(g *group, s rollout.Step) error {
		if s.Time == 0 {
			g.checker, g.rollouts, g.failing = NewChecker(w.Spec, model, o.Tolerance), s.N, map[int]bool{}
		}
		wrong, err := g.checker.Check(ctx, s.Batch)
		for lane := range wrong {
			if wrong[lane] {
				g.Fail(g.checker, lane, Place{Episode: s.Rollout[lane], Step: s.Time}, o.Keep)
				g.failing[s.Rollout[lane]] = true
			}
		}
		g.Transitions += s.N
		g.Excused += g.checker.Excused
		return err
	}, func(g *group) {
		for _, episode := range slices.Sorted(maps.Keys(g.failing)) {
			g.FailEpisode(episode)
		}
		total.Merge(&g.Tally, o.Keep)
		advance(g.rollouts)
	})
	return total.Result(o.Rollouts, o.Tolerance), err
}
