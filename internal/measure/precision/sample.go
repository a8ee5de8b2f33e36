package precision

import (
	"context"
	"time"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/sim"
)

// sample returns the transitions of some random episodes, without those that crash. Every other
// episode holds each action for a while, which takes it further from the start.
func sample(ctx context.Context, w sim.World) (*sim.Batch, error) {
	const budget, maxNumbers, hold = 20 * time.Millisecond, 1 << 20, 32
	affordable := min(int(budget/max(sim.StepCost(w.Model), 1)), maxNumbers/w.State.Size())
	steps := min(w.Horizon, 256, max(affordable/2, 32))
	streams := make([]random.Stream, min(max(affordable/steps, 2), 16))
	starts, err := rollout.Starts(ctx, w, streams, 0)
	if err != nil {
		return nil, err
	}
	b, episodes := w.NewBatch(len(starts)), lists.Range(0, len(starts))
	for lane, start := range starts {
		b.SetState(lane, start)
	}
	all, n := w.NewBatch(steps*b.N), 0
	actions := sim.NewColumns(w.Action.Size(), b.N) // by episode
	for t := 0; t < steps && b.N > 0; t++ {
		for lane, i := range episodes {
			for j := range actions {
				if i%2 == 0 || t%hold == 0 {
					actions[j][i] = random.Draw(&w.Spec, j, &streams[i])
				}
				b.Action[j][lane] = actions[j][i]
			}
		}
		if err := rollout.Legalize(ctx, w, b); err != nil {
			return nil, err
		}
		if err := w.Step(ctx, b); err != nil {
			return nil, err
		}
		crashed := make([]bool, b.N)
		for lane := range b.N {
			crashed[lane] = b.Crash(lane) != nil
			if !crashed[lane] {
				all.CopyInputs(n, b, lane)
				all.Next.SetRow(n, b.Next.Row(lane))
				all.Reward[n] = b.Reward[lane]
				n++
			}
		}
		episodes = rollout.Continue(b, episodes, crashed)
	}
	all.Resize(n)
	return all, nil
}

// columns returns the next state's components, and then the reward.
func columns(b *sim.Batch) sim.Columns { return append(b.Next[:len(b.Next):len(b.Next)], b.Reward) }
