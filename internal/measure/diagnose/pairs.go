package diagnose

import (
	"cmp"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/results"
)

// pairedSteps is how many of a group's members are given a partner. The last are those nearest its edge.
const pairedSteps = 96

// evidence returns some of a group's failures, and some pairs of a failure and a step close by that lacks the flaw.
func (d *diagnoser) evidence(g *group, members []*step) (e results.Evidence) {
	if d.Evidence == 0 {
		return e
	}
	for _, s := range linear.Spread(members, d.Evidence) {
		e.Failures = append(e.Failures, s.Case)
	}
	if d.isEverywhere(g) {
		return e
	}
	type pair struct {
		wrong, right *step
		distance     float64
	}
	var pairs []pair
	others := lists.Keep(d.steps, func(s *step) bool { return d.contrasts(g, s) })
	for _, s := range members[max(0, len(members)-pairedSteps):] {
		nearest := pair{wrong: s, distance: math.Inf(1)}
		for _, other := range others {
			if distance := d.distance(s, other); distance < nearest.distance {
				nearest.right, nearest.distance = other, distance
			}
		}
		if nearest.right != nil {
			pairs = append(pairs, nearest)
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(a.distance, b.distance) })
	for _, p := range linear.Spread(pairs[:(len(pairs)+2)/3], d.Evidence) {
		e.Pairs = append(e.Pairs, [2]results.Case{p.wrong.Case, p.right.Case})
	}
	return e
}

// distance is between where two steps start, and where the model has them land, in shares of each range.
func (d *diagnoser) distance(a, b *step) (sum float64) {
	for j := range a.State {
		gap := math.Abs(a.State[j] - b.State[j])
		if a.Got != nil && b.Got != nil {
			gap += math.Abs(a.Got.Next[j] - b.Got.Next[j])
		}
		sum += gap / d.ranges[j]
	}
	return sum
}
