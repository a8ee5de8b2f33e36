package diagnose

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/measure/diagnose/evidence"
)

const (
	wanderSteps, wanderNumbers = 1500, 1 << 22

	maxPaths   = 24  // to a group's failures, that are taken again
	maxTargets = 48  // of a group, near which the world is asked
	targetCost = 400 // in steps, roughly
	keptSteps  = 700 // of one round of questions: as many near a failure, and as many elsewhere
)

// wander adds ordinary steps, against which the failures stand out.
func (d *diagnoser) wander(ctx context.Context) error {
	if d.World.Model == nil {
		return nil
	}
	rollouts := max(1, min(wanderSteps, d.Budget/4)/d.episodeLength())
	width := d.World.State.Size() + d.World.Action.Size() // the guess of a length may be far too short
	rollouts = min(rollouts, max(1, wanderNumbers/width/d.World.Horizon))
	if err := d.record.Wander(ctx, d.Seed+farSeeds, rollouts*d.World.Horizon); err != nil {
		return err
	}
	steps, err := d.examine(ctx)
	for _, s := range steps {
		s.Weight = lists.Bit[float64](s.wrong())
	}
	d.steps, d.transitions = append(d.steps, steps...), d.transitions+float64(len(steps))
	return err
}

// episodeLength guesses how long a random rollout lasts, from the episodes that were sampled.
func (d *diagnoser) episodeLength() int {
	return max(1, d.World.Horizon/32, d.Sample.Transitions/max(1, d.Sample.Episodes))
}

// sharpen asks the world for steps on both sides of the edge of each group.
func (d *diagnoser) sharpen(ctx context.Context) error {
	groups := d.groups[:min(len(d.groups), maxFlaws)]
	for _, g := range groups {
		if d.World.Model == nil || d.isEverywhere(g) {
			continue
		}
		if err := d.sharpenGroup(ctx, g, d.Budget/len(groups)); err != nil {
			return err
		}
	}
	return nil
}

// isEverywhere reports whether a group leaves too few steps to have an edge.
func (d *diagnoser) isEverywhere(g *group) bool {
	return g.usual && g.weight >= 0.9*d.transitions
}

func (d *diagnoser) sharpenGroup(ctx context.Context, g *group, budget int) error {
	traceable := slices.DeleteFunc(d.members(g), func(s *step) bool { return s.Path == nil })
	for _, s := range traceable[:min(len(traceable), maxPaths, 1+budget/(4*d.World.Horizon))] {
		path, err := s.Path()
		if err != nil {
			return err
		}
		if samples := d.record.Trace(path); s.Step.Step < len(samples) {
			s.sample = &samples[s.Step.Step]
		}
	}
	size := min(maxTargets, 4+budget/targetCost)
	halvings := 14
	if d.isBlurred() && !g.usual {
		halvings = 3
	}
	surround := func(targets []evidence.Sample) error { return d.record.Surround(ctx, targets) }
	straddle := func(targets []evidence.Sample) error { return d.record.Straddle(ctx, targets, d.labeller(g), halvings) }
	for _, ask := range []func([]evidence.Sample) error{surround, surround, straddle} {
		var targets []evidence.Sample
		for _, s := range d.members(g) {
			if s.sample != nil {
				targets = append(targets, *s.sample)
			}
		}
		if err := ask(linear.Spread(slices.Repeat(targets, 1+size/max(1, len(targets))), size)); err != nil {
			return err
		}
		steps, err := d.examine(ctx)
		if err == nil {
			err = d.sort(ctx, steps)
		}
		if err != nil {
			return err
		}
		d.steps = append(d.steps, steps...)
	}
	return nil
}

func (d *diagnoser) members(g *group) []*step { return lists.Keep(d.steps, g.has) }

// examine holds the model to what has been recorded since the last call, and returns some of that.
func (d *diagnoser) examine(ctx context.Context) (steps []*step, err error) {
	samples := d.record.Samples[d.seen:]
	if d.seen = len(d.record.Samples); len(samples) == 0 {
		return nil, nil
	}
	wrong, err := d.checker.Check(ctx, d.record.Batch(samples))
	var near, others []int
	for lane := range wrong {
		if slices.Contains(wrong[max(0, lane-1):min(lane+2, len(wrong))], true) {
			near = append(near, lane)
		} else {
			others = append(others, lane)
		}
	}
	for _, lane := range slices.Concat(linear.Spread(near, keptSteps), linear.Spread(others, keptSteps)) {
		steps = append(steps, &step{Step: d.checker.Step(lane, wrong[lane]), sample: new(samples[lane])})
	}
	return steps, err
}

// sort puts new steps into the groups that there are.
func (d *diagnoser) sort(ctx context.Context, steps []*step) error {
	failures := lists.Keep(steps, (*step).wrong)
	if err := d.measureErrors(ctx, failures); err != nil {
		return err
	}
	for _, s := range failures {
		d.classify(s)
		d.assign(s)
	}
	return nil
}

// labeller marks the samples that belong to a group.
func (d *diagnoser) labeller(g *group) evidence.Labeller {
	return func(ctx context.Context, samples []evidence.Sample) ([]int, error) {
		labels := make([]int, len(samples))
		if len(samples) == 0 {
			return labels, nil
		}
		wrong, err := d.checker.Check(ctx, d.record.Batch(samples))
		if err != nil {
			return nil, err
		}
		lanes := lists.Marked(wrong)
		failures := lists.Map(lanes, func(lane int) *step { return newStep(d.checker.Step(lane, true)) })
		err = d.sort(ctx, failures)
		for i, s := range failures {
			labels[lanes[i]] = lists.Bit[int](g.has(s))
		}
		return labels, err
	}
}
