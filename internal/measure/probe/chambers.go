package probe

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
)

// A chamber is a basin of the distance to the contacts, which is called clearance.
type chamber struct {
	top     int     // the cell of most clearance
	peak    float64 // that clearance
	rim     float64 // the most clearance at which it meets another chamber
	started bool    // an episode can start in it
}

// outer is the chamber that reaches to infinity.
const outer = 0

// clear returns the clearance at which a trajectory is well clear of the chamber's walls, on either
// side: a dent between two sparse contacts does not offer that much.
func (c chamber) clear() float64 { return 2*c.rim + 2 }

// core returns the clearance at which a trajectory is well and truly in the chamber.
func (c chamber) core() float64 { return min(c.clear(), (c.rim+c.peak)/2) }

// A pass is a place of locally most clearance on the border of two chambers: the middle of a gap.
type pass struct {
	at        point
	clearance float64
	between   [2]int32
}

// near reports whether a point is within a distance of the pass.
func (p *pass) near(q point, distance float64) bool {
	offset := p.at.minus(q)
	return offset.dot(offset) <= distance*distance
}

// A layout divides a grid into chambers.
type layout struct {
	grid
	step     float64 // the length of a long move, and so how deep contacts lie in a fence
	squares  []int32 // the squared clearance of each cell
	label    []int32 // the chamber of each cell
	chambers []chamber
	passes   []pass // the widest first
}

// A spot is what a layout says of a cell.
type spot struct {
	chamber   int32
	clearance float64
}

func (l *layout) spot(cell int) spot {
	if cell < 0 {
		return spot{outer, math.Inf(1)}
	}
	return spot{l.label[cell], l.clearance(cell)}
}

func (l *layout) clearance(cell int) float64 { return math.Sqrt(float64(l.squares[cell])) }

// A flood fills a grid from most clearance to least, starting a basin at each summit. It is
// persistent homology seen from the complement: a basin is a loop of contacts, which is born at
// the basin's highest pass and dies at its summit.
type flood struct {
	*layout
	basins  []chamber
	sets    lists.Partition
	meeting []pass
}

const dry = -1

// divide finds the chambers and their passes, given the cells in which episodes start.
func (l *layout) divide(started []bool) {
	f := &flood{layout: l, basins: []chamber{outer: {peak: math.Inf(1)}}, sets: lists.Partition{outer}}
	l.label = slices.Repeat([]int32{dry}, l.cells)
	for axis := range l.dim {
		for first := range l.lines(axis) {
			l.label[first], l.label[first+(l.size[axis]-1)*l.stride[axis]] = outer, outer
		}
	}
	for _, cell := range l.falling() {
		if l.label[cell] == dry {
			f.wet(int(cell))
		}
		if started[cell] {
			f.basins[f.sets.Find(l.label[cell])].started = true
		}
	}
	f.number()
}

// falling returns the cells from most clearance to least, to a sixteenth of a cell.
func (l *layout) falling() []int32 {
	level := func(cell int) int { return int(16 * l.clearance(cell)) }
	next := make([]int32, 16*int(math.Sqrt(float64(slices.Max(l.squares)))+1))
	for cell := range l.cells {
		next[level(cell)]++
	}
	for i, above := len(next)-1, int32(0); i >= 0; i-- {
		next[i], above = above, above+next[i]
	}
	order := make([]int32, l.cells)
	for cell := range l.cells {
		slot := &next[level(cell)]
		order[*slot] = int32(cell)
		*slot++
	}
	return order
}

// wet gives an inner cell to the basin of its highest wet neighbour, or to a new one.
func (f *flood) wet(cell int) {
	var wet [2 * MaxDimensions]int32
	n, highest := 0, int32(-1)
	for _, stride := range f.stride[:f.dim] {
		for _, neighbour := range [2]int{cell - stride, cell + stride} {
			if basin := f.label[neighbour]; basin != dry {
				wet[n] = basin
				n++
				if f.squares[neighbour] > highest {
					f.label[cell], highest = basin, f.squares[neighbour]
				}
			}
		}
	}
	if n == 0 {
		f.label[cell] = f.sets.Add()
		f.basins = append(f.basins, chamber{top: cell, peak: f.clearance(cell)})
	}
	for _, basin := range wet[:n] {
		if basin != f.label[cell] {
			f.meet(f.sets.Find(f.label[cell]), f.sets.Find(basin), cell)
		}
	}
}

// meet keeps two basins apart if the lesser, which is the younger, stands out from the pass. The
// ratio is that at which a gap in a circle stops being a loop of the Rips complex. A basin not
// much deeper than a step may be just the body of a fence, unless the mover starts in it.
func (f *flood) meet(a, b int32, cell int) {
	if a == b {
		return
	}
	clearance, lesser := f.clearance(cell), f.basins[max(a, b)]
	if peak := lesser.peak; peak*math.Sqrt(3)/2 > clearance && peak >= clearance+2 && (peak > 1.5*f.step || lesser.started) {
		f.meeting = append(f.meeting, pass{f.centre(cell), clearance, [2]int32{a, b}})
	} else {
		f.sets.Join(a, b)
		f.basins[min(a, b)].started = f.basins[a].started || f.basins[b].started
	}
}

// passesPerBorder bounds the gaps that are told apart between two chambers.
const passesPerBorder = 64

// number turns the basins that are left into chambers, and keeps the top of each gap as a pass.
func (f *flood) number() {
	index := make([]int32, len(f.basins))
	for basin := range index {
		if root := f.sets.Find(int32(basin)); int(root) == basin {
			index[basin], f.chambers = int32(len(f.chambers)), append(f.chambers, f.basins[basin])
		} else {
			index[basin] = index[root]
		}
	}
	for cell, basin := range f.label {
		f.label[cell] = index[basin]
	}
	borders := map[[2]int32][]pass{}
	for _, p := range f.meeting {
		a, b := index[p.between[0]], index[p.between[1]]
		p.between = [2]int32{min(a, b), max(a, b)}
		known := borders[p.between]
		sameGap := func(q pass) bool { return p.near(q.at, p.clearance+q.clearance+f.step) }
		if a == b || len(known) == passesPerBorder || slices.ContainsFunc(known, sameGap) {
			continue
		}
		borders[p.between], f.passes = append(known, p), append(f.passes, p)
		f.chambers[a].rim, f.chambers[b].rim = max(f.chambers[a].rim, p.clearance), max(f.chambers[b].rim, p.clearance)
	}
}
