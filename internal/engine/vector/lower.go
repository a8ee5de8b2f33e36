package vector

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ringfence/ringfence/internal/base/maths"
	"github.com/ringfence/ringfence/internal/ir/graph"
)

type lowering struct {
	*builder
	carried  int
	values   map[*graph.Node]Value
	numeric  map[*graph.Node]bool // the nodes whose value is needed, not only how it compares
	premises map[*graph.Node][]premise
	tables   [][]float64
}

// Lower returns the program that writes root i to output column i, a condition as 1 or 0.
// In a loop, root i instead becomes input i of the next step, and the columns hold the other inputs.
func Lower(roots []*graph.Node, loop bool) *Program {
	sink, carried := Output, 0
	if loop {
		sink, carried = Carry, len(roots)
	}
	nodes := graph.Sorted(roots...)
	l := lowering{builder: newBuilder(4 * len(nodes)), carried: carried, numeric: numeric(nodes, roots)}
	l.values = make(map[*graph.Node]Value, len(nodes))
	hoisted := map[*graph.Node]bool{} // out of the loop, where skipping it would save little
	for _, n := range nodes {
		isCarried := n.Op == graph.Input && int(n.Value) < carried
		hoisted[n] = loop && !isCarried && !slices.ContainsFunc(n.Args, func(arg *graph.Node) bool { return !hoisted[arg] })
	}
	l.premises = premises(nodes, roots, func(n *graph.Node) bool { return l.isCostly(n) && !hoisted[n] })

	// What bails out goes first, so that the rest is built with the bounds that follow.
	for _, n := range nodes {
		if l.isCostly(n) {
			l.value(n)
		}
	}
	early := map[*graph.Node]int{} // a wide state is handed on as it is made, or else it would be spilled first
	for i := 0; i < carried && carried > manyValues; i++ {
		early[roots[i]] = i
	}
	handedOn := make([]bool, len(roots))
	for _, n := range nodes {
		l.suspect(n)
		if i, ok := early[testedForFinite(n)]; ok && !handedOn[i] {
			l.handOn(sink, i, l.value(roots[i]))
			handedOn[i] = true
		}
	}
	l.testSuspects()

	for i, root := range roots {
		v := l.value(root)
		if root.Op.IsCondition() {
			v = l.and(v, l.number(1))
		}
		if !handedOn[i] {
			l.handOn(sink, i, v)
		}
	}
	p := l.program()
	p.Tables = l.tables
	return p
}

// handOn writes v to place i of the outputs, or of what is carried, unless it is already there.
func (l *lowering) handOn(sink Op, i int, v Value) {
	if l.instrs[v] != (Instr{Op: Carried, Imm: uint64(i)}) {
		l.emit(sink, uint64(i), v)
	}
}

// isCostly reports whether a node calls a function that is long, or that may bail out.
func (l *lowering) isCostly(n *graph.Node) bool {
	isSquare := n.Op == graph.Pow && n.Args[1].Op == graph.Const && n.Args[1].Value == 2
	return n.Op >= graph.Mod && !n.Op.IsCondition() && l.numeric[n] && !isSquare
}

// testedForFinite returns x if n is x − x, and otherwise nil.
func testedForFinite(n *graph.Node) *graph.Node {
	if n.Op == graph.Sub && n.Args[0] == n.Args[1] {
		return n.Args[0]
	}
	return nil
}

// suspect lets a test for what hardly ever happens be settled by a bailout, which many can share.
func (l *lowering) suspect(n *graph.Node) {
	squared := false
	switch {
	case testedForFinite(n) != nil:
		n = n.Args[0]
	case n.Op == graph.Less && n.Args[0].Op == graph.Const && n.Args[0].Value == largestRoot: // does its square overflow?
		n, squared = n.Args[1], true
		if n.Op == graph.Abs {
			n = n.Args[0]
		}
	default:
		return
	}
	if len(l.premises[n]) > 0 {
		return
	}
	x := l.value(n)
	if squared {
		x = l.mul(x, x)
	}
	l.suspects = append(l.suspects, x)
}

