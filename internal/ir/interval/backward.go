package interval

import (
	"math"

	"github.com/ringfence/ringfence/internal/ir/graph"
)

// Backward narrows the arguments of a node, given that its value lies in z. It keeps every
// choice of arguments that gives such a value. Neither z nor an argument is empty.
func Backward(n *graph.Node, z Interval, args []Interval) {
	a, b := &args[0], &args[len(args)-1]
	switch {
	case n.Op.IsCondition():
		if z.IsPoint() {
			decide(n, z == True, a, b)
		}
	case n.Op == graph.Select:
		yes, no := args[1].Meet(z), b.Meet(z)
		*a = a.Meet(condition(!yes.IsEmpty(), !no.IsEmpty()))
		switch *a {
		case True:
			args[1] = yes
		case False:
			*b = no
		}
	case n.Op == graph.Lookup:
		*a = indexFrom(z, *a, args[1:])
	case z.NaN: // little follows from a result that may be NaN
	case n.Op == graph.Min:
		*a, *b = leastFrom(z, *a, *b)
	case n.Op == graph.Max:
		p, q := leastFrom(z.Neg(), a.Neg(), b.Neg())
		*a, *b = p.Neg(), q.Neg()
	case n.Op == graph.Hypot:
		normFrom(z, args)
	case a.Lo <= a.Hi && b.Lo <= b.Hi:
		p, q := operands(n, z, *a, *b)
		*a = a.Meet(p)
		*b = b.Meet(q)
	}
}

// indexFrom drops the entries at either end of an index's range whose values lie outside z.
func indexFrom(z, index Interval, table []Interval) Interval {
	first, last := graph.Entry(index.Lo, len(table)), graph.Entry(index.Hi, len(table))
	for ; first < last && table[first].Meet(z).IsEmpty(); first++ {
		index.Lo = float64(first + 1)
	}
	for ; first < last && table[last].Meet(z).IsEmpty(); last-- {
		index.Hi = math.Nextafter(float64(last), 0)
	}
	return index
}

func decide(n *graph.Node, holds bool, a, b *Interval) {
	switch n.Op {
	case graph.Not:
		*a = a.Meet(condition(!holds, holds))
	case graph.And, graph.Or:
		z := condition(holds, !holds)
		both := holds == (n.Op == graph.And)
		*a, *b = a.Meet(z.Join(when(!both && b.Meet(z) == z, *a))), b.Meet(z.Join(when(!both && a.Meet(z) == z, *b)))
	case graph.Equal:
		if holds {
			*a = a.Meet(*b).Meet(numbers)
			*b = *a
		} else {
			*a, *b = without(*a, *b), without(*b, *a)
		}
	case graph.Less, graph.LessEq:
		if holds {
			*a, *b = ordered(*a, *b, n.Op == graph.Less)
			return
		}
		q, p := ordered(*b, *a, n.Op == graph.LessEq)
		*a, *b = p.Join(when(b.NaN, *a)).orNaN(a.NaN), q.Join(when(a.NaN, *b)).orNaN(b.NaN)
	}
}

// ordered keeps the numbers for which a ≤ b, or a < b.
func ordered(a, b Interval, strict bool) (Interval, Interval) {
	hi, lo := b.Hi, a.Lo
	if strict {
		hi, lo = Below(hi), Above(lo)
	}
	return a.Meet(Of(-inf, hi)), b.Meet(Of(lo, inf))
}

// without trims from a the one number that b is, where that is an end.
func without(a, b Interval) Interval {
	switch {
	case b.IsPoint() && a.Lo == b.Lo:
		return a.atLeast(Above(a.Lo))
	case b.IsPoint() && a.Hi == b.Lo:
		return a.Neg().atLeast(Above(-a.Hi)).Neg()
	}
	return a
}

