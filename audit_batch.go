package ringfence

import (
	"context"
	"slices"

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
	m, err := newMatch(ctx, a.world, a.model, kind, o, len(a.kinds))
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
	m.shares = len(a.kinds)
	return m, err
}

// screen takes the beam search out of a default audit of a batched model, if its first episodes show no
// loss and a sampler does nearly as well. Its episodes share no calls, so it could never play enough to pass.
func (a *auditor) screen(ctx context.Context) error {
	const nearly = 0.9
	i := slices.IndexFunc(a.matches, func(m *match) bool { return m.kind.name == results.Search })
	if i < 0 || len(a.options.Planners) > 0 || sim.TraitsOf(a.model.Sim).Batcher == nil {
		return nil
	}
	search, gain := a.matches[i], 0.0
	if search.Planner.Traits().Size.States > 0 { // it has a table, and is quick
		return nil
	}
	for _, m := range a.matches {
		p, err := a.extend(ctx, m, a.looks[0])
		if err != nil {
			return err
		}
		if m != search && p.Competent {
			gain = max(gain, p.Returns.Truth-p.Returns.Floor)
		}
	}
	p := search.Result()
	f := verdict.Judge(p, len(a.matches), a.result.MaxCost)
	if gain > 0 && gain >= nearly*(p.Returns.Truth-p.Returns.Floor) && f.Standing != results.Over && !f.Suspect {
		a.screened = search
	}
	return nil
}
