package evidence

import (
	"context"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/internal/measure/search"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

const (
	enoughRoutes = 96  // to errors, from one hunt
	enoughRounds = 48  // of the search that met errors, however few
	keptSteps    = 160 // of one path, so that a long horizon does not fill the record
)

// Wander records random rollouts with about so many steps in all.
func (r *Record) Wander(ctx context.Context, seed uint64, steps int) error {
	paths, err := rollout.Paths(ctx, r.world, seed, max(1, steps/r.world.Horizon))
	for _, p := range paths {
		r.Samples = append(r.Samples, linear.Spread((&trail{Path: p}).samples(), steps)...)
	}
	return err
}

// Search looks far from where random play goes for the model's errors, and records the routes to
// them. It reports whether there were any. Only the model's own tests are steered at.
func (r *Record) Search(ctx context.Context, model sim.Model, seed uint64, budget int) (bool, error) {
	var found []sim.Route
	rounds := 0
	_, err := search.Run(ctx, search.Problem{
		World: r.world, Guides: []*graph.Program{graph.Of(model)}, Steps: plan.Reach(r.world.Spec), Budget: budget, Seed: seed,
		NewGoal: func() search.Goal { return gate.NewChecker(r.world.Spec, model, r.tolerance).Check },
		Accept: func(_ context.Context, routes []sim.Route) (bool, error) {
			found, rounds = append(found, routes...), rounds+1
			return len(found) >= enoughRoutes || rounds >= enoughRounds, nil
		},
	})
	if err != nil {
		return false, err
	}
	return len(found) > 0, r.follow(ctx, found)
}

// Play records the errors that a planner meets or imagines, on the model and on the truth, and
// reports whether there were any.
func (r *Record) Play(ctx context.Context, model sim.Model, seed uint64, planner plan.Planner, episodes int) (bool, error) {
	trial := play.Trial{World: r.world, Model: model, Planner: planner, Seed: seed, Tolerance: r.tolerance, Imagine: episodes}
	if err := trial.Extend(ctx, episodes); err != nil {
		return false, err
	}
	leads := play.Leads(trial.Episodes)
	return len(leads) > 0, r.follow(ctx, leads)
}

// Gate runs a gate, and records some of the rollouts that fail it.
func (r *Record) Gate(ctx context.Context, model sim.Model, seed uint64, rollouts int) (results.Gate, error) {
	o := gate.Options{Seed: seed, Rollouts: rollouts, Tolerance: r.tolerance, Keep: enoughRoutes}
	result, err := gate.Run(ctx, r.world, model, o)
	for i, c := range result.Counterexamples {
		if err != nil || i > 0 && c.Episode == result.Counterexamples[i-1].Episode {
			continue
		}
		var t trail
		if t.Path, err = rollout.Path(ctx, r.world, seed+uint64(c.Episode)); err == nil {
			r.keep(t.samples()[:c.Step+1])
		}
	}
	return result, err
}

func (r *Record) follow(ctx context.Context, routes []sim.Route) error {
	branches := make([]branch, len(routes))
	for i, route := range routes {
		branches[i] = branch{from: route.Start, actions: route.Actions}
	}
	return r.record(ctx, branches)
}

func (r *Record) record(ctx context.Context, branches []branch) error {
	trails, err := r.drive(ctx, branches)
	for _, t := range trails {
		r.keep(t.samples())
	}
	return err
}

// keep records the end of a path.
func (r *Record) keep(samples []Sample) {
	r.Samples = append(r.Samples, samples[max(0, len(samples)-keptSteps):]...)
}
