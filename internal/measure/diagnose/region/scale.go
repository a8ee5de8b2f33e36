package region

import (
	"cmp"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/literal"
)

// A scale is a measure of every point.
type scale struct {
	surface // with no level yet
	values  []float64
	order   []int // of the points, by rising value
	penalty float64
}

func newScale(d *Data, s *surface, penalty float64) *scale {
	values := lists.Map(d.Points, func(p []float64) float64 { return s.measure(project(p, s.axes)) })
	return &scale{*s, values, linear.Order(values), penalty}
}

// size returns the scale of a coordinate's size. Its order is the two halves of the coordinate's, merged.
func (s *scale) size() *scale {
	size := &scale{surface: s.surface, values: lists.Map(s.values, math.Abs), order: make([]int, len(s.order))}
	size.shape = magnitude{}
	low, high := 0, len(s.order)-1
	for i := range slices.Backward(size.order) {
		if size.values[s.order[low]] > size.values[s.order[high]] {
			size.order[i], low = s.order[low], low+1
		} else {
			size.order[i], high = s.order[high], high-1
		}
	}
	return size
}

// axisScales returns each coordinate, and its size if it takes both signs.
func axisScales(d *Data) (scales []*scale) {
	for _, axis := range d.Axes {
		s := threshold(axis, 0)
		s.whole = !slices.ContainsFunc(d.Points, func(p []float64) bool { return p[axis] != math.Trunc(p[axis]) })
		plain := newScale(d, s, 0)
		if !linear.Finite(plain.values) || len(plain.order) == 0 {
			continue
		}
		scales = append(scales, plain)
		if plain.values[plain.order[0]] < 0 && plain.values[plain.order[len(plain.order)-1]] > 0 {
			scales = append(scales, plain.size())
		}
	}
	return scales
}

// shapeScales returns, in each space, the plane and the ball that come nearest to the boundary.
func shapeScales(d *Data) (scales []*scale) {
	for _, axes := range d.Spaces {
		edge := boundary(d, axes)
		for _, family := range families[:2] {
			if len(axes) > family.most || len(edge) < 3*family.freedom(len(axes)) {
				continue
			}
			for _, s := range plainer(family.fitMost(edge, axes)) {
				if sc := newScale(d, s, shapePenalty); linear.Finite(sc.values) {
					scales = append(scales, sc)
				}
			}
		}
	}
	return scales
}

// plainer returns a surface, if there is one, after its likes about rounder centres. An arc says
// little about its centre, so one of those may well sort the points better.
func plainer(s *surface) (all []*surface) {
	if s == nil {
		return nil
	}
	if b, isBall := s.shape.(*ball); isBall && s.level > 0 && s.level <= math.MaxFloat64 {
		last := b.centre
		for digits := 2; digits > 0; digits-- { // of the radius
			centre := lists.Map(b.centre, func(v float64) float64 { return literal.Like(v, s.level, digits) })
			if !slices.Equal(centre, last) {
				all = slices.Insert(all, 0, &surface{shape: &ball{frame{centre: centre}}, axes: s.axes, unit: s.unit})
			}
			last = centre
		}
	}
	return append(all, s)
}

// boundary stands in for crossings: the middles of the closest pairs of a point inside and one outside.
func boundary(d *Data, axes []int) (edge []Crossing) {
	const tried, kept = 160, 40
	in, out := lists.Marked(d.Inside), lists.Where(d.Inside, func(inside bool) bool { return !inside })
	along := func(point int) float64 { return d.Points[point][axes[0]] }
	out = linear.Pick(out, linear.Order(lists.Map(out, along)))
	var gaps []float64
	for _, i := range linear.Spread(in, tried*min(1, len(out))) {
		p, nearest, gap := project(d.Points[i], axes), out[0], math.Inf(1)
		// The search goes both ways along the first axis, for as long as that alone is nearer.
		start, _ := slices.BinarySearchFunc(out, p[0], func(o int, v float64) int { return cmp.Compare(along(o), v) })
		for way, k := range []int{start - 1, start} {
			for ; k >= 0 && k < len(out) && (along(out[k])-p[0])*(along(out[k])-p[0]) <= gap; k += 2*way - 1 {
				if squared := linear.SquaredDistance(p, project(d.Points[out[k]], axes)); squared < gap || squared == gap && out[k] < nearest {
					nearest, gap = out[k], squared
				}
			}
		}
		middle := linear.Scaled(0.5, linear.Along(d.Points[i], 1, d.Points[nearest]))
		edge, gaps = append(edge, Crossing{ID: len(edge), On: middle}), append(gaps, gap)
	}
	slices.SortStableFunc(edge, func(a, b Crossing) int { return cmp.Compare(gaps[a.ID], gaps[b.ID]) })
	return edge[:min(len(edge), kept)]
}

// fitMost fits a member to the crossings that suit it best, and gives it short numbers.
func (f family) fitMost(edge []Crossing, axes []int) (s *surface) {
	edge = slices.Clone(edge)
	for range 3 {
		if s = f.fit(edge, axes); s == nil {
			return nil
		}
		slices.SortStableFunc(edge, func(a, b Crossing) int {
			return cmp.Compare(math.Abs(s.height(a.On)), math.Abs(s.height(b.On)))
		})
		edge = edge[:len(edge)*4/5]
	}
	thickness := func() float64 {
		low, high := math.Inf(1), math.Inf(-1)
		for _, c := range edge {
			low, high = min(low, s.height(c.On)), max(high, s.height(c.On))
		}
		return high - low
	}
	allowed := float64(2 * thickness())
	literal.Shorten(s.numbers(), nil, func() bool { return thickness() <= allowed })
	return s
}
