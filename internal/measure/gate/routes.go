package gate

import (
	"context"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// Routes drives the world along each route, and returns for each the first transition that the
// model gets wrong, or nil. A route ends early where the episode does, the world fails, or its action is illegal.
func Routes(ctx context.Context, w sim.World, c *Checker, routes []sim.Route) ([]*results.Case, error) {
	found := make([]*results.Case, len(routes))
	b := w.NewBatch(len(routes))
	return found, rollout.Drive(ctx, w, b, lists.Map(routes, rollout.RunOf), func(t int, live []int, stop []bool) error {
		wrong, err := c.Check(ctx, b)
		if err != nil {
			return err
		}
		for lane, i := range live {
			if w.Lister != nil && b.Action[0][lane] != routes[i].Actions[t][0] {
				stop[lane] = true
			} else if wrong[lane] {
				found[i] = new(c.Case(lane))
				found[i].Step = t
			}
			stop[lane] = stop[lane] || wrong[lane] || b.Crash(lane) != nil
		}
		return nil
	})
}
