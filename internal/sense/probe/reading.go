package probe

import (
	"cmp"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/maths"
)

// maxOpenings bounds the list for a cloud that is all gaps.
const maxOpenings = 16

// openings returns one crossing for each way through, the widest first. A trajectory that skirts
// a fence before or after a gap may seem to cross elsewhere, so the briskest crossings come first,
// and account for all that pass near them. Of those that show no gap, one is kept for each border.
func (v *survey) openings(nodes []node) []crossing {
	crossings := slices.Clone(v.crossings)
	slices.SortStableFunc(crossings, func(c, d crossing) int {
		return cmp.Or(min(d.pass, 0)-min(c.pass, 0), int(c.steps-d.steps), int(nodes[c.node].time-nodes[d.node].time))
	})
	var kept []crossing
	for _, c := range crossings {
		if len(kept) < maxOpenings && !slices.ContainsFunc(kept, func(d crossing) bool { return v.sameWay(c, d, nodes) }) {
			kept = append(kept, c)
		}
	}
	// Where the mover steps over a fence, it also steps over the chinks between its contacts.
	chink := func(c crossing) bool {
		return c.pass >= 0 && v.gap(c).clearance < 2*narrowest &&
			slices.ContainsFunc(kept, func(d crossing) bool { return d.pass < 0 && d.between == c.between })
	}
	openings := slices.DeleteFunc(slices.Clone(kept), chink)
	slices.SortStableFunc(openings, func(c, d crossing) int { return cmp.Compare(v.gap(d).clearance, v.gap(c).clearance) })
	return openings
}

// sameWay reports whether c passes by the gap of d.
func (v *survey) sameWay(c, d crossing, nodes []node) bool {
	if c.pass == d.pass && (c.pass >= 0 || c.between == d.between) {
		return true
	}
	gap := v.gap(d)
	for i, left := c.node, c.steps; left >= 0; i, left = nodes[i].parent, left-1 {
		if gap.near(v.local(nodes[i].at), gap.clearance+v.step) {
			return true
		}
	}
	return false
}

// gap returns the pass that a crossing took, or one of no width at its place.
func (v *survey) gap(c crossing) pass {
	if c.pass < 0 {
		return pass{at: c.at}
	}
	return v.passes[c.pass]
}

// measure finds the contacts on either side of a crossing's gap.
func (v *survey) measure(c crossing, contacts []point) Opening {
	if c.pass < 0 {
		return Opening{Place: v.world(c.at)}
	}
	middle := v.passes[c.pass].at
	nearest := func(accept func(offset point) bool) (best point) {
		least := math.Inf(1)
		for _, contact := range contacts {
			if offset := v.local(contact).minus(middle); offset.dot(offset) < least && accept(offset) {
				best, least = contact, offset.dot(offset)
			}
		}
		return best
	}
	one := nearest(func(point) bool { return true })
	toOne := v.local(one).minus(middle)
	other := nearest(func(offset point) bool {
		return offset.dot(toOne) < 0 && offset.distance(toOne) > 1.5*toOne.distance(point{})
	})
	place, across := one.towards(other, 0.5), one.minus(other)
	return Opening{Place: place[:v.dim], Width: maths.Hypot(across[:]...), Between: [][]float64{one[:v.dim], other[:v.dim]}}
}

// regions joins the chambers that no wall divides, and says which of the results were visited.
// A region is named after its largest chamber.
func (v *survey) regions() (regions sets, visited []bool) {
	visited = slices.Clone(v.visited)
	for range v.chambers {
		regions.add()
	}
	join := func(a, b int32) {
		a, b = regions.find(a), regions.find(b)
		regions.join(a, b)
		visited[min(a, b)] = visited[a] || visited[b]
	}
	for _, c := range v.crossings {
		join(c.between[0], c.between[1])
	}
	for _, p := range v.passes {
		a, b := regions.find(p.between[0]), regions.find(p.between[1])
		// A gap as wide as the chamber is deep is no wall, even untried. Nor is there one between
		// two stretches of unseen ground, unless contacts lie thick there.
		if v.chambers[max(a, b)].peak < 2*p.clearance || !visited[a] && !visited[b] && p.clearance > v.step/2 {
			join(a, b)
		}
	}
	return regions, visited
}

func (v *survey) holes() (holes []Hole) {
	regions, visited := v.regions()
	for i, c := range v.chambers {
		region := int32(i)
		if region == outer || regions.find(region) != region {
			continue
		}
		hole := Hole{Place: v.world(v.centre(c.top)), Radius: v.length(c.peak), Side: Inside}
		var neighbours []int32
		for _, p := range v.passes {
			if a, b := p.between[0], p.between[1]; (regions.find(a) == region) != (regions.find(b) == region) {
				// A contact may lie anywhere in its cell, and the middle of the gap between two cells.
				hole.Gap, neighbours = max(hole.Gap, v.length(2*p.clearance+2*math.Sqrt(float64(v.dim)))), append(neighbours, a, b)
			}
		}
		if !visited[region] {
			if hole.Side = Outside; hole.Gap > hole.Radius || v.isWall(region, regions, neighbours) {
				continue
			}
		}
		holes = append(holes, hole)
	}
	return holes
}

// isWall reports whether an unseen region is best read as the body of a fence, touched from both
// sides: it lies beside an opening, or it bends round its own centre.
func (v *survey) isWall(region int32, regions sets, neighbours []int32) bool {
	if slices.ContainsFunc(v.crossings, func(c crossing) bool {
		return slices.Contains(neighbours, c.between[0]) && slices.Contains(neighbours, c.between[1])
	}) {
		return true
	}
	var centre point
	cells := 0.0
	for cell, chamber := range v.label {
		if regions.find(chamber) == region {
			cells++
			centre = centre.towards(v.centre(cell), 1/cells)
		}
	}
	chamber, clearance := v.locate(centre)
	return regions.find(chamber) != region || clearance < v.chambers[region].peak/2
}
