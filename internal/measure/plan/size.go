package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

const (
	fewestCandidates = 20
	maxNumbers       = 1 << 27 // in one decision's candidates, which is a gibibyte

	fallTrials        = 7
	slowestFall       = 15 // steps
	holdsInAFall      = 3
	shortestLookahead = 8
)

// Sampling returns the kind of the sampler with this name.
func Sampling(name results.PlannerName) Kind {
	return func(ctx context.Context, t Task) (Planner, error) {
		fall, err := fallTime(ctx, t.World)
		if err != nil {
			return nil, err
		}
		s := Default(name).For(t.World.Model, t.Model)
		if fall > 0 {
			s = s.with(results.SizeOptions{Hold: max(1, fall/holdsInAFall)})
		}
		s = s.with(t.Asked)
		switch depth := s.Blocks * s.Hold; {
		case s.Commit > depth:
			return nil, fmt.Errorf("a planner cannot commit to %d steps when it looks %d ahead", s.Commit, depth)
		case float64(s.Candidates)*float64(depth*t.World.Action.Size()) > maxNumbers:
			return nil, fmt.Errorf("%d candidates of %d steps are over the limit of %d numbers", s.Candidates, depth, maxNumbers)
		case t.Asked.Candidates > 0:
			return s, nil
		case fall > 0:
			return s.fitFast(t, fall), nil
		}
		return s.Fit(t), nil
	}
}

// fallTime returns the median steps in which random play ends an episode of a fast plant, or 0 if the
// world is none. A fast plant has real-valued states, and most of its episodes end within slowestFall.
func fallTime(ctx context.Context, w sim.World) (int, error) {
	if !slices.ContainsFunc(w.State.Kinds, func(kind sim.Kind) bool { return kind != sim.Integer }) {
		return 0, nil
	}
	w.Horizon = min(w.Horizon, slowestFall)
	paths, err := rollout.Paths(ctx, w, 0, fallTrials)
	if err != nil {
		return 0, err
	}
	var times []int
	for _, path := range paths {
		if path.Done {
			times = append(times, len(path.Actions))
		}
	}
	if len(times) <= fallTrials/2 {
		return 0, nil
	}
	slices.Sort(times)
	return times[fallTrials/2], nil
}

// fitFast is [Sampler.Fit] for a fast plant, which falls if left alone. So it still decides at every
// step, and first gives up looking further ahead than it takes to fall twice.
func (s Sampler) fitFast(t Task, fall int) Sampler {
	full := s
	if t.Asked.Lookahead == 0 && t.Episodes(s.Cost(t.World.Horizon)) < Wanted {
		depth := max(2*fall, shortestLookahead, s.Commit)
		s.Blocks = min(s.Blocks, (depth+s.Hold-1)/s.Hold)
	}
	t.Asked.Commit = s.Commit
	s = s.Fit(t)
	s.Reduced = s != full
	return s
}

// with applies what was asked for. The lookahead is rounded up to whole blocks.
func (s Sampler) with(asked results.SizeOptions) Sampler {
	depth := cmp.Or(asked.Lookahead, s.Blocks*s.Hold)
	s.Candidates = cmp.Or(asked.Candidates, s.Candidates)
	s.Commit = cmp.Or(asked.Commit, s.Commit)
	s.Hold = cmp.Or(asked.Hold, min(s.Hold, (depth+3)/4))
	s.Blocks = (depth + s.Hold - 1) / s.Hold
	s.NoAxial = asked.NoAxial
	return s
}

// Fit returns the sampler at the largest size that leaves time for [Wanted] episodes. It first decides
// less often, and then tries fewer candidates. Only where even a few episodes would not fit does it
// play a whole block between decisions.
func (s Sampler) Fit(t Task) Sampler {
	full, mayCommit := s, t.Asked.Commit == 0
	episodes := func() int { return t.Episodes(s.Cost(t.World.Horizon)) }
	for mayCommit && episodes() < Wanted && s.Commit < s.Hold/2 {
		s.Commit++
	}
	for episodes() < Wanted && s.Candidates > fewestCandidates {
		s.Candidates = max(fewestCandidates, s.Candidates*3/4)
	}
	if mayCommit && episodes() < Wanted/4 {
		s.Commit = s.Hold
	}
	s.Reduced = s != full
	return s
}
