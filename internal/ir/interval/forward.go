package interval

import (
	"math"

	"github.com/ringfence/ringfence/internal/base/maths"
	"github.com/ringfence/ringfence/internal/ir/graph"
)

// Forward bounds the value of a node with arguments, given theirs. None of those is empty.
func Forward(n *graph.Node, args []Interval) Interval {
	a, b := args[0], args[len(args)-1]
	switch n.Op {
	case graph.Less:
		return condition(a.Lo < b.Hi && !isTwice(n), a.Hi >= b.Lo || a.NaN || b.NaN)
	case graph.LessEq:
		return condition(a.Lo <= b.Hi, a.Hi > b.Lo && !isTwice(n) || a.NaN || b.NaN)
	case graph.Equal:
		if isTwice(n) {
			return condition(a.Lo <= a.Hi, a.NaN)
		}
		return condition(a.Lo <= b.Hi && b.Lo <= a.Hi, !a.IsPoint() || a != b)
	case graph.And:
		return Of(min(a.Lo, b.Lo), min(a.Hi, b.Hi))
	case graph.Or:
		return Of(max(a.Lo, b.Lo), max(a.Hi, b.Hi))
	case graph.Not:
		return Of(1-a.Hi, 1-a.Lo)
	case graph.Select:
		return when(a.Hi == 1, args[1]).Join(when(a.Lo == 0, b))
	case graph.Min:
		return least(a, b)
	case graph.Max:
		return least(a.Neg(), b.Neg()).Neg()
	}
	nan := false
	for _, arg := range args {
		if arg.Lo > arg.Hi {
			return Any
		}
		nan = nan || arg.NaN
	}
	return arithmetic(n, args).orNaN(nan)
}

func condition(canHold, canFail bool) Interval { return when(canHold, True).Join(when(canFail, False)) }

func when(possible bool, a Interval) Interval {
	if possible {
		return a
	}
	return none
}

// isTwice reports whether both arguments are the same value.
func isTwice(n *graph.Node) bool { return n.Args[0] == n.Args[1] }

// least is Python's min, which keeps its first argument when either is NaN.
func least(a, b Interval) Interval {
	both := when(a.Lo <= a.Hi && b.Lo <= b.Hi, Of(min(a.Lo, b.Lo), min(a.Hi, b.Hi)))
	return both.Join(when(b.NaN, a)).orNaN(a.NaN)
}

// arithmetic may leave out the NaN that a NaN argument gives.
func arithmetic(n *graph.Node, args []Interval) Interval {
	a, b := args[0], args[len(args)-1]
	switch n.Op {
	case graph.Add:
		return sum(a, b)
	case graph.Sub:
		if isTwice(n) {
			return Point(0).orNaN(!a.IsFinite())
		}
		return sum(a, b.Neg())
	case graph.Mul:
		if isTwice(n) {
			return Of(a.Mig()*a.Mig(), a.Mag()*a.Mag())
		}
		return Product(a, b)
	case graph.Div:
		return quotient(a, b)
	case graph.Neg:
		return a.Neg()
	case graph.Abs:
		return a.Abs()
	case graph.CopySign:
		return when(b.Hi >= 0 || b.NaN, a.Abs()).Join(when(b.Lo <= 0 || b.NaN, a.Abs().Neg()))
	case graph.Floor, graph.Ceil, graph.Trunc, graph.Round, graph.Float32:
		return ends(n.Op, a)
	case graph.Sqrt:
		return when(a.Hi >= 0, Of(math.Sqrt(max(a.Lo, 0)), math.Sqrt(a.Hi))).orNaN(a.Lo < 0)
	case graph.Mod, graph.Fmod, graph.FloorDiv:
		return division(n.Op, a, b)
	case graph.Hypot:
		return norm(args)
	case graph.Pow:
		return power(a, b)
	case graph.Atan2:
		return angle(a, b)
	}
	return Function(n.Op, a)
}

