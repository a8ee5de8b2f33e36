package check

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ringfence/ringfence/results"
)

// The most actions that a list of states is checked under, and the most components of one.
const maxChoices, maxChoiceSize = 4096, 64

// Finite returns the one start and every action, if the world has no others.
func (s *System) Finite() (start []float64, actions [][]float64, ok bool) {
	for i := range s.State {
		if !s.Start(i).IsPoint() {
			return nil, nil, false
		}
		start = append(start, s.Start(i).Lo)
	}
	actions = [][]float64{nil}
	for _, input := range s.Inputs[len(s.State) : len(s.Inputs)-1] {
		count := input.Range.Hi - input.Range.Lo + 1
		isContinuous := !input.Whole && !input.Range.IsPoint()
		if isContinuous || count*float64(len(actions)) > maxChoices || len(actions[0]) == maxChoiceSize {
			return nil, nil, false
		}
		var longer [][]float64
		for _, action := range actions {
			for k := range int(count) {
				longer = append(longer, append(slices.Clip(action), input.Range.Lo+float64(k)))
			}
		}
		actions = longer
	}
	return start, actions, true
}

// checkStates is the check of an invariant that lists its states: it runs every transition.
func (s *System) checkStates(claim Claim) error {
	start, actions, ok := s.Finite()
	if !ok {
		return errors.New("a list of states needs a world with one start and few actions")
	}
	earliest := map[string]int{}
	for _, visit := range claim.Invariant.States {
		if len(visit.State) != len(start) || visit.Step < 0 {
			return errors.New("a listed state has the wrong length, or a step below 0")
		}
		earliest[Key(visit.State)] = visit.Step
	}
	listed := func(state []float64, by int) bool {
		step, ok := earliest[Key(state)]
		return ok && step <= by
	}
	if !listed(start, 0) {
		return errors.New("the start is not listed at step 0")
	}
	if claim.Beyond != nil && listed(claim.Beyond.State, s.Steps-1) {
		return errNotBeyond
	}
	worst := Identical
	if claim.Equality == results.Reals {
		worst = Rounded
	}
	for _, visit := range claim.Invariant.States {
		for _, action := range actions {
			switch out := s.Run(Point{State: visit.State, Action: action}); {
			case s.Spent():
				return errors.New("the list of states is too long to check")
			case out.Match > worst:
				return fmt.Errorf("the model differs from the world at state %v and action %v", visit.State, action)
			case !out.Ends && visit.Step < s.Steps-1 && !listed(out.Next, visit.Step+1):
				return fmt.Errorf("state %v can be reached at step %d, and is not listed by then", out.Next, visit.Step+1)
			}
		}
	}
	return nil
}

// Key returns the bits of a state.
func Key(state []float64) string {
	key := make([]byte, 0, 8*len(state))
	for _, v := range state {
		key = binary.LittleEndian.AppendUint64(key, math.Float64bits(v))
	}
	return string(key)
}
