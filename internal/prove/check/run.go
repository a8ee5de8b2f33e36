package check

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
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
		return values, t.Holds(of.Raises) || slices.ContainsFunc(values, func(v float64) bool { return !interval.Point(v).IsFinite() })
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
	return Point{inputs[:len(s.State):len(s.State)], inputs[len(s.State) : len(inputs)-1]}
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

// Survey plays a few episodes, much of the time on the ends and middles of ranges, where exact
// values get hit. It returns the states seen, and the first point at which the programs part.
func (s *System) Survey() (states [][]float64, parted *Point) {
	const episodes, work = 48, 1_000_000
	stream, stop := random.New(0), s.Used+work
	steps := min(s.Steps, 500, 1+work/2/len(s.tape.Nodes))
	for episode := 0; episode == 0 || episode < episodes && parted == nil && s.Used < stop && !s.Spent(); episode++ {
		state := make([]float64, len(s.State))
		for i := range state {
			state[i] = pick(stream, s.Start(i), false, episode%2 == 0)
		}
		policy := s.heldActions(stream, steps)
		if episode < min(2*len(s.Spec.Actions), episodes/3) {
			policy = s.axis(episode)
		}
		parted = s.play(policy, state, steps, func(state []float64) bool {
			states = append(states, state)
			return true
		})
	}
	return states, parted
}

type policy func(step int) (action []float64)

func (s *System) heldActions(stream *random.Stream, steps int) policy {
	hold, marks := []int{1, 4, 15, 40, steps}[stream.Below(5)], stream.Below(3) > 0
	var action []float64
	return func(step int) []float64 {
		if step%hold == 0 {
			action = s.Action(stream, marks)
		}
		return action
	}
}

// axis returns the k-th policy that holds one component at an end, and the others nearest to 0.
func (s *System) axis(k int) policy {
	var action []float64
	for _, r := range s.Spec.Actions {
		action = append(action, min(max(0, r.Low), r.High))
	}
	action[k/2] = []float64{s.Spec.Actions[k/2].High, s.Spec.Actions[k/2].Low}[k%2]
	return func(int) []float64 { return action }
}

// play follows a policy for as long as visit allows, and returns where the programs part.
func (s *System) play(act policy, state []float64, steps int, visit func(state []float64) bool) *Point {
	for step := 0; step < steps && visit(state); step++ {
		action := act(step)
		out := s.Run(Point{state, action})
		if out.Match > Tolerated {
			return &Point{state, action}
		}
		if state = out.Next; out.Ends {
			break
		}
	}
	return nil
}

// Action draws an action: uniformly, or from the ends and middles of its ranges.
func (s *System) Action(stream *random.Stream, marks bool) []float64 {
	action := make([]float64, len(s.Spec.Actions))
	for j := range action {
		input := s.Inputs[len(s.State)+j]
		action[j] = pick(stream, input.Range, input.Whole, marks)
	}
	return action
}

func pick(stream *random.Stream, r interval.Interval, whole, marks bool) float64 {
	switch {
	case whole:
		return r.Lo + float64(stream.Below(int(r.Hi-r.Lo)+1))
	case marks || r.IsPoint():
		return []float64{r.Lo, r.Hi, r.Mid(), min(max(0, r.Lo), r.Hi)}[stream.Below(4)]
	}
	return stream.Uniform(r.Lo, r.Hi)
}

// hitTie looks for a tie that the programs break differently and that is no matter of chance. It
// plays from the starts, and from states in the invariant that hold the values of clamps and resets.
func (s *System) hitTie(invariant *graph.Node) *Point {
	const probes, steps = 256, 12
	states, parted := s.Survey()
	stream, inside, held := random.New(1), s.Region(invariant), make([][]float64, len(s.State))
	for i, next := range s.World.Next {
		for _, source := range Sources(next) {
			if source.IsConst() {
				held[i] = append(held[i], source.Value)
			}
		}
	}
	for probe := 0; probe < probes && parted == nil && !s.Spent(); probe++ {
		state := slices.Clone(states[stream.Below(len(states))])
		for i, values := range held {
			if len(values) > 0 && stream.Below(3) > 0 {
				state[i] = values[stream.Below(len(values))]
			}
		}
		parted = s.play(s.heldActions(stream, steps), state, steps, inside)
	}
	return parted
}
