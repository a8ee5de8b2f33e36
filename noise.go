package ringfence

import (
	"context"

	"github.com/ringfence/ringfence/internal/measure/diagnose"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// contactTolerance is [World.tolerance] for all that acts on a model's errors. Where the model leaves
// out the world's noise, a contact is only an error that the noise cannot explain.
func (w *World) contactTolerance(ctx context.Context, given sim.Tolerance, m sim.Model) (sim.Tolerance, error) {
	t, err := w.tolerance(given, m)
	if err == nil {
		t, _, err = w.beyondNoise(ctx, t, m)
	}
	return t, err
}

func (w *World) beyondNoise(ctx context.Context, t sim.Tolerance, m sim.Model) (wide sim.Tolerance, isWider bool, err error) {
	if !sim.TraitsOf(w.Sim).Draws || sim.TraitsOf(m).Draws {
		return t, false, nil
	}
	return gate.BeyondNoise(ctx, w.Truth(), t)
}

// siftNoise leaves in a gate's sample only the failures that chance cannot explain.
func (r *GateResult) siftNoise(ctx context.Context, w *World, m *Model, sample *gate.Sample) (err error) {
	const rollouts = 2000
	if r.contact = r.Tolerance; r.Failures == 0 {
		sample.Clear()
		return nil
	}
	if r.contact, r.omitsNoise, err = w.beyondNoise(ctx, r.Tolerance, m.Sim); err != nil || !r.omitsNoise {
		return err
	}
	*sample = gate.Sample{}
	o := gate.Options{Seed: r.Seed, Rollouts: min(r.Rollouts, rollouts), Tolerance: r.contact, Sample: sample}
	_, err = gate.Run(ctx, w.Truth(), m.Sim, o)
	return err
}

func (r *GateResult) chanceFlaws(w *World, m *Model) results.Diagnosis {
	if r.omitsNoise {
		return results.Diagnosis{diagnose.NoNoise(r.Counterexamples[0])}
	}
	return diagnose.Chance(w.Spec, m.Sim, m.Source, r.Chance)
}

// trustsContacts reports whether the errors that planners met are sure to be errors. With a model
// that can only be sampled they may be its rare outcomes, unless there is a witness or a crash.
func (a *auditor) trustsContacts() bool {
	return !gate.IsSampled(a.model.Sim) || a.result.Reach.Witness != nil || a.crash() != nil
}

// errorOfChance returns a gate's example, for a failure that has no witness. It returns nil if both
// passed, or if a proof shows that the failure was a false alarm.
func (a *auditor) errorOfChance() *Error {
	for _, g := range []*results.Gate{&a.result.Gate.Gate, &a.result.PlannedGate.Gate} {
		if !g.Passed && a.result.Reach.Proof == nil {
			return &Error{g.Counterexamples[0], "chance"}
		}
	}
	return nil
}
