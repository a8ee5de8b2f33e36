// Package region finds a simple set that holds some points and leaves out others.
//
// It first finds the surfaces that measured boundary points lie on: planes, spheres, ellipsoids,
// tori and sectors. It then looks for the shortest formula over their sides that sorts every point.
// The result agrees with the data, and is a guess wherever there is none. Where no boundary point
// can be measured, or the labels are noisy, a sketch made of a few cuts takes their place.
package region

import (
	"math"
	"slices"
)

// A Crossing is a measured point of the boundary, with a nearby point on either side of it.
type Crossing struct {
	ID    int // distinct
	On    []float64
	Sides [2][]float64
}

// A Hint is a threshold that may bound the region, such as the constant of a clamp.
type Hint struct {
	Axis  int
	Level float64
}

// Data is what is known about a region.
type Data struct {
	Points    [][]float64
	Inside    []bool // per point
	Crossings []Crossing
	Spaces    [][]int // rising lists of coordinates in which to look for shapes, the likeliest first
	Hints     []Hint
	Slack     float64 // how far a crossing may be from the true boundary
	// Axes lists the coordinates that a sketch may cut, the likeliest first.
	Axes []int
	// Discrete lists the coordinates that are whole numbers by nature.
	Discrete []int
	// Guess allows boundaries that were not measured: those that only part one piece from another, such
	// as the one that keeps a slot to one side of a ring, and thresholds that no bisection got near.
	Guess bool
}

// A Region holds where every side in all holds, and every side of some term in any.
type Region struct {
	all   []side
	any   [][]side
	depth float64 // the furthest that a point lay inside
}

// A side is all that lies at or below a surface, or at or above it.
type side struct {
	*surface
	above bool
}

// margin is how far inside the side a point is.
func (s side) margin(p []float64) float64 {
	if s.above {
		return s.height(p)
	}
	return -s.height(p)
}

// Misfits say where more measurements are needed.
type Misfits struct {
	Points    []int // that no formula could sort
	Crossings []int // by ID, that lie on no surface
}

// Fit returns a region that sorts every point, or else nil.
func Fit(d Data) (*Region, Misfits) {
	surfaces, open := findSurfaces(&d)
	if len(d.Crossings) == 0 {
		surfaces = thresholds(&d)
	}
	if d.Guess {
		surfaces = append(surfaces, dividers(surfaces)...)
	}
	surfaces = append(surfaces, levels(&d)...)
	var misfits Misfits
	for _, c := range open {
		misfits.Crossings = append(misfits.Crossings, c.ID)
	}
	r, unsorted := cover(&d, bothSides(surfaces))
	// Not every boundary can be measured: past a rule that sets a constant, the start no longer matters.
	if r == nil && d.Guess && len(d.Crossings) > 0 && len(open) == 0 {
		r, _ = cover(&d, bothSides(append(surfaces, thresholds(&d)...)))
	}
	misfits.Points = unsorted
	if r == nil {
		return nil, misfits
	}
	for i, p := range d.Points {
		if d.Inside[i] {
			r.depth = max(r.depth, r.margin(p))
		}
	}
	return r, misfits
}

func bothSides(surfaces []*surface) (sides []side) {
	for _, s := range surfaces {
		sides = append(sides, side{s, false}, side{s, true})
	}
	return sides
}

func (r *Region) margin(p []float64) float64 {
	least := func(sides []side) float64 {
		margin := math.Inf(1)
		for _, s := range sides {
			margin = min(margin, s.margin(p))
		}
		return margin
	}
	best := math.Inf(-1)
	for _, term := range r.any {
		best = max(best, least(term))
	}
	return min(least(r.all), best)
}

// Cuts counts the sides in the region's formula.
func (r *Region) Cuts() int { return len(r.sides()) }

// LastAxis returns the highest coordinate that the region depends on, or −1.
func (r *Region) LastAxis() int {
	last := -1
	for _, s := range r.sides() {
		last = max(last, slices.Max(s.axes))
	}
	return last
}

func (r *Region) sides() []side { return slices.Concat(r.all, slices.Concat(r.any...)) }
