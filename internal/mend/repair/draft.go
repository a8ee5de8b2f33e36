package repair

import (
	"context"
	"maps"
	"slices"

	"github.com/ringfence/ringfence/internal/measure/diagnose/effect"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/mend/repair/rewrite"
	"github.com/ringfence/ringfence/sim"
)

// A variant is the model with changes to its own code. It is immutable.
type variant struct {
	removals, clamps []rewrite.Edit
	values           map[int]float64 // for some of the file's numbers
}

func (v variant) without(removals ...rewrite.Edit) variant {
	v.removals = slices.Concat(v.removals, removals)
	return v
}

func (r *repairer) edits(v variant) []rewrite.Edit {
	edits := slices.Concat(v.removals, v.clamps)
	for _, i := range slices.Sorted(maps.Keys(v.values)) {
		if v.values[i] != r.numbers[i].Value {
			edits = append(edits, r.file.Set(r.numbers[i], v.values[i]))
		}
	}
	return edits
}

func (r *repairer) text(v variant) string { return r.file.Apply(r.edits(v)) }

// A draft is a version of the model, judged on the evidence so far.
type draft struct {
	variant
	checker     *gate.Checker // with its answers
	wrong       []int         // rising indices of samples
	effects     []effect.Effect
	unexplained []int // those of wrong that the effects do not account for
}

// trial loads a version of the model for the length of a job, and reports whether it ran. An edit
// may well break a file, so that is no error.
func (r *repairer) trial(ctx context.Context, text string, job func(sim.Model) error) (bool, error) {
	r.Trials--
	model, release, err := r.Open(ctx, text)
	if err == nil {
		defer release()
		err = job(model)
	}
	return err == nil, ctx.Err()
}

// try judges a variant. It returns nil if that does not run, or if the trials are used up.
func (r *repairer) try(ctx context.Context, v variant) (*draft, error) {
	if r.Trials <= 0 {
		return nil, nil
	}
	return r.judge(ctx, r.text(v), v)
}

// judge is try for any text.
func (r *repairer) judge(ctx context.Context, text string, v variant) (d *draft, err error) {
	_, err = r.trial(ctx, text, func(model sim.Model) (err error) {
		d, err = r.examine(ctx, model, v)
		return err
	})
	return d, err
}

// current judges a variant that is known to run, so that any failure is an error.
func (r *repairer) current(ctx context.Context, v variant) (*draft, error) {
	model, release, err := r.Open(ctx, r.text(v))
	if err != nil {
		return nil, err
	}
	defer release()
	return r.examine(ctx, model, v)
}

func (r *repairer) examine(ctx context.Context, model sim.Model, v variant) (*draft, error) {
	if r.truth == nil || r.truth.N != len(r.record.Samples) {
		r.truth = r.record.Batch(r.record.Samples)
	}
	d := &draft{variant: v, checker: gate.NewChecker(r.World.Spec, model, r.Tolerance)}
	wrong, err := d.checker.Check(ctx, r.truth)
	if err != nil {
		return nil, err
	}
	var steps []effect.Step
	for i := range wrong {
		if !wrong[i] {
			continue
		}
		d.wrong = append(d.wrong, i)
		if d.misplaces(r.truth, i, r.Tolerance) {
			steps = append(steps, r.step(d, i))
		}
	}
	d.effects = effect.Find(steps, r.World.State.Kinds, r.Tolerance)
	for _, i := range d.wrong {
		if !d.misplaces(r.truth, i, r.Tolerance) || !effect.Explain(d.effects, r.step(d, i), r.Tolerance) {
			d.unexplained = append(d.unexplained, i)
		}
	}
	return d, nil
}

// misplaces reports whether the draft gives a next state for a sample, and a wrong one.
func (d *draft) misplaces(truth *sim.Batch, i int, t sim.Tolerance) bool {
	for j, column := range d.checker.Got.Next {
		if !t.Accepts(j, truth.Next[j][i], column[i]) {
			return d.checker.Got.Crash(i) == nil
		}
	}
	return false
}

func (r *repairer) step(d *draft, i int) effect.Step {
	s := r.record.Samples[i]
	return effect.Step{Before: s.Before(), Landing: d.checker.Got.Next.Row(i), After: s.After()}
}

func (d *draft) errs(sample int) bool {
	_, found := slices.BinarySearch(d.wrong, sample)
	return found
}

// mends counts the samples that another draft gets wrong and this one right.
func (d *draft) mends(other *draft) (n int) {
	for _, i := range other.wrong {
		if !d.errs(i) {
			n++
		}
	}
	return n
}

// plain reports whether all that the draft lacks is freezes, clamps and stops. Other effects may
// only be undoing a mistake of the model's own.
func (d *draft) plain() bool {
	return len(d.unexplained) == 0 && !slices.ContainsFunc(d.effects, func(e effect.Effect) bool { return !e.Halts() })
}
