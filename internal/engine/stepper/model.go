// Package stepper runs a [graph.Program] as a [sim.Model].
//
// Every engine gives the same bits. Code is made when it is first needed, and released with the model.
package stepper

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/ringfence/ringfence/internal/engine/lanes"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

// An Engine is "native", "portable", "avx2" or "avx512", or empty for the best available.
type Engine = lanes.Engine

// A Model is a program that is ready to run. It is safe for concurrent use.
type Model struct {
	program *graph.Program
	machine lanes.Machine
	cost    time.Duration
	step    func() *lanes.Func
	score   func() *lanes.Loop
	walker  func() *walker
}

// New returns p on the engine e, or an error if this machine lacks it.
func New(p *graph.Program, e Engine) (*Model, error) {
	machine, err := e.Open()
	if err != nil {
		return nil, err
	}
	return &Model{
		program: p, machine: machine, cost: nominalCost(p),
		step:   sync.OnceValue(func() *lanes.Func { return machine.Func(stepGraph(p)...) }),
		score:  sync.OnceValue(func() *lanes.Loop { return machine.Loop(scoreGraph(p)...) }),
		walker: sync.OnceValue(func() *walker { return newWalker(p, machine) }),
	}, nil
}

// Program returns the graph that m runs.
func (m *Model) Program() *graph.Program { return m.program }

// Engine returns "native" or "portable".
func (m *Model) Engine() string {
	if m.machine.Native() {
		return "native"
	}
	return "portable"
}

// buffers are what one call needs at a time.
type buffers struct {
	floats  []float64
	columns [][]float64
}

var pool = sync.Pool{New: func() any { return new(buffers) }}

// Step implements [sim.Model]. A lane's fault is the first [*graph.Raise] that holds.
func (m *Model) Step(ctx context.Context, b *sim.Batch) error {
	if err := m.accepts(len(b.State), len(b.Action)); err != nil {
		return err
	}
	w := pool.Get().(*buffers)
	defer pool.Put(w)
	w.floats = slices.Grow(w.floats[:0], b.N)
	outcomes := w.floats[:b.N]
	in := append(append(w.columns[:0], b.State...), b.Action...)
	w.columns = append(append(in, b.Next...), b.Reward, outcomes)
	m.step().Eval(b.N, w.columns[len(in):], in)
	clear(w.columns)

	clear(b.Done[:b.N])
	clear(b.Fault[:b.N])
	for i, outcome := range outcomes {
		if outcome == terminated {
			b.Done[i] = true
		} else if outcome >= firstRaise {
			b.Fault[i] = &m.program.Raises[int(outcome)-firstRaise]
		}
	}
	return ctx.Err()
}

// Score implements [sim.Scorer].
func (m *Model) Score(ctx context.Context, from sim.State, p *sim.Plans, scores []float64) error {
	if err := m.accepts(len(from.X), len(p.At(0))); err != nil {
		return err
	}
	w := pool.Get().(*buffers)
	defer pool.Put(w)
	w.floats = append(append(w.floats[:0], 0, 0), from.X...)
	if err := m.score().Run(ctx, scores[:p.N], w.floats, p.Action, p.Blocks, p.Hold); err != nil {
		return err
	}
	for i, score := range scores[:p.N] {
		if !(math.Abs(score) <= math.MaxFloat64) {
			scores[i] = math.NaN()
		}
	}
	return nil
}

func (m *Model) accepts(stateSize, actionSize int) error {
	if p := m.program; stateSize != p.StateSize || actionSize != p.ActionSize {
		return fmt.Errorf("the model was compiled for states of %d components and actions of %d, not %d and %d",
			p.StateSize, p.ActionSize, stateSize, actionSize)
	}
	return nil
}
