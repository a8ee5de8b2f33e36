package invariant

import (
	"fmt"

	"github.com/ringfence/ringfence/internal/proof"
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
	claim, stop := proof.Claim{Equality: proof.Bits}, s.Used+work
	visits, listed := []proof.Visit{{State: start}}, map[string]bool{proof.Key(start): true}
	for i := 0; i < len(visits); i++ {
		if len(visits) > maxStates || s.Used > stop || s.Spent() {
			return Result{}, false
		}
		for _, action := range actions {
			point := proof.Point{State: visits[i].State, Action: action}
			out := s.Run(point)
			if out.Match > proof.Rounded {
				return Result{Tried: "among the reachable states, " + s.parting(point)}, true
			}
			if out.Match == proof.Rounded {
				claim.Equality = proof.Reals
			}
			if key, step := proof.Key(out.Next), visits[i].Step+1; !out.Ends && step < s.Steps && !listed[key] {
				visits, listed[key] = append(visits, proof.Visit{Step: step, State: out.Next}), true
			}
		}
	}
	claim.Invariant.States = visits
	s.seen = s.seen[:0]
	for _, visit := range visits {
		s.seen = append(s.seen, visit.State)
	}
	inside := func(state []float64) bool { return listed[proof.Key(state)] }
	claim.Beyond = s.beyond(s.Bool(true), claim.Equality, func(state []float64) bool { return !inside(state) })
	return s.checked(claim, Region{[]string{fmt.Sprintf("the state is one of %d that are listed", len(visits))}, inside}), true
}
