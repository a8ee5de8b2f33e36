package ringfence

import (
	"context"

	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/verdict"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

const (
	// passingEpisodes is about what it takes to show that a small loss is under the default limit.
	passingEpisodes = 256
	// leanRatio is how many times fewer candidates a sampler may try, to leave time for those episodes.
	leanRatio = 4
)

// newMatch sizes a planner for its share of the audit. A batched model is usually learned, and so
// wrong at every step, and only many episodes can pass it. Its samplers leave time for those, if
// they can without looking less far or becoming too weak.
func (a *auditor) newMatch(ctx context.Context, kind namedKind, o PlayOptions) (*match, error) {
	shares := len(a.kinds)
	if a.world.Spec.IsContest() && len(a.options.Planners) == 0 { // the others take little time, or do not suit it
		shares = 1
	}
	m, err := newMatch(ctx, a.world, a.model, kind, o, shares)
	if err != nil {
		return nil, err
	}
	if sim.TraitsOf(a.model.Sim).Batcher != nil && m.Planner.Traits().Judges {
		lean, err := newMatch(ctx, a.world, a.model, kind, o, m.shares*passingEpisodes/plan.Wanted)
		if err != nil {
			return nil, err
		}
		full, small := m.Planner.Traits().Size, lean.Planner.Traits().Size
		if small.Blocks == full.Blocks && leanRatio*small.Candidates >= full.Candidates {
			m = lean
		}
	}
	err = m.addFullSize(ctx)
	m.shares = shares
	return m, err
}

// screen plays the first episodes of a batched model's samplers. One that loses is played at its usual
// size instead, since the loss may come of its being lean. If one can do the task, a default audit leaves
// out the beam search, whose episodes share no calls, so that it could never play enough of them to pass.
func (a *auditor) screen(ctx context.Context) error {
	if sim.TraitsOf(a.model.Sim).Batcher == nil {
		return nil
	}
	o, competent := a.options, false
	for i, m := range a.matches {
		if !m.Planner.Traits().Judges {
			continue
		}
		p, err := a.extend(ctx, m, a.looks[0])
		if err != nil {
			return err
		}
		competent = competent || p.Competent
		if f := verdict.Judge(p, len(a.matches), a.result.MaxCost); f.Standing != results.Over && !f.Suspect {
			continue
		}
		options := PlayOptions{Seed: o.Seed, Size: o.Size, Tolerance: o.Tolerance}
		usual, err := newMatch(ctx, a.world, a.model, m.kind, options, len(a.kinds))
		if err != nil {
			return err
		}
		if usual.Planner.Traits().Size != p.Size {
			usual.Imagine, a.matches[i] = m.Imagine, usual
			if err := usual.addFullSize(ctx); err != nil {
				return err
			}
		}
	}
	for _, m := range a.matches {
		size := m.Planner.Traits().Size
		if competent && len(o.Planners) == 0 && size.Name == results.Search && size.States == 0 {
			a.screened = m
		}
	}
	return nil
}
