package probe

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ringfence/ringfence/sim"
)

func TestSpreadGivesExactDistances(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for trial := range 60 {
		g := newGrid(1+trial%3, box{high: point{9, 9 * r.Float64(), 9 * r.Float64()}}, point{1, 1, 1}, 20)
		got := slices.Repeat([]int32{far}, g.cells)
		want := slices.Clone(got)
		for range r.IntN(20) {
			contact := r.IntN(g.cells)
			got[contact] = 0
			for cell := range want {
				offset := g.centre(cell).minus(g.centre(contact))
				want[cell] = min(want[cell], int32(offset.dot(offset)))
			}
		}
		if g.spread(got); !slices.Equal(got, want) {
			t.Fatalf("on a grid of %v: got %v, want %v", g.size, got, want)
		}
	}
}

func TestBoxesCoverTheChosenCellsAndAllOffTheGrid(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for dim := 1; dim <= MaxDimensions; dim++ {
		g := newGrid(dim, box{high: point{9, 5, 7}}, point{1, 1, 1}, 12)
		chosen := make([]bool, g.cells)
		for cell := range chosen {
			chosen[cell] = r.IntN(3) > 0
		}
		boxes := append(g.boxes(func(cell int) bool { return chosen[cell] }), g.surroundings()...)
		for range 2000 {
			p := point{14*r.Float64() - 2, 10*r.Float64() - 2, 12*r.Float64() - 2}
			covered := slices.ContainsFunc(boxes, func(box []sim.Range) bool {
				return slices.EqualFunc(box, p[:dim], func(r sim.Range, x float64) bool { return r.Low <= x && x <= r.High })
			})
			if cell := g.cell(&p); covered != (cell < 0 || chosen[cell]) {
				t.Fatalf("%v, in cell %d: covered is %v", p[:dim], cell, covered)
			}
		}
	}
}
