package probe

import (
	"math/rand/v2"
	"slices"
	"testing"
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
