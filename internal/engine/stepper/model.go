// Package stepper runs a [graph.Program] as a [sim.Model].
//
// Every engine gives the same bits. Code is made when it is first needed, and released with the model.
package stepper

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/ringfence/ringfence/internal/engine/lanes"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

// An Engine is "native", "portable", "avx2", "avx512" or "neon", or empty for the best available.
type Engine = lanes.Engine

// A Model is a program that is ready to run. It is safe for concurrent use.
type Model struct {
	program *graph.Program
	traits  sim.Traits
	step    func() *lanes.Func
	score   func() *lanes.Loop
	count   func() *Model // see stepCounter
	walker  func() *walker
}

// New returns p on the engine e, or an error if this machine lacks it.
func New(p *graph.Program, e Engine) (*Model, error) {
	machine, err := e.Open()
	if err != nil {
		return nil, err
	}
	return newModel(p, machine), nil
}

func newModel(p *graph.Program, machine lanes.Machine) *Model {
	m := &Model{
		program: p, traits: traits(p, machine),
		step:   sync.OnceValue(func() *lanes.Func { return machine.Func(stepGraph(p)...) }),
		score:  sync.OnceValue(func() *lanes.Loop { return scoreLoop(machine, p, scoreGraph(p)) }),
		count:  sync.OnceValue(func() *Model { return newModel(stepCounter(p), machine) }),
		walker: sync.OnceValue(func() *walker { return newWalker(p, machine) }),
	}
	if !m.traits.Draws { // a candidate is then judged by its mean over several futures
		m.traits.Bounder = newBounder(m, machine)
	}
	return m
}

// scoreLoop returns the loop of a step that carries what [scoreGraph] does.
func scoreLoop(machine lanes.Machine, p *graph.Program, step []*graph.Node) *lanes.Loop {
	loop := machine.Loop(withoutUnread(step, p.StateSize)...)
	if mayEnd(p) {
		loop.Over = 1 // its place among what is [carried]
	}
	return loop
}

// Traits implements [sim.Engine].
func (m *Model) Traits() sim.Traits { return m.traits }

// traits give a very large program a greater cost, and so a smaller default budget. The cost is
// the same on every machine, as results must be.
func traits(p *graph.Program, machine lanes.Machine) sim.Traits {
	const operationsPerNanosecond = 12
	t := sim.Traits{Engine: "portable", Opaque: len(p.Hidden) > 0, Draws: len(p.Draws) > 0, Graph: p}
	t.StepCost = max(sim.LeastStepCost, time.Duration(p.Operations()/operationsPerNanosecond))
	if machine.Native() {
		t.Engine = "native"
	}
	if p.Legal != nil {
		t.Lister = newLister(p, machine)
	}
	return t
}

// buffers are what one call needs at a time.
type buffers struct {
	floats  []float64
	columns [][]float64
}

var pool = sync.Pool{New: func() any { return new(buffers) }}

// Step implements [sim.Model]. A lane's fault is the first [*graph.Raise] that holds.
func (m *Model) Step(ctx context.Context, b *sim.Batch) error {
	if err := accepts(m.program, len(b.State), len(b.Action), len(b.Hidden)); err != nil {
		return err
	}
	w := pool.Get().(*buffers)
	defer pool.Put(w)
	hidden, draws, inputs := len(m.program.Hidden), len(m.program.Draws), m.program.Inputs()
	w.floats = slices.Grow(w.floats[:0], (1+draws)*b.N)[:(1+draws)*b.N]
	outcomes := w.floats[:b.N]
	w.columns = append(append(append(w.columns[:0], b.State...), b.Action...), b.Hidden[:hidden]...)
	for k := range draws {
		w.columns = append(w.columns, w.floats[(1+k)*b.N:][:b.N])
	}
	drawLanes(w.columns[inputs-draws:], m.program, b)
	w.columns = append(append(append(w.columns, b.Next...), b.NextHidden[:hidden]...), b.Reward, outcomes)
	if m.program.SecondReward != nil {
		w.columns = append(w.columns, b.SecondReward)
	}
	m.step().Eval(b.N, w.columns[inputs:], w.columns[:inputs])
	clear(w.columns)

	clear(b.Done[:b.N])
	clear(b.Truncated[:b.N])
	clear(b.Fault[:b.N])
	for i, outcome := range outcomes {
		if outcome >= firstRaise {
			b.Fault[i] = &m.program.Raises[int(outcome)-firstRaise]
		} else if outcome != running {
			b.Done[i], b.Truncated[i] = outcome != truncated, outcome != terminated
		}
	}
	return ctx.Err()
}

