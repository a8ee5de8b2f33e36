package diagnose

import (
	"math"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/ir/graph"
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
func (d *diagnoser) condition(g *group, c culprit) (string, region.Match) {
	steps := d.sides(g)
	data := region.Data{Inside: lists.Map(steps, g.has)}
	always := region.Match{Precision: float64(lists.Count(steps, g.has)) / float64(len(steps)), Recall: 1}
	if d.isEverywhere(g) { // of a log, the steps that were kept are no fair sample
		always.Precision = max(always.Precision, min(1, g.weight/d.transitions))
	}
	if d.isEverywhere(g) || always.Precision == 1 || d.members(g)[0].imagined {
		return results.Always, always
	}
	var mended *graph.Program
	if g.kind == results.Invention {
		mended = c.mended
	}
	data.Points = d.points(g, steps, mended)
	names := slices.Concat(d.outline.Next, d.outline.State, d.outline.Action)
	data.Axes, data.Spaces = d.axes(g)
	for _, q := range quantities(d.Model, mended, names, data.Points) {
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
	if d.isBlurred() || d.draws() {
		gain = 0.025
	}
	found, match := region.Sketch(data, gain)
	least := 0.5
	if g.usual {
		least = 0.98 // or else it would only say where the usual error is within the tolerance
	}
	if found == nil || min(match.Precision, match.Recall) < least || d.couldBeLuck(g, found, match) {
		return results.Always, always
	}
	found.Round(digits)
	return strings.Join(found.Python(&region.Scope{Names: names, Inline: true, Coded: d.coded(names)}), " "), match
}

// sides returns the distinct steps with a group's flaw and without it. One that is often repeated, as on
// a grid, says no more than any other. Under chance, a step has the flaw if any of its outcomes shows it.
func (d *diagnoser) sides(g *group) []*step {
	seen := [2]lists.Set[string]{make(lists.Set[string], len(d.steps))} // outside and inside
	if d.draws() {
		for _, s := range d.members(g) {
			seen[0].Add(lists.Key(s.State, s.Action))
		}
	}
	return lists.Keep(d.steps, func(s *step) bool {
		return (g.has(s) || d.contrasts(g, s)) && seen[lists.Bit[int](g.has(s))].Add(lists.Key(s.State, s.Action))
	})
}

func (d *diagnoser) draws() bool {
	return sim.TraitsOf(d.Model).Draws || sim.TraitsOf(d.World.Model).Draws
}

// couldBeLuck reports whether a condition may only list the steps that met unlucky draws: it rests on too
// few, or it leaves out some of the inputs that fail, although those come again and again.
func (d *diagnoser) couldBeLuck(g *group, found *region.Region, match region.Match) bool {
	const drawsPerCut = 4
	if !sim.TraitsOf(d.Model).Draws {
		return false
	}
	members := d.members(g)
	draws := len(lists.Distinct(lists.Map(members, func(s *step) sim.Noise { return s.From.Noise })))
	inputs := len(lists.Distinct(lists.Map(members, func(s *step) string { return lists.Key(s.State, s.Action) })))
	return draws <= drawsPerCut*(found.Cuts()-1) || draws > 2*inputs && match.Recall < 0.9
}

// isInvented reports whether it is a test of the model's own that makes it wrong.
func (g *group) isInvented() bool {
	return g.kind == results.Invention || g.part == results.PartTermination && !g.ends
}

// isBlurred reports whether the model has a usual error, which blurs the edge of every other.
func (d *diagnoser) isBlurred() bool { return slices.Max(d.limits) > 0 }

// points returns the coordinates of some steps: the state that the model gives, the state, and the action.
// Where the model crashes or stops, its state says nothing of where the step would land. The world's
// stands in, or else that of the mended model, which also lands where both sides stop. The world's also
// stands in for a state that is only one of the model's draws.
func (d *diagnoser) points(g *group, steps []*step, mended *graph.Program) [][]float64 {
	next := func(i int) []float64 { return steps[i].Got.Next }
	isDrawn := g.part != results.PartState && sim.TraitsOf(d.Model).Draws
	if mended != nil {
		next = evaluate(mended, mended.Next, d.batch(steps)).Row
	} else if g.part == results.PartCrash || g.kind == results.Invention || isDrawn {
		next = func(i int) []float64 { return steps[i].Expected.Next }
	}
	return lists.Make(len(steps), func(i int) []float64 { return slices.Concat(next(i), steps[i].State, steps[i].Action) })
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
