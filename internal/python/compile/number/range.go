package number

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
)

// A Range holds every value that a number takes on the paths where it exists.
type Range struct {
	Lo, Hi float64 // included; they may be infinite
	NaN    bool
}

var inf = math.Inf(1)

// Anything is the range of a number of which nothing is known.
func Anything() Range { return Range{-inf, inf, true} }

func point(v float64) Range {
	if math.IsNaN(v) {
		return Anything()
	}
	return Range{v, v, false}
}

// Union returns a range that holds both.
func (r Range) Union(s Range) Range { return Range{min(r.Lo, s.Lo), max(r.Hi, s.Hi), r.NaN || s.NaN} }

// Intersect returns a range, never empty, that holds what lies in both.
func (r Range) Intersect(s Range) Range {
	return Range{min(max(r.Lo, s.Lo), s.Hi), max(min(r.Hi, s.Hi), s.Lo), r.NaN && s.NaN}
}

func (r Range) finite() bool  { return r.Lo > -inf && r.Hi < inf }
func (r Range) hasZero() bool { return r.Lo <= 0 && r.Hi >= 0 }

func (r Range) abs() Range { return Range{max(r.Lo, -r.Hi, 0), max(-r.Lo, r.Hi), r.NaN} }

// rangeOf bounds an operation. Rounding keeps order, so the basic operations are exact at the ends.
func rangeOf(op graph.Op, xs []Number) Range {
	x, y := xs[0].Range, xs[len(xs)-1].Range
	nan := x.NaN || y.NaN
	switch op {
	case graph.Add, graph.Sub:
		return corners(op, x, y, nan || !x.finite() && !y.finite())
	case graph.Mul:
		if xs[0].Node == xs[1].Node {
			x = x.abs()
			return Range{x.Lo * x.Lo, x.Hi * x.Hi, nan}
		}
		return corners(op, x, y, nan || x.hasZero() && !y.finite() || y.hasZero() && !x.finite())
	case graph.Div:
		if !y.hasZero() {
			return corners(op, x, y, nan || !x.finite() && !y.finite())
		}
	case graph.Neg:
		return Range{-x.Hi, -x.Lo, nan}
	case graph.Abs:
		return x.abs()
	case graph.Min, graph.Max:
		r := Range{op.Eval(x.Lo, y.Lo), op.Eval(x.Hi, y.Hi), x.NaN}
		if y.NaN { // then the result is x
			r = r.Union(x)
		}
		return r
	case graph.Floor, graph.Ceil, graph.Trunc, graph.Round, graph.Float32:
		return Range{op.Eval(x.Lo), op.Eval(x.Hi), nan}
	case graph.Sqrt:
		return Range{math.Sqrt(max(x.Lo, 0)), math.Sqrt(max(x.Hi, 0)), nan || x.Lo < 0}
	case graph.CopySign:
		return Range{-x.abs().Hi, x.abs().Hi, x.NaN}
	case graph.Mod:
		return Range{min(y.Lo, 0), max(y.Hi, 0), nan || !x.finite() || y.hasZero()}
	case graph.Hypot:
		return Range{0, inf, slices.ContainsFunc(xs, func(x Number) bool { return x.NaN })}
	default:
		return looseRange(op, x, nan)
	}
	return Anything()
}

// looseRange bounds the functions that are not correctly rounded, with room to spare.
func looseRange(op graph.Op, x Range, nan bool) Range {
	switch op {
	case graph.Exp:
		return Range{0, 2*op.Eval(x.Hi) + 1, nan}
	case graph.Sin, graph.Cos:
		return Range{-1, 1, nan || !x.finite()}
	case graph.Tanh:
		return Range{-1, 1, nan}
	case graph.Cosh:
		return Range{0.5, inf, nan}
	case graph.Atan, graph.Atan2:
		return Range{-4, 4, nan}
	case graph.Asin, graph.Acos:
		return Range{-4, 4, true}
	case graph.Pow:
		if x.Lo > 0 {
			return Range{0, inf, nan}
		}
	}
	return Anything()
}

// corners bounds an operation that is monotonic in each argument. Where a corner is NaN, as with
// infinity times zero, the values near it lie between zero and the other corners.
func corners(op graph.Op, x, y Range, nan bool) Range {
	r := Range{inf, -inf, nan}
	for _, a := range [...]float64{x.Lo, x.Hi} {
		for _, b := range [...]float64{y.Lo, y.Hi} {
			v := op.Eval(a, b)
			if math.IsNaN(v) {
				v = 0
			}
			r.Lo, r.Hi = min(r.Lo, v), max(r.Hi, v)
		}
	}
	return r
}
