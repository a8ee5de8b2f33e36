package plan

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// Own returns the kind of a user's planner. Nothing is known of its depth or cost until it has played.
func Own(name results.PlannerName, planner sim.Planner) Kind {
	return func(_ context.Context, t Task) (Planner, error) {
		return &own{name: name, planner: planner, model: t.Model, opaque: sim.TraitsOf(t.World.Model).Opaque}, nil
	}
}

type own struct {
	name    results.PlannerName
	planner sim.Planner
	model   sim.Model
	opaque  bool // the world is
}

func (o *own) Traits() Traits {
	return Traits{Size: results.PlannerSize{Name: o.name, Commit: 1, Own: true}}
}

func (o *own) Cost(int) Cost { return Cost{} }

func (o *own) Begin(ctx context.Context, e *Episode, _ Judge) (Agent, error) {
	view := newView(&e.Spec, o.model, o.opaque)
	agent, err := o.planner.Begin(ctx, view, e.Seed)
	return &ownAgent{agent, o.name, view}, err
}

type ownAgent struct {
	sim.Agent
	name results.PlannerName
	view *view
}

func (a *ownAgent) Decide(ctx context.Context, sofar *sim.Path) (Decision, error) {
	now := len(sofar.Actions)
	state := sofar.Before(now)
	a.view.hand(state, now)
	action, err := a.Act(ctx, slices.Clone(state.X))
	if a.view.failure != nil { // a planner may have swallowed it
		return Decision{}, fmt.Errorf("%s: %w", a.name, a.view.failure)
	}
	if err != nil {
		return Decision{}, err
	}
	allowed, ok := allow(a.view.spec, action)
	if !ok {
		return Decision{}, fmt.Errorf("%s: at step %d from seed %d it chose the action %v, but %s",
			a.name, now, sofar.Seed, action, describeActions(a.view.spec))
	}
	if err := a.view.checkListed(ctx, state, allowed); err != nil {
		return Decision{}, fmt.Errorf("%s: at step %d from seed %d %w", a.name, now, sofar.Seed, err)
	}
	d := NewDecision(allowed)
	d.Questions, d.Crashed = a.view.questions, a.view.crashed
	return d, nil
}

// allow returns an action as the world takes it, or false if it is out of bounds by more than
// rounding a bound to float32 could explain.
func allow(spec *sim.Spec, action []float64) ([]float64, bool) {
	if len(action) != len(spec.Actions) {
		return nil, false
	}
	allowed := make([]float64, len(action))
	for j, r := range spec.Actions {
		allowed[j] = clamp(action[j], r.Low, r.High)
		near := math.Abs(allowed[j]-action[j]) <= sim.Epsilon32*math.Abs(allowed[j])
		if !near || spec.Action.Kinds[j] == sim.Integer && action[j] != math.Trunc(action[j]) {
			return nil, false
		}
	}
	return allowed, true
}

func describeActions(spec *sim.Spec) string {
	low, high := make([]float64, len(spec.Actions)), make([]float64, len(spec.Actions))
	for j, r := range spec.Actions {
		low[j], high[j] = r.Low, r.High
	}
	if slices.Contains(spec.Action.Kinds, sim.Integer) {
		return fmt.Sprintf("actions are whole numbers from %v to %v", low, high)
	}
	return fmt.Sprintf("actions go from %v to %v", low, high)
}
