package interval

import (
	"math"

	"github.com/ringfence/ringfence/internal/base/maths"
	"github.com/ringfence/ringfence/internal/ir/graph"
)

// Forward bounds the value of a node with arguments, given theirs. None of those is empty.
func Forward(n *graph.Node, args []Interval) Interval { return forward(n.Op, isTwice(n), args) }

// Apply is [Forward] for a compiler, which has no node yet and always wants two ends. Twice says
// that there are two arguments, and that they are the same value.
func Apply(op graph.Op, twice bool, args ...Interval) Interval {
	return forward(op, twice, args).OrAny()
}

func forward(op graph.Op, twice bool, args []Interval) Interval {
	a, b := args[0], args[len(args)-1]
	switch op {
	case graph.Less:
		return condition(a.Lo < b.Hi && !twice, a.Hi >= b.Lo || a.NaN || b.NaN)
	case graph.LessEq:
		return condition(a.Lo <= b.Hi, a.Hi > b.Lo && !twice || a.NaN || b.NaN)
	case graph.Equal:
		if twice {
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
	case graph.CopySign:
		return when(b.Hi >= 0 || b.NaN, a.Abs()).Join(when(b.Lo <= 0 || b.NaN, a.Abs().Neg()))
	case graph.Lookup:
		return entries(a, args[1:])
	}
	nan := false
	for _, arg := range args {
		if arg.Lo > arg.Hi {
			return Any
		}
		nan = nan || arg.NaN
	}
	return arithmetic(op, twice, args).orNaN(nan)
}

// entries joins those of a table that an index may mean.
func entries(index Interval, table []Interval) Interval {
	all := when(index.NaN, table[0])
	for i := graph.Entry(index.Lo, len(table)); i <= graph.Entry(index.Hi, len(table)); i++ {
		all = all.Join(table[i])
	}
	return all
}

func condition(canHold, canFail bool) Interval { return when(canHold, True).Join(when(canFail, False)) }

func when(possible bool, a Interval) Interval {
	if possible {
		return a
	}
	return none
}

func isTwice(n *graph.Node) bool { return len(n.Args) == 2 && n.Args[0] == n.Args[1] }

// least is Python's min, which keeps its first argument when either is NaN.
func least(a, b Interval) Interval {
	both := when(a.Lo <= a.Hi && b.Lo <= b.Hi, Of(min(a.Lo, b.Lo), min(a.Hi, b.Hi)))
	return both.Join(when(b.NaN, a)).orNaN(a.NaN)
}

// arithmetic may leave out the NaN that a NaN argument gives.
func arithmetic(op graph.Op, twice bool, args []Interval) Interval {
	a, b := args[0], args[len(args)-1]
	switch op {
	case graph.Add:
		return sum(a, b)
	case graph.Sub:
		if twice {
			return Point(0).orNaN(!a.IsFinite())
		}
		return sum(a, b.Neg())
	case graph.Mul:
		if twice {
			return Of(a.Mig()*a.Mig(), a.Mag()*a.Mag())
		}
		return Product(a, b)
	case graph.Div:
		return quotient(a, b)
	case graph.Neg:
		return a.Neg()
	case graph.Abs:
		return a.Abs()
	case graph.Floor, graph.Ceil, graph.Trunc, graph.Round, graph.Float32:
		return ends(op, a)
	case graph.Sqrt:
		return when(a.Hi >= 0, Of(math.Sqrt(max(a.Lo, 0)), math.Sqrt(a.Hi))).orNaN(a.Lo < 0)
	case graph.Mod, graph.Fmod, graph.FloorDiv:
		return division(op, a, b)
	case graph.Hypot:
		return norm(args)
	case graph.Pow:
		return power(a, b)
	case graph.Atan2:
		return angle(a, b)
	}
	return Function(op, a)
}

// Function bounds a transcendental function of one argument.
func Function(op graph.Op, a Interval) Interval {
	switch op {
	case graph.Exp:
		return ends(op, a).loose().atLeast(0)
	case graph.Expm1, graph.Atan, graph.Sinh:
		return ends(op, a).loose()
	case graph.Tanh:
		return ends(op, a).loose().Meet(Around(1))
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
		return Around(1).orNaN(!a.IsFinite())
	}
	return ends(op, a).Join(when(top, Point(1))).Join(when(bottom, Point(-1))).loose().Meet(Around(1))
}

// passes reports whether a may hold at + k·period for a whole k.
func passes(a Interval, at, period float64) bool {
	const far, margin = 1e6, 1e-8 // within far, the quotients are off by much less than the margin
	return a.Mag() > far || math.Ceil((a.Lo-at)/period-margin) <= (a.Hi-at)/period+margin
}

func division(op graph.Op, a, b Interval) Interval {
	if !a.IsFinite() || !b.IsFinite() || b.Contains(0) {
		if op == graph.Mod {
			return b.Join(Point(0)).orNaN(a.Mag() == inf || b.Contains(0))
		}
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
	case a.Lo > 0 && (a.NaN || !b.IsFinite()):
		return Of(0, inf)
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
