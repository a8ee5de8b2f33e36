package synth

import (
	"context"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/measure/diagnose"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// checkWorld tells whose a failure was. It is the program's only if the world runs without it.
func (l *Loop) checkWorld(ctx context.Context) error {
	_, err := l.transitions(ctx, 0, paperSteps, func(results.Case) {})
	return err
}

// gate loads a version, and runs the training gate.
func (l *Loop) gate(ctx context.Context, v *version, sample *gate.Sample) (err error) {
	if v.program, err = l.Load(ctx, v.Code); err != nil {
		return err
	}
	options := l.Gate
	_, options.Keep = evidence(l.Guidance)
	options.Sample = sample
	if v.Gate, err = gate.Run(ctx, l.World, v.program.Model(), options); err != nil {
		return err
	}
	v.Failures = &v.Gate.Failures
	return l.survey(ctx, v.program)
}

func (l *Loop) measure(ctx context.Context, v *version) (err error) {
	if l.Paper {
		return l.gate(ctx, v, nil)
	}
	var sample gate.Sample
	if err := l.gate(ctx, v, &sample); err != nil {
		return err
	}
	if v.refuted, err = l.recheck(ctx, v.program.Model()); err != nil {
		return err
	}
	// A search stops at the first error that it meets, so it would only find a known one again.
	found, err := v.program.Search(ctx, v.Turn, v.Gate.Passed && len(v.refuted) == 0)
	if err != nil {
		return err
	}
	l.found = append(l.found, found...)
	if v.refuted, err = l.recheck(ctx, v.program.Model()); err != nil {
		return err
	}
	v.Counterexamples = len(v.refuted)
	_, shown := evidence(l.Guidance)
	v.diagnosis, err = v.program.Diagnose(ctx, &sample, l.found, shown)
	v.diagnosis = append(v.diagnosis, diagnose.Chance(l.World.Spec, v.program.Model(), source.File{Text: v.Code}, v.Gate.Chance)...)
	return err
}

// recheck returns the distinct errors that a model makes along the routes that the searches have found.
func (l *Loop) recheck(ctx context.Context, model sim.Model) (refuted []results.Case, err error) {
	if len(l.found) == 0 {
		return nil, nil
	}
	checker, seen := gate.NewChecker(l.World.Spec, model, l.Gate.Tolerance).ListAgainst(l.World.Model), map[string]bool{}
	met, err := gate.Routes(ctx, l.World, checker, l.found)
	for _, c := range met {
		if c != nil && isNew(seen, *c) {
			refuted = append(refuted, *c)
		}
	}
	return refuted, err
}

// survey takes the outline once, if the guidance shows one.
func (l *Loop) survey(ctx context.Context, p Program) (err error) {
	if l.outline != "" || !l.ShowsOutline() {
		return nil
	}
	l.outline, err = p.Outline(ctx, l.Guidance == results.FlippedGuidance)
	return err
}

// beats compares by the training gate, and then on the same counterexamples. A tie keeps the older.
func (l *Loop) beats(ctx context.Context, v, kept *version) (bool, error) {
	if kept == nil || kept.Error != "" || l.Paper || v.clean() {
		return true, nil
	}
	if v.Error != "" || v.Gate.Failures != kept.Gate.Failures {
		return v.Error == "" && v.Gate.Failures < kept.Gate.Failures, nil
	}
	refuted, err := l.recheck(ctx, kept.program.Model())
	return v.Counterexamples < len(refuted), err
}