// Function bounds a transcendental function of one argument.
func Function(op graph.Op, a Interval) Interval {
	switch op {
	case graph.Exp:
		return ends(op, a).loose().atLeast(0)
	case graph.Expm1, graph.Atan, graph.Sinh, graph.Tanh:
		return ends(op, a).loose()
	case graph.Cosh:
		return ends(op, a.Abs()).loose()
	case graph.Log, graph.Log2, graph.Log10:
		return within(op, a, Of(0, inf))
	case graph.Log1p:
		return within(op, a, Of(-1, inf))
	case graph.Asin, graph.Acos:
		return within(op, a, Around(1))
	case graph.Sin:
		return wave(op, a, math.Pi/2)
	case graph.Cos:
		return wave(op, a, 0)
	case graph.Tan:
		if passes(a, math.Pi/2, math.Pi) {
			return numbers.orNaN(!a.IsFinite())
		}
		return ends(op, a).loose()
	}
	return Any
}

// ends bounds a monotone function.
func ends(op graph.Op, a Interval) Interval { return Point(op.Eval(a.Lo)).Join(Point(op.Eval(a.Hi))) }

// within bounds a monotone function that is NaN outside its domain.
func within(op graph.Op, a, domain Interval) Interval {
	inside := a.Meet(domain)
	if inside.IsEmpty() {
		return Any
	}
	return ends(op, inside).loose().orNaN(inside != a)
}

// wave bounds a sine or cosine that has a crest at that place.
func wave(op graph.Op, a Interval, crest float64) Interval {
	top, bottom := passes(a, crest, 2*math.Pi), passes(a, crest+math.Pi, 2*math.Pi)
	if top && bottom {
		return Around(1).loose().orNaN(!a.IsFinite())
	}
	return ends(op, a).Join(when(top, Point(1))).Join(when(bottom, Point(-1))).loose()
}

// passes reports whether a may hold at + k·period for a whole k.
func passes(a Interval, at, period float64) bool {
	const far, margin = 1e6, 1e-8 // within far, the quotients are off by much less than the margin
	return a.Mag() > far || math.Ceil((a.Lo-at)/period-margin) <= (a.Hi-at)/period+margin
}

func division(op graph.Op, a, b Interval) Interval {
	if !a.IsFinite() || !b.IsFinite() || b.Contains(0) {
		return Any
	}
	if op == graph.FloorDiv {
		if quotient(a, b).Mag() > 0x1p48 { // below that it is the exact floor
			return Any
		}
		return corners(maths.FloorDiv, a, b)
	}
	if b.IsPoint() && a.Hi-a.Lo < 0.99*b.Mag() {
		if lo, hi := op.Eval(a.Lo, b.Lo), op.Eval(a.Hi, b.Lo); lo <= hi && (op == graph.Mod || a.Lo >= 0 || a.Hi <= 0) {
			return Of(lo, hi) // a jump between them would have reversed their order
		}
	}
	if op == graph.Mod {
		return b.Join(Point(0))
	}
	return a.Join(Point(0)).Meet(Around(b.Mag()))
}

func norm(args []Interval) Interval {
	squares, widest, nan := Point(0), Point(0), false
	for _, a := range args {
		squares = squares.Add(a.Square())
		widest, nan = Of(max(widest.Lo, a.Mig()), max(widest.Hi, a.Mag())), nan || a.NaN
	}
	// The second bound survives squares that overflow or underflow.
	bound := squares.Sqrt().Meet(widest.Mul(Of(1, float64(len(args))))).loose().atLeast(0)
	return bound.Join(when(nan, Point(inf)))
}

func power(a, b Interval) Interval {
	whole := b.IsPoint() && b.Lo == math.Floor(b.Lo)
	switch {
	case a.NaN || !b.IsFinite():
		return Any
	case a.Lo > 0, a.Lo == 0 && b.Lo > 0:
		return corners(maths.Pow, a, b).loose().atLeast(0)
	case whole && math.Mod(b.Lo, 2) == 0:
		return corners(maths.Pow, a.Abs(), b).loose().atLeast(0)
	case whole && (b.Lo > 0 || a.Hi < 0):
		return corners(maths.Pow, a, b).loose()
	}
	return Any
}

func angle(y, x Interval) Interval {
	if y.Contains(0) && x.Lo <= 0 || !y.IsFinite() || !x.IsFinite() {
		return Around(math.Pi).loose()
	}
	return corners(maths.Atan2, y, x).loose()
}
