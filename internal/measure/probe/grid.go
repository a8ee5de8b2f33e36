package probe

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/sim"
)

// A point is a position, padded with zeros.
type point [MaxDimensions]float64

func toPoint(position []float64) (p point) {
	copy(p[:], position)
	return p
}

func (p point) minus(q point) point { return point{p[0] - q[0], p[1] - q[1], p[2] - q[2]} }

func (p point) dot(q point) float64 {
	return float64(p[0]*q[0]) + float64(p[1]*q[1]) + float64(p[2]*q[2])
}

func (p point) distance(q point) float64 { return math.Sqrt(p.minus(q).dot(p.minus(q))) }

// towards returns the point a share t of the way to q.
func (p point) towards(q point, t float64) point {
	for j := range p {
		p[j] += float64(t * (q[j] - p[j]))
	}
	return p
}

type box struct {
	low, high point
	filled    bool
}

func (b *box) add(p point) {
	if !b.filled {
		*b = box{p, p, true}
	}
	for j := range p {
		b.low[j], b.high[j] = min(b.low[j], p[j]), max(b.high[j], p[j])
	}
}

// cellsAcross returns the length of a grid's longest side. It has about a cell for every three
// steps taken, since a finer grid would cost more than the search and show no more.
func cellsAcross(dim, steps int) float64 {
	cells, across := min(max(steps/3, 1<<14), 1<<18), 32
	for across < 4096 && [...]int{1: across, 2: across * across, 3: across * across * across}[dim] < cells {
		across++
	}
	return float64(across)
}

// A grid covers the contacts, with a margin. Lengths in a survey are counted in its cells.
type grid struct {
	dim          int
	origin, side point
	size, stride [MaxDimensions]int
	cells        int
}

// newGrid covers b with cells in the proportions of unit, at least four units in all.
func newGrid(dim int, b box, unit point, across float64) grid {
	longest := 4.0
	for j := range dim {
		longest = max(longest, (b.high[j]-b.low[j])/unit[j])
	}
	g := grid{dim: dim, side: point{1, 1, 1}, size: [...]int{1, 1, 1}, cells: 1}
	margin := math.Ceil(across / 16)
	for j := range dim {
		g.side[j] = unit[j] * longest / (across - 2*margin)
		g.origin[j] = b.low[j] - float64(margin*g.side[j])
		g.size[j] = int((b.high[j]-b.low[j])/g.side[j]+2*margin) + 1
		g.stride[j], g.cells = g.cells, g.cells*g.size[j]
	}
	return g
}

// local turns a position into cells from the origin, and world turns it back.
func (g *grid) local(p point) point {
	for j := range g.dim {
		p[j] = (p[j] - g.origin[j]) / g.side[j]
	}
	return p
}

func (g *grid) world(p point) []float64 {
	for j := range g.dim {
		p[j] = g.origin[j] + float64(p[j]*g.side[j])
	}
	return p[:g.dim]
}

// length returns the most that so many cells can measure in the world.
func (g *grid) length(cells float64) float64 { return cells * slices.Max(g.side[:g.dim]) }

// cell returns the cell of a position, or −1 off the grid.
func (g *grid) cell(p *point) (cell int) {
	for j := range g.dim {
		local := (p[j] - g.origin[j]) / g.side[j]
		if !(local >= 0 && local < float64(g.size[j])) {
			return -1
		}
		cell += int(local) * g.stride[j]
	}
	return cell
}

func (g *grid) centre(cell int) (p point) {
	for j := range g.dim {
		p[j], cell = float64(cell%g.size[j])+0.5, cell/g.size[j]
	}
	return p
}

// lines yields the first cell of each line along an axis.
func (g *grid) lines(axis int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for block := 0; block < g.cells; block += g.stride[axis] * g.size[axis] {
			for first := block; first < block+g.stride[axis]; first++ {
				if !yield(first) {
					return
				}
			}
		}
	}
}

// boxes covers the chosen cells exactly, with a box for each run of them along the first axis.
func (g *grid) boxes(chosen func(cell int) bool) (boxes [][]sim.Range) {
	for first := range g.lines(0) {
		for cell := first; cell < first+g.size[0]; cell++ {
			if !chosen(cell) {
				continue
			}
			if box := g.span(cell, cell); cell > first && chosen(cell-1) {
				boxes[len(boxes)-1][0].High = box[0].High
			} else {
				boxes = append(boxes, box)
			}
		}
	}
	return boxes
}

// span returns the box from the low corner of one cell to the high corner of another.
func (g *grid) span(first, last int) []sim.Range {
	low := g.world(g.centre(first).minus(point{0.5, 0.5, 0.5}))
	high := g.world(g.centre(last).minus(point{-0.5, -0.5, -0.5}))
	return linear.Box([][]float64{low, high})
}

// surroundings covers all that is off the grid, with a half-space beyond each face.
func (g *grid) surroundings() (boxes [][]sim.Range) {
	everywhere := slices.Repeat([]sim.Range{{Low: math.Inf(-1), High: math.Inf(1)}}, g.dim)
	for j, covered := range g.span(0, g.cells-1) {
		below, above := slices.Clone(everywhere), slices.Clone(everywhere)
		below[j].High, above[j].Low = covered.Low, covered.High
		boxes = append(boxes, below, above)
	}
	return boxes
}

// far stands for the squared distance to a contact where there is none.
const far = 1 << 26

// spread turns 0 in the cells of contacts, and far elsewhere, into each cell's squared distance
// from the nearest contact. Along each axis in turn it takes the lower envelope of parabolas.
func (g *grid) spread(squares []int32) {
	type parabola struct{ at, height, from int }
	var envelope []parabola
	for axis := range g.dim {
		n, stride := g.size[axis], g.stride[axis]
		for first := range g.lines(axis) {
			envelope = envelope[:0]
			for i := range n {
				p := parabola{at: i, height: int(squares[first+i*stride])}
				if p.height == far {
					continue
				}
				for ; len(envelope) > 0; envelope = envelope[:len(envelope)-1] {
					q := envelope[len(envelope)-1]
					if lead, span := p.height-q.height+i*i-q.at*q.at, 2*(i-q.at); lead > q.from*span {
						p.from = (lead + span - 1) / span
						break
					}
				}
				envelope = append(envelope, p)
			}
			for i, k := n-1, len(envelope)-1; i >= 0 && k >= 0; i-- {
				for envelope[k].from > i {
					k--
				}
				p := envelope[k]
				squares[first+i*stride] = int32(p.height + (i-p.at)*(i-p.at))
			}
		}
	}
}
