// Package interval bounds what a float64 operation can give when its arguments are only known
// to lie in ranges. It serves the compiler, the vector engine and the prover.
//
// [Forward] and [Backward] speak of the operations as they run, with rounding, infinity and NaN.
// The methods Add, Mul, Inverse and Sqrt speak of real numbers, and round outward. Either way a
// bound may be loose but never misses a value, so a wide result only means "undecided".
//
// The one assumption is that each function of package maths is within 4 ulps of the exact one,
// and that sin, cos and tanh stay within ±1.
package interval

import "math"

// An Interval holds the numbers from Lo to Hi, infinities included, and perhaps NaN.
// Where it holds zero it holds both zeros. A condition is 1 or 0.
type Interval struct {
	Lo, Hi float64
	NaN    bool
}

// Some intervals.
var (
	Any    = Interval{-inf, inf, true}
	Finite = Of(-math.MaxFloat64, math.MaxFloat64)
	True   = Point(1)
	False  = Point(0)

	none    = Of(inf, -inf)
	numbers = Of(-inf, inf)
	inf     = math.Inf(1)
)

// Of returns the numbers from lo to hi.
func Of(lo, hi float64) Interval { return Interval{Lo: lo, Hi: hi} }

// Around returns the numbers within radius of zero.
func Around(radius float64) Interval { return Of(-radius, radius) }

// Point returns v alone.
func Point(v float64) Interval {
	if math.IsNaN(v) {
		return none.orNaN(true)
	}
	return Of(v, v)
}

// IsEmpty reports whether no value is left.
func (a Interval) IsEmpty() bool { return a.Lo > a.Hi && !a.NaN }

// IsPoint reports whether one number is left. If it is zero, its sign is still open.
func (a Interval) IsPoint() bool { return a.Lo == a.Hi && !a.NaN }

// IsFinite reports whether NaN and the infinities are ruled out.
func (a Interval) IsFinite() bool { return !a.NaN && a.Lo > -inf && a.Hi < inf }

// Contains reports whether v is possible.
func (a Interval) Contains(v float64) bool { return a.Lo <= v && v <= a.Hi || a.NaN && math.IsNaN(v) }

// Mag returns the largest absolute value.
func (a Interval) Mag() float64 { return max(-a.Lo, a.Hi) }

// Mig returns the smallest absolute value.
func (a Interval) Mig() float64 { return max(0, a.Lo, -a.Hi) }

// Mid returns about the middle of a finite interval.
func (a Interval) Mid() float64 { return min(max(float64(a.Lo/2)+float64(a.Hi/2), a.Lo), a.Hi) }

// Meet returns what is in both.
func (a Interval) Meet(b Interval) Interval {
	both := Of(max(a.Lo, b.Lo), min(a.Hi, b.Hi))
	if both.Lo > both.Hi {
		both = none
	}
	return both.orNaN(a.NaN && b.NaN)
}

// Clamp is like Meet, but never empty: where the two do not overlap it gives the nearer end of b.
func (a Interval) Clamp(b Interval) Interval {
	return Interval{min(max(a.Lo, b.Lo), b.Hi), max(min(a.Hi, b.Hi), b.Lo), a.NaN && b.NaN}
}

// OrAny returns a if it holds a number, or else [Any].
func (a Interval) OrAny() Interval {
	if a.Lo > a.Hi {
		return Any
	}
	return a
}

// Join returns an interval that holds both.
func (a Interval) Join(b Interval) Interval {
	return Interval{min(a.Lo, b.Lo), max(a.Hi, b.Hi), a.NaN || b.NaN}
}

// Neg returns the negatives.
func (a Interval) Neg() Interval { return Interval{-a.Hi, -a.Lo, a.NaN} }

// Abs returns the absolute values.
func (a Interval) Abs() Interval { return Interval{a.Mig(), a.Mag(), a.NaN} }

// Add bounds the real sums.
func (a Interval) Add(b Interval) Interval {
	s := sum(a, b)
	if s.Lo == 0 && s.Hi == 0 { // a sum never underflows
		return Point(0)
	}
	return s.outward()
}

// Mul bounds the real products.
func (a Interval) Mul(b Interval) Interval { return Product(a, b).outward() }

