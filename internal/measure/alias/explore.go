package alias

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/sim"
)

func (f *finder) follow(ctx context.Context, routes []sim.Route) ([]*sim.Path, error) {
	paths, steps, err := rollout.Trace(ctx, f.world, routes)
	f.spent += steps
	return paths, err
}

// explore follows routes, and files each state that can be stepped from under its observation.
func (f *finder) explore(ctx context.Context, routes []sim.Route) ([]*sim.Path, error) {
	paths, err := f.follow(ctx, routes)
	for _, path := range paths {
		for t := range len(path.Actions) + 1 {
			if t < len(path.Actions) || !path.Ended() {
				observation := lists.Key(path.Before(t).X)
				f.places[observation] = append(f.places[observation], place{path, t})
			}
		}
	}
	f.paths = append(f.paths, paths...)
	return paths, err
}

// wander explores random routes for about so many steps. Every other one holds its actions for a while.
func (f *finder) wander(ctx context.Context, steps int) error {
	const together, hold = 8, 6
	length := max(1, min(f.world.Horizon, steps/together))
	streams := make([]random.Stream, together)
	for seed, end := f.options.Seed, f.spent+steps; f.spent < end; seed += together {
		starts, err := rollout.Starts(ctx, f.world, streams, seed)
		if err != nil {
			return err
		}
		routes := make([]sim.Route, together)
		for i := range routes {
			actions := make([][]float64, length)
			for t := range actions {
				if i%2 == 0 || t%hold == 0 {
					actions[t] = rollout.Action(&f.world.Spec, f.stream)
				} else {
					actions[t] = actions[t-1]
				}
			}
			routes[i] = sim.Route{Seed: seed + uint64(i), Start: starts[i], Actions: actions}
		}
		if _, err := f.explore(ctx, routes); err != nil {
			return err
		}
		f.spent += together * max(1, length/16) // a reset is not free, nor are actions that are never taken
	}
	return nil
}

// edits returns routes of about so many steps in all, each a little unlike the route to a target.
func (f *finder) edits(targets []place, steps int) (routes []sim.Route) {
	const kinds, most = 4, 1024
	for i := 0; len(targets) > 0 && steps > 0 && i < most; i++ {
		target := targets[i%len(targets)]
		route := target.path.Prefix(target.t)
		if target.t == 0 {
			continue
		}
		actions, t := slices.Clone(route.Actions), f.stream.Below(target.t)
		switch (i/len(targets) + i%len(targets)) % kinds {
		case 0:
			actions[target.t-1] = rollout.Action(&f.world.Spec, f.stream)
		case 1:
			actions[t] = rollout.Action(&f.world.Spec, f.stream)
		case 2:
			actions = slices.Delete(actions, t, t+1+f.stream.Below(target.t-t))
		default:
			actions = slices.Insert(actions, t, rollout.Action(&f.world.Spec, f.stream))
		}
		route.Actions = actions
		routes, steps = append(routes, route), steps-len(actions)
	}
	return routes
}
