package diagnose

import (
	"math"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/measure/diagnose/region"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

const (
	maxComponents = 32 // of the state or the action, that a condition may be about
	digits        = 4
)

// contrasts reports whether a step shows where a group's flaw is absent. A step with some other
// flaw shows nothing, and nor does one in which this flaw could not have appeared.
func (d *diagnoser) contrasts(g *group, s *step) bool {
	switch {
	case s.group == g || s.Got == nil:
		return false
	case g.part == results.PartCrash:
		return true
	case g.part == results.PartTermination:
		// A wrong ending cannot show where both sides end the episode anyway.
		return (!s.wrong() || s.usual) && !s.Expected.Done && !s.Got.Done
	case !s.wrong():
		return s.Expected.Done == s.Got.Done // or else it was only excused
	}
	// Errors between the usual and the far worse could belong to either.
	between := slices.ContainsFunc(g.columns, func(j int) bool { return 4*s.errors[j] > d.limits[j] })
	return s.usual && !g.usual && !between
}

// condition returns Python for when a group's failures happen, and how well that fits the steps.
func (d *diagnoser) condition(g *group) (string, region.Match) {
	var data region.Data
	var seen [2]lists.Set[string] // outside and inside
	for _, s := range d.steps {
		if s.group != g && !d.contrasts(g, s) {
			continue
		}
		// A step that is often repeated, as on a grid, says no more than any other.
		if seen[lists.Bit[int](g.has(s))].Add(lists.Key(s.State, s.Action)) {
			data.Points, data.Inside = append(data.Points, point(s, g)), append(data.Inside, s.group == g)
		}
	}
	always := region.Match{Precision: float64(len(seen[1])) / float64(len(data.Points)), Recall: 1}
	if d.isEverywhere(g) || always.Precision == 1 || d.members(g)[0].imagined {
		return results.Always, always
	}
	names := slices.Concat(d.outline.Next, d.outline.State, d.outline.Action)
	data.Axes, data.Spaces = d.axes(g)
	for _, q := range quantities(d.Model, names, data.Points) {
		place := len(data.Axes)
		if q.isSize && g.isInvented() { // the model's test has two sides, though only one may have been met
			place = 0
		}
		data.Axes, names = slices.Insert(data.Axes, place, len(names)), append(names, q.python)
		for i, v := range q.values {
			data.Points[i] = append(data.Points[i], v)
		}
	}
	gain := 0.006
	if d.isBlurred() {
		gain = 0.025
	}
	found, match := region.Sketch(data, gain)
	least := 0.5
	if g.usual {
		least = 0.98 // or else it would only say where the usual error is within the tolerance
	}
	if found == nil || min(match.Precision, match.Recall) < least {
		return results.Always, always
	}
	found.Round(digits)
	return strings.Join(found.Python(&region.Scope{Names: names, Inline: true, Coded: d.coded(names)}), " "), match
}

// isInvented reports whether it is a test of the model's own that makes it wrong.
func (g *group) isInvented() bool {
	return g.kind == results.Invention || g.part == results.PartTermination && !g.ends
}

// isBlurred reports whether the model has a usual error, which blurs the edge of every other.
func (d *diagnoser) isBlurred() bool { return slices.Max(d.limits) > 0 }

// point returns the coordinates of a step: the state that the model gives, the state, and the action.
// For a crash, the world's next state stands in.
func point(s *step, g *group) []float64 {
	next := s.Expected.Next
	if g.part != results.PartCrash {
		next = s.Got.Next
	}
	return slices.Concat(next, s.State, s.Action)
}

// axes returns the coordinates that a group's condition may cut, and those in which it may be round.
func (d *diagnoser) axes(g *group) (axes []int, spaces [][]int) {
	size := d.World.State.Size()
	components := slices.DeleteFunc(slices.Concat(g.columns, d.World.Position), func(j int) bool { return j == size })
	chosen := lists.Distinct(append(components, lists.Range(0, size)...))[:min(size, maxComponents)]
	axes = lists.Range(2*size, min(d.World.Action.Size(), maxComponents))
	position := slices.Sorted(slices.Values(d.World.Position))
	if position == nil {
		position = []int{0, 1}[:min(2, size)]
	}
	offsets := []int{0, size}
	if g.part == results.PartCrash {
		slices.Reverse(offsets)
	}
	for _, offset := range offsets {
		shift := func(j int) int { return j + offset }
		axes = append(axes, lists.Map(chosen, shift)...)
		if len(position) > 1 && d.World.State.Kinds[position[0]] != sim.Integer {
			spaces = append(spaces, lists.Map(position, shift))
		}
	}
	return axes, spaces
}

// contrast returns the step nearest to a failure that shows its flaw absent, or nil.
func (d *diagnoser) contrast(g *group, failure *step) (nearest *results.Case) {
	least := math.Inf(1)
	for _, s := range d.steps {
		if !d.contrasts(g, s) {
			continue
		}
		gap := linear.Minus(s.State, failure.State)
		for j := range gap {
			gap[j] /= d.ranges[j]
		}
		if distance := linear.Norm(gap); distance < least {
			nearest, least = &s.Case, distance
		}
	}
	return nearest
}
