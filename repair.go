package ringfence

import (
	"context"
	"errors"
	"fmt"

	"github.com/ringfence/ringfence/internal/engine/load"
	"github.com/ringfence/ringfence/internal/mend/repair"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// RepairOptions describe a repair.
type RepairOptions struct {
	Seed      uint64        // of the first gate; the evidence is drawn far from it
	Rollouts  int           // in the gate that the result must pass; by default as for [Gate]
	Tolerance sim.Tolerance // by default, [sim.Spec.DefaultTolerance]
}

// A RepairResult says what became of a model. Its Text is the new file.
type RepairResult struct {
	Subject // the model as it was given
	results.Repair
	Seed uint64 `json:"seed"`
}

// A repair checks many versions, so each check gets only a share of the usual budget.
const (
	repairShares   = 8
	repairSearch   = 4_000_000 // the most steps in one search
	repairEpisodes = 2
)

// Repair mends a Python model with no language model. It drives the world from its start as a
// black box, removes the model's wrong branches, refits its constants and adds the rules that it
// lacks. When no rule fits, the result has not Passed, and its Text is the model as it was.
func Repair(ctx context.Context, w *World, m *Model, o RepairOptions) (*RepairResult, error) {
	if w.Spec.Lister != nil {
		return nil, w.refuseListed("repair")
	}
	if m.Source.Text == "" {
		return nil, fmt.Errorf("repair rewrites Python source, and %s has none", m.Name)
	}
	b := newBudget(w, m)
	rollouts, err1 := orDefault("rollouts", o.Rollouts, b.rollouts(), MaxRollouts)
	tolerance, err2 := w.contactTolerance(ctx, o.Tolerance, m.Sim)
	if err := errors.Join(err1, err2, checkSeed(o.Seed)); err != nil {
		return nil, err
	}
	trials := 4000
	if m.Engine == CPython {
		trials = 400 // each starts a process
	}
	result, err := repair.Run(ctx, repair.Problem{
		World: w.Truth(), Source: m.Source, Open: m.versions(w.Spec.Signature, w.options),
		Tolerance: tolerance, Seed: o.Seed,
		Rollouts: rollouts, SearchSteps: min(repairSearch, b.steps(searchTime)/repairShares),
		Planner: b.shooting(w, repairShares), Episodes: repairEpisodes, Trials: trials,
	})
	if err != nil {
		return nil, err
	}
	return &RepairResult{subject(w, m), result, o.Seed}, nil
}

// versions returns the function that loads the model with other text, and gives the way to release it.
func (m *Model) versions(sig sim.Signature, o load.Options) func(context.Context, string) (sim.Model, func(), error) {
	return func(ctx context.Context, text string) (sim.Model, func(), error) {
		if text == m.Source.Text {
			return m.Sim, func() {}, nil
		}
		script := load.Script{File: Source{Name: m.Source.Name, Text: text}, Dir: m.dir}
		version, err := openScript(ctx, m.Name, script, sig, o)
		if err != nil {
			return nil, nil, err
		}
		return version.Sim, func() { _ = version.Close() }, nil // it has given all its answers
	}
}
