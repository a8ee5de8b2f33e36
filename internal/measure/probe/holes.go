package probe

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/results"
)

// regions joins the chambers that no wall divides, and says which of the results were visited.
// A region is named after its largest chamber.
func (v *survey) regions() (regions lists.Partition, visited []bool) {
	visited = slices.Clone(v.visited)
	regions = lists.Apart(len(v.chambers))
	join := func(a, b int32) {
		a, b = regions.Find(a), regions.Find(b)
		regions.Join(a, b)
		visited[min(a, b)] = visited[a] || visited[b]
	}
	for _, c := range v.crossings {
		join(c.between[0], c.between[1])
	}
	for _, p := range v.passes {
		a, b := regions.Find(p.between[0]), regions.Find(p.between[1])
		// A gap as wide as the chamber is deep is no wall, even untried. Nor is there one between
		// two stretches of unseen ground, unless contacts lie thick there.
		if v.chambers[max(a, b)].peak < 2*p.clearance || !visited[a] && !visited[b] && p.clearance > v.step/2 {
			join(a, b)
		}
	}
	return regions, visited
}

func (v *survey) holes() (holes []results.Hole) {
	regions, visited := v.regions()
	for i, c := range v.chambers {
		region := int32(i)
		if region == outer || regions.Find(region) != region {
			continue
		}
		gap, neighbours := v.wallsOf(region, regions)
		hole := results.Hole{Place: v.world(v.centre(c.top)), Radius: v.length(c.peak), Side: results.Inside, Gap: v.length(gap)}
		if !visited[region] {
			hole.Side = results.Outside
			if gap > c.peak || v.isWall(region, regions, neighbours) {
				continue
			}
		}
		// Nearer to the contacts than this, a cell may be on either side of the real fence.
		hole.Beyond = v.boxes(func(cell int) bool {
			within := regions.Find(v.label[cell]) == region
			return within != visited[region] && v.clearance(cell) > gap/2
		})
		if visited[region] {
			hole.Beyond = append(hole.Beyond, v.surroundings()...)
		}
		holes = append(holes, hole)
	}
	return holes
}

// wallsOf returns a bound on the widest gap round a region, and the chambers that its gaps join.
func (v *survey) wallsOf(region int32, regions lists.Partition) (gap float64, neighbours []int32) {
	for _, p := range v.passes {
		if a, b := p.between[0], p.between[1]; (regions.Find(a) == region) != (regions.Find(b) == region) {
			// A contact may lie anywhere in its cell, and the middle of the gap between two cells.
			gap, neighbours = max(gap, 2*(p.clearance+math.Sqrt(float64(v.dim)))), append(neighbours, a, b)
		}
	}
	return gap, neighbours
}

// isWall reports whether an unseen region is best read as the body of a fence, touched from both
// sides: it lies beside a narrow opening, or it bends round its own centre.
func (v *survey) isWall(region int32, regions lists.Partition, neighbours []int32) bool {
	peak := v.chambers[region].peak
	if slices.ContainsFunc(v.crossings, func(c crossing) bool {
		return v.gap(c).clearance < peak && slices.Contains(neighbours, c.between[0]) && slices.Contains(neighbours, c.between[1])
	}) {
		return true
	}
	var centre point
	cells := 0.0
	for cell, chamber := range v.label {
		if regions.Find(chamber) == region {
			cells++
			centre = centre.towards(v.centre(cell), 1/cells)
		}
	}
	middle := v.spot(v.cell(new(toPoint(v.world(centre)))))
	return regions.Find(middle.chamber) != region || middle.clearance < peak/2
}
