package vector

import (
	"math"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
)

// A bound says what a value can be in a lane that has not bailed out.
type bound = interval.Interval

// largestRoot is the largest number whose square is finite.
const largestRoot = 0x1p512 - 0x1p459

// The operations of the graph that these instructions, rounding modes and predicates compute.
var (
	arithmetic = map[Op]graph.Op{
		Add: graph.Add, Sub: graph.Sub, Mul: graph.Mul, Div: graph.Div, Min: graph.Min, Max: graph.Max,
	}
	roundings  = [...]graph.Op{Nearest: graph.Round, Down: graph.Floor, Up: graph.Ceil, TowardZero: graph.Trunc}
	predicates = [...]graph.Op{Equal: graph.Equal, Less: graph.Less, LessEq: graph.LessEq}
)

func (b *builder) boundOf(in Instr) bound {
	x, y := in.Arg[0], in.Arg[1]
	switch in.Op {
	case Const:
		return interval.Point(math.Float64frombits(in.Imm)).OrAny()
	case Sqrt:
		return interval.Apply(graph.Sqrt, false, b.bounds[x])
	case Round:
		return interval.Apply(roundings[in.Imm], false, b.bounds[x])
	case Min, Max: // at a NaN these keep their second argument, and the graph's its first
		x, y = y, x
	}
	if op, ok := arithmetic[in.Op]; ok {
		return interval.Apply(op, x == y, b.bounds[x], b.bounds[y])
	}
	return interval.Any
}

// decide reports the outcome of a comparison, if the bounds settle it.
func (b *builder) decide(predicate uint64, x, y Value) (holds, known bool) {
	outcome := interval.Apply(predicates[predicate], x == y, b.bounds[x], b.bounds[y])
	return outcome == interval.True, outcome.IsPoint()
}

// within records that v lies in r, and returns it. What one region learns says nothing of another's lanes.
func (b *builder) within(v Value, r bound) Value {
	if b.home[v] != b.region {
		return v
	}
	old := b.bounds[v]
	r = r.Meet(old)
	if r.Lo > r.Hi || r == old { // if empty, the value is NaN or its lane has bailed out
		return v
	}
	b.bounds[v] = r
	if x, ok := b.masked(v, And, signBit-1); ok {
		b.within(x, bound{Lo: -r.Hi, Hi: r.Hi, NaN: r.NaN})
	}
	if r.IsFinite() && !old.IsFinite() {
		for _, arg := range b.contagious(v) {
			b.within(arg, interval.Finite)
		}
		if in := b.instrs[v]; in.Op == Mul && in.Arg[0] == in.Arg[1] {
			b.within(in.Arg[0], interval.Around(largestRoot))
		}
	}
	return v
}

// contagious returns the arguments that have to be finite for v to be.
func (b *builder) contagious(v Value) []Value {
	if x, ok := b.masked(v, Xor, signBit); ok {
		return []Value{x}
	}
	switch in := &b.instrs[v]; in.Op {
	case Add, Sub, Mul, MulAdd, Sqrt, Round, Float32:
		return in.Args()
	case Div:
		return in.Arg[:1]
	}
	return nil
}
