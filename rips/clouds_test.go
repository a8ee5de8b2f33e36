package rips_test

import (
	"math"
	"math/rand/v2"
)

// A family draws one point of a cloud of n.
type family struct {
	name string
	draw func(r *rand.Rand, i, n int) []float64
}

func (f family) cloud(seed uint64, n int) [][]float64 {
	r, points := rand.New(rand.NewPCG(seed, 1)), make([][]float64, n)
	for i := range points {
		points[i] = f.draw(r, i, n)
	}
	return points
}

func each(dim int, coordinate func(*rand.Rand) float64) func(*rand.Rand, int, int) []float64 {
	return func(r *rand.Rand, _, _ int) []float64 {
		p := make([]float64, dim)
		for j := range p {
			p[j] = coordinate(r)
		}
		return p
	}
}

func below(n int) func(*rand.Rand) float64 {
	return func(r *rand.Rand) float64 { return float64(r.IntN(n)) }
}

var families = []family{
	{"circle", func(r *rand.Rand, _, _ int) []float64 {
		y, x := math.Sincos(2 * math.Pi * r.Float64())
		return []float64{x + 0.05*r.NormFloat64(), y + 0.05*r.NormFloat64()}
	}},
	{"square", each(2, (*rand.Rand).Float64)},
	{"cube", each(3, (*rand.Rand).Float64)},
	{"normal8", each(8, (*rand.Rand).NormFloat64)},
	{"normal64", each(64, (*rand.Rand).NormFloat64)},
	{"uniform200", each(200, (*rand.Rand).Float64)},
	{"duplicates", each(2, below(7))},
	{"lattice", each(3, below(12))},
	{"bits", each(14, below(2))},
	{"grid", func(_ *rand.Rand, i, n int) []float64 {
		side := int(math.Sqrt(float64(n))) + 1
		return []float64{0.1 * float64(i/side), 0.1 * float64(i%side)}
	}},
	{"polygon", func(_ *rand.Rand, i, n int) []float64 {
		y, x := math.Sincos(2 * math.Pi * float64(i) / float64(n))
		return []float64{x, y}
	}},
	{"collinear", func(r *rand.Rand, _, n int) []float64 {
		t := float64(r.IntN(2 * n))
		return []float64{t, 2 * t, -t}
	}},
	{"simplex", func(_ *rand.Rand, i, n int) []float64 {
		p := make([]float64, n)
		p[i] = 1
		return p
	}},
	{"clusters", func(r *rand.Rand, i, _ int) []float64 {
		y, x := math.Sincos(float64(i % 6))
		return []float64{x + 0.01*r.NormFloat64(), y + 0.01*r.NormFloat64()}
	}},
	{"torus", func(r *rand.Rand, _, _ int) []float64 {
		y, x := math.Sincos(2 * math.Pi * r.Float64())
		z, w := math.Sincos(2 * math.Pi * r.Float64())
		return []float64{(2 + w) * x, (2 + w) * y, z}
	}},
	{"rings", func(r *rand.Rand, i, _ int) []float64 { // whose loops die at three scales
		y, x := math.Sincos(2 * math.Pi * r.Float64())
		radius := float64(1+i%3) + 0.05*r.Float64()
		return []float64{radius*x + 7*float64(i%3), radius * y}
	}},
	{"outlier", func(r *rand.Rand, i, _ int) []float64 {
		return []float64{r.Float64() + 1e6*float64(1-min(i, 1)), r.Float64()}
	}},
}