func leastFrom(z, a, b Interval) (Interval, Interval) {
	a, b = a.Meet(Of(z.Lo, inf)), b.atLeast(z.Lo)
	switch {
	case a.Lo > z.Hi:
		b = b.Meet(z)
	case b.Lo > z.Hi:
		a = a.Meet(z)
	}
	return a, b
}

func normFrom(z Interval, args []Interval) {
	if z.Hi == inf {
		return
	}
	reach, floor := Point(z.loose().Hi), Point(0)
	for _, a := range args {
		floor = floor.Add(Point(a.Mig()).Square())
	}
	for i, a := range args {
		others := Point(floor.Lo).Add(Point(a.Mig()).Square().Neg())
		args[i] = a.Meet(Around(min(reach.Hi, reach.Square().Add(others.Neg()).Sqrt().Hi)))
	}
}

// operands bounds the first and the last argument, given a result that is a number.
func operands(n *graph.Node, z, a, b Interval) (Interval, Interval) {
	exact := z.outward() // the result before it was rounded
	switch n.Op {
	case graph.Add:
		return exact.Add(b.Neg()), exact.Add(a.Neg())
	case graph.Sub:
		return exact.Add(b), a.Add(exact.Neg())
	case graph.Mul:
		if isTwice(n) {
			return signed(a, exact.Sqrt()), signed(a, exact.Sqrt())
		}
		return quotient(exact, b).outward(), quotient(exact, a).outward()
	case graph.Div:
		if !b.IsFinite() || b.Contains(0) {
			return numbers, numbers
		}
		return exact.Mul(b), quotient(a, exact).outward()
	case graph.Neg:
		return z.Neg(), Any
	case graph.Abs:
		return signed(a, z), Any
	case graph.Sqrt:
		return exact.atLeast(0).Square(), Any
	case graph.Floor, graph.Ceil, graph.Trunc, graph.Round:
		return z.Add(Around(1)), Any
	case graph.Float32:
		if z.IsFinite() {
			return z.Mul(Of(1-0x1p-23, 1+0x1p-23)).Add(Around(0x1p-149)), Any
		}
	case graph.Mod:
		if b.IsPoint() && b.IsFinite() && b.Lo > 0 && a.Mag() < min(1e9*b.Lo, 1e300) && a.Hi-a.Lo < 8*b.Lo {
			return unwrapped(z, a, b), Any
		}
	case graph.Atan2:
		if a.IsFinite() && b.IsFinite() {
			return direction(z.loose(), a, b)
		}
	case graph.Pow:
		if b.IsPoint() && b.Lo >= 1 && z.Mag() < 1e100 { // the factor covers the rounding of 1/b
			return Around(power(z.Abs().loose().atLeast(0), Point(1/b.Lo)).Hi * (1 + 1e-12)), Any
		}
	}
	return Any, Any
}

// unwrapped keeps the part of a that is z plus a whole number of periods.
func unwrapped(z, a, period Interval) Interval {
	kept, rest := none, z.Add(period.Mul(Around(0x1p-52)))
	for k := math.Floor(a.Lo/period.Lo) - 1; k <= a.Hi/period.Lo+1; k++ {
		kept = kept.Join(a.Meet(rest.Add(period.Mul(Point(k)))))
	}
	return kept
}

// direction narrows a point whose angle lies in z. It matters at the jump from π to −π.
func direction(z, y, x Interval) (Interval, Interval) {
	right, left := Of(0, inf), Of(-inf, 0)
	y = y.Meet(when(z.Hi >= 0, right).Join(when(z.Lo <= 0, left)))
	x = x.Meet(when(z.Mig() < 1.5708, right).Join(when(z.Mag() > 1.5707, left)))
	if turn := 3.14159 - z.Mag(); x.Hi < 0 && turn > 0 { // from the jump, and tan is larger than its angle
		y = signed(y, Of(Below(-x.Hi*turn), inf))
	}
	return y, x
}

// signed keeps the part of a whose absolute value lies in size.
func signed(a, size Interval) Interval { return a.Meet(size).Join(a.Meet(size.Neg())) }
