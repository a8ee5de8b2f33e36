package cubes_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ringfence/ringfence/internal/ir/cubes"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/tape"
)

var pieces = []float64{-1001, -1, 0, 1, 2, 3, 100}

// randomConditions returns logic over tests of single inputs, and over comparisons of choices between constants.
func randomConditions(rng *rand.Rand, inputs, n int) []*graph.Node {
	var b graph.Builder
	conds := []*graph.Node{b.Bool(true), b.Bool(false)}
	piece := func() *graph.Node { return b.Const(pieces[rng.IntN(len(pieces))]) }
	earlier := func() *graph.Node { return conds[len(conds)-1-rng.IntN(min(len(conds), 12))] }
	choice := func() *graph.Node { return b.Apply(graph.Select, earlier(), piece(), piece()) }
	for len(conds) < n {
		input, compare := b.Input(rng.IntN(inputs)), graph.Less+graph.Op(rng.IntN(3))
		conds = append(conds, []*graph.Node{
			b.Apply(compare, input, piece()), b.Apply(compare, piece(), b.Apply(graph.Abs, input)),
			b.Apply(graph.And, earlier(), earlier()), b.Apply(graph.Or, earlier(), earlier()),
			b.Apply(graph.Not, earlier()), b.Apply(compare, choice(), choice()),
		}[rng.IntN(6)])
	}
	return conds
}

func TestTablesAgreeWithTheGraph(t *testing.T) {
	const graphs, points = 100, 100
	rng, answered := rand.New(rand.NewPCG(1, 2)), 0
	for i := range graphs {
		inputs := 1 + rng.IntN(12)
		conds := randomConditions(rng, inputs, 10+2*i)
		table, reference := cubes.New(conds), tape.New(conds...)
		holds, point, in := make([]uint64, (len(conds)+63)/64), make([]float64, inputs), make([][]float64, inputs)
		for k := 0; table != nil && k < points; k++ {
			for j := range point {
				point[j] = pieces[rng.IntN(len(pieces))] + float64(rng.IntN(5)/4)
				in[j] = []float64{math.NaN(), point[j]}
			}
			if !table.Eval(holds, in, 1) {
				continue
			}
			answered++
			reference.Run(point)
			for c, cond := range conds {
				if got := holds[c/64]>>(c%64)&1 != 0; got != reference.Holds(cond) {
					t.Fatalf("graph %d at %v: condition %d is %v", i, point, c, got)
				}
			}
		}
	}
	if answered < graphs*points/2 {
		t.Errorf("only %d points were answered", answered)
	}
}

func TestWhatATableCannotSayIsLeftOpen(t *testing.T) {
	var b graph.Builder
	if cubes.New([]*graph.Node{b.Apply(graph.Less, b.Input(0), b.Input(1))}) != nil {
		t.Error("a comparison of two inputs has a table")
	}
	table := cubes.New([]*graph.Node{b.Apply(graph.Less, b.Input(0), b.Const(1))})
	for _, x := range []float64{0.5, 1024, -1025, 2048, 1e300, math.Copysign(0, -1), math.Inf(-1), math.NaN()} {
		if table.Eval(make([]uint64, 1), [][]float64{{x}}, 0) {
			t.Errorf("%v was answered", x)
		}
	}
}
