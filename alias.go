package ringfence

import (
	"context"
	"time"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/measure/alias"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// The search for aliasing runs only after an error, for this much nominal time or this many steps.
const aliasTime, maxAliasSteps = 500 * time.Millisecond, 60_000

// aliasLeads is how many of a gate's failing rollouts the search starts from.
const aliasLeads = 4

func findAliasing(ctx context.Context, w *World, m *Model, o alias.Options) (*results.Aliasing, error) {
	o.Steps = min(maxAliasSteps, newBudget(w, m).steps(aliasTime))
	return alias.Find(ctx, w.Truth(), m.Sim, o)
}

// findAliasing asks whether a failed gate is one that no model could pass.
func (r *GateResult) findAliasing(ctx context.Context, w *World, m *Model) (err error) {
	if r.Passed || !alias.CanHide(w.Truth()) {
		return nil
	}
	o := alias.Options{Seed: r.Seed, Tolerance: r.Tolerance}
	episodes := lists.Distinct(lists.Map(r.Counterexamples, func(c Case) int { return c.Episode }))
	for i := 0; r.Policy == "" && i < min(len(episodes), aliasLeads); i++ {
		path, err := rollout.Path(ctx, w.Truth(), r.Seed+uint64(episodes[i]))
		if err != nil {
			return err
		}
		o.Leads = append(o.Leads, path.Route)
	}
	r.Aliasing, err = findAliasing(ctx, w, m, o)
	return err
}

// findAliasing asks the same of a witness.
func (r *reacher) findAliasing(ctx context.Context) (err error) {
	if witness := r.result.Witness; witness != nil {
		o := alias.Options{Seed: r.options.Seed, Tolerance: r.options.Tolerance, Leads: []sim.Route{witness.Route}}
		r.result.Aliasing, err = findAliasing(ctx, r.world, r.model, o)
	}
	return err
}

func (a *auditor) findAliasing(ctx context.Context) (err error) {
	r := a.result
	if r.Aliasing = r.Gate.Aliasing; r.Gate.Passed {
		err = a.reacher.findAliasing(ctx)
		r.Aliasing = r.Reach.Aliasing
	}
	return err
}
