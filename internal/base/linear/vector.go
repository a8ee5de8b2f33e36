// Package linear is small linear algebra that gives the same bits on every CPU.
//
// Libraries do not promise that: their assembly sums in another order than their Go, and Go fuses
// a product into a sum on some CPUs unless the product is wrapped in a conversion, as it is here.
package linear

import (
	"math"

	"github.com/ringfence/ringfence/sim"
)

// Pick returns the components at some indices.
func Pick[T any](all []T, indices []int) []T {
	picked := make([]T, len(indices))
	for i, j := range indices {
		picked[i] = all[j]
	}
	return picked
}

// Spread returns at most n items, evenly spaced.
func Spread[T any](items []T, n int) []T {
	some := make([]T, min(n, len(items)))
	for i := range some {
		some[i] = items[i*len(items)/len(some)]
	}
	return some
}

// Dot returns a·b.
func Dot(a, b []float64) (sum float64) {
	for k := range a {
		sum += float64(a[k] * b[k])
	}
	return sum
}

// Norm returns the length of a.
func Norm(a []float64) float64 { return math.Sqrt(Dot(a, a)) }

// MaxAbs returns the size of the largest component.
func MaxAbs(a []float64) (largest float64) {
	for _, x := range a {
		largest = max(largest, math.Abs(x))
	}
	return largest
}

// Finite reports whether no component is infinite or NaN.
func Finite(a []float64) bool { return MaxAbs(a) <= math.MaxFloat64 }

// Box returns the range of each component of some points.
func Box(points [][]float64) []sim.Range {
	box := []sim.Range{}
	for i, p := range points {
		for j, v := range p {
			if i == 0 {
				box = append(box, sim.Range{Low: v, High: v})
			}
			box[j] = sim.Range{Low: min(box[j].Low, v), High: max(box[j].High, v)}
		}
	}
	return box
}

// Along returns a + t·d.
func Along(a []float64, t float64, d []float64) []float64 {
	sum := make([]float64, len(a))
	for k := range a {
		sum[k] = a[k] + float64(t*d[k])
	}
	return sum
}

// Minus returns a − b.
func Minus(a, b []float64) []float64 { return Along(a, -1, b) }

// Scaled returns t·a.
func Scaled(t float64, a []float64) []float64 { return Along(make([]float64, len(a)), t, a) }

// Unit returns a, scaled to length 1.
func Unit(a []float64) []float64 { return Scaled(1/Norm(a), a) }

// SquaredDistance returns |a − b|².
func SquaredDistance(a, b []float64) (sum float64) {
	for k, x := range a {
		sum += float64((x - b[k]) * (x - b[k]))
	}
	return sum
}

// Distance returns |a − b|.
func Distance(a, b []float64) float64 { return math.Sqrt(SquaredDistance(a, b)) }
