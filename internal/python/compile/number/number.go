// Package number gives Python's and NumPy's scalars their meaning as graph nodes.
//
// Every number is one float64 node. Integers are exact below 2^53 and escape beyond; they are never
// a negative zero. Each number carries a range, which is how checks that cannot fail are left out.
package number

import (
	"math"
	"strings"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
)

// A Kind is a scalar type.
type Kind uint8

// Python's kinds, then NumPy's.
const (
	Bool Kind = iota
	Int
	Float
	NumpyBool
	Uint8
	Int8
	Int16
	Int32
	Int64
	Float32
	Float64
)

func (k Kind) String() string {
	if k.IsNumpy() {
		return "numpy." + [...]string{"bool", "uint8", "int8", "int16", "int32", "int64", "float32", "float64"}[k-NumpyBool]
	}
	return [...]string{"bool", "int", "float"}[k]
}

// IsNumpy reports whether k is one of NumPy's kinds.
func (k Kind) IsNumpy() bool { return k >= NumpyBool }

// IsBool reports whether a number of this kind has a condition for its node.
func (k Kind) IsBool() bool { return k == Bool || k == NumpyBool }

// IsInt reports whether k is an integer kind other than a bool.
func (k Kind) IsInt() bool { return k == Int || k >= Uint8 && k <= Int64 }

// IsFloat reports whether k is a floating-point kind.
func (k Kind) IsFloat() bool { return k == Float || k >= Float32 }

// Numpy returns the kind that k has in an array.
func (k Kind) Numpy() Kind {
	if k.IsNumpy() {
		return k
	}
	return [...]Kind{NumpyBool, Int64, Float64}[k]
}

// Python returns the kind that "item()" gives.
func (k Kind) Python() Kind {
	switch {
	case k.IsBool():
		return Bool
	case k.IsInt():
		return Int
	}
	return Float
}

// isNarrow reports whether k is one of NumPy's kinds of fewer bits than Python's.
func (k Kind) isNarrow() bool { return k >= Uint8 && k <= Int32 || k == Float32 }

// Promote returns the kind in which two others meet. As in NumPy 2, Python's adapt to NumPy's.
func Promote(a, b Kind) Kind {
	a, b = min(a, b), max(a, b)
	switch {
	case !a.IsNumpy() && b.IsNumpy() && a > b.Python():
		return a.Numpy()
	case b == Float32 && (a == Int32 || a == Int64):
		return Float64
	case a == Uint8 && b == Int8:
		return Int16
	}
	return b
}

// A Range holds every value that a number takes on the paths where it exists. It is never empty.
type Range = interval.Interval

var inf = math.Inf(1)

// Anything is the range of a number of which nothing is known.
func Anything() Range { return interval.Any }

// A Number is a scalar.
type Number struct {
	Node *graph.Node
	Kind Kind
	Range
}

// Const returns the value of a number that does not depend on the input.
func (x Number) Const() (float64, bool) { return x.Node.Value, x.Node.IsConst() }

// As returns the same node under another kind, which must be able to hold it.
func (x Number) As(k Kind) Number {
	x.Kind = k
	return x
}

// Faults receives the ways in which arithmetic fails.
type Faults interface {
	// Raise raises one of Python's own exceptions where a condition holds.
	Raise(when *graph.Node, class, message string)
	// Escape leaves the transition to CPython where a condition holds.
	Escape(when *graph.Node, reason string)
	// Refuse leaves the whole model to CPython. It does not return.
	Refuse(format string, args ...any)
}

// An Arith computes with numbers.
type Arith struct {
	Graph *graph.Builder
	// Legacy means NumPy 1, where a narrow scalar and a Python number may meet in a wide kind.
	Legacy bool
	Faults
}

// promote is [Promote] for an operator.
func (a Arith) promote(x, y Kind) Kind {
	if a.Legacy && x != y && (x.isNarrow() || y.isNarrow()) {
		a.Refuse("a %s with a %s, which compiles only under NumPy 2", x, y)
	}
	return Promote(x, y)
}

// Limit is the size from which an integer escapes.
const Limit = 1 << 53

