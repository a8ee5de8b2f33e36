package check

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/results"
)

// maxChoices is the most actions that a list of states is checked under.
const maxChoices = 4096

// Finite returns every start and every action, if the world has few of each.
func (s *System) Finite() (starts, actions [][]float64, ok bool) {
	var choices [][]float64
	end := len(s.Inputs) - 1
	if s.listers != nil {
		end -= len(s.draws)
	}
	for _, input := range s.Inputs[len(s.State):end] {
		choices = append(choices, values(input, maxChoices))
	}
	if actions = combinations(choices, maxChoices); actions == nil {
		return nil, nil, false
	}
	starts, ok = s.starts()
	return starts, actions, ok
}

// checkStates is the check of an invariant that lists its states: it runs every transition.
func (s *System) checkStates(claim Claim) error {
	starts, actions, ok := s.Finite()
	if !ok {
		return errors.New("a list of states needs a world with few starts and few actions")
	}
	earliest := map[string]int{}
	for _, visit := range claim.Invariant.States {
		if len(visit.State) != len(s.State) || visit.Step < 0 {
			return errors.New("a listed state has the wrong length, or a step below 0")
		}
		earliest[lists.Key(visit.State)] = visit.Step
	}
	listed := func(state []float64, by int) bool {
		step, ok := earliest[lists.Key(state)]
		return ok && step <= by
	}
	if slices.ContainsFunc(starts, func(start []float64) bool { return !listed(start, 0) }) {
		return errors.New("a start is not listed at step 0")
	}
	if claim.Beyond != nil && listed(claim.Beyond.State, s.Steps-1) {
		return errNotBeyond
	}
	worst := map[results.Equality]Match{
		results.Bits: Identical, results.Reals: Rounded, results.WithinTolerance: Excused, results.Distribution: Rounded,
	}[claim.Equality]
	for _, visit := range claim.Invariant.States {
		for _, action := range s.Legal(visit.State, actions) {
			successors, match := s.Successors(Point{State: visit.State, Action: action})
			missing := slices.IndexFunc(successors, func(next []float64) bool { return !listed(next, visit.Step+1) })
			switch {
			case s.Spent():
				return errors.New("the list of states is too long to check")
			case match > worst:
				return fmt.Errorf("the model differs from the world at state %v and action %v", visit.State, action)
			case missing >= 0 && visit.Step < s.Steps-1:
				return fmt.Errorf("state %v can be reached at step %d, and is not listed by then", successors[missing], visit.Step+1)
			}
		}
	}
	return nil
}
