package invariant

import (
	"cmp"
	"fmt"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/prove/check"
	"github.com/ringfence/ringfence/results"
)

// Limits on a list of states.
const (
	maxStates     = 100_000
	enumerateWork = 12_000_000
	gameWork      = 48_000_000 // a game gets the share of the clauses too, which cannot describe its boards
)

// enumerate lists the reachable states of a small finite world, breadth first. It reports whether
// that settled the matter.
func (s *search) enumerate(work int) (result Result, settled bool) {
	starts, actions, ok := s.Finite()
	if !ok {
		return Result{}, false
	}
	s.Limit = max(s.Limit, s.Used+work)
	worst, stop := check.Identical, s.Used+work
	var visits []check.Visit
	var listed lists.Set[string]
	for _, start := range starts {
		visits = append(visits, check.Visit{State: start})
		listed.Add(lists.Key(start))
	}
	for i := 0; i < len(visits); i++ {
		if len(visits) > maxStates || s.Used > stop || s.Spent() {
			return Result{}, false
		}
		for _, action := range s.Legal(visits[i].State, actions) {
			point := check.Point{State: visits[i].State, Action: action}
			successors, match := s.Successors(point)
			if match > check.Excused || match > check.Rounded && !s.Rounds() {
				return Result{Tried: "among the reachable states, " + s.parting(point)}, true
			}
			worst = max(worst, match)
			for _, next := range successors {
				if step := visits[i].Step + 1; step < s.Steps && listed.Add(lists.Key(next)) {
					visits = append(visits, check.Visit{Step: step, State: next})
				}
			}
		}
	}
	equality := map[check.Match]results.Equality{check.Identical: results.Bits, check.Rounded: results.Reals}[worst]
	claim := s.claim(cmp.Or(equality, results.WithinTolerance), worst == check.Excused)
	claim.Invariant.States = visits
	s.seen = s.seen[:0]
	observed := map[string]bool{}
	for _, visit := range visits {
		s.seen = append(s.seen, visit.State)
		observed[lists.Key(visit.State[:s.Observed()])] = true
	}
	inside := func(observation []float64) bool { return observed[lists.Key(observation)] }
	if s.listsDraws {
		claim.Equality = results.Distribution
	} else {
		claim.Beyond = s.beyond(s.Bool(true), claim.Equality, func(state []float64) bool { return !listed[lists.Key(state)] })
	}
	line := fmt.Sprintf("the state is one of %d that are listed", len(visits))
	return s.checked(claim, Region{[]string{line}, inside}), true
}