// Square bounds the real squares.
func (a Interval) Square() Interval { return a.Abs().Mul(a.Abs()).atLeast(0) }

// Inverse bounds the real reciprocals.
func (a Interval) Inverse() Interval { return quotient(Point(1), a).outward() }

// Sqrt bounds the real roots of the part that is not negative.
func (a Interval) Sqrt() Interval {
	return Of(math.Sqrt(max(a.Lo, 0)), math.Sqrt(max(a.Hi, 0))).outward().atLeast(0)
}

func (a Interval) orNaN(possible bool) Interval { return Interval{a.Lo, a.Hi, a.NaN || possible} }

func (a Interval) atLeast(lo float64) Interval { return a.Meet(Interval{lo, inf, true}) }

// outward moves each end by one float, which covers one correct rounding.
func (a Interval) outward() Interval { return Of(Below(a.Lo), Above(a.Hi)) }

// loose covers the error of a maths function twice: at the end that was computed, and at the
// point inside that the bound has to hold for.
func (a Interval) loose() Interval {
	const slack, floor = 0x1p-48, 0x1p-1060
	lo, hi := min(a.Lo, math.MaxFloat64), max(a.Hi, -math.MaxFloat64)
	return Interval{lo - float64(math.Abs(lo)*slack) - floor, hi + float64(math.Abs(hi)*slack) + floor, a.NaN}
}

// Above returns the next float up.
func Above(v float64) float64 {
	switch {
	case v == inf:
		return v
	case v == 0:
		return math.SmallestNonzeroFloat64
	case v > 0:
		return math.Float64frombits(math.Float64bits(v) + 1)
	}
	return math.Float64frombits(math.Float64bits(v) - 1)
}

// Below returns the next float down.
func Below(v float64) float64 { return -Above(-v) }

// Rounding never reverses an order, so the next three bound the float results exactly.

func sum(a, b Interval) Interval {
	s := Interval{a.Lo + b.Lo, a.Hi + b.Hi, a.Hi == inf && b.Lo == -inf || a.Lo == -inf && b.Hi == inf}
	if math.IsNaN(s.Lo) {
		s.Lo = -inf
	}
	if math.IsNaN(s.Hi) {
		s.Hi = inf
	}
	return s
}

// Product bounds the rounded products of two ranges of numbers.
func Product(a, b Interval) Interval {
	if a.Lo > 0 && a.Hi < inf && b.Lo > -inf && b.Hi < inf { // the common case, without a search for the ends
		lo, hi := a.Lo, a.Hi
		if b.Lo < 0 {
			lo = a.Hi
		}
		if b.Hi < 0 {
			hi = a.Lo
		}
		return Of(float64(lo*b.Lo), float64(hi*b.Hi))
	}
	if b.Lo > 0 && b.Hi < inf && a.Lo > -inf && a.Hi < inf {
		return Product(b, a)
	}
	times := func(x, y float64) float64 {
		if x == 0 || y == 0 {
			return 0
		}
		return float64(x * y)
	}
	p, q, r, s := times(a.Lo, b.Lo), times(a.Lo, b.Hi), times(a.Hi, b.Lo), times(a.Hi, b.Hi)
	return Interval{min(p, q, r, s), max(p, q, r, s), a.Contains(0) && b.Mag() == inf || b.Contains(0) && a.Mag() == inf}
}

func quotient(a, b Interval) Interval {
	infinite := a.Mag() == inf && b.Mag() == inf
	switch {
	case b.Contains(0):
		return numbers.orNaN(infinite || a.Contains(0))
	case infinite: // near ∞/∞ lies every number of that sign, which the largest float for ∞ brings in
		finite := b.Clamp(Finite)
		return quotient(a, finite).Join(Point(0)).orNaN(true)
	}
	return corners(func(x, y float64) float64 { return x / y }, a, b)
}

// corners bounds a function that is monotone in each argument while the other is held.
func corners(f func(x, y float64) float64, a, b Interval) Interval {
	p, q, r, s := f(a.Lo, b.Lo), f(a.Lo, b.Hi), f(a.Hi, b.Lo), f(a.Hi, b.Hi)
	return Of(min(p, q, r, s), max(p, q, r, s))
}
