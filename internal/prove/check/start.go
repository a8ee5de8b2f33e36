package check

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
	"github.com/ringfence/ringfence/internal/ir/tape"
	"github.com/ringfence/ringfence/internal/prove/solve"
	"github.com/ringfence/ringfence/sim"
)

// maxDrawings is the most combinations of draws that are run to list the starts.
const maxDrawings = 200_000

// A Reset is how a world begins an episode, in a builder of its own whose inputs are the draws.
type Reset struct {
	Draws []solve.Input

	laws   []graph.Law
	state  []*graph.Node
	starts *graph.Node // holds for the draws that can be made, and that raise nothing
	ranges []interval.Interval
	whole  map[*graph.Node]bool
	tape   *tape.Tape
}

// declaredStart returns a spec's START as draws.
func declaredStart(spec sim.Spec) *graph.Start {
	var b graph.Builder
	start := &graph.Start{}
	for _, component := range spec.Start {
		n := b.Const(component.Low)
		if !component.Fixed && component.Low != component.High {
			n = b.Input(len(start.Draws))
			start.Draws = append(start.Draws, graph.Draw{Law: graph.Unit, Low: component.Low, High: component.High})
		}
		start.State = append(start.State, n)
	}
	for _, variable := range spec.Hidden {
		start.Hidden = append(start.Hidden, b.Const(variable.Start))
	}
	return start
}

// newReset bounds the starts. The idle components start as 0.
func (s *System) newReset(start *graph.Start) (*Reset, error) {
	r := &Reset{}
	for _, draw := range start.Draws {
		r.Draws = append(r.Draws, solve.Input{Range: interval.Of(draw.Low, draw.High).Meet(interval.Finite), Whole: draw.IsWhole()})
		r.laws = append(r.laws, draw.Law)
	}
	b := solve.New(&graph.Builder{}, r.Draws, s.Budget)
	one := func(n *graph.Node) *graph.Node { return b.Rebuild([]*graph.Node{n}, nil)[0] }
	possible := b.Bool(true)
	for i, draw := range start.Draws {
		if draw.Law == graph.Below || draw.Law == graph.Masked {
			possible = b.All(possible, b.Any(b.Not(one(draw.When)), b.Apply(graph.Less, b.Input(i), one(draw.Count))))
		}
	}
	r.starts = possible
	for _, raise := range start.Raises {
		if !raise.Escape {
			r.starts = b.All(r.starts, b.Not(one(raise.When)))
		} else if b.Solve(possible, one(raise.When)).Status != solve.Impossible {
			return nil, fmt.Errorf("a proof needs every start, and reset may leave what was compiled: %w", &raise)
		}
	}
	r.state = b.Rebuild(slices.Concat(start.State, start.Hidden), nil)
	for i := range r.state {
		if s.idle[i] {
			r.state[i] = b.Const(0)
		}
	}
	v := b.Look(solve.Case{Given: r.starts, Goal: b.Bool(true), Values: r.state})
	if v == nil {
		return nil, errors.New("a proof needs a world that can start")
	}
	for i, n := range v.Values {
		if !v.Range(n).IsFinite() {
			return nil, fmt.Errorf("a proof needs finite starts, and %s starts as %v", s.Names[i], v.Range(n).Hi)
		}
		r.ranges = append(r.ranges, v.Range(n))
	}
	r.tape = tape.New(append(slices.Clone(r.state), r.starts)...)
	r.whole = solve.Wholes(r.tape.Nodes, r.Draws)
	return r, nil
}

// At returns the start that some draws give, if they give one.
func (r *Reset) At(draws []float64) (state []float64, ok bool) {
	r.tape.Run(draws)
	return r.tape.Values(r.state), r.tape.Holds(r.starts)
}

// Start bounds the values that a component starts with.
func (s *System) Start(i int) interval.Interval { return s.Reset.ranges[i] }

// spread returns the width over which a component starts uniformly, whatever the others start as,
// or else 0. It may then be rounded to float32, if that is allowed.
func (s *System) spread(i int, allowRounding bool) float64 {
	r := s.Reset
	n := r.state[i]
	for n.Op != graph.Input {
		isAffine := slices.Contains([]graph.Op{graph.Add, graph.Mul, graph.Div}, n.Op) && n.Args[1].IsConst()
		if !isAffine && n.Op != graph.Neg && (n.Op != graph.Float32 || !allowRounding) {
			return 0
		}
		n = n.Args[0]
	}
	others := []*graph.Node{r.starts}
	for j, other := range r.state {
		if j != i && s.IsRead(j) {
			others = append(others, other)
		}
	}
	s.Used += len(r.tape.Nodes)
	if !s.IsRead(i) || r.laws[int(n.Value)] != graph.Unit || slices.Contains(graph.Sorted(others...), n) {
		return 0
	}
	return s.Start(i).Hi - s.Start(i).Lo
}

// starts returns every start, if there are few.
func (s *System) starts() (starts [][]float64, ok bool) {
	r := s.Reset
	choices := lists.Make(len(r.Draws), r.representatives)
	drawings := combinations(choices, maxDrawings)
	listed := map[string]bool{}
	for _, draws := range drawings {
		s.Used += len(r.tape.Nodes) / 2
		if s.Spent() {
			return nil, false
		}
		if state, ok := r.At(draws); ok && !listed[lists.Key(state)] {
			starts, listed[lists.Key(state)] = append(starts, state), true
		}
	}
	return starts, starts != nil
}

// representatives returns values of a draw that between them give all that any value does, or nil.
// A real draw has few only if it is just compared with constants, as for a choice by weights.
func (r *Reset) representatives(i int) []float64 {
	draw := r.Draws[i]
	isDraw := func(n *graph.Node) bool { return n.Op == graph.Input && int(n.Value) == i }
	if draw.Whole && slices.ContainsFunc(r.tape.Nodes, isDraw) {
		return values(draw, maxDrawings)
	}
	if slices.ContainsFunc(r.state, isDraw) {
		return nil
	}
	marks := []float64{draw.Range.Lo}
	for _, n := range r.tape.Nodes {
		if k := slices.IndexFunc(n.Args, isDraw); k >= 0 {
			if !n.Op.IsCondition() || !n.Args[1-k].IsConst() {
				return nil
			}
			marks = append(marks, n.Args[1-k].Value, interval.Above(n.Args[1-k].Value))
		}
	}
	slices.Sort(marks)
	return slices.DeleteFunc(slices.Compact(marks), func(v float64) bool { return !draw.Range.Contains(v) })
}

// values returns all that an input takes, or nil if there are more than so many.
func values(input solve.Input, most int) []float64 {
	count := input.Range.Hi - input.Range.Lo + 1
	if !input.Whole && !input.Range.IsPoint() || count > float64(most) {
		return nil
	}
	return lists.Range(input.Range.Lo, int(count))
}

// combinations returns every way to take one of each list, or nil if there are more than so many.
func combinations(choices [][]float64, most int) [][]float64 {
	const maxLength = 64
	count := 1
	for _, list := range choices {
		if count *= len(list); count > most || len(choices) > maxLength {
			return nil
		}
	}
	return lists.Product(choices)
}
