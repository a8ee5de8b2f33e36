// Package gate compares a model with the truth on sampled transitions.
//
// A pass is evidence about what was sampled, and nothing more.
package gate

import (
	"context"
	"maps"
	"slices"
	"sync"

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
	Keep      int     // how many counterexamples to keep
	Sample    *Sample // if not nil, it is offered the failures
}

// Run checks the model on every transition of a block of random rollouts, from the true states.
func Run(ctx context.Context, w sim.World, model sim.Model, o Options) (results.Gate, error) {
	type group struct {
		Tally
		checker *Checker
		first   int
		errors  []moments // by rollout, from the first
		failing map[int]bool
	}
	again := func(episode int) (sim.Path, error) { return rollout.Path(ctx, w, o.Seed+uint64(episode)) }
	var total Tally
	study, newChecker := newStudy(w.Spec, w.Model, model, o.Tolerance)
	checkers := sync.Pool{New: func() any { return newChecker() }}
	advance := work.Track(ctx, "gate", o.Rollouts)
	err := rollout.Block(ctx, w, o.Seed, o.Rollouts, func(g *group, s rollout.Step) error {
		if s.Time == 0 {
			g.checker, g.failing = checkers.Get().(*Checker), map[int]bool{}
			g.first, g.errors = s.Rollout[0], make([]moments, s.N)
		}
		g.checker.followDraws(s.Time)
		wrong, err := g.check(ctx, g.checker, s.Batch, o, func(lane int) origin {
			return origin{Place{Episode: s.Rollout[lane], Step: s.Time}, again}
		})
		if err != nil {
			return err
		}
		g.checker.measure(func(lane int) *moments { return &g.errors[s.Rollout[lane]-g.first] })
		for _, lane := range wrong {
			g.failing[s.Rollout[lane]] = true
		}
		return nil
	}, func(g *group) {
		checkers.Put(g.checker)
		for _, episode := range slices.Sorted(maps.Keys(g.failing)) {
			g.FailEpisode(episode)
		}
		total.Merge(&g.Tally, o.Keep)
		for _, errors := range g.errors {
			total.errors.add(errors)
		}
		advance(len(g.errors))
	})
	if err != nil {
		return results.Gate{}, err
	}
	o.Sample.count(total.Transitions, o.Rollouts)
	return study.conclude(ctx, total.Result(w.State, o.Rollouts, o.Tolerance), o.Keep)
}
