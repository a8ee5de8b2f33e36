package lookahead

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/sim"
)

// A model cannot say that an episode is truncated. Where a world does so by its state, only the
// truth's arm would see it coming, and even a perfect model would have a cost.

// truncatesEarly reports whether the world cuts short a constant action or random play, or if it is compiled, a search.
func truncatesEarly(ctx context.Context, w sim.World) (bool, error) {
	p := graph.Of(w.Model)
	if p != nil && p.Truncated == nil {
		return false, nil
	}
	paths, err := rollout.Paths(ctx, w, 0, 2)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(paths, func(p sim.Path) bool { return p.Truncated && len(p.Actions) < w.Horizon }) {
		return true, nil
	}
	constants := plan.Constants(w.Spec, len(w.Actions) <= 2)
	held := sim.NewPlans(len(constants), 1, w.Horizon, len(w.Actions))
	held.Truncated = slices.Repeat([]int{w.Horizon}, held.N)
	for i, action := range constants {
		held.Action.SetRow(i, action)
	}
	err = sim.Score(ctx, plan.Lenient(w.Model), paths[0].Start, held, make([]float64, held.N))
	if isCut := slices.Min(held.Truncated) < w.Horizon; isCut || err != nil || p == nil || w.Truncates {
		return isCut, err
	}
	// Perhaps only good play lasts until the world's own count runs out.
	b := beam{spec: w.Spec, model: w.Model, actions: new(newActionSet(w.Spec)), stream: random.New(0)}
	_, err = b.run(ctx, pass{from: paths[0].Start, depth: w.Horizon - 1, width: maxWidth / 4, hold: 1, budget: maxEdges})
	return b.metTruncation, err
}

// cutByWorld is a model that is truncated wherever the same actions would truncate the world.
type cutByWorld struct {
	model sim.Model
	world sim.World
}

// A shadow is the handle of a state of [cutByWorld]. A state that has none is a true one.
type shadow struct {
	own   any
	world *sim.State // nil once the world's episode is over
}

func (c cutByWorld) Step(ctx context.Context, b *sim.Batch) error {
	world, handles := c.world.NewBatch(b.N), slices.Clone(b.Handle)
	var followed []int
	for lane, handle := range handles {
		s, isImagined := handle.(shadow)
		if !isImagined {
			s = shadow{handle, new(b.StateOf(lane))}
		}
		b.Handle[lane] = s.own
		if s.world != nil {
			world.SetState(len(followed), *s.world)
			world.Noise[len(followed)] = b.Noise[lane]
			world.Action.SetRow(len(followed), b.Action.Row(lane))
			followed = append(followed, lane)
		}
	}
	world.Resize(len(followed))
	clear(b.NextHandle)
	clear(b.Truncated)
	err := c.model.Step(ctx, b)
	copy(b.Handle, handles)
	if err == nil && world.N > 0 {
		err = c.world.Step(ctx, world)
	}
	for lane, own := range b.NextHandle {
		b.NextHandle[lane] = shadow{own: own}
	}
	for i, lane := range followed {
		b.Truncated[lane] = world.Truncated[i]
		if !world.Ended(i) && world.Crash(i) == nil {
			b.NextHandle[lane] = shadow{b.NextHandle[lane].(shadow).own, new(world.NextState(i))}
		}
	}
	return err
}

// Traits implements [sim.Engine].
func (c cutByWorld) Traits() sim.Traits {
	return sim.Traits{Opaque: true, Draws: sim.TraitsOf(c.model).Draws}
}
