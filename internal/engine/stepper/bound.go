package stepper

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/ringfence/ringfence/internal/engine/lanes"
	"github.com/ringfence/ringfence/internal/ir/ceiling"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

// A shorter block saves little, and a longer one has too loose a bound.
const shortestBounded, longestBounded = 3, 25

// A bounder moves exactly as its model does, and bounds the rewards once for each block.
type bounder struct {
	model *Model
	loops [longestBounded + 1]func() *boundLoop // by hold; each gives nil where it would save little
}

// A boundLoop carries what that of [scoreGraph] does, and then some tallies of the block so far.
type boundLoop struct {
	*lanes.Loop
	limit   float64   // of the size of each input, at the start of a block
	tallies []float64 // likewise at the start
}

func newBounder(m *Model, machine lanes.Machine) *bounder {
	b := &bounder{model: m}
	for hold := range b.loops {
		b.loops[hold] = sync.OnceValue(func() *boundLoop { return newBoundLoop(m.program, hold, machine) })
	}
	return b
}

// Bound implements [sim.Bounder].
func (b *bounder) Bound(ctx context.Context, from sim.State, p *sim.Plans, bounds []float64) (bool, error) {
	if err := accepts(b.model.program, len(from.X), len(p.At(0)), len(from.Hidden)); err != nil {
		return false, err
	}
	if p.Hold < shortestBounded || p.Hold > longestBounded || b.loops[p.Hold]() == nil {
		return false, nil
	}
	loop, w := b.loops[p.Hold](), pool.Get().(*buffers)
	defer pool.Put(w)
	w.floats = b.model.appendCarried(w.floats[:0], from)
	if slices.ContainsFunc(w.floats, func(x float64) bool { return !(math.Abs(x) <= loop.limit) }) {
		return false, nil
	}
	w.floats = append(w.floats, loop.tallies...)
	return true, loop.Run(ctx, bounds[:p.N], w.floats, p.Action, p.Blocks, p.Hold)
}

func newBoundLoop(program *graph.Program, hold int, machine lanes.Machine) *boundLoop {
	c := ceiling.New(program, hold)
	if c == nil {
		return nil
	}
	loop := &boundLoop{limit: c.Limit}
	for _, extreme := range c.Extremes {
		loop.tallies = append(loop.tallies, extreme.Start())
	}
	if mayEnd(program) {
		loop.tallies = append(loop.tallies, 0) // the steps that count
	}
	loop.Loop = machine.ClosingLoop(tallyGraph(c, len(loop.tallies)), closingGraph(c, loop.tallies, hold))
	return loop
}

// tallyGraph returns a step that takes no reward, and only keeps the tallies.
func tallyGraph(c *ceiling.Ceiling, tallies int) []*graph.Node {
	var b graph.Builder
	in := newCarried(&b, c.Moves, tallies)
	p := b.Inline(c.Moves, in.inputs())
	copy(in.tallies, c.Widen(&b, in.inputs(), in.tallies))
	if mayEnd(p) {
		steps := &in.tallies[tallies-1]
		*steps = b.Apply(graph.Add, *steps, b.Apply(graph.Select, in.isPlaying(&b, p), b.Const(1), b.Const(0)))
	}
	in.score = b.Apply(graph.Select, anyRaise(&b, p.Raises), b.Const(math.NaN()), in.score)
	in.advance(&b, p)
	return withoutUnread(in.roots(), p.StateSize)
}

// closingGraph adds a block's bound to the score, and starts the tallies afresh.
func closingGraph(c *ceiling.Ceiling, tallies []float64, hold int) []*graph.Node {
	const slack = 0x1p-40 // far more than a block's additions can round by
	var b graph.Builder
	in := newCarried(&b, c.Moves, len(tallies))
	steps := b.Const(float64(hold))
	if mayEnd(c.Moves) {
		steps = in.tallies[len(tallies)-1]
	}
	gain := b.Apply(graph.Mul, c.Top(&b, in.tallies), steps)
	size := b.Apply(graph.Add, b.Apply(graph.Abs, in.score), b.Apply(graph.Abs, gain))
	gain = b.Apply(graph.Add, gain, b.Apply(graph.Mul, size, b.Const(slack)))
	// This tests the action of the block that ends, and the state that the next will start from.
	in.score = b.Apply(graph.Select, c.Exceeds(&b, in.inputs()...), b.Const(math.NaN()), in.score)
	in.score = b.Apply(graph.Add, in.score, gain)
	for i, start := range tallies {
		in.tallies[i] = b.Const(start)
	}
	return in.roots()
}
