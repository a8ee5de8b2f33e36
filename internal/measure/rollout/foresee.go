package rollout

import (
	"context"

	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/sim"
)

// stepsForeseen is how many steps a [sim.Foreseer] is told of at a time. It is a multiple of stepsAhead.
const stepsForeseen = 64

// foresee tells the world, if it cares and step t is the time to, each lane's actions from t on.
// Legal actions cannot be known so early.
func foresee(ctx context.Context, w sim.World, b *sim.Batch, t int, coming func(lane int) []float64) error {
	world, cares := w.Model.(sim.Foreseer)
	if !cares || w.Lister != nil || t%stepsForeseen != 0 {
		return nil
	}
	actions := make([][]float64, b.N)
	for lane := range actions {
		all := coming(lane)
		actions[lane] = all[:min(len(all), stepsForeseen*len(b.Action))]
	}
	return world.Foresee(ctx, b, actions)
}

// peek returns the actions that a rollout's stream will give from step t, without drawing them.
func (g *group) peek(rollout, t int) []float64 {
	stream, size := g.streams[rollout], g.w.Action.Size()
	actions := make([]float64, size*min(stepsForeseen, g.w.Horizon-t))
	for i := range actions {
		actions[i] = random.Draw(&g.w.Spec, i%size, &stream)
	}
	return actions
}
