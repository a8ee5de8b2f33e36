package poly

import (
	"math"
	"testing"

	"github.com/ringfence/ringfence/internal/engine/lanes/lanestest"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
	"github.com/ringfence/ringfence/internal/ir/tape"
)

func TestPolynomialsContainWhatIsComputed(t *testing.T) {
	vectors := 0
	for seed := range uint64(1500) {
		s := lanestest.New(seed, 3, 25)
		x, y := s.Number(), s.Number()
		squares := s.Apply(graph.Add, s.Apply(graph.Div, s.Apply(graph.Mul, x, x), s.Number()), s.Apply(graph.Mul, y, s.Apply(graph.Mul, y, s.Number())))
		nodes := tape.New(s.Apply(graph.Sqrt, squares), s.Number(), s.Number())
		var e Expander
		for range 8 {
			nodes.Run([]float64{s.Argument(), s.Argument(), s.Argument()})
			at := func(id int) interval.Interval { return interval.Point(nodes.Value(nodes.Nodes[nodes.Place(id)])) }
			squared := func(vector []Poly) (sum interval.Interval) {
				for _, p := range vector {
					sum = sum.Add(p.Range(at).Square())
				}
				vectors++
				return sum
			}
			for _, n := range nodes.Nodes {
				v := nodes.Value(n)
				if n.Op.IsCondition() || !interval.Point(v).IsFinite() {
					continue
				}
				if r := e.Of(n).Range(at); !r.Contains(v) {
					t.Fatalf("seed %d: %s is %v, outside %v", seed, n.Op, v, r)
				}
				if e.Squares(n) != nil && !squared(e.Squares(n)).Contains(v) || e.Norm(n) != nil && !squared(e.Norm(n)).Sqrt().Contains(math.Abs(v)) {
					t.Fatalf("seed %d: %s is %v, which is not the size of its vector", seed, n.Op, v)
				}
			}
		}
	}
	if vectors < 1000 {
		t.Errorf("only %d vectors were tried", vectors)
	}
}

func TestDragContracts(t *testing.T) {
	var b graph.Builder
	var e Expander
	v := b.Input(0)
	next := b.Apply(graph.Sub, v, b.Apply(graph.Mul, b.Apply(graph.Mul, v, b.Const(0.3)), b.Const(0.1)))
	if r := e.Of(next).Range(func(int) interval.Interval { return interval.Around(10) }); math.Abs(r.Mag()-9.7) > 1e-12 {
		t.Errorf("v − 0.03·v for |v| ≤ 10 is bounded by %v, want 9.7", r)
	}
}
