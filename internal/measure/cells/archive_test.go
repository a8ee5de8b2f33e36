package cells

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestEachCellKeepsItsCheapestArrival(t *testing.T) {
	var a Archive[[2]float64]
	rng, cheapest, axis := rand.New(rand.NewPCG(1, 2)), map[[2]float64]float64{}, Axis{Origin: 0.25, Scale: 4}
	cellOf := func(p [2]float64) [2]float64 { return [2]float64{math.Floor(4*p[0] - 1), math.Floor(4*p[1] - 1)} }
	for range 20_000 {
		p, cost := [2]float64{3 * rng.NormFloat64(), 3 * rng.NormFloat64()}, rng.NormFloat64()
		least, known := cheapest[cellOf(p)]
		key := axis.Cut(axis.Cut(0, p[0]), p[1])
		if improves := a.Improves(key, cost); improves != (!known || cost < least) {
			t.Fatalf("%v at %v, after %v: improves is %v", cost, p, least, improves)
		} else if improves {
			if i, isNew := a.Put(key, p, cost); isNew == known || a.Cells[i].Best != p {
				t.Fatalf("%v went to %+v, new %v", p, a.Cells[i], isNew)
			}
			cheapest[cellOf(p)] = cost
		}
	}
	if len(a.Cells) != len(cheapest) {
		t.Errorf("%d cells, want %d", len(a.Cells), len(cheapest))
	}
}
