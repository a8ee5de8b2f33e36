package rollout

import (
	"context"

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

// Follow drives the world along a route, until its end or until the episode's.
func Follow(ctx context.Context, w sim.World, route sim.Route) (sim.Path, error) {
	path, b := sim.Path{Route: sim.Route{Seed: route.Seed, Start: route.Start}}, w.NewBatch(1)
	for t := 0; t < len(route.Actions) && !path.Ended(); t++ {
		b.SetState(0, path.Before(t))
		b.Action.SetRow(0, route.Actions[t])
		if err := Advance(ctx, w, b); err != nil {
			return path, err
		}
		path.Record(b, 0)
	}
	return path, nil
}
