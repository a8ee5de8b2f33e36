package stepper

import (
	"math"
	"slices"
	"testing"

	"github.com/ringfence/ringfence/internal/engine/lanes/lanestest"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

// shaped returns a random function of the state, of a depth, that is often costly and monotone.
func shaped(s *lanestest.Source, state []*graph.Node, depth int) *graph.Node {
	if depth == 0 {
		offset := func() *graph.Node { return s.Apply(graph.Add, state[s.IntN(len(state))], s.Const(s.Argument())) }
		return []*graph.Node{offset(), s.Apply(graph.Hypot, offset(), offset()), s.Const(s.Argument())}[s.IntN(5)%3]
	}
	ops := []graph.Op{
		graph.Add, graph.Sub, graph.Mul, graph.Div, graph.Neg, graph.Abs, graph.Min, graph.Max, graph.Pow, graph.Sqrt, graph.Exp,
		graph.Exp, graph.Expm1, graph.Log1p, graph.Log, graph.Tanh, graph.Atan, graph.Cosh, graph.Sinh, graph.Floor, graph.Sin,
	}
	op := ops[s.IntN(len(ops))]
	args := []*graph.Node{shaped(s, state, depth-1), shaped(s, state, s.IntN(depth))}
	if s.IntN(2) == 0 {
		slices.Reverse(args)
	}
	return s.Apply(op, args[:lanestest.Arity(op)]...)
}

func TestNoScoreIsAboveItsBound(t *testing.T) {
	bounded, tight := 0, 0
	for seed := range uint64(1500) {
		s := lanestest.New(seed, 5, int(seed%6))
		p := &graph.Program{StateSize: 3, ActionSize: 2, Done: s.Bool(false)}
		for j := range p.StateSize {
			pace := []float64{0, 0.01, 0.3}[seed%3] // at rest a bound is as near to the score as it ever gets
			p.Next = append(p.Next, s.Apply(graph.Add, s.Input(j), s.Apply(graph.Mul, s.Number(), s.Const(pace))))
		}
		p.Reward = shaped(s, p.Next, 1+s.IntN(4))
		if s.IntN(3) == 0 {
			p.Done = s.Condition()
		}
		if s.IntN(2) == 0 {
			p.Raises = []graph.Raise{{When: s.Apply(graph.Less, s.Const(40*s.Float64()), shaped(s, p.Next, s.IntN(2)))}}
		}
		plans := &sim.Plans{N: 1 + s.IntN(20), Blocks: 1 + s.IntN(3), Hold: 3 + s.IntN(8)}
		plans.Action = s.Columns(2*plans.Blocks, plans.N)
		from, scores := sim.State{X: s.Columns(1, 3)[0]}, make([]float64, plans.N)
		var first []float64
		for e, m := range models(p) {
			bounds := make([]float64, plans.N)
			if ok, err := m.Traits().Bounder.Bound(t.Context(), from, plans, bounds); err != nil {
				t.Fatal(err)
			} else if !ok {
				break
			}
			if err := m.Score(t.Context(), from, plans, scores); err != nil {
				t.Fatal(err)
			}
			if first != nil && !slices.EqualFunc(first, bounds, lanestest.Same) {
				t.Fatalf("seed %d: %s bounds at %v, and another engine at %v", seed, e, bounds, first)
			}
			first = bounds
		}
		for i, bound := range first {
			if math.IsNaN(bound) {
				continue
			}
			if bounded++; !(scores[i] <= bound) {
				t.Fatalf("seed %d: candidate %d scores %v, with a bound of %v", seed, i, scores[i], bound)
			}
			if bound-scores[i] <= 1e-6*math.Abs(bound) {
				tight++
			}
		}
	}
	if bounded < 2000 || tight < 500 {
		t.Errorf("only %d scores had a bound, and %d a tight one, so the comparison says little", bounded, tight)
	}
}
