package witness

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/internal/base/stats"
	"github.com/ringfence/ringfence/internal/engine/stepper"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// Draws returns the draws of each step of a route, or nil unless the world is compiled and makes any.
func Draws(w sim.World, route sim.Route) (draws [][]float64) {
	p := graph.Of(w.Model)
	for t := 0; p != nil && len(p.Draws) > 0 && t < len(route.Actions); t++ {
		draws = append(draws, stepper.Draws(p, route.Start.Noise.After(t)))
	}
	return draws
}

// isSure reports whether a witness is more than a rare outcome of a model that can only be sampled.
func (e *editor) isSure(ctx context.Context, w *Witness) (bool, error) {
	if !e.sampled || w.Case.Kind == results.Crash {
		return true, nil
	}
	path, err := rollout.Follow(ctx, e.world, w.Route)
	if err != nil || len(path.Actions) < len(w.Actions) {
		return false, err
	}
	last := len(w.Actions) - 1
	return gate.Confirm(ctx, e.world, e.checker, path.Before(last), w.Actions[last])
}

// chance follows the best witness under other draws, for about so many steps in all.
func (e *editor) chance(ctx context.Context, steps int) (*results.Estimate, error) {
	const least, most = 32, 4096
	routes := slices.Repeat([]sim.Route{e.best.Route}, min(most, max(least, steps/len(e.best.Actions))))
	for i := range routes {
		routes[i].Start.Noise = e.best.Start.Noise.Fork(-1).Fork(i)
	}
	found, err := e.try(ctx, routes)
	return new(stats.Wilson(len(found), len(routes))), err
}
