package ringfence

import (
	"context"
	"errors"

	"github.com/ringfence/ringfence/internal/engine/load"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/measure/diagnose"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/internal/mend/repair"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// DiagnoseOptions describe a diagnosis.
type DiagnoseOptions struct {
	Seed      uint64
	Tolerance sim.Tolerance // by default, [sim.Spec.DefaultTolerance]
}

// Diagnose says what the model gets wrong along some routes from the world's start: which part,
// when, and on which line. [Gate], [GateLog], [Reach] and [Audit] do this for the errors that they meet.
func Diagnose(ctx context.Context, w *World, m *Model, routes []sim.Route, o DiagnoseOptions) (results.Diagnosis, error) {
	tolerance, err := w.contactTolerance(ctx, o.Tolerance, m.Sim)
	if err := errors.Join(err, checkSeed(o.Seed)); err != nil {
		return nil, err
	}
	p := w.diagnosis(m, new(gate.Sample), tolerance, o.Seed)
	if err := follow(ctx, p, routes); err != nil {
		return nil, err
	}
	return diagnose.Run(ctx, p)
}

const (
	diagnosisShares = 32  // of a gate's time, one of which a diagnosis may spend on the world
	editTrials      = 300 // versions of a model that a diagnosis may compile
	editOperations  = 600 // in a model, beyond which it gets fewer trials
	editBytes       = 20  // of its source, which cost a trial as much as an operation does
	leadsFollowed   = 32  // of each planner
	driftSteps      = 4000
)

// diagnosis returns the problem of a model's failures in this world.
func (w *World) diagnosis(m *Model, sample *gate.Sample, tolerance sim.Tolerance, seed uint64) diagnose.Problem {
	return diagnose.Problem{
		World: w.Truth(), Model: m.Sim, Source: m.Source, Tolerance: tolerance, Sample: sample,
		Seed: seed, Budget: newBudget(w, m).steps(gateTime) / diagnosisShares, Edit: editor(w.Spec, m, tolerance),
	}
}

// editor returns the search for an edit, or nil if the model is not editable. A mode of the world is no
// file of the user's, and is wrong by design.
func editor(spec sim.Spec, m *Model, tolerance sim.Tolerance) diagnose.Editor {
	if p, ok := editable(spec, m, tolerance, editTrials); ok && !m.isMode {
		return repair.Editor(p)
	}
	return nil
}

// editable returns the problem of editing a model, unless each trial would have to start a process.
func editable(spec sim.Spec, m *Model, tolerance sim.Tolerance, trials int) (repair.Problem, bool) {
	p := graph.Of(m.Sim)
	if p == nil || m.Source.Text == "" || len(p.Hidden)+len(p.Draws) > 0 {
		return repair.Problem{}, false
	}
	return repair.Problem{
		World: sim.World{Spec: spec}, Source: m.Source, Tolerance: tolerance,
		Open:   m.versions(spec.Signature, load.Options{Brief: true}),
		Trials: trials * editOperations / max(editOperations, p.Operations(), len(m.Source.Text)/editBytes),
	}, true
}

// follow adds the failures along some routes to a problem's sample.
func follow(ctx context.Context, p diagnose.Problem, routes []sim.Route) error {
	o := gate.Options{Rollouts: len(routes), Tolerance: p.Tolerance, Sample: p.Sample}
	_, err := gate.Paths(ctx, p.World.Spec, p.Model, o, func(i int) (sim.Path, error) {
		return rollout.Follow(ctx, p.World, routes[i])
	})
	return err
}

// diagnose draws on the gates, the witness and the errors that the planners met.
func (a *auditor) diagnose(ctx context.Context) (err error) {
	r := a.result
	var routes []sim.Route
	if witness := r.Reach.Witness; witness != nil {
		routes = append(routes, witness.Route)
	}
	for _, m := range a.matches {
		if leads := play.Leads(m.Episodes); a.trustsContacts() {
			routes = append(routes, leads[:min(len(leads), leadsFollowed)]...)
		}
	}
	p := a.world.diagnosis(a.model, &a.sample, r.Gate.contact, r.Seed)
	p.Crash = a.crash()
	if err := follow(ctx, p, routes); err != nil {
		return err
	}
	r.Diagnosis, err = diagnose.Run(ctx, p)
	flaws := r.Gate.chanceFlaws(a.world, a.model)
	if flaws == nil {
		flaws = diagnose.Chance(a.world.Spec, a.model.Sim, a.model.Source, r.PlannedGate.Chance)
	}
	r.Diagnosis = diagnose.Join(r.Diagnosis, flaws)
	return err
}

func (r *reacher) diagnose(ctx context.Context) (err error) {
	var routes []sim.Route
	if witness := r.result.Witness; witness != nil {
		routes = append(routes, witness.Route)
	}
	r.result.Diagnosis, err = Diagnose(ctx, r.world, r.model, routes, DiagnoseOptions{r.options.Seed, r.options.Tolerance})
	return err
}

// measureDrift follows the first of a gate's random rollouts.
func (r *GateResult) measureDrift(ctx context.Context, w *World, m *Model) error {
	paths, err := rollout.Paths(ctx, w.Truth(), r.Seed, min(r.Rollouts, DefaultEpisodes, 2+driftSteps/w.Spec.Horizon))
	if err == nil {
		r.Drift, err = gate.Drift(ctx, w.Spec, m.Sim, paths, plan.Lookahead)
	}
	return err
}