// Score implements [sim.Scorer].
func (m *Model) Score(ctx context.Context, from sim.State, p *sim.Plans, scores []float64) error {
	if err := accepts(m.program, len(from.X), len(p.At(0)), len(from.Hidden)); err != nil {
		return err
	}
	w := pool.Get().(*buffers)
	defer pool.Put(w)
	w.floats = m.appendCarried(w.floats[:0], from)
	if err := m.run(ctx, w.floats, from.Noise, p, scores[:p.N]); err != nil {
		return err
	}
	markCrashes(scores[:p.N])
	return m.noteTruncations(ctx, from, p)
}

// run rolls the candidates out in one loop. That takes new inputs only with each block, so where there
// are draws each step is a block, and what depends on the action alone is computed beforehand.
func (m *Model) run(ctx context.Context, start []float64, noise sim.Noise, p *sim.Plans, scores []float64) error {
	if !m.traits.Draws {
		return m.score().Run(ctx, scores, start, p.Action, p.Blocks, p.Hold)
	}
	const maxNumbers = 1 << 20
	walker, w, draws := m.walker(), pool.Get().(*buffers), len(m.program.Draws)
	defer pool.Put(w)
	count := p.Blocks*walker.held + p.Steps()*draws
	n := max(1, min(p.N, maxNumbers/max(1, count))) // lanes at a time
	w.floats = slices.Grow(w.floats[:0], count*n)[:count*n]
	column := func(i int) []float64 { return w.floats[i*n:][:n] }
	w.columns = w.columns[:0]
	for t := range p.Steps() {
		for i := range walker.held {
			w.columns = append(w.columns, column(t/p.Hold*walker.held+i))
		}
		for k := range draws {
			w.columns = append(w.columns, column(p.Blocks*walker.held+t*draws+k))
		}
		drawShared(w.columns[len(w.columns)-draws:], m.program, noise.After(t))
	}
	inputs := slices.Repeat([][]float64{w.floats[:min(n, len(w.floats))]}, len(start)+m.program.ActionSize)
	for first := 0; first < p.N; first += n {
		some := scores[first:min(p.N, first+n)]
		for t := 0; t < p.Steps() && walker.held > 0; t += p.Hold {
			for j, action := range p.At(t) {
				inputs[len(start)+j] = action[first:]
			}
			walker.block.Eval(len(some), w.columns[t*(walker.held+draws):][:walker.held], inputs)
		}
		if err := walker.loop.Run(ctx, some, start, w.columns, p.Steps(), 1); err != nil {
			return err
		}
	}
	return nil
}

// noteTruncations sets [sim.Plans.Truncated].
func (m *Model) noteTruncations(ctx context.Context, from sim.State, p *sim.Plans) error {
	if m.program.Truncated == nil || p.Truncated == nil {
		return nil
	}
	counts, bare := make([]float64, p.N), *p
	bare.Truncated = nil
	err := m.count().Score(ctx, from, &bare, counts)
	for i, count := range counts {
		if steps, cut := math.Modf(count); cut > 0 {
			p.Truncated[i] = int(steps)
		}
	}
	return err
}

func markCrashes(scores []float64) {
	for i, score := range scores {
		if !(math.Abs(score) <= math.MaxFloat64) {
			scores[i] = math.NaN()
		}
	}
}

// appendCarried appends what the loop of [scoreGraph] starts from.
func (m *Model) appendCarried(carried []float64, from sim.State) []float64 {
	carried = append(carried, 0, 0)
	carried = append(carried, from.X...)
	return append(carried, from.Hidden[:len(m.program.Hidden)]...)
}

func accepts(p *graph.Program, stateSize, actionSize, hiddenSize int) error {
	if hiddenSize < len(p.Hidden) {
		return errors.New("a world with hidden state can only step from a state that it has been in")
	}
	if stateSize != p.StateSize || actionSize != p.ActionSize {
		return fmt.Errorf("the model was compiled for states of %d components and actions of %d, not %d and %d",
			p.StateSize, p.ActionSize, stateSize, actionSize)
	}
	return nil
}
