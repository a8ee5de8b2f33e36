package graph_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ringfence/ringfence/internal/ir/graph"
)

// Each node is built through the rewrites, and its value is computed beside it without them.
func TestRewritesKeepEveryBit(t *testing.T) {
	edges := []float64{0, math.Copysign(0, -1), 1, -1, 2, 0.1, -3, 5e-324, 1e308, math.Inf(1), math.Inf(-1), math.NaN()}
	// The arguments of each operation: n for a number, c for a condition.
	shapes := []struct {
		op   graph.Op
		args string
	}{
		{graph.Add, "nn"}, {graph.Sub, "nn"}, {graph.Mul, "nn"}, {graph.Div, "nn"}, {graph.Neg, "n"}, {graph.Abs, "n"},
		{graph.Sqrt, "n"}, {graph.Float32, "n"}, {graph.Less, "nn"}, {graph.Less, "nn"}, {graph.Equal, "nn"}, {graph.Not, "c"},
		{graph.And, "cc"}, {graph.Or, "cc"}, {graph.Select, "cnn"}, {graph.Select, "cnn"}, {graph.Select, "ccc"},
	}
	type term struct {
		node  *graph.Node
		value float64
	}
	r := rand.New(rand.NewPCG(1, 2))
	edge := func() float64 { return edges[r.IntN(len(edges))] }
	for range 5000 {
		var b graph.Builder
		inputs, constant := []float64{edge(), edge()}, edge()
		pools := map[bool][]term{
			false: {{b.Const(constant), constant}, {b.Input(0), inputs[0]}, {b.Input(1), inputs[1]}},
			true:  {{b.Bool(false), 0}, {b.Bool(true), 1}},
		}
		for range 12 {
			shape := shapes[r.IntN(len(shapes))]
			var nodes []*graph.Node
			var values []float64
			for _, kind := range shape.args {
				pool := pools[kind == 'c']
				arg := pool[max(r.IntN(len(pool)), r.IntN(len(pool)))]
				nodes, values = append(nodes, arg.node), append(values, arg.value)
			}
			made := term{b.Apply(shape.op, nodes...), shape.op.Eval(values...)}
			got := graph.Eval([]*graph.Node{made.node}, inputs)[0]
			if math.Float64bits(got) != math.Float64bits(made.value) && (!math.IsNaN(got) || !math.IsNaN(made.value)) {
				t.Fatalf("%v of %v is %v, and was rewritten to a %v that gives %v", shape.op, values, made.value, made.node.Op, got)
			}
			pools[made.node.Op.IsCondition()] = append(pools[made.node.Op.IsCondition()], made)
		}
	}
}
