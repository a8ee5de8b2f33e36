package alias

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/sim"
)

// follow drives the world along routes, each until it ends or the world fails.
func (f *finder) follow(ctx context.Context, routes []sim.Route) ([]*sim.Path, error) {
	paths, runs := make([]*sim.Path, len(routes)), make([]rollout.Run, len(routes))
	for i, route := range routes {
		paths[i] = &sim.Path{Route: sim.Route{Seed: route.Seed, Start: route.Start}}
		runs[i] = rollout.Run{From: route.Start, Actions: slices.Concat(route.Actions...)}
	}
	b := f.world.NewBatch(len(routes))
	return paths, rollout.Drive(ctx, f.world, b, runs, func(_ int, live []int, stop []bool) error {
		f.spent += len(live)
		for lane, i := range live {
			if b.Crash(lane) != nil {
				stop[lane] = true
			} else {
				paths[i].Record(b, lane)
			}
		}
		return nil
	})
}

// explore follows routes, and files each state that can be stepped from under its observation.
func (f *finder) explore(ctx context.Context, routes []sim.Route) ([]*sim.Path, error) {
	paths, err := f.follow(ctx, routes)
	for _, path := range paths {
		for t := range len(path.Actions) + 1 {
			if t < len(path.Actions) || !path.Ended() {
				observation := key(path.Before(t).X)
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
					actions[t] = f.draw()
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

func (f *finder) draw() []float64 {
	action := make([]float64, f.world.Action.Size())
	for j := range action {
		action[j] = rollout.Draw(&f.world.Spec, j, f.stream)
	}
	return action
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
			actions[target.t-1] = f.draw()
		case 1:
			actions[t] = f.draw()
		case 2:
			actions = slices.Delete(actions, t, t+1+f.stream.Below(target.t-t))
		default:
			actions = slices.Insert(actions, t, f.draw())
		}
		route.Actions = actions
		routes, steps = append(routes, route), steps-len(actions)
	}
	return routes
}
