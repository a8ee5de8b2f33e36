package plan

import (
	"cmp"
	"context"
	"fmt"

	"github.com/ringfence/ringfence/results"
)

const (
	fewestCandidates = 20
	maxNumbers       = 1 << 27 // in one decision's candidates, which is a gibibyte
)

// Sampling returns the kind of the sampler with this name.
func Sampling(name results.PlannerName) Kind {
	return func(_ context.Context, t Task) (Planner, error) {
		s := Default(name).with(t.Asked)
		switch depth := s.Blocks * s.Hold; {
		case s.Commit > depth:
			return nil, fmt.Errorf("a planner cannot commit to %d steps when it looks %d ahead", s.Commit, depth)
		case float64(s.Candidates)*float64(depth*t.World.Action.Size()) > maxNumbers:
			return nil, fmt.Errorf("%d candidates of %d steps are over the limit of %d numbers", s.Candidates, depth, maxNumbers)
		case t.Asked.Candidates > 0:
			return s, nil
		}
		return s.Fit(t), nil
	}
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
