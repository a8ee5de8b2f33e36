package defense

import (
	"math"

	"github.com/ringfence/ringfence/sim"
)

// A cover is all the positions within a radius of some points and segments.
//
// A grid over the first two components lists the shapes that reach each cell. A cell looks
// through the shapes only as far as a question needs, and later goes on from there, so adding a
// shape costs nothing, and a dense cover answers from its first entries.
type cover struct {
	radius    float64
	position  []int
	shapes    []Segment
	low, high [2]float64                 // a box round it all
	cells     *[gridSide * gridSide]cell // the grid wraps round, and a cell makes way for another in its slot
	perUnit   float64                    // cells per unit of length
	a, b      vector                     // the question
	question  uint64                     // its number
	asked     []uint64                   // per shape, the last question that it was tried on
}

type cell struct {
	x, y, seen int32
	full       bool // one shape covers all of it
	near       []int32
}

const (
	gridSide    = 128
	gridReach   = 1 << 30 // cells from the origin
	cellsAcross = 3       // a radius
	cellRadius  = 0.71    // in sides, rounded up
)

func newCover(radius float64, position []int) *cover {
	inf := math.Inf(1)
	return &cover{
		radius: radius, position: position, perUnit: cellsAcross / radius, low: [2]float64{inf, inf}, high: [2]float64{-inf, -inf},
		a: make(vector, len(position)), b: make(vector, len(position)),
	}
}

// flat returns the components that the grid uses.
func flat(p vector) (f [2]float64) {
	copy(f[:], p)
	return f
}

func (c *cover) add(from, to vector) {
	if c.cells == nil {
		c.cells = new([gridSide * gridSide]cell)
	}
	c.shapes, c.asked = append(c.shapes, Segment{from, to}), append(c.asked, 0)
	a, b := flat(from), flat(to)
	for k := range a {
		c.low[k] = min(c.low[k], min(a[k], b[k])-1.01*c.radius)
		c.high[k] = max(c.high[k], max(a[k], b[k])+1.01*c.radius)
	}
}

// crossed calls hit for each of some lanes whose step, from one state to the next, meets the cover.
// It returns the other lanes, in the memory of those given.
func (c *cover) crossed(lanes []int32, from, to sim.Columns, hit func(lane int32)) []int32 {
	x, y := c.position[0], c.position[min(1, len(c.position)-1)]
	x0, y0, x1, y1 := from[x], from[y], to[x], to[y]
	left, right, bottom, top := c.low[0], c.high[0], c.low[1], c.high[1]
	if x == y {
		bottom, top = left, right
	}
	kept := lanes[:0]
	for _, i := range lanes {
		if x0[i] < left && x1[i] < left || x0[i] > right && x1[i] > right ||
			y0[i] < bottom && y1[i] < bottom || y0[i] > top && y1[i] > top || !c.touches(from, to, i) {
			kept = append(kept, i)
		} else {
			hit(i)
		}
	}
	return kept
}

// holds sets inside[i] to 1 where the state of lane i is in the cover, and elsewhere to 0.
// A lane that has not moved since the earlier states takes its earlier answer, if there is one.
func (c *cover) holds(inside []float64, states sim.Columns, answers []float64, earlier sim.Columns) {
	x, y := c.position[0], c.position[min(1, len(c.position)-1)]
	xs, ys, upright := states[x][:len(inside)], states[y][:len(inside)], c.perUnit*flag(x != y)
	for i := range inside {
		if c.full(xs[i]*c.perUnit, ys[i]*upright) {
			inside[i] = 1
		} else if answers != nil && c.stays(earlier, states, i) {
			inside[i] = answers[i]
		} else {
			inside[i] = flag(c.touches(states, states, int32(i)))
		}
	}
}

func (c *cover) stays(from, to sim.Columns, lane int) bool {
	for _, j := range c.position {
		if from[j][lane] != to[j][lane] {
			return false
		}
	}
	return true
}

