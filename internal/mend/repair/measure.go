package repair

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/measure/diagnose/effect"
	"github.com/ringfence/ringfence/internal/measure/diagnose/evidence"
	"github.com/ringfence/ringfence/internal/measure/diagnose/region"
	"github.com/ringfence/ringfence/internal/mend/repair/rewrite"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

const (
	maxSurveys = 12             // in one round
	surveySize = 128            // targets to pin a boundary near
	hopeless   = 2 * surveySize // crossings that lie on no known kind of surface
)

// A surveyor measures where a draft's effects happen.
type surveyor struct {
	*repairer
	model   sim.Model
	part    results.Part
	effects []effect.Effect
	guess   bool // see [region.Data]
}

// measure returns a rule for each effect on a part of a version. It pins boundaries, fits regions to them,
// and pins more wherever the fit is poor.
func (r *repairer) measure(
	ctx context.Context, text string, part results.Part, effects []effect.Effect, wrong []int,
) ([]rewrite.Rule, error) {
	model, release, err := r.Open(ctx, text)
	if err != nil {
		return nil, err
	}
	defer release()
	s := surveyor{repairer: r, model: model, part: part, effects: effects}
	// The newest errors are the ones that the last rules missed.
	fresh := wrong[max(0, len(wrong)-surveySize):]
	targets := r.samples(slices.Concat(linear.Spread(wrong, surveySize/4), fresh))
	var rules []rewrite.Rule
	for survey := range maxSurveys {
		s.guess = survey >= maxSurveys/3 // measuring comes first
		if err := r.record.Pin(ctx, targets, s.label); err != nil {
			return nil, err
		}
		if len(r.record.Pins) == 0 && survey == 0 { // then only more steps can narrow a threshold
			if err := r.record.Surround(ctx, linear.Spread(slices.Repeat(targets, 4), surveySize)); err != nil {
				return nil, err
			}
		}
		if rules, targets, err = s.fit(ctx); err != nil || len(rules) == len(s.effects) {
			return rules, err
		}
		if len(r.record.Pins) == 0 && survey > 0 || len(targets) == 0 {
			break
		}
		if err := r.record.Surround(ctx, linear.Spread(targets, surveySize/2)); err != nil {
			return nil, err
		}
	}
	missing := rewrite.Rule{Part: part, Effect: s.effects[len(rules)]}
	return nil, r.giveUp(ctx, text, fmt.Sprintf(
		"the world has a %s (%s), but no union of half-spaces, balls, boxes, ellipsoids, tori and sectors fits where it happens",
		missing.Name(r.World.Spec), missing.Changes(r.World.Names)))
}

// steps sets the model's answers beside the world's. Where the model fails, they are NaN.
func (s surveyor) steps(ctx context.Context, samples []evidence.Sample) ([]effect.Step, error) {
	want, got := s.record.Batch(samples), s.World.NewBatch(len(samples))
	got.Ask(want)
	if err := s.model.Step(ctx, got); err != nil {
		return nil, err
	}
	steps := make([]effect.Step, len(samples))
	for i := range steps {
		for _, column := range got.Next {
			if got.Fault[i] != nil {
				column[i] = math.NaN()
			}
		}
		steps[i] = step(s.part, want, got, i)
	}
	return steps, nil
}

// label gives a bit for each effect that holds.
func (s surveyor) label(ctx context.Context, samples []evidence.Sample) ([]int, error) {
	steps, err := s.steps(ctx, samples)
	labels := make([]int, len(steps))
	for i, step := range steps {
		for k, e := range s.effects {
			if e.Holds(step, s.Tolerance) {
				labels[i] |= 1 << k
			}
		}
	}
	return labels, err
}

