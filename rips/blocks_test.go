package rips

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// isConnected reports whether some points are joined up by edges below a grade.
func (o *order) isConnected(points []int, grade int) bool {
	reached, rest := points[:1:1], slices.Clone(points[1:])
	for i := 0; i < len(reached) && len(rest) > 0; i++ {
		rest = slices.DeleteFunc(rest, func(y int) bool {
			joined := int(o.grade[pair(reached[i], y)]) < grade
			if joined {
				reached = append(reached, y)
			}
			return joined
		})
	}
	return len(rest) == 0
}

func (o *order) lune(e edge, grade int) (points []int) {
	for x := range o.n {
		if a, b := int(e.a), int(e.b); x != a && x != b && int(max(o.grade[pair(a, x)], o.grade[pair(b, x)])) < grade {
			points = append(points, x)
		}
	}
	return points
}

// The bands go on past the circle's death, where lunes do fall apart.
func TestIdleEdgesHaveConnectedLunes(t *testing.T) {
	r, points := rand.New(rand.NewPCG(1, 1)), make([][]float64, 400)
	for i := range points {
		y, x := math.Sincos(2 * math.Pi * r.Float64())
		points[i] = []float64{x + 0.03*r.NormFloat64(), y + 0.03*r.NormFloat64()}
	}
	c, _ := newCloud(points)
	o, err := newOrder(t.Context(), c)
	idle, sorted := 0, 0
	for err == nil && o.next < grades {
		var b *band
		if b, err = o.nextBand(t.Context()); err != nil {
			break
		}
		sorted += len(slices.Concat(b.sorted...))
		for _, tile := range b.idle {
			for e := range o.edges(b, tile) {
				if idle++; !slices.Contains(o.lune(e, b.first), int(tile.via)) || !o.isConnected(o.lune(e, b.end), b.first) {
					t.Fatalf("the edge %v of the tile %v is not idle", e, tile)
				}
			}
		}
	}
	if err != nil || idle+sorted != len(o.grade) || idle < len(o.grade)/4 {
		t.Errorf("%d idle and %d sorted edges of %d; %v", idle, sorted, len(o.grade), err)
	}
}
