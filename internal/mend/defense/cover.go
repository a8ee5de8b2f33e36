package defense

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/maths"
	"github.com/ringfence/ringfence/sim"
)

// A cover is all the positions within a radius of some points and segments.
//
// A grid over the first two components lists the shapes that reach each cell. A cell looks
// through the shapes only as far as a question needs, and later goes on from there, so adding a
// shape costs nothing, and a dense cover answers from its first entries.
type cover struct {
	radius    float64
	shapes    []Segment
	lines     []line                     // through each shape
	low, high [2]float64                 // a box round it all
	cells     *[gridSide * gridSide]cell // the grid wraps round, and a cell makes way for another in its slot
	perUnit   float64                    // cells per unit of length
	a, b      vector                     // the question
	question  uint64                     // its number
	asked     []uint64                   // per shape, the last question that it was tried on
}

// A line holds the points of the grid's plane whose product with a unit normal is level.
type line struct{ nx, ny, level float64 }

type cell struct {
	x, y, seen int32
	room       float64 // see [cover.room]; once it is negative, the cell needs no more shapes
	near       []int32
}

const (
	gridSide    = 128
	gridReach   = 1 << 30 // cells from the origin
	cellsAcross = 3       // a radius
	cellRadius  = 0.71    // in sides, rounded up
)

func newCover(radius float64, size int) *cover {
	inf := math.Inf(1)
	return &cover{
		radius: radius, perUnit: cellsAcross / radius, low: [2]float64{inf, inf}, high: [2]float64{-inf, -inf},
		a: make(vector, size), b: make(vector, size),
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
	c.shapes, c.asked = append(c.shapes, segment(from, to)), append(c.asked, 0)
	a, b := flat(from), flat(to)
	nx, ny := 1.0, 0.0
	if length := maths.Hypot(b[0]-a[0], b[1]-a[1]); length > 0 {
		nx, ny = (a[1]-b[1])/length, (b[0]-a[0])/length
	}
	c.lines = append(c.lines, line{nx, ny, float64(nx*a[0]) + float64(ny*a[1])})
	for k := range a {
		c.low[k] = min(c.low[k], min(a[k], b[k])-float64(1.01*c.radius))
		c.high[k] = max(c.high[k], max(a[k], b[k])+float64(1.01*c.radius))
	}
}

// crossed calls hit for each of some lanes whose step, from one position to the next, meets the cover.
// It returns the other lanes, in the memory of those given. Unless the step is the first, it starts
// outside the cover.
func (c *cover) crossed(lanes []int32, from, to sim.Columns, first bool, hit func(lane int32)) []int32 {
	x, y := 0, min(1, len(c.a)-1)
	x0, y0, x1, y1, upright := from[x], from[y], to[x], to[y], c.perUnit*flag(x != y)
	left, right, bottom, top := c.low[0], c.high[0], c.low[1], c.high[1]
	if x == y {
		bottom, top = left, right
	}
	kept := lanes[:0]
	for _, i := range lanes {
		misses := x0[i] < left && x1[i] < left || x0[i] > right && x1[i] > right ||
			y0[i] < bottom && y1[i] < bottom || y0[i] > top && y1[i] > top
		if !misses && (first || x0[i] != x1[i] || y0[i] != y1[i] || len(from) > 2 && !stays(from, to, int(i))) {
			dx, dy := x1[i]-x0[i], y1[i]-y0[i]
			room := c.room(float64(x1[i]*c.perUnit), float64(y1[i]*upright))
			if room < 0 || !(float64(dx*dx)+float64(dy*dy) < room) && c.touches(from, to, i) {
				hit(i)
				continue
			}
		}
		kept = append(kept, i)
	}
	return kept
}

// room returns the square of a distance within which the cover is known not to come of a point,
// which is measured in cells. It is 0 when nothing is known, and negative when the point is inside.
func (c *cover) room(u, v float64) float64 {
	x, y := int(u+gridReach)-gridReach, int(v+gridReach)-gridReach // cheaper than Floor, and within cellRadius
	if in := &c.cells[x&(gridSide-1)*gridSide+y&(gridSide-1)]; int(in.x) == x && int(in.y) == y && int(in.seen) >= len(c.shapes) {
		return in.room
	}
	return 0
}

func stays(from, to sim.Columns, lane int) bool {
	for k := range from {
		if from[k][lane] != to[k][lane] {
			return false
		}
	}
	return true
}

// touches reports whether the step of one lane meets the cover.
func (c *cover) touches(from, to sim.Columns, lane int32) bool {
	var first, last [2]int32
	for k := range from {
		low, high := from[k][lane], to[k][lane]
		c.a[k], c.b[k] = low, high
		if k >= len(first) {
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
	if width > gridSide || height > gridSide || int(width*height) > 16+4*len(c.shapes) {
		return slices.ContainsFunc(c.shapes, func(shape Segment) bool { return c.meets(&shape) })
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

func (c *cover) cell(x, y int32) *cell {
	slot := &c.cells[x&(gridSide-1)*gridSide+y&(gridSide-1)]
	if slot.x != x || slot.y != y {
		*slot = cell{x: x, y: y, near: slot.near[:0]}
	}
	return slot
}

func (c *cover) touchesIn(in *cell) bool {
	for k := 0; k < len(in.near) || c.extend(in); k++ {
		k = min(k, len(in.near)-1) // a cell found to be covered lists one shape
		i := in.near[k]
		if c.asked[i] == c.question {
			continue
		}
		c.asked[i] = c.question
		if c.meets(&c.shapes[i]) {
			in.near[0], in.near[k] = i, in.near[0] // the next question is likely to be like this one
			if in.room >= 0 {
				c.extend(in) // towards finding that one shape covers it all
			}
			return true
		}
	}
	return false
}

// extend lists one more shape in a cell, if any is left that reaches it. A covered cell needs no more:
// a segment that passes through it meets that shape, and one that does not is another cell's concern.
func (c *cover) extend(in *cell) bool {
	centre := vector{(float64(in.x) + 0.5) / c.perUnit, (float64(in.y) + 0.5) / c.perUnit}[:min(2, len(c.a))]
	outer, inner := c.radius+cellRadius/c.perUnit, c.radius-cellRadius/c.perUnit
	if in.seen == 0 {
		in.room = math.Inf(1)
	}
	at := flat(centre)
	for i := in.seen; int(i) < len(c.shapes); i++ {
		l := &c.lines[i]
		if beyond := math.Abs(float64(l.nx*at[0])+float64(l.ny*at[1])-l.level) - outer; beyond*math.Abs(beyond) > in.room {
			continue // even its line is too far off to matter
		}
		gap := math.Sqrt(squaredGapToPoint(c.shapes[i].From[:len(centre)], c.shapes[i].To, centre))
		in.seen = i + 1
		switch {
		case gap <= inner && len(c.a) <= 2:
			in.near, in.room, in.seen = append(in.near[:0], i), -1, math.MaxInt32
			return true
		case gap > outer:
			in.room = min(in.room, (gap-outer)*(gap-outer))
		default:
			in.near, in.room = append(in.near, i), 0
			return true
		}
	}
	in.seen = max(in.seen, int32(len(c.shapes)))
	return false
}

func (c *cover) meets(shape *Segment) bool {
	if &shape.From[0] == &shape.To[0] {
		return squaredGapToPoint(c.a, c.b, shape.From) <= c.radius*c.radius
	}
	return squaredGap(c.a, c.b, shape.From, shape.To) <= c.radius*c.radius
}
