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
	Tolerated       // they differ by more than that, but within [Tolerance]
	Accepted        // they differ by about what float32 loses, within the problem's tolerance
	Excused         // that is so only once the model is given the numbers behind the observation
	Unclear         // one escapes, only the world crashes, or the tolerance hides more than rounding
	Wrong
)

// An Outcome is one transition of the world, and how the model's compares.
type Outcome struct {
	Next  []float64
	Ends  bool // the world terminates, truncates, crashes or escapes
	Match Match
}

// Run steps both programs at one point.
func (s *System) Run(p Point) Outcome {
	t := s.tape
	t.Run(slices.Concat(p.State, p.Action))
	s.Used += len(t.Nodes)/2 + 10
	want, broken := s.numbers(s.World)
	ends := broken || t.Holds(s.World.Done) || t.Holds(s.truncated) || t.Holds(s.World.Escapes)
	out := Outcome{Next: want[:len(s.State)], Ends: ends, Match: s.outcomeMatch(want, broken, s.Model)}
	if out.Match == Wrong && s.Excuses() && s.outcomeMatch(want, broken, s.unrounded) <= Accepted {
		out.Match = Excused
	}
	return out
}

// numbers returns the next state and the reward of the last run.
func (s *System) numbers(of Transition) (values []float64, crashes bool) {
	values = append(s.tape.Values(of.Next), s.tape.Value(of.Reward))
	return values, s.tape.Holds(of.Raises) || slices.ContainsFunc(values, isNotFinite)
}

func (s *System) outcomeMatch(want []float64, broken bool, model Transition) (worst Match) {
	got, crashes := s.numbers(model)
	switch t := s.tape; {
	case t.Holds(s.World.Escapes) || t.Holds(model.Escapes) || broken && !crashes:
		return Unclear
	case broken:
		return Identical
	case crashes || t.Holds(s.World.Done) != t.Holds(model.Done):
		return Wrong
	}
	for i := range want {
		worst = max(worst, s.match(min(i, s.Observed()), want[i], got[i]))
	}
	return worst
}

func isNotFinite(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }

// match compares component j of the observation, or the reward that follows the last.
func (s *System) match(j int, want, got float64) Match {
	switch gap := math.Abs(want - got); {
	case math.Float64bits(want) == math.Float64bits(got):
		return Identical
	case gap > Tolerance && (!s.rounds || !s.tolerance.Accepts(j, want, got)):
		return Wrong
	case gap > single.band*max(1, math.Abs(want)):
		return Unclear
	case gap > Tolerance:
		return Accepted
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
