package invariant

import (
	"iter"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/prove/check"
	"github.com/ringfence/ringfence/internal/prove/solve"
	"github.com/ringfence/ringfence/results"
)

const beyondWork = 3_000_000

// A hunt looks for a point outside an invariant at which the model is wrong.
type hunt struct {
	*search
	excluded func(state []float64) bool
	robust   bool // a tie does not count
}

// beyond aims at each way in which the programs' choices can part, near the states seen and then
// further out. It returns nil if it finds no difference.
func (s *search) beyond(outside *graph.Node, equality results.Equality, excluded func([]float64) bool) (found *check.Point) {
	if s.Spec.Players != nil { // a board that no game can reach shows nothing
		return nil
	}
	h := hunt{s, excluded, equality != results.Bits}
	radii := []float64{2 * s.extent(), 100 * s.extent()}
	switch equality { // far enough out, rounding alone parts two ways to write a formula
	case results.Bits:
		radii = append(radii, 1e12)
	case results.WithinTolerance:
		radii = radii[:1]
	}
	s.Limit = max(s.Limit, s.Used+len(radii)*beyondWork) // a late proof still deserves the right verdict
	for i := 0; i < len(s.wrong) && found == nil; i++ {  // met on the way to the proof
		found = h.near(s.wrong[i])
	}
	for i := 0; i < len(radii) && found == nil; i++ {
		c := s.Comparison(s.All(s.within(radii[i]), outside, s.Not(s.World.Raises)))
		s.Within(beyondWork>>i, func() {
			if s.bystanders != nil {
				found = h.aim(s.withoutBystanders(c))
			}
			if found == nil {
				found = h.aim(c)
			}
		})
	}
	return found
}

// extent returns a size for the states seen.
func (s *search) extent() float64 {
	size := 10.0
	for _, state := range s.seen {
		size = max(size, slices.Max(state), -slices.Min(state))
	}
	return math.Ceil(size)
}

func (s *search) within(radius float64) *graph.Node {
	box := s.Bool(true)
	for i, component := range s.State {
		if !s.bystanders[i] {
			box = s.All(box, s.Between(component, -radius, radius))
		}
	}
	return box
}

func (h hunt) aim(c solve.Case) *check.Point {
	if h.Spent() || check.Differences(c.Values) == nil {
		return nil
	}
	v := h.Look(c)
	if v == nil {
		return nil
	}
	open := check.Differences(v.Values)
	if choice := check.FirstUnshared(open, nil); choice != nil {
		halves := h.Split(v.Case, choice)
		if found := h.aim(halves[0]); found != nil {
			return found
		}
		return h.aim(halves[1])
	}
	apart := h.Bool(false)
	for pair := range slices.Chunk(open, 2) {
		gap := h.Apply(graph.Abs, h.Apply(graph.Sub, pair[0], pair[1]))
		apart = h.Any(apart, h.Not(h.Apply(graph.LessEq, gap, h.Const(2*check.Tolerance))))
	}
	for _, goal := range []*graph.Node{v.Goal, h.All(v.Goal, apart)} {
		answer := h.ask(quickWork/4, v.Given, goal)
		if open == nil || answer.Status != solve.Found {
			break
		}
		if found := h.near(answer.Point); found != nil {
			return found
		}
	}
	return nil
}

func (h hunt) near(inputs []float64) *check.Point {
	for p := range h.around(inputs) {
		p.State = h.plausible(p.State)
		wrong := h.IsWrongAt(p)
		for k := 0; k < 4 && wrong && h.robust; k++ {
			wrong = h.IsWrongAt(check.Point{State: h.shaken(p.State, 10*h.PastTies()), Action: p.Action})
		}
		if wrong && h.excluded(p.State) {
			return &p
		}
	}
	return nil
}

// plausible returns a state with its own observation, in which the hidden variables that were never
// seen to change have not. To miss a flag that nothing sets is no fault of a model.
func (s *search) plausible(state []float64) []float64 {
	state = slices.Clone(state)
	for i := s.Observed(); i < len(state); i++ {
		if !slices.ContainsFunc(s.seen, func(seen []float64) bool { return seen[i] != s.seen[0][i] }) {
			state[i] = s.seen[0][i]
		}
	}
	return s.Observe(state)
}

// around yields the solver's point rounded, then as it is, and then others ever further from it.
func (s *search) around(inputs []float64) iter.Seq[check.Point] {
	state, action := s.PointOf(inputs).State, s.PointOf(inputs).Action
	return func(yield func(check.Point) bool) {
		rounded := lists.Map(state, func(v float64) float64 { return math.Round(v*1000)/1000 + 0 })
		more := yield(check.Point{State: rounded, Action: action}) && yield(check.Point{State: state, Action: action})
		for try := 0; try < 24 && more; try++ {
			more = yield(check.Point{State: s.shaken(state, math.Ldexp(1, try/2-8)), Action: s.action(s.stream, false)})
		}
	}
}

func (s *search) shaken(state []float64, by float64) []float64 {
	moved := make([]float64, len(state))
	for i, v := range state {
		moved[i] = v + s.stream.Uniform(-by, by)
		if s.Inputs[i].Whole {
			moved[i] = math.Round(moved[i]) + 0
		}
	}
	return moved
}
