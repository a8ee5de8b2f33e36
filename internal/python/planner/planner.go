// Package planner runs a user's Python file that defines plan(model, state, rng).
//
// The file is trusted. Its model stays where it is, compiled or confined, and each step crosses a pipe.
package planner

import (
	"context"
	_ "embed"
	"time"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/python/cpython"
	"github.com/ringfence/ringfence/internal/python/worker"
	"github.com/ringfence/ringfence/sim"
)

//go:embed ringfence_planner.py
var script string

// A File is a planner's file, running in a pool of workers.
type File struct {
	pool *worker.Pool
	spec sim.Spec
}

// maxQuestion bounds the bytes of one batch of steps.
const maxQuestion = 1 << 30

// Open loads the text of f as a planner for a world. Of the options, Python, Timeout and Dir apply.
func Open(ctx context.Context, f source.File, spec sim.Spec, o cpython.Options) (*File, error) {
	pool, err := worker.Open(ctx, worker.Config{
		Name: f.Name, Python: o.Python, Trust: true, Timeout: o.Timeout, Folder: o.Dir,
		Modules: []worker.Module{{Name: "ringfence_planner", Text: script}},
		Load: func(ctx context.Context, p *worker.Process, timeout time.Duration) error {
			return p.Load(ctx, f, map[string]any{"signature": spec.Signature, "actions": spec.Actions}, timeout)
		},
	})
	if err != nil {
		return nil, err
	}
	return &File{pool: pool, spec: spec}, nil
}

// Close kills the workers.
func (f *File) Close() error { return f.pool.Close() }

// Begin implements [sim.Planner]. The agent has a worker to itself, so a goroutine may hold only one.
func (f *File) Begin(ctx context.Context, model sim.Model, seed uint64) (sim.Agent, error) {
	process, giveBack, err := f.pool.Borrow(ctx)
	if err != nil {
		return nil, err
	}
	begin := worker.Request{Header: map[string]any{"op": "begin", "seed": seed}, Timeout: f.pool.LoadTimeout()}
	if _, err := process.Call(ctx, begin, nil); err != nil {
		giveBack(err)
		return nil, err
	}
	return &agent{spec: &f.spec, model: model, process: process, giveBack: giveBack, batch: f.spec.NewBatch(1)}, nil
}

type agent struct {
	spec     *sim.Spec
	model    sim.Model
	process  *worker.Process
	giveBack func(error)
	failure  error
	batch    *sim.Batch
	outcomes []byte
}

func (a *agent) End() { a.giveBack(a.failure) }

func (a *agent) Act(ctx context.Context, state []float64) ([]float64, error) {
	body, err := a.process.Call(ctx, worker.Request{
		Header: map[string]any{"op": "act"}, Body: worker.AppendFloats(nil, state...), Limit: maxQuestion,
		Answer: func(question []byte) (any, []byte, error) { return a.step(ctx, question) },
	}, nil)
	size := a.spec.Action.Size()
	if err == nil && len(body) != 8*size {
		err = a.process.Garbled()
	}
	if a.failure = err; err != nil {
		return nil, err
	}
	return worker.Floats(body, 0, size), nil
}

// list answers a state alone with its legal actions, or with a header that says why there is no answer.
func (a *agent) list(ctx context.Context, state []byte) (header any, body []byte, err error) {
	b := a.batch
	b.Resize(1)
	b.State.SetRow(0, worker.Floats(state, 0, len(b.State)))
	if err := sim.TraitsOf(a.model).Lister.List(ctx, b); err != nil {
		return nil, nil, err
	}
	if fault := b.Fault[0]; fault != nil {
		return fault.Error(), nil, nil //nolint:nilerr // as in step
	}
	body = worker.AppendFloats(nil, b.Legal.Mover[0]) // so that the answer is never empty
	for _, action := range b.Legal.Actions(0) {
		body = worker.AppendFloats(body, float64(action))
	}
	return nil, body, nil
}

// step answers rows of a state and an action with rows of the next state, the reward and 1 if done.
// If a step fails, the answer is only a header with the reason.
func (a *agent) step(ctx context.Context, question []byte) (header any, body []byte, err error) {
	size := a.spec.State.Size()
	if len(question) == 8*size && a.spec.Lister != nil {
		return a.list(ctx, question)
	}
	width := size + a.spec.Action.Size()
	n := len(question) / (8 * width)
	if n == 0 || len(question) != 8*width*n {
		return nil, nil, a.process.Garbled()
	}
	if n > cap(a.batch.Reward) {
		a.batch = a.spec.NewBatch(n)
	}
	b := a.batch
	b.Resize(n)
	numbers := worker.Floats(question, 0, n*width)
	for lane := range n {
		b.State.SetRow(lane, numbers[lane*width:])
		b.Action.SetRow(lane, numbers[lane*width+size:])
	}
	if err := a.model.Step(ctx, b); err != nil {
		return nil, nil, err
	}
	a.outcomes = a.outcomes[:0]
	for lane := range n {
		if fault := b.Fault[lane]; fault != nil {
			return fault.Error(), nil, nil //nolint:nilerr // it is raised in the planner, which may catch it
		}
		done := lists.Bit[float64](b.Done[lane])
		a.outcomes = worker.AppendFloats(worker.AppendLane(a.outcomes, b.Next, lane), b.Reward[lane], done)
	}
	return nil, a.outcomes, nil
}
