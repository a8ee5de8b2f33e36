package defense

import "math"

// A cover is all that lies within a radius of some points and segments.
//
// A grid over the first two components lists the shapes that reach each cell. A cell looks
// through the shapes only as far as a question needs, and later goes on from there, so adding a
// shape costs nothing and a dense cover answers from its first entry.
type cover struct {
	radius    float64
	shapes    []Segment
	low, high [2]float64 // a box round it all
	cells     []cell     // the grid wraps round, and a cell makes way for another in its slot
	perUnit   float64    // cells per unit of length
}

type cell struct {
	x, y, seen int
	near       []int32
}

const gridSide = 64

func newCover(radius float64) *cover {
	inf := math.Inf(1)
	return &cover{radius: radius, perUnit: 1 / radius, low: [2]float64{inf, inf}, high: [2]float64{-inf, -inf}}
}

// flat returns the components that the grid uses. A line lies along its diagonal.
func flat(p vector) [2]float64 { return [2]float64{p[0], p[min(1, len(p)-1)]} }

func (c *cover) add(from, to vector) {
	if c.cells == nil {
		c.cells = make([]cell, gridSide*gridSide)
	}
	c.shapes = append(c.shapes, Segment{from, to})
	a, b := flat(from), flat(to)
	for k := range a {
		c.low[k] = min(c.low[k], min(a[k], b[k])-1.01*c.radius)
		c.high[k] = max(c.high[k], max(a[k], b[k])+1.01*c.radius)
	}
}

// touches reports whether the segment from a to b meets the cover.
func (c *cover) touches(a, b vector) bool {
	p, q := flat(a), flat(b)
	var first, last [2]int
	for k := range p {
		low, high := max(min(p[k], q[k]), c.low[k]), min(max(p[k], q[k]), c.high[k])
		if !(low <= high) {
			return false
		}
		low, high = math.Floor(low*c.perUnit), math.Floor(high*c.perUnit)
		if !(high-low < gridSide/4 && math.Abs(low) < 1<<30) { // too long or too far out for the grid
			return c.touchesAny(a, b)
		}
		first[k], last[k] = int(low), int(high)
	}
	for x := first[0]; x <= last[0]; x++ {
		for y := first[1]; y <= last[1]; y++ {
			if c.touchesIn(c.cell(x, y), a, b) {
				return true
			}
		}
	}
	return false
}

func (c *cover) cell(x, y int) *cell {
	slot := &c.cells[x&(gridSide-1)*gridSide+y&(gridSide-1)]
	if slot.x != x || slot.y != y {
		*slot = cell{x, y, 0, slot.near[:0]}
	}
	return slot
}

func (c *cover) touchesIn(in *cell, a, b vector) bool {
	for k := 0; k < len(in.near) || in.seen < len(c.shapes) && c.extend(in); k++ {
		if i := in.near[k]; c.meets(int(i), a, b) {
			in.near[0], in.near[k] = i, in.near[0] // the next question is likely to be like this one
			return true
		}
	}
	return false
}

// extend lists one more shape in a cell, if any is left that reaches it.
func (c *cover) extend(in *cell) bool {
	centre := vector{(float64(in.x) + 0.5) / c.perUnit, (float64(in.y) + 0.5) / c.perUnit}
	reach := c.radius + 0.71/c.perUnit
	if len(c.shapes[0].From) == 1 {
		reach += c.radius / 2 // the diagonal stretches lengths
	}
	for in.seen < len(c.shapes) {
		from, to := flat(c.shapes[in.seen].From), flat(c.shapes[in.seen].To)
		in.seen++
		if squaredGap(centre, centre, from[:], to[:]) <= reach*reach {
			in.near = append(in.near, int32(in.seen-1))
			return true
		}
	}
	return false
}

func (c *cover) touchesAny(a, b vector) bool {
	for i := range c.shapes {
		if c.meets(i, a, b) {
			return true
		}
	}
	return false
}

func (c *cover) meets(i int, a, b vector) bool {
	return squaredGap(a, b, c.shapes[i].From, c.shapes[i].To) <= c.radius*c.radius
}