// Const returns a constant.
func (a Arith) Const(k Kind, v float64) Number {
	if k.IsBool() {
		return Condition(k, a.Graph.Bool(v != 0))
	}
	return Number{a.Graph.Const(v), k, interval.Point(v).OrAny()}
}

func (a Arith) float(v float64) Number { return a.Const(Float, v) }

// Condition returns a bool of either kind.
func Condition(k Kind, cond *graph.Node) Number {
	if cond.IsConst() {
		return Number{cond, k, interval.Point(cond.Value).OrAny()}
	}
	return Number{cond, k, interval.Of(0, 1)}
}

// Apply is the bare operation on numbers that are not bools, with the kind of the first.
func (a Arith) Apply(op graph.Op, xs ...Number) Number {
	nodes := make([]*graph.Node, len(xs))
	for i, x := range xs {
		nodes[i] = x.Node
	}
	n := a.Graph.Apply(op, nodes...)
	if n.IsConst() {
		return Number{n, xs[0].Kind, interval.Point(n.Value).OrAny()}
	}
	return Number{n, xs[0].Kind, rangeOf(op, xs...)}
}

func rangeOf(op graph.Op, xs ...Number) Range {
	ranges := make([]Range, len(xs))
	for i, x := range xs {
		ranges[i] = x.Range
	}
	return interval.Apply(op, len(xs) == 2 && xs[0].Node == xs[1].Node, ranges...)
}

// Select chooses between two bools or two other numbers, and gives the kind of yes.
func (a Arith) Select(cond *graph.Node, yes, no Number) Number {
	if cond.IsConst() && cond.Value != 0 {
		return yes
	} else if cond.IsConst() {
		return no.As(yes.Kind)
	}
	n := a.Graph.Apply(graph.Select, cond, yes.Node, no.Node)
	r := yes.Join(no.Range)
	if cond.Op == graph.Less && (n.Op == graph.Min || n.Op == graph.Max) && n.Args[0] == no.Node && n.Args[1] == yes.Node {
		r = r.Clamp(rangeOf(n.Op, no, yes))
	}
	return Number{n, yes.Kind, r}
}

// And returns the conjunction of conditions.
func (a Arith) And(conds ...*graph.Node) *graph.Node {
	all := a.Graph.Bool(true)
	for _, cond := range conds {
		all = a.Graph.Apply(graph.And, all, cond)
	}
	return all
}

// Or returns the disjunction of two conditions.
func (a Arith) Or(x, y *graph.Node) *graph.Node { return a.Graph.Apply(graph.Or, x, y) }

// Not returns the negation of a condition.
func (a Arith) Not(x *graph.Node) *graph.Node { return a.Graph.Apply(graph.Not, x) }

// Less is the bare comparison, unless the ranges settle it.
func (a Arith) Less(x, y Number) *graph.Node { return a.compare(graph.Less, x, y) }

// LessEq is like [Arith.Less].
func (a Arith) LessEq(x, y Number) *graph.Node { return a.compare(graph.LessEq, x, y) }

// Equal is like [Arith.Less].
func (a Arith) Equal(x, y Number) *graph.Node { return a.compare(graph.Equal, x, y) }

func (a Arith) compare(op graph.Op, x, y Number) *graph.Node {
	if outcome := interval.Apply(op, x.Node == y.Node, x.Range, y.Range); outcome.IsPoint() {
		return a.Graph.Bool(outcome == interval.True)
	}
	return a.Graph.Apply(op, x.Node, y.Node)
}

// Compare is one of the six comparison operators.
func (a Arith) Compare(op string, x, y Number) Number {
	k, result := a.promote(x.Kind, y.Kind), Bool
	if k.IsNumpy() {
		result = NumpyBool
	}
	if k != Float32 {
		k = Float
	}
	x, y = a.Cast(x, k), a.Cast(y, k)
	if op[0] == '>' {
		x, y = y, x
	}
	switch op {
	case "<", ">":
		return Condition(result, a.Less(x, y))
	case "<=", ">=":
		return Condition(result, a.LessEq(x, y))
	case "==":
		return Condition(result, a.Equal(x, y))
	}
	return Condition(result, a.Not(a.Equal(x, y)))
}

