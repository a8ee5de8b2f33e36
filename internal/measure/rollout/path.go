package rollout

import (
	"context"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/sim"
)

// Paths records the n random rollouts with seeds from seed up.
func Paths(ctx context.Context, w sim.World, seed uint64, n int) ([]sim.Path, error) {
	paths := make([]sim.Path, n)
	return paths, Block(ctx, w, seed, n, func(_ *struct{}, s Step) error {
		for lane, i := range s.Rollout {
			if s.Time == 0 {
				paths[i].Seed, paths[i].Start = seed+uint64(i), s.StateOf(lane)
			}
			paths[i].Record(s.Batch, lane)
		}
		return nil
	}, func(*struct{}) {})
}

// Path records the random rollout of one seed.
func Path(ctx context.Context, w sim.World, seed uint64) (sim.Path, error) {
	paths, err := Paths(ctx, w, seed, 1)
	return paths[0], err
}

// Trace drives the world along routes side by side, each until it ends, or the episode does, or the world fails.
// It also returns how many steps that took.
func Trace(ctx context.Context, w sim.World, routes []sim.Route) (paths []*sim.Path, steps int, err error) {
	for _, route := range routes {
		n := len(route.Actions)
		route.Actions = make([][]float64, 0, n)
		paths = append(paths, &sim.Path{Route: route, Next: make([]sim.State, 0, n)})
	}
	b := w.NewBatch(len(routes))
	err = Drive(ctx, w, b, lists.Map(routes, RunOf), func(_ int, live []int, stop []bool) error {
		steps += len(live)
		for lane, i := range live {
			if b.Crash(lane) != nil {
				stop[lane] = true
			} else {
				paths[i].Record(b, lane)
			}
		}
		return nil
	})
	return paths, steps, err
}

// Follow drives the world along a route, until its end or until the episode's. An illegal action
// is replaced; see [Legalize].
func Follow(ctx context.Context, w sim.World, route sim.Route) (sim.Path, error) {
	path, b := sim.Path{Route: sim.Route{Seed: route.Seed, Start: route.Start}}, w.NewBatch(1)
	for t := 0; t < len(route.Actions) && !path.Ended(); t++ {
		b.SetState(0, path.Before(t))
		b.Action.SetRow(0, route.Actions[t])
		if err := Legalize(ctx, w, b); err != nil {
			return path, err
		}
		if err := Advance(ctx, w, b); err != nil {
			return path, err
		}
		path.Record(b, 0)
	}
	return path, nil
}

// MeanLength estimates the steps in a random rollout, from a fixed sample of about so many steps at most.
func MeanLength(ctx context.Context, w sim.World, steps int) (int, error) {
	const rollouts = 32
	horizon := w.Horizon
	w.Horizon = min(horizon, max(1, steps/rollouts))
	type tally struct{ steps, ended int }
	var total tally
	err := Block(ctx, w, 0, rollouts, func(t *tally, s Step) error {
		t.steps += s.N
		for lane := range s.N {
			if s.Ended(lane) || s.Time+1 == horizon {
				t.ended++
			}
		}
		return nil
	}, func(t *tally) { total = tally{total.steps + t.steps, total.ended + t.ended} })
	if total.ended < rollouts/2 { // too few to tell
		return horizon, err
	}
	return min(horizon, (total.steps+total.ended-1)/total.ended), err
}
