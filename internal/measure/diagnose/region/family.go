package region

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/sim"
)

// A family is a kind of surface on which some weighted sum of terms vanishes, so that fitting one
// is linear algebra and needs no first guess.
type family struct {
	fewest, most int // dimensions
	terms        func(q []float64) []float64
	// solve reads a surface off the weights, in the coordinates that the terms were given. It
	// returns nil if they describe something else.
	solve func(weights []float64, n int) *surface
}

// families lists the simplest first.
var families = []family{
	{1, 16, linearTerms, solvePlane},
	{2, 16, func(q []float64) []float64 { return append(linearTerms(q), square(q)) }, solveBall},
	{2, 8, alignedTerms, solveEllipsoid},
	{2, 4, quadricTerms, solveEllipsoid},
	{3, 3, torusTerms, solveTorus},
}

func square(q []float64) float64 { return linear.Dot(q, q) }

func linearTerms(q []float64) []float64 { return append([]float64{1}, q...) }

func alignedTerms(q []float64) []float64 {
	terms := linearTerms(q)
	for _, v := range q {
		terms = append(terms, float64(v*v))
	}
	return terms
}

func quadricTerms(q []float64) []float64 {
	terms := alignedTerms(q)
	for i := range q {
		for j := range i {
			terms = append(terms, float64(2*q[i]*q[j]))
		}
	}
	return terms
}

// torusTerms span the Darboux cyclides, which include every torus.
func torusTerms(q []float64) []float64 {
	s := square(q)
	return append(quadricTerms(q), linear.Scaled(s, []float64{q[0], q[1], q[2], s})...)
}

// freedom is the number of points that determine a member.
func (f family) freedom(dimensions int) int { return len(f.terms(make([]float64, dimensions))) - 1 }

// fit returns the member that passes closest to the crossings, or nil.
func (f family) fit(crossings []Crossing, axes []int) *surface {
	n, mean, spread := len(axes), make([]float64, len(axes)), 0.0
	for _, c := range crossings {
		mean = linear.Along(mean, 1, project(c.On, axes))
	}
	mean = linear.Scaled(1/float64(len(crossings)), mean)
	for _, c := range crossings {
		spread = max(spread, linear.MaxAbs(linear.Minus(project(c.On, axes), mean)))
	}
	if n == 1 {
		return threshold(axes[0], mean[0])
	}
	if spread == 0 {
		return nil
	}
	design := sim.NewColumns(f.freedom(n)+1, len(crossings))
	for i, c := range crossings {
		design.SetRow(i, f.terms(linear.Scaled(1/spread, linear.Minus(project(c.On, axes), mean))))
	}
	s := f.solve(linear.SVD(design)[len(design)-1].V, n)
	if s != nil {
		s.axes = axes
		s.restore(mean, spread)
	}
	return s
}

// restore undoes the shift and the scaling that kept a fit well conditioned.
func (s *surface) restore(mean []float64, spread float64) {
	if f, ok := s.shape.(centred); ok {
		copy(f.origin(), linear.Along(mean, spread, f.origin()))
	}
	s.level, s.unit = float64(s.level*spread), 1
	switch shape := s.shape.(type) {
	case *plane:
		s.level += shape.measure(mean)
	case *ellipsoid:
		shape.radii = linear.Scaled(spread, shape.radii)
		s.level, s.unit = 1, slices.Min(shape.radii)
	case *torus:
		shape.radius = float64(shape.radius * spread)
	}
}

// leading returns the index of the value that is largest in size, or of the first such but for rounding.
func leading(values []float64) int {
	largest := linear.MaxAbs(values)
	return max(0, slices.IndexFunc(values, func(v float64) bool { return math.Abs(v) >= largest*(1-1e-9) }))
}

func solvePlane(w []float64, _ int) *surface {
	w = linear.Scaled(1/w[1+leading(w[1:])], w)
	return &surface{shape: &plane{w[1:]}, level: -w[0]}
}

func solveBall(w []float64, n int) *surface {
	centre := linear.Scaled(-0.5/w[n+1], w[1:n+1])
	return &surface{shape: &ball{frame{centre: centre}}, level: math.Sqrt(square(centre) - w[0]/w[n+1])}
}

// quadratic returns the matrix of the second-degree weights.
func quadratic(w []float64, n int) [][]float64 {
	a, mixed := sim.NewColumns(n, n), w[1+2*n:]
	for i := range n {
		a[i][i] = w[1+n+i]
		for j := 0; j < i && len(mixed) > 0; j++ {
			a[i][j], a[j][i] = mixed[0], mixed[0]
			mixed = mixed[1:]
		}
	}
	return a
}

// principal returns the eigenvalues, rising, and their directions; or nil.
func principal(a [][]float64) (values []float64, directions [][]float64) {
	if !linear.Finite(slices.Concat(a...)) {
		return nil, nil
	}
	values, directions = linear.Eigen(a)
	for i, d := range directions {
		directions[i] = linear.Scaled(math.Copysign(1, d[leading(d)]), d)
	}
	return values, directions
}

func solveEllipsoid(w []float64, n int) *surface {
	w = linear.Scaled(math.Copysign(1, w[n+1]), w) // so that the longest radius comes first
	values, directions := principal(quadratic(w, n))
	if values == nil {
		return nil
	}
	e, size := &ellipsoid{frame: frame{make([]float64, n), directions}}, -w[0]
	for i, d := range directions {
		shift := -0.5 * linear.Dot(d, w[1:n+1]) / values[i]
		e.centre = linear.Along(e.centre, shift, d)
		size += float64(values[i] * shift * shift)
	}
	for _, value := range values {
		if !(size/value > 0) {
			return nil
		}
		e.radii = append(e.radii, math.Sqrt(size/value))
	}
	if slices.Max(e.radii) > 1e3*slices.Min(e.radii) {
		return nil // a cylinder, or two planes
	}
	return &surface{shape: e}
}

// solveTorus uses that, about its centre, a torus with axis n and radii R and r is
// |q|⁴ − 2(R² + r²)|q|² + 4R²(n·q)² + (R² − r²)² = 0.
func solveTorus(w []float64, _ int) *surface {
	w = linear.Scaled(1/w[13], w)
	centre, a := linear.Scaled(-0.25, w[10:13]), quadratic(w, 3)
	for i := range a {
		a[i] = linear.Along(a[i], float64(-4*centre[i]), centre)
	}
	values, directions := principal(a)
	if values == nil {
		return nil
	}
	mean := float64((values[0] + values[1]) / 2)
	across := mean - float64(2*square(centre))
	major := float64((values[2] - mean) / 4)
	t := &torus{frame{centre, perpendiculars(directions[2])}, math.Sqrt(major)}
	return &surface{shape: t, level: math.Sqrt(float64(-across/2) - major)}
}

// perpendiculars completes a direction in space to a frame, using coordinate axes where it can.
func perpendiculars(n []float64) [][]float64 {
	frame := [][]float64{n}
	for j := range n {
		if j == leading(n) {
			continue
		}
		d := make([]float64, len(n))
		d[j] = 1
		for _, earlier := range frame {
			d = linear.Along(d, -earlier[j], earlier)
		}
		frame = append(frame, linear.Unit(d))
	}
	return frame
}