// Truth is "bool(x)".
func (a Arith) Truth(x Number) *graph.Node {
	if x.Kind.IsBool() {
		return x.Node
	}
	return a.Not(a.isZero(x))
}

func (a Arith) isZero(x Number) *graph.Node { return a.Equal(x, a.float(0)) }

// IsNaN is "math.isnan".
func (a Arith) IsNaN(x Number) *graph.Node { return a.Not(a.Equal(x, x)) }

// IsInf is "math.isinf".
func (a Arith) IsInf(x Number) *graph.Node { return a.Equal(a.Apply(graph.Abs, x), a.float(inf)) }

// IsFinite is "math.isfinite".
func (a Arith) IsFinite(x Number) *graph.Node { return a.Less(a.Apply(graph.Abs, x), a.float(inf)) }

// Cast converts as "float", "int" and "bool" do. Where NumPy's result depends on the CPU, it escapes.
func (a Arith) Cast(x Number, k Kind) Number {
	switch {
	case k == x.Kind:
		return x
	case k.IsBool():
		return Condition(k, a.Truth(x))
	case x.Kind.IsBool():
		return a.Select(x.Node, a.Const(k, 1), a.Const(k, 0))
	case k == Float32:
		return a.Apply(graph.Float32, x).As(k)
	case k.IsFloat():
		return x.As(k)
	case x.Kind.IsFloat():
		return a.Whole(graph.Trunc, x, k)
	}
	return a.checked(x.As(k))
}

// Whole rounds a float to an integer by Floor, Ceil, Trunc or Round.
func (a Arith) Whole(op graph.Op, x Number, k Kind) Number {
	if k == Int {
		a.Raise(a.IsNaN(x), "ValueError", "cannot convert float NaN to integer")
		a.Raise(a.IsInf(x), "OverflowError", "cannot convert float infinity to integer")
	}
	return a.checked(a.noNegativeZero(a.Apply(op, x).As(k)))
}

var narrowIntegers = map[Kind]Range{
	Uint8: interval.Of(0, math.MaxUint8), Int8: interval.Of(math.MinInt8, math.MaxInt8),
	Int16: interval.Of(math.MinInt16, math.MaxInt16), Int32: interval.Of(math.MinInt32, math.MaxInt32),
}

// checked escapes where an integer is too large, and narrows its range to match.
func (a Arith) checked(x Number) Number {
	if r, ok := narrowIntegers[x.Kind]; ok {
		fits := a.And(a.LessEq(a.float(r.Lo), x), a.LessEq(x, a.float(r.Hi)))
		a.Escape(a.Not(fits), "an integer that overflows "+strings.TrimPrefix(x.Kind.String(), "numpy."))
		x.Range = x.Clamp(r)
		return x
	}
	const limit, reason = Limit, "an integer past 2**53"
	if x.Lo > -limit && x.Hi < limit && !x.NaN {
		return x
	}
	a.Escape(a.Not(a.Less(a.Apply(graph.Abs, x), a.float(limit))), reason)
	x.Range = x.Clamp(interval.Of(1-limit, limit-1))
	return x
}

func (a Arith) noNegativeZero(x Number) Number {
	if x.Lo > 0 || x.Hi < 0 {
		return x
	}
	return a.Apply(graph.Add, x, a.float(0))
}

// Integer returns a constant int.
func (a Arith) Integer(n int64) Number { return a.checked(a.Const(Int, float64(n))) }

// NotAComponent is why a transition escapes from [Arith.Exactly].
const NotAComponent = "an integer component is fractional, or past 2**31"

// Exactly takes a float for the integer that it should be, and escapes where it is not one of 32 bits.
func (a Arith) Exactly(x Number, k Kind) Number {
	const limit = 1 << 31
	small := a.LessEq(a.Apply(graph.Abs, x), a.float(limit))
	a.Escape(a.Not(a.And(small, a.Equal(x, a.Apply(graph.Trunc, x)))), NotAComponent)
	x.Range = x.Clamp(interval.Of(-limit, limit))
	x.Lo, x.Hi = math.Floor(x.Lo), math.Ceil(x.Hi)
	return a.noNegativeZero(x).As(k)
}
