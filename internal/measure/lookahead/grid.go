package lookahead

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/measure/cells"
	"github.com/ringfence/ringfence/sim"
)

const (
	maxParts   = 1 << 12
	refinement = 1.2 // the factor by which a grid becomes finer or coarser
)

// A grid thins some of a beam's states to one or two in each cell. It is stretched over their extent
// at each step, and cuts only observations, so that a model and its world are thinned alike.
type grid struct {
	width int
	parts float64 // of each component's extent; below 1, a component is cut only now and then
	// spreads means that a cell keeps its outermost state beside its best. Otherwise doing nothing
	// would win every cell wherever effort is fined, and the beam would never get anywhere.
	spreads bool

	states    sim.Columns
	lanes     []int32 // of the states to thin
	extent    extent
	distances []float64 // of each from their mean: squared, and in spans

	archive cells.Archive[keepers]
	keys    []cells.Key
	kept    []int32
}

// keepers are the states that a cell keeps, as indices of the grid's lanes.
type keepers struct{ best, outermost int32 }

func (g *grid) begin(width int, spreads bool) { g.width, g.spreads, g.parts = width, spreads, 4 }

// stretch finds the extent of the states in some lanes, and how far out each lies.
func (g *grid) stretch(states sim.Columns, lanes []int32) {
	g.states, g.lanes = states, lanes
	g.extent, g.distances = zeros(g.extent, len(states)), zeros(g.distances, len(lanes))
	for j, column := range states {
		low, high, sum := column[lanes[0]], column[lanes[0]], 0.0
		for _, lane := range lanes {
			v := column[lane]
			if v < low {
				low = v
			} else if v > high {
				high = v
			}
			sum += v
		}
		g.extent[j] = sim.Range{Low: low, High: high}
		span := g.extent.span(j)
		if span == 0 || math.IsInf(sum, 0) {
			continue
		}
		mean, scale := sum/float64(len(lanes)), 1/span
		for i, lane := range lanes {
			d := (column[lane] - mean) * scale
			g.distances[i] += float64(d * d)
		}
	}
}

// thin returns the lanes to keep, which are no more than the width. The best of all is among them.
func (g *grid) thin(ranks []rank, stream *random.Stream) []int32 {
	if len(g.lanes) <= g.width {
		return g.cut(maxParts, ranks, stream)
	}
	for {
		kept := g.cut(g.parts, ranks, stream)
		if len(kept) > g.width {
			g.parts /= refinement
			continue
		}
		if 2*len(kept) <= g.width {
			g.parts = min(maxParts, g.parts*refinement)
		}
		return kept
	}
}

// cut returns the keepers of a grid of so many parts. It lies at a random offset, so that no cell
// lasts long enough to trap a slow mover.
func (g *grid) cut(parts float64, ranks []rank, stream *random.Stream) []int32 {
	g.keys = zeros(g.keys, len(g.lanes))
	for j, column := range g.states {
		offset, span := stream.Float(), g.extent.span(j)
		if span == 0 {
			continue
		}
		axis := cells.Axis{Origin: g.extent[j].Low - float64(offset*(span/parts)), Scale: parts / span}
		for i, lane := range g.lanes {
			g.keys[i] = axis.Cut(g.keys[i], column[lane])
		}
	}
	g.archive.Clear()
	for i, key := range g.keys {
		cell := g.archive.Find(key)
		if cell == nil {
			g.archive.Put(key, keepers{int32(i), int32(i)}, 0)
			continue
		}
		if ranks[g.lanes[i]].beats(ranks[g.lanes[cell.Best.best]]) {
			cell.Best.best = int32(i)
		}
		if g.distances[i] > g.distances[cell.Best.outermost] {
			cell.Best.outermost = int32(i)
		}
	}
	g.kept = g.kept[:0]
	for _, cell := range g.archive.Cells {
		k := cell.Best
		g.kept = append(g.kept, g.lanes[k.best])
		if g.spreads && g.distances[k.outermost] > g.distances[k.best] {
			g.kept = append(g.kept, g.lanes[k.outermost])
		}
	}
	return g.kept
}

// zeros returns n zeros, in the memory of s if they fit.
func zeros[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}
