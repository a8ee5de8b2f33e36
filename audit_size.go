package ringfence

import (
	"context"

	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/verdict"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// This file gives an audit's planners other sizes than usual, where those could reach no verdict.

const (
	// passingEpisodes is about what it takes to show that a small loss is under the default limit.
	passingEpisodes = 256
	// leanRatio is how many times fewer candidates a sampler may try, to leave time for those episodes.
	leanRatio = 4
	// steadyRatio is how many times wider an erratic beam is made.
	steadyRatio = 4
)

// newMatch sizes a planner for its share of the audit.
func (a *auditor) newMatch(ctx context.Context, kind namedKind) (*match, error) {
	shares := len(a.kinds)
	if a.world.Spec.IsContest() && len(a.options.Planners) == 0 { // the others take little time, or do not suit it
		shares = 1
	}
	m, err := a.sized(ctx, kind, a.options.Size, shares)
	if err == nil && sim.TraitsOf(a.model.Sim).Batcher != nil && m.Planner.Traits().Judges {
		m, err = a.lean(ctx, m)
	}
	if err == nil {
		err = m.addFullSize(ctx)
	}
	if err != nil || m.Full == nil || m.Full.Traits().Size.States == 0 {
		return m, err
	}
	return a.listed(ctx, m)
}

func (a *auditor) sized(ctx context.Context, kind namedKind, size SizeOptions, shares int) (*match, error) {
	m, err := newMatch(ctx, a.world, a.model, kind, PlayOptions{Seed: a.options.Seed, Size: size, Tolerance: a.options.Tolerance}, shares)
	if err == nil {
		m.Imagine = DefaultEpisodes
	}
	return m, err
}

// lean is for a batched model. That is usually learned, and so wrong at every step, and only many episodes can pass
// it. A sampler leaves time for as many of those as it can, without looking less far or becoming too weak.
func (a *auditor) lean(ctx context.Context, m *match) (*match, error) {
	usual := m.Planner.Traits().Size
	for episodes := passingEpisodes; episodes >= passingEpisodes/2; episodes = episodes * 3 / 4 {
		lean, err := a.sized(ctx, m.kind, m.asked, m.shares*episodes/plan.Wanted)
		if err != nil {
			return nil, err
		}
		if size := lean.Planner.Traits().Size; size.Blocks == usual.Blocks && leanRatio*size.Candidates >= usual.Candidates {
			lean.shares = m.shares
			return lean, nil
		}
	}
	return m, nil
}

// listed is for a search that could list the states only on the faster side. They are few, then, and a list is
// worth more than any other planner, so it may take all of the time to list them on both.
func (a *auditor) listed(ctx context.Context, m *match) (*match, error) {
	both, err := a.sized(ctx, m.kind, m.asked, 1)
	if err != nil || both.Planner.Traits().Size.States > 0 && both.Reference.Traits().Size.States > 0 {
		return both, err
	}
	return m, nil
}

// screen plays the first episodes of a batched model's samplers. One that loses is played at its usual
// size instead, since the loss may come of its being lean. If one can do the task, a default audit leaves
// out the beam search, whose episodes share no calls, so that it could never play enough of them to pass.
func (a *auditor) screen(ctx context.Context) error {
	if sim.TraitsOf(a.model.Sim).Batcher == nil {
		return nil
	}
	competent := false
	for i, m := range a.matches {
		if !m.Planner.Traits().Judges {
			continue
		}
		p, f, err := a.firstLook(ctx, m)
		if err != nil {
			return err
		}
		competent = competent || p.Competent
		if f.Standing != results.Over && !f.Suspect || a.crash() != nil {
			continue
		}
		usual, err := a.sized(ctx, m.kind, m.asked, len(a.kinds))
		if err != nil {
			return err
		}
		if usual.Planner.Traits().Size != p.Size {
			a.matches[i] = usual
			if err := usual.addFullSize(ctx); err != nil {
				return err
			}
		}
	}
	if !competent || len(a.options.Planners) > 0 {
		return nil
	}
	for _, m := range a.matches {
		if m.isBeam() {
			a.screened = m
		} else if a.screened != nil { // the search comes first, and leaves its share to the others
			m.shares = max(1, m.shares-1)
		}
	}
	return nil
}

// steady widens a beam whose luck would drown a loss, or pass for one. That takes far less time than to average the luck away.
func (a *auditor) steady(ctx context.Context) error {
	for i, m := range a.matches {
		size := m.Planner.Traits().Size
		if !a.foundError() || !m.isBeam() || m == a.screened || size.Reduced || m.asked.Candidates > 0 {
			continue
		}
		p, f, err := a.firstLook(ctx, m)
		if err != nil || f.Standing == results.Under || !verdict.IsErratic(p, a.result.MaxCost) || a.crash() != nil {
			return err
		}
		asked, shares := m.asked, max(1, m.shares/2)
		asked.Candidates = steadyRatio * size.Candidates
		if m.affordable()*m.shares/shares/steadyRatio < passingEpisodes/2 {
			continue
		}
		if a.matches[i], err = a.sized(ctx, m.kind, asked, shares); err != nil {
			return err
		}
	}
	return nil
}

func (a *auditor) firstLook(ctx context.Context, m *match) (p results.Play, f results.Finding, err error) {
	if p, err = a.extend(ctx, m, a.looks[0]); err == nil {
		f = verdict.Judge(p, len(a.matches), a.result.MaxCost)
	}
	return p, f, err
}

func (m *match) isBeam() bool {
	size := m.Planner.Traits().Size
	return size.Name == results.Search && size.States == 0 && !m.World.IsContest()
}
