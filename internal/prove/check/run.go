package check

import (
	"math"
	"slices"
)

// A Match says how alike the two programs are at one point. Later values are worse.
type Match int

// The matches.
const (
	Identical Match = iota
	Rounded         // they differ in the last digits
	Tolerated       // they differ by more than that, but within the tolerance
	Unclear         // one escapes, or only the world crashes
	Wrong
)

// An Outcome is one transition of the world, and how the model's compares.
type Outcome struct {
	Next  []float64
	Ends  bool // the world terminates, crashes or escapes
	Match Match
}

// Run steps both programs at one point.
func (s *System) Run(p Point) Outcome {
	t := s.tape
	t.Run(slices.Concat(p.State, p.Action))
	s.Used += len(t.Nodes)/2 + 10
	numbers := func(of Transition) (values []float64, crashes bool) {
		values = append(t.Values(of.Next), t.Value(of.Reward))
		return values, t.Holds(of.Raises) || slices.ContainsFunc(values, isNotFinite)
	}
	want, broken := numbers(s.World)
	got, crashes := numbers(s.Model)
	out := Outcome{Next: want[:len(s.State)], Ends: broken || t.Holds(s.World.Done) || t.Holds(s.World.Escapes)}
	switch {
	case t.Holds(s.World.Escapes) || t.Holds(s.Model.Escapes) || broken && !crashes:
		out.Match = Unclear
	case broken:
	case crashes || t.Holds(s.World.Done) != t.Holds(s.Model.Done):
		out.Match = Wrong
	default:
		for i := range want {
			out.Match = max(out.Match, match(want[i], got[i]))
		}
	}
	return out
}

func isNotFinite(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }

func match(want, got float64) Match {
	switch gap := math.Abs(want - got); {
	case math.Float64bits(want) == math.Float64bits(got):
		return Identical
	case gap > Tolerance:
		return Wrong
	case gap > 1e-13*max(1, math.Abs(want)):
		return Tolerated
	}
	return Rounded
}

// PointOf returns the state and the action among the inputs.
func (s *System) PointOf(inputs []float64) Point {
	return Point{State: inputs[:len(s.State):len(s.State)], Action: inputs[len(s.State) : len(inputs)-1]}
}

// IsWrongAt reports whether p is a state with an allowed action, at which the model is wrong.
func (s *System) IsWrongAt(p Point) bool {
	if len(p.State) != len(s.State) || len(p.Action) != len(s.Spec.Actions) {
		return false
	}
	for i, v := range slices.Concat(p.State, p.Action) {
		if input := s.Inputs[i]; !input.Range.Contains(v) || input.Whole && i >= len(s.State) && v != math.Floor(v) {
			return false
		}
	}
	return s.Run(p).Match == Wrong
}
