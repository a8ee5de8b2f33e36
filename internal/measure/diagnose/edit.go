package diagnose

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// An Editor seeks one edit that makes the model right in some lanes of a true batch, and wrong in
// none where it is right now. It returns nil if it finds none.
type Editor func(ctx context.Context, truth *sim.Batch, lanes []int) (*Version, error)

// A Version is the model after an edit.
type Version struct {
	Edit    results.Edit
	Model   sim.Model
	Release func()
}

const (
	maxEdited   = 3 // groups for which an edit is sought
	maxAttempts = 4 // for one group, each with the steps that refuted the one before
	// The least and the most steps of the gate that an edit has to pass, as far as the budget goes.
	leastConfirming, mostConfirming = 20_000, 250_000
)

// edit seeks edits, the commonest group first.
func (d *diagnoser) edit(ctx context.Context) error {
	for i := 0; d.Edit != nil && i < min(len(d.groups), maxEdited); i++ {
		g := d.groups[i]
		for attempt := 0; attempt < maxAttempts && g.edit == nil && !d.members(g)[0].imagined; attempt++ {
			v, err := d.Edit(ctx, d.batch(d.steps), d.lanes(g))
			if v != nil && err == nil {
				err = d.try(ctx, g, v)
				v.Release()
			}
			if err != nil {
				return err
			}
			if v == nil {
				break
			}
		}
		i = slices.Index(d.groups, g)
	}
	return nil
}

// try gives a group an edit, unless more steps refute that. The other groups that it mends were the
// same flaw all along.
func (d *diagnoser) try(ctx context.Context, g *group, v *Version) error {
	if refuted, err := d.refute(ctx, g, v.Model); refuted || err != nil {
		return err
	}
	wrong, err := gate.NewChecker(d.World.Spec, v.Model, d.Tolerance).Check(ctx, d.batch(d.steps))
	if err != nil {
		return err
	}
	g.edit = &v.Edit
	d.groups = slices.DeleteFunc(d.groups, func(other *group) bool {
		mended := other != g && !slices.ContainsFunc(d.lanes(other), func(lane int) bool { return wrong[lane] })
		if mended {
			g.weight += other.weight
		}
		return mended
	})
	return nil
}

// refute gates an edited model, and keeps the steps in which it still has a group's flaw, or a new one.
func (d *diagnoser) refute(ctx context.Context, g *group, edited sim.Model) (bool, error) {
	if d.World.Model == nil {
		return false, nil
	}
	var sample gate.Sample
	size := min(max(d.Sample.Transitions, leastConfirming), mostConfirming, d.Budget)
	o := gate.Options{Seed: d.Seed, Rollouts: 1 + size/d.episodeLength(), Tolerance: d.Tolerance, Sample: &sample}
	if _, err := gate.Run(ctx, d.World, edited, o); err != nil || !sample.Failed() {
		return false, err
	}
	steps := lists.Map(sample.Steps(), newStep)
	wrong, err := d.checker.Check(ctx, d.batch(steps))
	if err != nil {
		return false, err
	}
	for lane, s := range steps {
		was := s.Case
		s.Step = d.checker.Step(lane, wrong[lane])
		s.Episode, s.Step.Step = was.Episode, was.Step
	}
	err = d.sort(ctx, steps)
	steps = slices.DeleteFunc(steps, func(s *step) bool { return s.wrong() && s.group != g })
	d.steps = append(d.steps, steps...)
	return len(steps) > 0, err
}