// fit returns rules for the effects up to the first that has none, and where to look next for that one.
func (s surveyor) fit(ctx context.Context) (rules []rewrite.Rule, targets []evidence.Sample, err error) {
	samples := slices.Clone(s.record.Samples)
	for _, pin := range s.record.Pins {
		samples = append(samples, pin.Near[0], pin.Near[1], pin.Wide[0], pin.Wide[1])
	}
	steps, err := s.steps(ctx, samples)
	if err != nil {
		return nil, nil, err
	}
	plain, pinned := steps[:len(s.record.Samples)], steps[len(s.record.Samples):]
	for k, e := range s.effects {
		data, sampleOf := s.data(k, plain, pinned)
		found, misfits := region.Fit(data)
		if found != nil {
			rules = append(rules, rewrite.Rule{Part: s.part, Effect: e, Region: found})
			continue
		}
		if len(misfits.Crossings) > hopeless {
			break
		}
		for _, i := range linear.Spread(misfits.Points, surveySize/2) {
			targets = append(targets, samples[sampleOf[i]])
		}
		for _, id := range linear.Spread(misfits.Crossings, surveySize/2) {
			targets = append(targets, s.record.Pins[id].Wide[0])
		}
		if len(targets) > 0 { // each is varied differently every time
			targets = slices.Repeat(targets, min(16, surveySize/len(targets)))
		}
		break
	}
	return rules, targets, nil
}

func point(s effect.Step) []float64 {
	return slices.Concat(s.Landing[:len(s.Before)], s.Before, s.Action)
}

// data describes where one effect happens, and gives the sample behind each point.
func (s surveyor) data(k int, steps, pinned []effect.Step) (d region.Data, sampleOf []int) {
	e, others := s.effects[k], slices.Delete(slices.Clone(s.effects), k, k+1)
	d = region.Data{Spaces: s.spaces(e), Slack: s.slack(steps), Guess: s.guess}
	kinds := slices.Concat(s.World.State.Kinds, s.World.State.Kinds, s.World.Action.Kinds)
	d.Axes = lists.Range(0, len(kinds))
	d.Discrete = lists.Where(kinds, func(kind sim.Kind) bool { return kind == sim.Integer })
	for i, step := range steps {
		// Where the effect holds and is not needed, the rule is free to apply or not.
		if holds := e.Holds(step, s.Tolerance); !holds || !effect.Explain(others, step, s.Tolerance) {
			d.Points, d.Inside, sampleOf = append(d.Points, point(step)), append(d.Inside, holds), append(sampleOf, i)
		}
	}
	for id := range len(pinned) / 4 {
		p := pinned[4*id:]
		together := slices.EqualFunc(point(p[0]), point(p[1]), func(a, b float64) bool { return math.Abs(a-b) <= d.Slack })
		if together && e.Holds(p[0], s.Tolerance) != e.Holds(p[1], s.Tolerance) {
			sides := [2][]float64{point(p[2]), point(p[3])}
			d.Crossings = append(d.Crossings, region.Crossing{ID: id, On: point(p[0]), Sides: sides})
		}
	}
	for _, c := range e {
		if level, ok := c.Level(); ok && s.part == results.PartState {
			d.Hints = append(d.Hints, region.Hint{Axis: c.Component, Level: level})
		}
	}
	return d, sampleOf
}

// slack is how far a pinned point may be from the boundary: the model's landings are only known to
// be within the tolerance.
func (s surveyor) slack(steps []effect.Step) (slack float64) {
	for _, j := range s.World.Position {
		abs, rel := s.Tolerance.At(j)
		for _, step := range linear.Spread(steps, 256) {
			slack = max(slack, abs+abs+float64((rel+rel+1e-13)*math.Abs(step.After[j])))
		}
	}
	return slack
}

// spaces lists the coordinates that a region may be drawn in: a position, whether the world names
// it or a freeze gives it away; two of its three; the rest; and all. Each is taken at the landing,
// and then before the step.
func (s surveyor) spaces(e effect.Effect) (spaces [][]int) {
	size := s.World.State.Size()
	all := lists.Range(0, size)
	position := slices.Sorted(slices.Values(s.World.Position))
	guesses := [][]int{position, e.Components(effect.Keep), all[:size/2]}
	for _, g := range guesses {
		if len(g) == 3 {
			guesses = append(guesses, g[:2], g[1:], []int{g[0], g[2]})
		}
	}
	guesses = append(guesses, slices.DeleteFunc(slices.Clone(all), func(j int) bool { return slices.Contains(position, j) }), all)
	for _, offset := range []int{0, size} {
		for _, g := range guesses {
			axes := lists.Map(g, func(j int) int { return j + offset })
			if len(axes) > 1 && !slices.ContainsFunc(spaces, func(known []int) bool { return slices.Equal(known, axes) }) {
				spaces = append(spaces, axes)
			}
		}
	}
	return spaces
}
