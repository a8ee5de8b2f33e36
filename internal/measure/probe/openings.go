package probe

import (
	"cmp"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/maths"
	"github.com/ringfence/ringfence/results"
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
	openings := slices.DeleteFunc(slices.Clone(kept), func(c crossing) bool {
		// The ground between an obstacle and a far wall is not what anyone means by an opening.
		lesser := v.chambers[c.between[1]]
		open := !lesser.started && lesser.peak < 2*v.gap(c).clearance
		// Where the mover steps over a fence, it also steps over the chinks between its contacts.
		leap := func(d crossing) bool { return d.pass < 0 && d.between == c.between }
		return open || c.pass >= 0 && v.gap(c).clearance < 2*narrowest && slices.ContainsFunc(kept, leap)
	})
	slices.SortStableFunc(openings, func(c, d crossing) int { return cmp.Compare(v.gap(d).clearance, v.gap(c).clearance) })
	return openings
}

// sameWay reports whether c passes by the gap of d.
func (v *survey) sameWay(c, d crossing, nodes []node) bool {
	if c.pass == d.pass && (c.pass >= 0 || c.between == d.between) {
		return true
	}
	gap := v.gap(d)
	reach := gap.clearance + v.step
	if c.between != d.between { // a wide gap elsewhere must not swallow a narrow one
		reach = min(reach, 2*v.step)
	}
	for i, left := c.node, c.steps; left >= 0; i, left = nodes[i].parent, left-1 {
		if gap.near(v.local(nodes[i].at), reach) {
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
func (v *survey) measure(c crossing, contacts []point) results.Opening {
	if c.pass < 0 {
		return results.Opening{Place: v.world(c.at)}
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
	ends := [][]float64{one[:v.dim], other[:v.dim]}
	return results.Opening{Place: place[:v.dim], Width: maths.Hypot(across[:]...), Between: ends}
}
