package stepper

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/ringfence/ringfence/internal/engine/lanes"
	"github.com/ringfence/ringfence/internal/ir/cubes"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

// A lister runs a program's [graph.Listing]: from a table where it can, and otherwise on the engine.
type lister struct {
	program *graph.Program
	table   func() *cubes.Table // may be nil
	sets    func() *lanes.Func
	coaster func() *coaster // may be nil
}

func newLister(p *graph.Program, machine lanes.Machine) *lister {
	return &lister{
		program: p,
		table:   sync.OnceValue(func() *cubes.Table { return cubes.New(tableGraph(p.Legal)) }),
		sets:    sync.OnceValue(func() *lanes.Func { return machine.Func(setsGraph(p.Legal)...) }),
		coaster: sync.OnceValue(func() *coaster { return newCoaster(p) }),
	}
}

// The bits in the last word of a table's answer.
const (
	secondMoves = 1 << iota
	unusual     // a raise, a stray action, or a mover who is no player
)

// tableGraph returns conditions that fill a word with each column of sets, and then the last word.
func tableGraph(listing *graph.Listing) (conds []*graph.Node) {
	var b graph.Builder
	legal := listing.With(b.Rebuild(listing.Outputs(), nil))
	for allowed := range slices.Chunk(legal.Allowed, sim.SetBits) {
		conds = slices.Concat(conds, allowed, slices.Repeat([]*graph.Node{b.Bool(false)}, 64-len(allowed)))
	}
	first, second := b.Apply(graph.Equal, legal.Mover, b.Const(0)), b.Apply(graph.Equal, legal.Mover, b.Const(1))
	isUnusual := b.Apply(graph.Or, legal.Stray, b.Apply(graph.Not, b.Apply(graph.Or, first, second)))
	isUnusual = b.Apply(graph.Or, isUnusual, anyRaise(&b, legal.Raises))
	return append(conds, second, isUnusual)
}

// setsGraph returns the columns of a [sim.Listing], and the outcome.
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
	return append(roots, legal.Mover, legal.Stray, withRaises(&b, b.Const(running), legal.Raises))
}

// List implements [sim.Lister].
func (l *lister) List(ctx context.Context, b *sim.Batch) error {
	if err := accepts(l.program, len(b.State), len(b.Action), len(b.Hidden)); err != nil {
		return err
	}
	b.Legal.Prepare(len(l.program.Legal.Allowed), b.N)
	clear(b.Fault[:b.N])
	in := b.State // a listing reads no action
	if hidden := len(l.program.Hidden); hidden > 0 {
		in = slices.Concat(b.State, b.Action, b.Hidden[:hidden])
	}
	if !l.lookUp(b, in) {
		l.compute(b, in)
	}
	return ctx.Err()
}

// lookUp lists from the table, and reports whether that settled every lane.
func (l *lister) lookUp(b *sim.Batch, in sim.Columns) bool {
	table, sets := l.table(), b.Legal.Sets
	if table == nil {
		return false
	}
	words := slices.Grow(make([]uint64, 0, 32), len(sets)+1)[:len(sets)+1]
	for lane := range b.N {
		if !table.Eval(words, in, lane) || words[len(sets)]&unusual != 0 {
			return false
		}
		for i, column := range sets {
			column[lane] = float64(int64(words[i]))
		}
		b.Legal.Mover[lane], b.Legal.Stray[lane] = float64(words[len(sets)]&secondMoves), 0
	}
	return true
}

func (l *lister) compute(b *sim.Batch, in sim.Columns) {
	w := pool.Get().(*buffers)
	defer pool.Put(w)
	w.floats = slices.Grow(w.floats[:0], b.N)
	outcomes := w.floats[:b.N]
	w.columns = append(append(w.columns[:0], b.Legal.Sets...), b.Legal.Mover, b.Legal.Stray, outcomes)
	l.sets().Eval(b.N, w.columns, in)
	clear(w.columns)
	for i, outcome := range outcomes {
		if outcome >= firstRaise {
			b.Fault[i] = &l.program.Legal.Raises[int(outcome)-firstRaise]
		}
	}
}
