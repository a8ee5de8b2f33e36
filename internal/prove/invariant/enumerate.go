package invariant

import (
	"fmt"

	"github.com/ringfence/ringfence/internal/prove/check"
	"github.com/ringfence/ringfence/results"
)

// Limits on a list of states.
const (
	maxStates     = 100_000
	enumerateWork = 12_000_000
)

// enumerate lists the reachable states of a small finite world, breadth first. It reports whether
// that settled the matter.
func (s *search) enumerate(work int) (result Result, settled bool) {
	start, actions, ok := s.Finite()
	if !ok {
		return Result{}, false
	}
	s.Limit = max(s.Limit, s.Used+work)
	claim, stop := check.Claim{Equality: results.Bits}, s.Used+work
	visits, listed := []check.Visit{{State: start}}, map[string]bool{check.Key(start): true}
	for i := 0; i < len(visits); i++ {
		if len(visits) > maxStates || s.Used > stop || s.Spent() {
			return Result{}, false
		}
		for _, action := range actions {
			point := check.Point{State: visits[i].State, Action: action}
			out := s.Run(point)
			if out.Match > check.Rounded {
				return Result{Tried: "among the reachable states, " + s.parting(point)}, true
			}
			if out.Match == check.Rounded {
				claim.Equality = results.Reals
			}
			if key, step := check.Key(out.Next), visits[i].Step+1; !out.Ends && step < s.Steps && !listed[key] {
				visits = append(visits, check.Visit{Step: step, State: out.Next})
				listed[key] = true
			}
		}
	}
	claim.Invariant.States = visits
	s.seen = s.seen[:0]
	observed := map[string]bool{}
	for _, visit := range visits {
		s.seen = append(s.seen, visit.State)
		observed[check.Key(visit.State[:s.Observed()])] = true
	}
	inside := func(observation []float64) bool { return observed[check.Key(observation)] }
	claim.Beyond = s.beyond(s.Bool(true), claim.Equality, func(state []float64) bool { return !listed[check.Key(state)] })
	line := fmt.Sprintf("the state is one of %d that are listed", len(visits))
	return s.checked(claim, Region{[]string{line}, inside}), true
}
