package load

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/engine/stepper"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

// escaping is a compiled model whose graph cannot follow every transition, such as one that loops
// for longer than was unrolled. Those lanes alone go to CPython, which starts on the first of them.
type escaping struct {
	*stepper.Model
	finder *stepper.Model // see escapeFinder
	open   func(ctx context.Context, why error) (Loaded, error)

	// redraws means that CPython makes draws of its own, and not those that led to the escape.
	redraws bool

	mu     sync.Mutex
	python sim.Model
}

func newEscaping(p *graph.Program, engine stepper.Engine, open func(context.Context, error) (Loaded, error)) (*escaping, error) {
	m, err := stepper.New(p, engine)
	if err != nil {
		return nil, err
	}
	finder, err := stepper.New(escapeFinder(p), engine)
	return &escaping{Model: m, finder: finder, open: open}, err
}

func isEscape(fault error) bool {
	raise, ok := fault.(*graph.Raise) //nolint:errorlint // a lane's fault is never wrapped
	return ok && raise.Escape
}

// escapeFinder returns a program that moves as p does until p fails, and pays 1 if that is an escape.
func escapeFinder(p *graph.Program) *graph.Program {
	var b graph.Builder
	finder := b.Inline(p, nil)
	zero := b.Const(0)
	finder.Reward = zero
	for _, raise := range slices.Backward(finder.Raises) {
		pay := zero
		if raise.Escape {
			pay = b.Const(1)
		}
		finder.Reward = b.Apply(graph.Select, raise.When, pay, finder.Reward)
		finder.Done = b.Apply(graph.Or, finder.Done, raise.When)
	}
	for j, x := range finder.Next {
		finder.Next[j] = b.Apply(graph.Select, finder.Done, zero, x)
	}
	finder.Raises = nil
	return finder
}

// Traits implements [sim.Engine].
func (e *escaping) Traits() sim.Traits {
	t := e.Model.Traits()
	if t.Lister != nil {
		t.Lister = e
	}
	return t
}

func (e *escaping) Step(ctx context.Context, b *sim.Batch) error {
	if err := e.Model.Step(ctx, b); err != nil {
		return err
	}
	return e.finish(ctx, b)
}

// finish has CPython take the lanes of a stepped batch that escaped.
func (e *escaping) finish(ctx context.Context, b *sim.Batch) error {
	return e.redo(ctx, b, sim.Model.Step, func(lane int, rest *sim.Batch, i int) {
		b.Next.SetRow(lane, rest.Next.Row(i))
		b.NextHidden.SetRow(lane, rest.NextHidden.Row(i))
		b.Reward[lane], b.SecondReward[lane] = rest.Reward[i], rest.SecondReward[i]
		b.Done[lane], b.Truncated[lane] = rest.Done[i], rest.Truncated[i]
	})
}

// List implements [sim.Lister].
func (e *escaping) List(ctx context.Context, b *sim.Batch) error {
	list := func(m sim.Model, ctx context.Context, b *sim.Batch) error { return sim.TraitsOf(m).Lister.List(ctx, b) }
	if err := list(e.Model, ctx, b); err != nil {
		return err
	}
	return e.redo(ctx, b, list, func(lane int, rest *sim.Batch, i int) {
		b.Legal.Sets.SetRow(lane, rest.Legal.Sets.Row(i))
		b.Legal.Mover[lane], b.Legal.Stray[lane] = rest.Legal.Mover[i], rest.Legal.Stray[i]
	})
}

// A question is Step or List.
type question func(sim.Model, context.Context, *sim.Batch) error

// redo asks CPython about the lanes of b that escaped, and has take copy each answer back.
func (e *escaping) redo(ctx context.Context, b *sim.Batch, ask question, take func(lane int, rest *sim.Batch, i int)) error {
	lanes := lists.Where(b.Fault, isEscape)
	if len(lanes) == 0 {
		return nil
	}
	for i := 0; e.redraws && i < len(lanes); i++ {
		if err := e.escapesByChance(ctx, b.StateOf(lanes[i]), b.Action.Row(lanes[i]), 32); err != nil {
			return fmt.Errorf("%w; use --engine cpython", err)
		}
	}
	python, err := e.interpreter(ctx, b.Fault[lanes[0]])
	if err != nil {
		return err
	}
	rest := b.Pick(lanes)
	if err := ask(python, ctx, rest); err != nil {
		return err
	}
	for i, lane := range lanes {
		b.Fault[lane] = rest.Fault[i]
		take(lane, rest, i)
	}
	return nil
}

// escapesByChance returns an escape that a transition meets with some of so many keys and not with all.
// Drawing such a step again would skew its odds.
func (e *escaping) escapesByChance(ctx context.Context, from sim.State, action []float64, keys int) error {
	b := sim.NewBatch(keys, len(from.X), len(action))
	for lane := range keys {
		b.SetState(lane, from)
		b.Action.SetRow(lane, action)
		b.Noise[lane] = from.Noise.Fork(lane)
	}
	if err := e.Model.Step(ctx, b); err != nil {
		return err
	}
	escapes := lists.Keep(b.Fault, isEscape)
	if len(escapes) == 0 || len(escapes) == keys {
		return nil
	}
	return fmt.Errorf("%w, which its draws often lead to", escapes[0])
}

// Score goes by steps over the candidates that escape, and over no others.
func (e *escaping) Score(ctx context.Context, from sim.State, p *sim.Plans, scores []float64) error {
	if err := e.Model.Score(ctx, from, p, scores); err != nil || !slices.ContainsFunc(scores[:p.N], math.IsNaN) {
		return err
	}
	escapes := make([]float64, p.N)
	bare := *p
	bare.Truncated = nil
	if err := e.finder.Score(ctx, from, &bare, escapes); err != nil {
		return err
	}
	lanes := lists.Where(escapes, func(escaped float64) bool { return escaped == 1 })
	if len(lanes) == 0 {
		return nil
	}
	rest, restScores := p.Select(lanes), make([]float64, len(lanes))
	rest.Truncated = make([]int, len(lanes))
	err := sim.ScoreBySteps(ctx, e, from, rest, restScores)
	for i, lane := range lanes {
		scores[lane] = restScores[i]
		if p.Truncated != nil && rest.Truncated[i] > 0 {
			p.Truncated[lane] = rest.Truncated[i]
		}
	}
	return err
}

func (e *escaping) interpreter(ctx context.Context, why error) (sim.Model, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.python != nil {
		return e.python, nil
	}
	loaded, err := e.open(ctx, why)
	e.python = loaded.Model
	return e.python, err
}

func (e *escaping) Close() error {
	if closer, ok := e.python.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
