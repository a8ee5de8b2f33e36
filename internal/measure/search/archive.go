package search

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ringfence/ringfence/sim"
)

// An archive keeps the earliest arrival in each cell of a grid. No one grid suits every world, so
// it keeps changing: all the components, the position alone, a few at random, and ever finer.
type archive struct {
	spec      sim.Spec
	low, high []float64 // the extent of what has been seen

	grid  []ruler
	cells map[uint64]int // the index into best
	best  []*node
	fresh []int // cells whose arrival has not been pushed on from yet

	pool      []*node // every node that was pushed on from, to fill the next grid with
	grids     int
	jobsLeft  int // before the grid changes
	poolLimit int
}

// A ruler cuts one component into cells.
type ruler struct {
	component     int
	origin, scale float64
}

// component numbers the hidden state after the observation. The grids cut both, since two arrivals
// that look alike may differ in what can happen next.
func component[T any](observed, hidden []T, j int) T {
	if j < len(observed) {
		return observed[j]
	}
	return hidden[j-len(observed)]
}

func newArchive(spec sim.Spec) archive {
	spec.State.Kinds = slices.Clip(spec.State.Kinds)
	for _, variable := range spec.Hidden {
		spec.State.Kinds = append(spec.State.Kinds, variable.Kind)
	}
	size := spec.State.Size()
	return archive{
		spec: spec, low: slices.Repeat([]float64{math.Inf(1)}, size), high: slices.Repeat([]float64{math.Inf(-1)}, size),
		cells: map[uint64]int{}, poolLimit: min(100_000, 4_000_000/size),
	}
}

func mix(hash, word uint64) uint64 {
	hash = (hash ^ word) * 0x9e3779b97f4a7c15
	return hash ^ hash>>29
}

func (r ruler) cut(hash uint64, v float64) uint64 {
	return mix(hash, math.Float64bits(math.Floor((v-r.origin)*r.scale)))
}

// improves reports whether an arrival would be kept. Workers call it while nothing writes.
func (a *archive) improves(key uint64, depth int) bool {
	i, known := a.cells[key]
	return !known || depth < a.best[i].depth
}

func (a *archive) add(n *node) {
	if a.grid == nil { // nothing is known yet to size a grid by
		a.best = append(a.best, n)
		return
	}
	key := n.guards
	for _, r := range a.grid {
		key = r.cut(key, component(n.state.X, n.state.Hidden, r.component))
	}
	if !a.improves(key, n.depth) {
		return
	}
	if i, known := a.cells[key]; known {
		// A slightly earlier arrival is kept, but is not news enough to start from again at once.
		if n.depth+stride/4 < a.best[i].depth {
			a.fresh = append(a.fresh, i)
		}
		a.best[i] = n
	} else if len(a.best) < a.poolLimit {
		a.cells[key], a.fresh, a.best = len(a.best), append(a.fresh, len(a.best)), append(a.best, n)
	}
}

// pick returns a node to push on from: a fresh one if there is any.
func (a *archive) pick(rng *rand.Rand) *node {
	if len(a.fresh) == 0 {
		return a.best[rng.IntN(len(a.best))]
	}
	i, last := rng.IntN(len(a.fresh)), len(a.fresh)-1
	n := a.best[a.fresh[i]]
	a.fresh[i], a.fresh = a.fresh[last], a.fresh[:last]
	return n
}

// review counts a round of jobs, and moves on to the next grid when this one has had its share.
func (a *archive) review(rng *rand.Rand, jobs int) {
	if a.jobsLeft -= jobs; a.jobsLeft > 0 {
		return
	}
	for _, n := range a.best {
		if !n.pooled {
			n.pooled = true
			a.remember(rng, n)
		}
	}
	cells := max(64, jobs) << min(a.grids/3, 8)
	a.grid, a.jobsLeft = a.cut(a.components(rng), cells), max(4*jobs, 3*cells)
	a.grids++
	a.cells, a.best, a.fresh = make(map[uint64]int, cells), nil, nil
	for _, n := range a.pool {
		a.add(n)
	}
}

func (a *archive) remember(rng *rand.Rand, n *node) {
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

func (a *archive) components(rng *rand.Rand) []int {
	shuffled := rng.Perm(a.spec.State.Size())
	switch a.grids % 3 {
	case 0:
		return shuffled[:min(len(shuffled), maxAxes)]
	case 1:
		return a.spec.Position[:min(len(a.spec.Position), maxAxes)]
	}
	return shuffled[:min(len(shuffled), 1+rng.IntN(3))]
}

// cut returns rulers that divide what has been seen into about so many cells.
func (a *archive) cut(components []int, cells int) (grid []ruler) {
	parts := 2
	for ; parts < 256; parts++ {
		total := 1
		for range components {
			total *= parts
		}
		if total >= cells {
			break
		}
	}
	for _, j := range components {
		scale := float64(parts) / max(a.high[j]-a.low[j], 1e-9)
		if a.spec.State.Kinds[j] == sim.Integer && a.high[j]-a.low[j] < float64(16*cells) {
			scale = 1 // neighbouring integers often name unrelated places
		}
		grid = append(grid, ruler{j, a.low[j], scale})
	}
	return grid
}
