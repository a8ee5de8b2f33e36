// Package lanes evaluates a graph over columns of inputs.
//
// Every engine gives the bits of [graph.Eval], but for the payload of a NaN. The portable one goes
// through the graph an operation at a time. The native ones run fused machine code, and hand the
// portable one the lanes that have rare arguments, or all of them if executable memory is refused.
// Code is made at first use. After that a call allocates nothing.
package lanes

import (
	"context"
	"math/bits"
	"sync"

	"github.com/ringfence/ringfence/internal/ir/graph"
)

// A Func computes some nodes. It is safe for concurrent use.
type Func struct {
	*evaluator
	best func() *evaluator // if not nil, it takes over whenever machine code is allowed
}

// New returns the function that computes roots, on the best engine that is allowed at each call.
func New(roots ...*graph.Node) *Func {
	f := Machine{}.Func(roots...)
	f.best = sync.OnceValue(func() *evaluator { return best().evaluator(formulas{roots: roots}) })
	return f
}

// Func returns the function that computes roots.
func (m Machine) Func(roots ...*graph.Node) *Func {
	return &Func{evaluator: m.evaluator(formulas{roots: roots})}
}

// Eval sets out[r][i] to root r at the inputs in[0][i], in[1][i], ..., for each i below n.
// A condition gives 1 or 0. No output may share memory with an input.
func (f *Func) Eval(n int, out, in [][]float64) {
	e := f.evaluator
	if f.best != nil && NativeAllowed() {
		e = f.best()
	}
	_ = e.run(context.Background(), &job{n: n, out: out, in: in, blocks: 1, hold: 1}) // it only fails when cancelled
}

// A Loop feeds some nodes back into their own inputs. It is safe for concurrent use.
type Loop struct {
	*evaluator
	// Over, if positive, is an input that stays 0 until nothing can change input 0 any more.
	// Once that holds in all the lanes that run together, they may stop.
	Over int
}

// Loop returns the loop in which a step replaces each input i below len(next) by next[i].
func (m Machine) Loop(next ...*graph.Node) *Loop { return m.ClosingLoop(next, nil) }

// ClosingLoop is [Machine.Loop] with one more step at the end of each block, which replaces the same inputs by closing.
func (m Machine) ClosingLoop(next, closing []*graph.Node) *Loop {
	return &Loop{evaluator: m.evaluator(formulas{roots: next, closing: closing, loop: true})}
}

// Run starts len(out) lanes with the inputs start, and sets out to input 0 after the last step.
// The remaining inputs come from in, which has their columns for each block in turn. A block lasts
// hold steps, and what depends on its columns alone is computed once.
func (l *Loop) Run(ctx context.Context, out, start []float64, in [][]float64, blocks, hold int) error {
	return l.run(ctx, &job{n: len(out), last: out, start: start, in: in, blocks: blocks, hold: hold, over: l.Over})
}

// A job is one call. That of a Func has out, and is a single step. That of a Loop has start and last.
type job struct {
	n, blocks, hold int
	in, out         [][]float64
	start, last     []float64
	over            int
}

// block returns the columns of a block.
func (j *job) block(i int) [][]float64 {
	size := len(j.in) / j.blocks
	return j.in[i*size : (i+1)*size]
}

// formulas are what an evaluator computes.
type formulas struct {
	roots, closing []*graph.Node
	loop           bool
}

type evaluator struct {
	native   func() *native // nil on the portable engine
	portable func() *tape
	spaces   sync.Pool
}

// A workspace is the memory of one call at a time.
type workspace struct {
	frame frame
	sheet sheet
}

func (m Machine) evaluator(g formulas) *evaluator {
	e := &evaluator{portable: sync.OnceValue(func() *tape { return newTape(g) })}
	if m.Native() {
		e.native = sync.OnceValue(func() *native { return newNative(g, m.isa) })
	}
	e.spaces.New = func() any { return new(workspace) }
	return e
}

func (e *evaluator) run(ctx context.Context, j *job) error {
	w := e.spaces.Get().(*workspace)
	defer e.spaces.Put(w)
	w.sheet.lanes, w.frame.start = w.sheet.lanes[:0], w.frame.start[:0]
	if e.native != nil {
		e.native().check(j)
	}
	for first := 0; first < j.n; {
		if err := ctx.Err(); err != nil {
			return err
		}
		count, left := min(j.n-first, chunk), ^uint64(0)
		if e.native != nil {
			count, left = e.native().run(&w.frame, j, first)
		}
		for left &= 1<<count - 1; left != 0; left &= left - 1 {
			w.sheet.lanes = append(w.sheet.lanes, first+bits.TrailingZeros64(left))
			if len(w.sheet.lanes) == chunk {
				e.portable().run(&w.sheet, j)
			}
		}
		first += count
	}
	if len(w.sheet.lanes) > 0 {
		e.portable().run(&w.sheet, j)
	}
	return nil
}