func numeric(nodes, roots []*graph.Node) map[*graph.Node]bool {
	needed := make(map[*graph.Node]bool, len(nodes))
	for _, n := range roots {
		needed[n] = true
	}
	for _, n := range nodes {
		if norm, _ := normGuard(n); norm == nil {
			for _, arg := range n.Args {
				needed[arg] = true
			}
		}
	}
	return needed
}

func (l *lowering) value(n *graph.Node) Value {
	v, ok := l.values[n]
	if ok {
		return v
	}
	if norm, radius := normGuard(n); norm != nil && !l.numeric[norm] {
		x := l.args(norm)
		v = l.where(l.conditions(n), func() Value { return l.compareNorm(x, radius, norm == n.Args[0]) })
	} else {
		x := l.args(n)
		v = l.where(l.conditions(n), func() Value { return l.apply(n, x) })
	}
	l.values[n] = v
	return v
}

// conditions returns a node's premises.
func (l *lowering) conditions(n *graph.Node) (conds []Value) {
	if len(n.Args) == 0 {
		return nil
	}
	for _, p := range l.premises[n] {
		cond := l.value(p.cond)
		if !p.holds {
			cond = l.not(cond)
		}
		conds = append(conds, cond)
	}
	return conds
}

func (l *lowering) args(n *graph.Node) []Value {
	args := make([]Value, len(n.Args))
	for i, arg := range n.Args {
		args[i] = l.value(arg)
	}
	return args
}

func (l *lowering) apply(n *graph.Node, x []Value) Value {
	switch n.Op {
	case graph.Const:
		return l.number(n.Value)
	case graph.Bool:
		return l.truth(n.Value != 0)
	case graph.Input:
		if int(n.Value) < l.carried {
			return l.emit(Carried, uint64(n.Value))
		}
		return l.emit(Column, uint64(int(n.Value)-l.carried))
	case graph.Select:
		return l.pick(x[0], x[1], x[2])
	case graph.Hypot:
		return l.norm(x)
	case graph.Lookup:
		return l.lookUp(x[0], n.Args[1:])
	case graph.Exp:
		if limit := l.bounds[x[0]].Hi; limit > maths.UsualExp && limit < 1000 {
			return l.clampedExp(x[0])
		}
	}
	var v Value
	if len(x) == 1 {
		v = unary[n.Op](l.builder, x[0])
	} else {
		v = binary[n.Op](l.builder, x[0], x[1])
	}
	if r, ok := results[n.Op]; ok {
		r.NaN = l.bounds[x[0]].NaN
		l.within(v, r)
	}
	return v
}

// lookUp pads a table to a power of two and masks the index, so that even a lane that has bailed
// out, and may hold any bits, reads within it.
func (l *lowering) lookUp(index Value, entries []*graph.Node) Value {
	table := make([]float64, 1<<bits.Len(uint(len(entries)-1)))
	for i, entry := range entries {
		table[i] = entry.Value
	}
	l.tables = append(l.tables, table)
	index = l.emit(Max, 0, index, l.number(0))
	index = l.emit(Min, 0, index, l.number(float64(len(entries)-1)))
	index = l.add(l.floor(index), l.number(0x1p52)) // which leaves the integer in the low bits
	// And ignores Imm, which here keeps two tables from sharing a mask. So the mask is skipped only with its Gather.
	number := uint64(len(l.tables) - 1)
	return l.emit(Gather, number, l.emit(And, number, index, l.bits(uint64(len(table)-1))))
}

