package search

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ringfence/ringfence/internal/measure/cells"
	"github.com/ringfence/ringfence/sim"
)

// A frontier keeps the earliest arrival in each cell of a grid. No one grid suits every world, so
// it keeps changing: all the components, the position alone, a few at random, and ever finer.
type frontier struct {
	cells.Archive[*node]
	grid  []cells.Axis
	fresh []int // cells whose arrival has not been pushed on from yet

	kinds     []sim.Kind
	position  []int
	low, high []float64 // the extent of what has been seen

	pool      []*node // every node that was pushed on from, to fill the next grid with
	poolLimit int
	grids     int
	jobsLeft  int // before the grid changes
}

// component numbers the hidden state after the observation. The grids cut both, since two arrivals
// that look alike may differ in what can happen next.
func component[T any](observed, hidden []T, j int) T {
	if j < len(observed) {
		return observed[j]
	}
	return hidden[j-len(observed)]
}

func newFrontier(spec sim.Spec) frontier {
	a := frontier{kinds: slices.Clip(spec.State.Kinds), position: spec.Position}
	for _, variable := range spec.Hidden {
		a.kinds = append(a.kinds, variable.Kind)
	}
	a.low = slices.Repeat([]float64{math.Inf(1)}, len(a.kinds))
	a.high = slices.Repeat([]float64{math.Inf(-1)}, len(a.kinds))
	a.poolLimit = min(100_000, 4_000_000/len(a.kinds))
	return a
}

func (a *frontier) add(n *node) {
	key, depth := n.guards, float64(n.depth)
	if a.grid == nil { // nothing is known yet to size a grid by, so each has a cell of its own
		a.Put(cells.Key(len(a.Cells)), n, depth)
		return
	}
	for _, axis := range a.grid {
		key = axis.Cut(key, component(n.state.X, n.state.Hidden, axis.Component))
	}
	cell := a.Find(key)
	if cell == nil && len(a.Cells) >= a.poolLimit || cell != nil && depth >= cell.Cost {
		return
	}
	// A slightly earlier arrival is kept, but is not news enough to start from again at once.
	isNews := cell == nil || depth+stride/4 < cell.Cost
	if i, _ := a.Put(key, n, depth); isNews {
		a.fresh = append(a.fresh, i)
	}
}

// pick returns a node to push on from: a fresh one if there is any.
func (a *frontier) pick(rng *rand.Rand) *node {
	if len(a.fresh) == 0 {
		return a.Cells[rng.IntN(len(a.Cells))].Best
	}
	i, last := rng.IntN(len(a.fresh)), len(a.fresh)-1
	n := a.Cells[a.fresh[i]].Best
	a.fresh[i], a.fresh = a.fresh[last], a.fresh[:last]
	return n
}

// review counts a round of jobs, and moves on to the next grid when this one has had its share.
func (a *frontier) review(rng *rand.Rand, jobs int) {
	a.jobsLeft -= jobs
	if a.jobsLeft > 0 {
		return
	}
	for _, cell := range a.Cells {
		if n := cell.Best; !n.pooled {
			n.pooled = true
			a.remember(rng, n)
		}
	}
	size := max(64, jobs) << min(a.grids/3, 8)
	a.grid = a.cut(a.components(rng), size)
	a.jobsLeft = max(4*jobs, 3*size)
	a.grids++
	a.fresh = nil
	a.Clear()
	for _, n := range a.pool {
		a.add(n)
	}
}

func (a *frontier) remember(rng *rand.Rand, n *node) {
	if len(a.pool) < a.poolLimit {
		a.pool = append(a.pool, n)
	} else {
		a.pool[rng.IntN(len(a.pool))] = n
	}
	for j, v := range slices.Concat(n.state.X, n.state.Hidden) {
		a.low[j], a.high[j] = min(a.low[j], v), max(a.high[j], v)
	}
}

// maxAxes is the most components that a grid can cut and still have more than a few cells on each.
const maxAxes = 8

func (a *frontier) components(rng *rand.Rand) []int {
	shuffled := rng.Perm(len(a.kinds))
	switch a.grids % 3 {
	case 0:
		return shuffled[:min(len(shuffled), maxAxes)]
	case 1:
		return a.position[:min(len(a.position), maxAxes)]
	}
	return shuffled[:min(len(shuffled), 1+rng.IntN(3))]
}

// cut returns axes that divide what has been seen into about so many cells.
func (a *frontier) cut(components []int, size int) (grid []cells.Axis) {
	parts := 2
	for ; parts < 256; parts++ {
		total := 1
		for range components {
			total *= parts
		}
		if total >= size {
			break
		}
	}
	for _, j := range components {
		scale := float64(parts) / max(a.high[j]-a.low[j], 1e-9)
		if a.kinds[j] == sim.Integer && a.high[j]-a.low[j] < float64(16*size) {
			scale = 1 // neighbouring integers often name unrelated places
		}
		grid = append(grid, cells.Axis{Component: j, Origin: a.low[j], Scale: scale})
	}
	return grid
}
