package defense

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/sim"
)

// stillness is the most that a frozen step changes.
const stillness = 1e-9

// freedom lets a step that the model freezes follow the base, near where the world did not freeze.
type freedom struct {
	*setting
	patched *balls
	amended *amended
}

func newFreedom(s *setting) *freedom {
	f := &freedom{setting: s, patched: newBalls(s.memory.Radius, len(s.spec.Position))}
	for _, patch := range s.memory.Patches {
		f.patched.add(patch.At)
	}
	return f
}

func (f *freedom) learn(_ context.Context, s step) error {
	if !s.violation || !f.frozen(s.predicted) {
		return nil
	}
	at := f.position(s.actual.State)
	f.memory.Patches = append(f.memory.Patches, Patch{At: at})
	f.patched.add(at)
	return nil
}

// frozen reports whether a step stays where it is, with every other component at 0 or unchanged.
func (f *freedom) frozen(b *sim.Batch) bool {
	d := &builder{setting: f.setting}
	return d.frozen(d.point(b.State.Row(0)), d.point(b.Next.Row(0))).Value != 0
}

func (d *builder) frozen(state, next []*graph.Node) *graph.Node {
	all, limit := d.Bool(true), d.Const(stillness)
	for j := range state {
		still := d.Apply(graph.LessEq, d.Apply(graph.Abs, d.Apply(graph.Sub, next[j], state[j])), limit)
		if !slices.Contains(d.spec.Position, j) {
			still = d.Apply(graph.Or, still, d.Apply(graph.Less, d.Apply(graph.Abs, next[j]), limit))
		}
		all = d.Apply(graph.And, all, still)
	}
	return all
}

// thaw is freedom's rule. A graph cannot look a point up, so the state has one more component,
// which says whether it lies in a patch.
func thaw(d *builder, state []*graph.Node, own, plain outcome) outcome {
	size := len(own.next)
	patched := d.Apply(graph.Less, d.Const(0), state[size])
	return d.either(d.Apply(graph.And, patched, d.frozen(state[:size], own.next)), plain, own)
}

func (f *freedom) Mark(ctx context.Context, from sim.State, plans *sim.Plans, marks plan.Marks) error {
	if len(f.memory.Patches) == 0 {
		return marks.Trust(ctx, f.model, from, plans)
	}
	if f.amended == nil {
		f.amended = f.amend(thaw, 1)
	}
	size, axes := len(from.X), f.spec.Position
	from.X = append(from.X[:size:size], f.patched.has(linear.Pick(from.X, axes)))
	was, is := make(sim.Columns, len(axes)), make(sim.Columns, len(axes))
	return walk(ctx, f.amended, from, plans, marks.Score, func(before, after sim.Moment) {
		for k, j := range axes {
			was[k], is[k] = before.State[j], after.State[j]
		}
		f.patched.holds(after.State[size][:plans.N], is, before.State[size], was)
	})
}