// clampedExp is Exp of an argument that the model keeps just short of overflow, as in a sigmoid's
// min(z, 700). Such arguments are not rare, so they must not make their lanes bail out.
func (b *builder) clampedExp(x Value) Value {
	usual := b.number(maths.UsualExp)
	isLarge := b.less(usual, x)
	large := b.where([]Value{b.region.guard, isLarge}, func() Value { return b.mathsExpOfPair(x, b.number(0)) })
	return b.within(b.pick(isLarge, large, b.mathsExp(b.mathsAtMost(x, usual))), bound{Hi: math.Inf(1)})
}

// results bounds some functions, in a lane that has not bailed out and whose argument is not NaN.
var results = map[graph.Op]bound{
	graph.Exp:   {Lo: 0, Hi: 0x1p960},
	graph.Expm1: {Lo: -1, Hi: 0x1p1010},
	graph.Sinh:  {Lo: -0x1p1010, Hi: 0x1p1010},
	graph.Cosh:  {Lo: 1, Hi: 0x1p1010},
	graph.Tanh:  {Lo: -1, Hi: 1},
	graph.Sin:   {Lo: -1, Hi: 1},
	graph.Cos:   {Lo: -1, Hi: 1},
	graph.Atan:  {Lo: -2, Hi: 2},
	graph.Atan2: {Lo: -math.Pi, Hi: math.Pi},
}

var unary = [...]func(*builder, Value) Value{
	graph.Neg:     (*builder).neg,
	graph.Abs:     (*builder).abs,
	graph.Sqrt:    (*builder).sqrt,
	graph.Floor:   (*builder).floor,
	graph.Ceil:    func(b *builder, x Value) Value { return b.emit(Round, Up, x) },
	graph.Trunc:   func(b *builder, x Value) Value { return b.emit(Round, TowardZero, x) },
	graph.Round:   func(b *builder, x Value) Value { return b.emit(Round, Nearest, x) },
	graph.Float32: func(b *builder, x Value) Value { return b.emit(Float32, 0, x) },
	graph.Exp:     (*builder).mathsExp,
	graph.Expm1:   (*builder).mathsExpm1,
	graph.Log:     (*builder).mathsLog,
	graph.Log1p:   (*builder).mathsLog1p,
	graph.Log2:    (*builder).mathsLog2,
	graph.Log10:   (*builder).mathsLog10,
	graph.Sin:     (*builder).mathsSin,
	graph.Cos:     (*builder).mathsCos,
	graph.Tan:     (*builder).mathsTan,
	graph.Asin:    (*builder).mathsAsin,
	graph.Acos:    (*builder).mathsAcos,
	graph.Atan:    (*builder).mathsAtan,
	graph.Sinh:    (*builder).mathsSinh,
	graph.Cosh:    (*builder).mathsCosh,
	graph.Tanh:    (*builder).mathsTanh,
	graph.Not:     (*builder).not,
}

var binary = [...]func(*builder, Value, Value) Value{
	graph.Add: (*builder).add,
	graph.Sub: (*builder).sub,
	graph.Mul: (*builder).mul,
	graph.Div: (*builder).div,
	graph.Min: func(b *builder, x, y Value) Value { return b.pick(b.less(y, x), y, x) },
	graph.Max: func(b *builder, x, y Value) Value { return b.pick(b.less(x, y), y, x) },
	// The sign of a NaN depends on the CPU, so it counts as positive.
	graph.CopySign: func(b *builder, x, y Value) Value { return b.copysign(x, b.pick(b.equal(y, y), y, b.number(0))) },
	graph.Mod:      (*builder).mathsMod,
	graph.FloorDiv: (*builder).mathsFloorDiv,
	graph.Fmod:     (*builder).mathsFmod,
	graph.Pow:      (*builder).mathsPow,
	graph.Atan2:    (*builder).mathsAtan2,
	graph.Less:     (*builder).less,
	graph.LessEq:   (*builder).lessEq,
	graph.Equal:    (*builder).equal,
	graph.And:      (*builder).and,
	graph.Or:       (*builder).or,
}
