package play

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/engine/stepper"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

// ErrParted is how a twin answers a question on which the model may differ from the world.
var ErrParted = errors.New("the model parts from the world")

// A twin is a world that refuses to go on once a model would not answer with the same bits. A planner that
// gets through an episode on it would have played just so on either, so one arm stands for both.
type twin struct{ *stepper.Model }

// NewTwin returns the twin of a world and a model, or nil unless both are compiled, and plain functions of what is shown.
func NewTwin(w sim.World, model sim.Model) sim.Model {
	p, q := graph.Of(w.Model), graph.Of(model)
	isPlain := func(p *graph.Program) bool {
		return p != nil && len(p.Hidden)+len(p.Draws) == 0 && p.Truncated == nil && p.Legal == nil
	}
	if !isPlain(p) || !isPlain(q) {
		return nil
	}
	both, err := stepper.New(watching(p, q), stepper.Engine(sim.TraitsOf(w.Model).Engine))
	if err != nil {
		return nil
	}
	return twin{both}
}

func (t twin) Step(ctx context.Context, b *sim.Batch) error {
	err := t.Model.Step(ctx, b)
	if err == nil && slices.ContainsFunc(b.Fault[:b.N], func(fault error) bool { return fault != nil }) {
		return ErrParted
	}
	return err
}

func (t twin) Score(ctx context.Context, from sim.State, p *sim.Plans, scores []float64) error {
	err := t.Model.Score(ctx, from, p, scores)
	if err == nil && slices.ContainsFunc(scores[:p.N], math.IsNaN) {
		return ErrParted
	}
	return err
}

// watching returns the world's program, which also raises where the model's does, or may give another outcome.
func watching(world, model *graph.Program) *graph.Program {
	var b graph.Builder
	p, q := b.Inline(world, nil), b.Inline(model, nil)
	same := map[*graph.Node]*graph.Node{}
	for j, x := range q.Next {
		if p.Raises = append(p.Raises, graph.Raise{When: mayDiffer(&b, p.Next[j], x)}); len(x.Args) > 0 {
			same[x] = p.Next[j]
		}
	}
	// The rest matters only where the next states agree. Said so, it is mostly the world's own, and costs nothing.
	q = b.Substitute(q, func(n *graph.Node) *graph.Node { return same[n] })
	p.Raises = append(p.Raises, graph.Raise{When: mayDiffer(&b, p.Reward, q.Reward)}, graph.Raise{When: mayDiffer(&b, p.Done, q.Done)})
	p.Raises = append(p.Raises, q.Raises...)
	return p
}

// mayDiffer returns a condition that holds wherever x and y have different bits.
func mayDiffer(b *graph.Builder, x, y *graph.Node) *graph.Node {
	if x == y {
		return b.Bool(false)
	}
	if x.Op.IsCondition() {
		return b.Apply(graph.Select, x, b.Apply(graph.Not, y), y)
	}
	// A rule that one has otherwise, or lacks, takes one test for all the components.
	for range 2 {
		switch {
		case x.Op != graph.Select:
		case y.Op == graph.Select && slices.Equal(x.Args[1:], y.Args[1:]):
			return mayDiffer(b, x.Args[0], y.Args[0])
		case y == x.Args[2]:
			return x.Args[0]
		}
		x, y = y, x
	}
	sign := func(n *graph.Node) *graph.Node { return b.Apply(graph.CopySign, b.Const(1), n) }
	return b.Apply(graph.Not, b.Apply(graph.And, b.Apply(graph.Equal, x, y), b.Apply(graph.Equal, sign(x), sign(y))))
}
