package rips

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// A cloud holds distinct points, ordered so that neighbours tend to have close indices.
type cloud struct {
	n, dim int
	x      []float64 // by point, divided by 2^scale so that no square overflows
	scale  int
	source []int // the caller's index of each point
}

func newCloud(points [][]float64) (*cloud, error) {
	c, largest := &cloud{}, 0.0
	for i, p := range points {
		if len(p) != len(points[0]) {
			return nil, fmt.Errorf("point %d has %d coordinates, but point 0 has %d", i, len(p), len(points[0]))
		}
		for _, v := range p {
			if !(math.Abs(v) <= 1e300) {
				return nil, fmt.Errorf("point %d has the coordinate %v; it must be a number within ±1e300", i, v)
			}
			largest = max(largest, math.Abs(v))
		}
		c.dim = len(p)
	}
	var err error
	if c.source, err = distinct(points); err != nil {
		return nil, err
	}
	c.n = len(c.source)
	arrange(points, c.source)
	_, c.scale = math.Frexp(largest)
	c.scale -= 400 // high in the range, which leaves room below for the squares of short edges
	c.x = make([]float64, 0, c.n*c.dim)
	for _, i := range c.source {
		for _, v := range points[i] {
			c.x = append(c.x, math.Ldexp(v, -c.scale))
		}
	}
	return c, nil
}

// distinct returns the index of each point's first copy. It works a batch at a time, so as to
// refuse a huge cloud without sorting it.
func distinct(points [][]float64) (firsts []int, err error) {
	for i := range points {
		if firsts = append(firsts, i); len(firsts) < 2*MaxPoints && i < len(points)-1 {
			continue
		}
		slices.SortFunc(firsts, func(i, j int) int { return cmp.Or(slices.Compare(points[i], points[j]), i-j) })
		firsts = slices.CompactFunc(firsts, func(i, j int) bool { return slices.Equal(points[i], points[j]) })
		if len(firsts) > MaxPoints {
			return nil, fmt.Errorf("%w: it has %d points, and the limit is %d distinct ones", ErrTooLarge, len(points), MaxPoints)
		}
	}
	return firsts, nil
}

// arrange puts indices in the order of the leaves of a k-d tree.
func arrange(points [][]float64, indices []int) {
	if len(indices) <= 4 {
		return
	}
	axis, widest := 0, 0.0
	for j := range min(len(points[0]), 16) {
		low, high := math.Inf(1), math.Inf(-1)
		for _, i := range indices {
			low, high = min(low, points[i][j]), max(high, points[i][j])
		}
		if high-low > widest {
			axis, widest = j, high-low
		}
	}
	slices.SortFunc(indices, func(a, b int) int { return cmp.Or(cmp.Compare(points[a][axis], points[b][axis]), a-b) })
	arrange(points, indices[:len(indices)/2])
	arrange(points, indices[len(indices)/2:])
}

func (c *cloud) point(a int) []float64 { return c.x[a*c.dim : (a+1)*c.dim] }

// square returns the bits of the squared distance of two points, which sort as the number does.
func square(p, q []float64) uint64 {
	var even, odd float64 // two sums, so that neither waits for the other
	q = q[:len(p)]
	for j := 1; j < len(p); j += 2 {
		u, v := p[j-1]-q[j-1], p[j]-q[j]
		even, odd = even+float64(u*u), odd+float64(v*v)
	}
	if last := len(p) - 1; last&1 == 0 {
		u := p[last] - q[last]
		even += float64(u * u)
	}
	return math.Float64bits(even + odd)
}

// length returns the length of an edge in the caller's units.
func (c *cloud) length(e edge) float64 {
	return math.Ldexp(math.Sqrt(math.Float64frombits(e.square)), c.scale)
}

// rounding returns how far the rounding of coordinates can move lengths near an edge.
func (c *cloud) rounding(e edge) float64 {
	size := 0.0
	for j, v := range c.point(int(e.a)) {
		size = max(size, math.Abs(v), math.Abs(c.point(int(e.b))[j]))
	}
	return math.Ldexp(size, c.scale-49)
}

// ends returns the caller's indices of the ends of an edge, the lower first.
func (c *cloud) ends(e edge) [2]int {
	a, b := c.source[e.a], c.source[e.b]
	return [2]int{min(a, b), max(a, b)}
}

// pair returns the place of two different points in a table of the lower triangle.
func pair(a, b int) int {
	high := max(a, b)
	return high*(high-1)>>1 + min(a, b)
}
