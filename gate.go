package ringfence

import (
	"context"
	"errors"

	"github.com/ringfence/ringfence/results"

	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/sim"
)

// A Case is one transition on which a model is wrong: the state, the action, what was expected,
// what the model gave, and the Kind of the error.
type Case = results.Case

const defaultCounterexamples = 5

// GateOptions describe a gate.
type GateOptions struct {
	Seed            uint64        // rollout i uses Seed + i
	Rollouts        int           // by default 10,000, or fewer for slow dynamics
	Tolerance       sim.Tolerance // by default, [sim.Spec.DefaultTolerance]
	Counterexamples int           // how many to keep; by default 5
}

// A GateResult says how a model fared on sampled transitions.
type GateResult struct {
	Subject
	results.Gate
	Seed uint64 `json:"seed"`
}

// Gate compares the model with the world on every transition of many random rollouts.
func Gate(ctx context.Context, w *World, m *Model, o GateOptions) (*GateResult, error) {
	rollouts, err1 := orDefault("rollouts", o.Rollouts, newBudget(w, m).rollouts(), MaxRollouts)
	keep, err2 := o.keep()
	tolerance, err3 := w.tolerance(o.Tolerance)
	if err := errors.Join(err1, err2, err3, checkSeed(o.Seed)); err != nil {
		return nil, err
	}
	result, err := gate.Run(ctx, w.Truth(), m.Sim, gate.Options{Seed: o.Seed, Rollouts: rollouts, Tolerance: tolerance, Keep: keep})
	if err != nil {
		return nil, err
	}
	return &GateResult{subject(w, m), result, o.Seed}, nil
}

func (o GateOptions) keep() (int, error) {
	return orDefault("counterexamples", o.Counterexamples, defaultCounterexamples, 1_000_000)
}
