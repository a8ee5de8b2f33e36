package stepper

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/ringfence/ringfence/internal/engine/lanes"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

// A lister runs a program's [graph.Listing].
type lister struct {
	program *graph.Program
	sets    func() *lanes.Func
	raise   func() *lanes.Func // finds out which raise held, which few states need
}

func newLister(p *graph.Program, machine lanes.Machine) *lister {
	return &lister{
		program: p,
		sets:    sync.OnceValue(func() *lanes.Func { return machine.Func(setsGraph(p.Legal)...) }),
		raise: sync.OnceValue(func() *lanes.Func {
			var b graph.Builder
			legal := p.Legal.With(b.Rebuild(p.Legal.Outputs(), nil))
			return machine.Func(withRaises(&b, b.Const(running), legal.Raises))
		}),
	}
}

// setsGraph returns the columns of a [sim.Listing], and whether anything may have been raised.
func setsGraph(listing *graph.Listing) (roots []*graph.Node) {
	var b graph.Builder
	legal := listing.With(b.Rebuild(listing.Outputs(), nil))
	for conds := range slices.Chunk(legal.Allowed, sim.SetBits) {
		set := b.Const(0)
		for bit, cond := range conds {
			set = b.Apply(graph.Select, cond, b.Apply(graph.Add, set, b.Const(math.Ldexp(1, bit))), set)
		}
		roots = append(roots, set)
	}
	return append(roots, legal.Mover, legal.Stray, suspect(&b, legal.Raises))
}

// List implements [sim.Lister].
func (l *lister) List(ctx context.Context, b *sim.Batch) error {
	p := l.program
	if err := accepts(p, len(b.State), len(b.Action), len(b.Hidden)); err != nil {
		return err
	}
	b.Legal.Prepare(len(p.Legal.Allowed), b.N)
	w := pool.Get().(*buffers)
	defer pool.Put(w)
	w.floats = slices.Grow(w.floats[:0], b.N)
	outcomes := w.floats[:b.N]
	w.columns = append(append(append(w.columns[:0], b.State...), b.Action...), b.Hidden[:len(p.Hidden)]...)
	w.columns = append(append(w.columns, b.Legal.Sets...), b.Legal.Mover, b.Legal.Stray, outcomes)
	defer clear(w.columns)
	in, out := w.columns[:p.FirstDraw()], w.columns[p.FirstDraw():]
	l.sets().Eval(b.N, out, in)
	clear(b.Fault[:b.N])
	if slices.Contains(outcomes, 1) {
		l.raise().Eval(b.N, out[len(out)-1:], in)
		for i, outcome := range outcomes {
			if outcome >= firstRaise {
				b.Fault[i] = &p.Legal.Raises[int(outcome)-firstRaise]
			}
		}
	}
	return ctx.Err()
}
