package defense

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/plan"
	"github.com/ringfence/ringfence/sim"
)

// stillness is the most that a frozen step changes.
const stillness = 1e-9

// freedom lets a step that the model freezes follow the base, near where the world did not freeze.
type freedom struct {
	*setting
	patched *cover
	plain   *sim.Batch
}

func newFreedom(s *setting) *freedom {
	f := &freedom{setting: s, patched: newCover(s.memory.Radius)}
	for _, patch := range s.memory.Patches {
		f.patched.add(patch.At, patch.At)
	}
	return f
}

func (f *freedom) learn(_ context.Context, s step) error {
	if !s.violation || !f.frozen(s.predicted, 0) {
		return nil
	}
	if f.base == nil {
		return ErrNoBase
	}
	at := f.position(s.real.State)
	f.memory.Patches = append(f.memory.Patches, Patch{At: at})
	f.patched.add(at, at)
	return nil
}

func (f *freedom) frozen(b *sim.Batch, lane int) bool {
	for j, next := range b.Next {
		if !(math.Abs(next[lane]-b.State[j][lane]) <= stillness || math.Abs(next[lane]) < stillness && !slices.Contains(f.spec.Position, j)) {
			return false
		}
	}
	return b.Fault[lane] == nil
}

func (f *freedom) Mark(ctx context.Context, from sim.State, plans *sim.Plans, marks plan.Marks) error {
	if len(f.memory.Patches) == 0 {
		return sim.Score(ctx, f.model, from, plans, marks.Score)
	}
	f.plain = f.spec.NewBatch(plans.N)
	return sim.Score(ctx, f, from, plans, marks.Score)
}

func (f *freedom) Step(ctx context.Context, b *sim.Batch) error {
	f.plain.Ask(b)
	for _, err := range []error{f.model.Step(ctx, b), f.base.Step(ctx, f.plain)} {
		if err != nil {
			return err
		}
	}
	at := make(vector, len(f.spec.Position))
	for i := range b.N {
		if f.frozen(b, i) && f.plain.Crash(i) == nil && f.patched.touches(f.positionIn(at, b.State, i), at) {
			for j := range b.Next {
				b.Next[j][i] = f.plain.Next[j][i]
			}
			b.Reward[i], b.Done[i] = f.plain.Reward[i], f.plain.Done[i]
		}
	}
	return nil
}