// touches reports whether the step of one lane meets the cover.
func (c *cover) touches(from, to sim.Columns, lane int32) bool {
	var first, last [2]int32
	for k, j := range c.position {
		low, high := from[j][lane], to[j][lane]
		if c.a[k], c.b[k] = low, high; k >= len(first) {
			continue
		}
		if high < low {
			low, high = high, low
		}
		if !(high >= c.low[k] && low <= c.high[k]) {
			return false
		}
		low, high = math.Floor(low*c.perUnit), math.Floor(high*c.perUnit)
		if !(low > -gridReach && high < gridReach && high-low < gridSide) {
			low, high = -gridSide, gridSide // too long or too far out for the grid
		}
		first[k], last[k] = int32(low), int32(high)
	}
	width, height := last[0]-first[0]+1, last[1]-first[1]+1
	if width > gridSide || height > gridSide || int(width*height) > 4*len(c.shapes) {
		return c.touchesAny()
	}
	if end := flat(c.b); c.full(end[0]*c.perUnit, end[1]*c.perUnit) {
		return true
	}
	c.question++
	for x := first[0]; x <= last[0]; x++ {
		for y := first[1]; y <= last[1]; y++ {
			if in := c.cell(x, y); (len(in.near) > 0 || int(in.seen) < len(c.shapes)) && c.touchesIn(in) {
				return true
			}
		}
	}
	return false
}

// full reports whether a point, measured in cells, is in one that is known to be full.
func (c *cover) full(u, v float64) bool {
	x, y := int(math.Floor(u)), int(math.Floor(v))
	slot := &c.cells[x&(gridSide-1)*gridSide+y&(gridSide-1)]
	return slot.full && int(slot.x) == x && int(slot.y) == y
}

func (c *cover) cell(x, y int32) *cell {
	slot := &c.cells[x&(gridSide-1)*gridSide+y&(gridSide-1)]
	if slot.x != x || slot.y != y {
		*slot = cell{x: x, y: y, near: slot.near[:0]}
	}
	return slot
}

func (c *cover) touchesIn(in *cell) bool {
	for k := 0; k < len(in.near) || c.extend(in); k++ {
		k = min(k, len(in.near)-1) // a cell that has become full lists one shape
		i := in.near[k]
		if c.asked[i] == c.question {
			continue
		}
		if c.asked[i] = c.question; c.meets(&c.shapes[i]) {
			in.near[0], in.near[k] = i, in.near[0] // the next question is likely to be like this one
			if !in.full {
				c.extend(in) // towards finding that it is
			}
			return true
		}
	}
	return false
}

// extend lists one more shape in a cell, if any is left that reaches it. A full cell needs no more:
// a segment that passes through it meets that shape, and one that does not is another cell's concern.
func (c *cover) extend(in *cell) bool {
	centre := vector{(float64(in.x) + 0.5) / c.perUnit, (float64(in.y) + 0.5) / c.perUnit}[:min(2, len(c.position))]
	outer, inner := c.radius+cellRadius/c.perUnit, c.radius-cellRadius/c.perUnit
	for !in.full && int(in.seen) < len(c.shapes) {
		shape := &c.shapes[in.seen]
		in.seen++
		if gap := squaredGapToPoint(shape.From[:len(centre)], shape.To, centre); gap <= outer*outer {
			if in.full = gap <= inner*inner && len(c.position) <= 2; in.full {
				in.near = in.near[:0]
			}
			in.near = append(in.near, in.seen-1)
			return true
		}
	}
	return false
}

func (c *cover) touchesAny() bool {
	for i := range c.shapes {
		if c.meets(&c.shapes[i]) {
			return true
		}
	}
	return false
}

func (c *cover) meets(shape *Segment) bool {
	if &shape.From[0] == &shape.To[0] {
		return squaredGapToPoint(c.a, c.b, shape.From) <= c.radius*c.radius
	}
	return squaredGap(c.a, c.b, shape.From, shape.To) <= c.radius*c.radius
}
