package random

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ringfence/ringfence/sim"
)

// Draws are normal and uncorrelated along each way in which keys follow one another.
func TestNoiseIsNormal(t *testing.T) {
	const n = 200_000
	for name, word := range map[string]func(i int) uint64{
		"seeds": func(i int) uint64 { return sim.NoiseOf(uint64(i)).Bits(0) },
		"steps": func(i int) uint64 { return sim.Noise(0).After(i).Bits(0) },
		"draws": func(i int) uint64 { return sim.NoiseOf(1).After(i / 8).Bits(i % 8) },
		"forks": func(i int) uint64 { return sim.NoiseOf(2).After(i / 8).Fork(i % 8).Bits(0) },
	} {
		xs, tail := make([]float64, n), 0
		for i := range xs {
			if xs[i] = NormalOf(word(i)); math.Abs(xs[i]) > tailStart {
				tail++
			}
		}
		for _, lag := range []int{1, 8} {
			if r := stat.Correlation(xs[lag:], xs[:n-lag], nil); math.Abs(r) > 4/math.Sqrt(n) {
				t.Errorf("%s: the correlation at lag %d is %v", name, lag, r)
			}
		}
		slices.Sort(xs)
		gap := 0.0
		for i, x := range xs {
			gap = max(gap, math.Abs(distuv.UnitNormal.CDF(x)-float64(i)/n))
		}
		if gap > 1.95/math.Sqrt(n) || tail < 28 || tail > 80 { // Kolmogorov's bound at 0.1%; 52 are expected in the tails
			t.Errorf("%s: the distribution is off by %v, with %d in the tails", name, gap, tail)
		}
	}
}
