package ringfence

import (
	"context"
	"errors"

	"github.com/ringfence/ringfence/results"

	"github.com/ringfence/ringfence/internal/measure/diagnose"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/sim"
)

// A Case is one transition on which a model is wrong: the state, the action, what was expected,
// what the model gave, and the Kind of the error.
type Case = results.Case

const defaultCounterexamples = 5

// DefaultPolicyRollouts is the size of a gate that a planner drives.
const DefaultPolicyRollouts = 100

// GateOptions describe a gate.
type GateOptions struct {
	Seed            uint64        // rollout i uses Seed + i
	Rollouts        int           // by default 10,000, or fewer for slow dynamics
	Tolerance       sim.Tolerance // by default, [sim.Spec.DefaultTolerance]
	Counterexamples int           // how many to keep; by default 5

	// Policy, if set, names a planner or the path of its file. It plans on the model, and drives the
	// rollouts in place of random actions; by default there are then [DefaultPolicyRollouts].
	Policy results.PlannerName
	Own    sim.Planner // a policy written in Go, in place of that

	// CountsOnly leaves out the diagnosis and the drift, which take a little time after a failure.
	CountsOnly bool
}

// A GateResult says how a model fared on sampled transitions.
type GateResult struct {
	Subject
	results.Gate
	// Diagnosis is nil in the gate of an audit, which has its own.
	Diagnosis results.Diagnosis   `json:"diagnosis,omitzero"`
	Seed      uint64              `json:"seed"`
	Policy    results.PlannerName `json:"policy,omitempty"` // that drove the rollouts, if they were not random
	// Aliasing, if one was found after a failure, shows that no model of observations can be right.
	Aliasing *results.Aliasing `json:"aliasing,omitempty"`

	// contact is the tolerance for a diagnosis. It is wider if the model leaves out the world's noise.
	contact    sim.Tolerance
	omitsNoise bool
}

// Gate compares the model with the world on every transition of many random rollouts.
func Gate(ctx context.Context, w *World, m *Model, o GateOptions) (*GateResult, error) {
	if o.CountsOnly {
		return runGate(ctx, w, m, o, nil)
	}
	var sample gate.Sample
	r, err := runGate(ctx, w, m, o, &sample)
	if err == nil {
		r.Diagnosis, err = diagnose.Run(ctx, w.diagnosis(m, &sample, r.contact, o.Seed))
		r.Diagnosis = diagnose.Join(r.Diagnosis, r.chanceFlaws(w, m))
	}
	if err == nil && !r.Passed && r.Policy == "" && w.Spec.Lister == nil { // off the true path, its actions may be illegal
		err = r.measureDrift(ctx, w, m)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// runGate is a gate that offers its failures to a sample, which may be nil.
func runGate(ctx context.Context, w *World, m *Model, o GateOptions, sample *gate.Sample) (*GateResult, error) {
	rollouts, err1 := orDefault("rollouts", o.Rollouts, newBudget(w, m).rollouts(), MaxRollouts)
	keep, err2 := o.keep()
	tolerance, err3 := w.tolerance(o.Tolerance, m.Sim)
	if err := errors.Join(err1, err2, err3, checkSeed(o.Seed)); err != nil {
		return nil, err
	}
	r := &GateResult{Subject: subject(w, m), Seed: o.Seed}
	drive := r.driveAtRandom
	if o.Policy != "" || o.Own != nil {
		drive = r.driveByPolicy
	}
	options := gate.Options{Seed: o.Seed, Rollouts: rollouts, Tolerance: tolerance, Keep: keep, Sample: sample}
	if err := drive(ctx, w, m, o, options); err != nil {
		return nil, err
	}
	if err := r.findAliasing(ctx, w, m); err != nil || sample == nil {
		return r, err
	}
	return r, r.siftNoise(ctx, w, m, sample)
}

func (r *GateResult) driveAtRandom(ctx context.Context, w *World, m *Model, o GateOptions, options gate.Options) (err error) {
	if o.Rollouts == 0 && options.Rollouts < DefaultRollouts {
		// Episodes that end early leave time for more of them.
		b := newBudget(w, m)
		if b.horizon, err = rollout.MeanLength(ctx, w.Truth(), b.steps(gateTime)/16); err != nil {
			return err
		}
		options.Rollouts = b.rollouts()
	}
	r.Gate, err = gate.Run(ctx, w.Truth(), m.Sim, options)
	return err
}

func (r *GateResult) driveByPolicy(ctx context.Context, w *World, m *Model, o GateOptions, options gate.Options) error {
	kind, err := w.openOnePlanner(ctx, o.Policy, o.Own)
	if err != nil {
		return err
	}
	defer kind.close()
	b := newBudget(w, m)
	policy, err := kind.planner(ctx, b.task(w, m.Sim, SizeOptions{}, 1))
	if err != nil {
		return err
	}
	if o.Rollouts == 0 {
		options.Rollouts = min(options.Rollouts, DefaultPolicyRollouts, b.episodes(policy.Cost(b.horizon), 1))
	}
	r.Policy = kind.name
	r.Gate, err = gate.Paths(ctx, w.Spec, m.Sim, options, func(i int) (sim.Path, error) {
		paths, err := play.NewPlayer(w.Truth(), policy).Play(ctx, o.Seed+uint64(i), play.Arm{Judge: plan.Trusting(m.Sim)})
		if err != nil {
			return sim.Path{}, err
		}
		return paths[0], nil
	})
	return err
}

func (o GateOptions) keep() (int, error) {
	return orDefault("counterexamples", o.Counterexamples, defaultCounterexamples, 1_000_000)
}
