// Package cubes evaluates many conditions on small whole numbers at once, a bit to each, as a board
// game's legal moves need.
//
// A condition is rewritten as a union of cubes. A cube confines some inputs, each to a set of values, as
// in "this square holds my general, and that one none of my pieces". A table lists the cubes that each
// value of an input leaves possible, so one AND for each input tests 64 cubes. Where multiplying out
// would make too many, a union becomes a variable of its own, which later cubes read as they do an input.
//
// The answers are those of [graph.Eval]. Conditions that do not suit get no table, and a point outside
// the table gets no answer.
package cubes

import (
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/ringfence/ringfence/internal/ir/graph"
)

// A Table evaluates conditions. It is safe for concurrent use.
type Table struct {
	alphabet
	inputs []int // that are read, the pivot first
	// The pivot is the input that most cubes read, such as who is to move. Each of its classes has a
	// page, with only the cubes that it leaves possible. One that would be too slow is nil.
	pages []func() *page
}

// New returns the table of some conditions, or nil if they do not suit.
func New(conds []*graph.Node) *Table {
	conds = spread(conds)
	if conds == nil {
		return nil
	}
	nodes := graph.Sorted(conds...)
	a, atoms := classify(nodes, conds)
	if atoms == nil {
		return nil
	}
	f := newFormulas(a.classes, nodes, conds, atoms)
	if f == nil {
		return nil
	}
	t, budget := &Table{alphabet: *a, inputs: f.inputs()}, max(len(nodes), leastWork)
	if len(t.inputs) == 0 {
		return nil
	}
	for class := range a.classes {
		t.pages = append(t.pages, sync.OnceValue(func() *page { return newPage(f, t.inputs, class, budget) }))
	}
	return t
}

// leastWork is about what it costs to call any other evaluator.
const leastWork = 256

// Eval sets bit i of holds to condition i, at the inputs in[0][lane], in[1][lane] and so on.
// It reports whether the table covers that point.
func (t *Table) Eval(holds []uint64, in [][]float64, lane int) bool {
	rows := slices.Grow(make([]int32, 0, 64), len(t.inputs))[:len(t.inputs)]
	if !t.findRows(rows, in, lane) {
		return false
	}
	p := t.pages[rows[0]]()
	if p == nil {
		return false
	}
	live := make([]uint64, 0, 16)
	for _, allowed := range p.blocks {
		a, b, c, d := common(allowed, rows)
		live = append(live, a, b, c, d)
	}
	for i := range p.derived {
		p.derived[i].apply(live)
	}
	clear(holds)
	for w, serving := range p.serving {
		for set := live[w] & serving; set != 0; set &= set - 1 {
			cond := p.serves[64*w+bits.TrailingZeros64(set)]
			holds[cond/64] |= 1 << (cond % 64)
		}
	}
	return true
}

// findRows sets the row of each input's class, and reports whether all have one.
func (t *Table) findRows(rows []int32, in [][]float64, lane int) bool {
	var mismatch uint64
	first, classes := int32(0), int32(t.classes)
	for i, input := range t.inputs[:len(rows)] {
		x := in[input][lane]
		place := placeOf(x)
		mismatch |= t.bits[place] ^ math.Float64bits(x)
		rows[i] = first + int32(t.classOf[place])
		first += classes
	}
	return mismatch == 0
}

// common returns the bits that some rows all have. Inlined, it would lose its registers.
//
//go:noinline
func common(allowed []block, rows []int32) (a, b, c, d uint64) {
	a, b, c, d = ^a, ^b, ^c, ^d
	for _, row := range rows {
		mask := &allowed[row]
		a, b, c, d = a&mask[0], b&mask[1], c&mask[2], d&mask[3]
	}
	return a, b, c, d
}
