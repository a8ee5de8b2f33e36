package check

import (
	"math"
	"testing"

	"github.com/ringfence/ringfence/internal/engine/lanes/lanestest"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/prove/solve"
	"github.com/ringfence/ringfence/sim"
)

// rewritten returns n in other algebra: mostly harmless, sometimes with cancellation, sometimes wrong.
func rewritten(s *lanestest.Source, n *graph.Node) *graph.Node {
	if n.Op.IsCondition() {
		return n
	}
	apply, size := s.Apply, s.Const(math.Pow(10, float64(s.IntN(10))))
	switch s.IntN(7) {
	case 0:
		return apply(graph.Sub, apply(graph.Add, n, size), size)
	case 1:
		return apply(graph.Mul, apply(graph.Div, n, s.Const(3)), s.Const(3))
	case 2:
		return apply(graph.Add, apply(graph.Mul, n, s.Const(0.3)), apply(graph.Mul, n, s.Const(0.7)))
	case 3:
		return apply(graph.Select, apply(graph.Less, n, s.Const(1)), n, apply(graph.Max, n, s.Const(s.Argument())))
	case 4:
		return apply(graph.Add, n, apply(graph.Div, s.Const(1e-6), size))
	case 5:
		if n.Op == graph.Hypot {
			x, y := n.Args[0], n.Args[1]
			return apply(graph.Sqrt, apply(graph.Add, apply(graph.Mul, y, y), apply(graph.Mul, x, x)))
		}
	}
	return apply(graph.Neg, apply(graph.Sub, s.Const(0), n))
}

func TestAgreementHoldsAtSampledPoints(t *testing.T) {
	spec := sim.Spec{Start: []sim.Start{{Range: sim.Range{High: 1}}, {Range: sim.Range{High: 1}}}, Actions: []sim.Range{{Low: -1, High: 1}}}
	spec.Action.Kinds = []sim.Kind{sim.Float64}
	proved := map[Match]int{}
	for seed := range uint64(2500) {
		g := lanestest.New(seed, 3, 4+int(seed%12))
		roots := []*graph.Node{g.Number(), g.Number(), g.Number()}
		nodes := graph.Sorted(roots...)
		changed := nodes[g.IntN(len(nodes))]
		program := func(r []*graph.Node) *graph.Program {
			return &graph.Program{StateSize: 2, ActionSize: 1, Next: r[:2], Reward: r[2], Done: g.Bool(false)}
		}
		other := rewritten(g, changed)
		model := g.Rebuild(roots, func(n *graph.Node) *graph.Node { return map[*graph.Node]*graph.Node{changed: other}[n] })
		s, err := NewSystem(Problem{World: program(roots), Model: program(model), Spec: spec, Steps: 1}, solve.NewBudget(t.Context(), 40_000))
		if err != nil {
			t.Fatal(err)
		}
		low := []float64{-3, 0.5, 8}[seed%3]
		box := s.All(s.Between(s.State[0], low, low+6), s.Between(s.State[1], low, low+6))
		c := s.Comparison(box)
		worst := Identical
		if !(&comparer{System: s}).holds(c) {
			s.Used = 0
			a := comparer{System: s, ties: &ties{precision: double, free: s.freeComponents(box)}}
			if !a.holds(c) {
				continue
			} else if a.usedAlgebra {
				worst = Tolerated
			}
		}
		proved[worst]++
		for range 50 {
			p := Point{State: []float64{low + 6*g.Float64(), low + 6*g.Float64()}, Action: []float64{2*g.Float64() - 1}}
			if worst == Identical && g.IntN(2) == 0 { // bits hold at ties too
				p = Point{State: []float64{low + float64(g.IntN(13))/2, low + float64(g.IntN(13))/2}, Action: []float64{float64(g.IntN(3) - 1)}}
			}
			if got := s.Run(p).Match; got > worst {
				t.Fatalf("seed %d: proved to match at level %d, but it is %d at %v", seed, worst, got, p)
			}
		}
	}
	if proved[Identical] < 100 || proved[Tolerated] < 300 {
		t.Errorf("too few were proved to test anything: %v", proved)
	}
}
