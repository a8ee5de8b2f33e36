package load

import (
	"context"
	"io"
	"math"
	"slices"
	"sync"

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

	mu     sync.Mutex
	python sim.Model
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

func (e *escaping) Step(ctx context.Context, b *sim.Batch) error {
	if err := e.Model.Step(ctx, b); err != nil {
		return err
	}
	var lanes []int
	for lane, fault := range b.Fault {
		if raise, ok := fault.(*graph.Raise); ok && raise.Escape { //nolint:errorlint // a lane's fault is never wrapped
			lanes = append(lanes, lane)
		}
	}
	if len(lanes) == 0 {
		return nil
	}
	python, err := e.interpreter(ctx, b.Fault[lanes[0]])
	if err != nil {
		return err
	}
	rest := sim.NewBatch(len(lanes), len(b.State), len(b.Action))
	for i, lane := range lanes {
		rest.CopyState(i, b, lane)
		rest.Action.SetRow(i, b.Action.Row(lane))
	}
	err = python.Step(ctx, rest)
	for i, lane := range lanes {
		b.Next.SetRow(lane, rest.Next.Row(i))
		b.Reward[lane], b.Done[lane], b.Fault[lane] = rest.Reward[i], rest.Done[i], rest.Fault[i]
	}
	return err
}

// Score goes by steps over the candidates that escape, and over no others.
func (e *escaping) Score(ctx context.Context, from sim.State, p *sim.Plans, scores []float64) error {
	if err := e.Model.Score(ctx, from, p, scores); err != nil || !slices.ContainsFunc(scores[:p.N], math.IsNaN) {
		return err
	}
	escapes := make([]float64, p.N)
	if err := e.finder.Score(ctx, from, p, escapes); err != nil {
		return err
	}
	var lanes []int
	for lane, escaped := range escapes {
		if escaped == 1 {
			lanes = append(lanes, lane)
		}
	}
	if len(lanes) == 0 {
		return nil
	}
	rest, restScores := sim.NewPlans(len(lanes), p.Blocks, p.Hold, len(p.At(0))), make([]float64, len(lanes))
	for i, lane := range lanes {
		rest.Action.SetRow(i, p.Action.Row(lane))
	}
	err := sim.ScoreBySteps(ctx, e, from, rest, restScores)
	for i, lane := range lanes {
		scores[lane] = restScores[i]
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
