package gate

import (
	"context"

	"github.com/ringfence/ringfence/results"

	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/sim"
)

// Routes drives the world along each route, and returns for each the first transition that the
// model gets wrong, or nil. A route ends early where the episode does, or the world fails.
func Routes(ctx context.Context, w sim.World, c *Checker, routes []sim.Route) ([]*results.Case, error) {
	found := make([]*results.Case, len(routes))
	stop := make([]bool, len(routes))
	b := w.NewBatch(len(routes))
	var live []int // the route in each lane
	for i, route := range routes {
		if len(route.Actions) > 0 {
			b.SetState(len(live), route.Start)
			live = append(live, i)
		}
	}
	b.Resize(len(live))
	for t := 0; b.N > 0; t++ {
		for lane, i := range live {
			b.Action.SetRow(lane, routes[i].Actions[t])
		}
		wrong, err := c.Compare(ctx, w, b)
		if err != nil {
			return nil, err
		}
		for lane, i := range live {
			if wrong[lane] {
				first := c.Case(lane)
				first.Step, found[i] = t, &first
			}
			stop[lane] = wrong[lane] || b.Crash(lane) != nil || t+1 == len(routes[i].Actions)
		}
		live = rollout.Continue(b, live, stop)
	}
	return found, nil
}

// Compare steps the world, and then checks the model against it.
func (c *Checker) Compare(ctx context.Context, w sim.World, b *sim.Batch) ([]bool, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := w.Step(ctx, b); err != nil {
		return nil, err
	}
	return c.Check(ctx, b)
}
