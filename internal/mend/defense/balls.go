package defense

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/engine/lanes"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

// balls says which positions lie within a radius of some points. Unlike a [cover] it is asked
// about every imagined step, so it does its work when a point is added.
//
// A grid over the first three components lists the balls that reach each cell, and knows the cells
// that lie wholly within one. It wraps round, and cells that share a slot only lengthen its list.
type balls struct {
	radius  float64
	size    int       // of a position
	centres []float64 // one after another
	strides []int     // a cell's number is the sum of its indexes times these, and its slot is the low bits of that
	lists   *[slots][]int32
	full    *[slots]int // the number of a cell that is wholly inside, plus 1
	locate  *lanes.Func

	columns sim.Columns
	cells   []float64
	open    []int32
}

const (
	slotBits = 15
	slots    = 1 << slotBits
	spanBits = 17
	span     = 1 << spanBits // cells along an axis, round the first ball; the outermost have no end
)

func newBalls(radius float64, size int) *balls {
	b, axes := &balls{radius: radius, size: size}, min(size, 3)
	b.strides = []int{1, span + 1<<(slotBits/axes), 2*span*span + 1<<(2*slotBits/axes)}[:axes]
	return b
}

// locator returns the graph that takes positions, earlier positions and their answers. For a lane
// that has moved it gives the cell and a guess of 1, and for any other -1 and the earlier answer.
func (b *balls) locator() []*graph.Node {
	var d builder
	in, cell, stays := d.inputs(2*b.size+1), d.Const(0), d.Bool(true)
	for k, stride := range b.strides {
		u := d.Apply(graph.Mul, d.Apply(graph.Sub, in[k], d.Const(b.centres[k])), d.Const(cellsAcross/b.radius))
		u = d.Apply(graph.Min, d.Const(span-1), d.Apply(graph.Max, d.Const(0), d.Apply(graph.Add, u, d.Const(span/2))))
		cell = d.Apply(graph.Add, cell, d.Apply(graph.Mul, d.Apply(graph.Floor, u), d.Const(float64(stride))))
	}
	for k := range b.size {
		stays = d.Apply(graph.And, stays, d.Apply(graph.Equal, in[k], in[b.size+k]))
	}
	return []*graph.Node{d.Apply(graph.Select, stays, d.Const(-1), cell), d.Apply(graph.Select, stays, in[2*b.size], d.Const(1))}
}

func (b *balls) add(centre vector) {
	ball := int32(len(b.centres))
	b.centres = append(b.centres, centre...)
	if ball == 0 {
		b.lists, b.full, b.locate = new([slots][]int32), new([slots]int), lanes.New(b.locator()...)
	}
	// reach goes through the cells that the ball meets, with the squares of their least and greatest distances.
	var reach func(axis, cell int, near, far float64)
	reach = func(axis, cell int, near, far float64) {
		const outer, inner = cellsAcross + 0.01, cellsAcross - 0.01
		if near > outer*outer {
			return
		}
		if axis == len(b.strides) {
			b.enter(ball, cell, far < inner*inner)
			return
		}
		u := float64((centre[axis]-b.centres[axis])*(cellsAcross/b.radius)) + span/2
		if !(u > outer+1 && u < span-outer-1) {
			u, far = min(u, span-1), math.Inf(1)
			if !(u > 0) {
				u = 0
			}
		}
		for i := max(0, int(u-outer)); i <= min(span-1, int(u+outer)); i++ {
			gap := math.Abs(float64(i) + 0.5 - u)
			least, most := max(0, gap-0.5), gap+0.5
			reach(axis+1, cell+i*b.strides[axis], near+float64(least*least), far+float64(most*most))
		}
	}
	reach(0, 0, 0, 0)
}

func (b *balls) enter(ball int32, cell int, whole bool) {
	slot := cell & (slots - 1)
	b.lists[slot] = append(b.lists[slot], ball)
	if whole && b.size == len(b.strides) {
		b.full[slot] = cell + 1
	}
}

// holds sets inside[i] to 1 where the position of lane i is in a ball, and elsewhere to 0.
// A lane that has not moved since the earlier positions takes its earlier answer.
func (b *balls) holds(inside []float64, at sim.Columns, answers []float64, earlier sim.Columns) {
	n := len(inside)
	b.cells, b.open = slices.Grow(b.cells[:0], n)[:n], slices.Grow(b.open[:0], n)[:n]
	b.columns = append(append(append(b.columns[:0], b.cells, inside), at...), earlier...)
	b.columns = append(b.columns, answers)
	b.locate.Eval(n, b.columns[:2], b.columns[2:])
	// Which lanes are settled is hard to predict, so this loop has no branch.
	open, full, count := b.open, b.full, 0
	for i, number := range b.cells {
		cell, unsettled := int(number), 0
		if full[cell&(slots-1)] != cell+1 {
			unsettled = 1
		}
		open[count] = int32(i)
		count += unsettled &^ (cell >> 63)
	}
	for _, i := range open[:count] {
		inside[i] = flag(b.search(b.lists[int(b.cells[i])&(slots-1)], at, i))
	}
}

// search reports whether one of some balls holds the position of a lane.
func (b *balls) search(list []int32, at sim.Columns, lane int32) bool {
	for rank, ball := range list {
		gap := 0.0
		for k, x := range b.centres[ball:][:len(at)] {
			d := at[k][lane] - x
			gap += float64(d * d)
		}
		if gap <= b.radius*b.radius {
			list[rank], list[rank/2] = list[rank/2], ball // those that answer often drift to the front
			return true
		}
	}
	return false
}

// has returns 1 if a ball holds a position, and otherwise 0.
func (b *balls) has(p vector) float64 {
	inside, at, nowhere := []float64{0}, sim.NewColumns(b.size, 1), sim.NewColumns(b.size, 1)
	at.SetRow(0, p)
	nowhere[0][0] = math.NaN()
	b.holds(inside, at, []float64{0}, nowhere)
	return inside[0]
}
