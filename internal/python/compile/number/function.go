package number

import (
	"math"

	"github.com/ringfence/ringfence/internal/ir/graph"
)

// The largest arguments with a finite result.
const (
	maxExp  = 709.782712893384
	maxCosh = 710.4758600739439
)

// Math is a function of the "math" module, with the exceptions that it raises. It takes floats.
func (a Arith) Math(op graph.Op, xs ...Number) Number {
	x, y := xs[0], xs[len(xs)-1]
	domain := func(when *graph.Node) { a.Raise(when, "ValueError", "math domain error") }
	overflow := func(when *graph.Node) { a.Raise(when, "OverflowError", "math range error") }
	switch op {
	case graph.Sqrt:
		domain(a.Less(x, a.float(0)))
	case graph.Log, graph.Log2, graph.Log10:
		domain(a.LessEq(x, a.float(0)))
	case graph.Log1p:
		domain(a.LessEq(x, a.float(-1)))
	case graph.Sin, graph.Cos, graph.Tan:
		domain(a.IsInf(x))
	case graph.Asin, graph.Acos:
		domain(a.Less(a.float(1), a.Apply(graph.Abs, x)))
	case graph.Exp, graph.Expm1:
		overflow(a.between(maxExp, x))
	case graph.Sinh, graph.Cosh:
		overflow(a.between(maxCosh, a.Apply(graph.Abs, x)))
	case graph.Fmod:
		domain(a.And(a.Or(a.IsInf(x), a.isZero(y)), a.Not(a.IsNaN(x)), a.Not(a.IsNaN(y))))
	case graph.Pow:
		domain(a.Or(a.zeroToNegative(x, y), a.negativeToFraction(x, y)))
		return a.power(x, y, "math range error")
	}
	return a.Apply(op, xs...)
}

// Inexact returns the kind in which NumPy computes a function of these numbers.
func (a Arith) Inexact(xs ...Number) Kind {
	k := Promote(xs[0].Kind, xs[len(xs)-1].Kind)
	if k.IsBool() || k >= Uint8 && k <= Int16 {
		a.Refuse("a NumPy function of a %s, which gives a narrower float", k)
	} else if k == Float32 {
		return k
	}
	return Float64
}

// Numpy is a NumPy function of one or two numbers. It never raises.
func (a Arith) Numpy(op graph.Op, xs ...Number) Number {
	k, cast := a.Inexact(xs...), make([]Number, len(xs))
	for i, x := range xs {
		cast[i] = a.Cast(x, k)
	}
	return a.narrow(a.Apply(op, cast...))
}

// Extreme is NumPy's "minimum" or "maximum", where NaN wins.
func (a Arith) Extreme(op graph.Op, x, y Number) Number {
	k := Promote(x.Kind, y.Kind).Numpy()
	if k == NumpyBool && op == graph.Min {
		return Condition(k, a.And(x.Node, y.Node))
	} else if k == NumpyBool {
		return Condition(k, a.Or(x.Node, y.Node))
	}
	x, y = a.Cast(x, k), a.Cast(y, k)
	if y.NaN && !x.NaN {
		x, y = y, x
	}
	return a.Select(a.IsNaN(y), y, a.Apply(op, x, y))
}

// Sign is NumPy's "sign".
func (a Arith) Sign(x Number) Number {
	if x.Kind.IsBool() {
		a.Refuse("the sign of a bool")
	}
	k := x.Kind.Numpy()
	rest := a.Select(a.IsNaN(x), x.As(k), a.Const(k, 0))
	rest.Lo, rest.Hi = 0, 0
	return a.Select(a.Less(a.float(0), x), a.Const(k, 1), a.Select(a.Less(x, a.float(0)), a.Const(k, -1), rest))
}

// RoundTo is "round(x, digits)". NumPy scales and rounds; Python rounds the exact decimal value.
func (a Arith) RoundTo(x Number, digits int) Number {
	if x.Kind.IsInt() && digits >= 0 {
		return x
	}
	if !x.Kind.IsFloat() || digits < 0 || digits > 22 { // up to 1e22, a power of ten is a float64
		a.Refuse("rounding a %s to %d digits", x.Kind, digits)
	}
	scale := a.float(math.Pow10(digits))
	scaled := a.Binary("*", x, scale)
	whole := a.Apply(graph.Round, scaled)
	if x.Kind != Float || digits == 0 {
		return a.Binary("/", whole, scale)
	}
	// The product misleads only when it was rounded to a tie, and then its error tells the side.
	lost := a.productError(x, scale, scaled)
	tie := a.Equal(a.Apply(graph.Abs, a.Apply(graph.Sub, scaled, whole)), a.float(0.5))
	beside := a.Apply(graph.Add, scaled, a.Apply(graph.CopySign, a.float(0.5), lost))
	whole = a.Select(a.And(tie, a.Truth(lost)), beside, whole)
	rounded := a.Apply(graph.CopySign, a.Apply(graph.Div, whole, scale), x)
	return a.Select(a.Less(a.Apply(graph.Abs, scaled), a.float(Limit)), rounded, x)
}

// productError returns x*y - product exactly, by Dekker's splitting.
func (a Arith) productError(x, y, product Number) Number {
	halves := func(x Number) [2]Number {
		wide := a.Apply(graph.Mul, x, a.float(1<<27+1))
		high := a.Apply(graph.Sub, wide, a.Apply(graph.Sub, wide, x))
		return [2]Number{high, a.Apply(graph.Sub, x, high)}
	}
	lost := a.Apply(graph.Neg, product)
	for _, p := range halves(x) {
		for _, q := range halves(y) {
			lost = a.Apply(graph.Add, lost, a.Apply(graph.Mul, p, q))
		}
	}
	return lost
}
