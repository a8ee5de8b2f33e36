package number

import (
	"math"
	"math/bits"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
)

// Unary is "+", "-", "~" or "abs".
func (a Arith) Unary(op string, x Number) Number {
	switch {
	case x.Kind == NumpyBool && op == "~":
		return Condition(NumpyBool, a.Not(x.Node))
	case x.Kind == NumpyBool, x.Kind.IsFloat() && op == "~":
		a.Refuse("%s of a %s", op, x.Kind)
	case x.Kind == Bool:
		x = a.Cast(x, Int)
	}
	switch {
	case x.Kind.IsInt() && x.Kind.isNarrow() && op == "abs":
		return a.checked(a.Apply(graph.Abs, x))
	case op == "abs":
		return a.Apply(graph.Abs, x)
	case op == "~":
		return a.checked(a.Apply(graph.Sub, a.Const(x.Kind, -1), x))
	case op == "-" && x.Kind.IsInt():
		return a.checked(a.Apply(graph.Sub, a.Const(x.Kind, 0), x))
	case op == "-":
		return a.Apply(graph.Neg, x)
	}
	return x
}

// Binary is any arithmetic or bitwise operator.
func (a Arith) Binary(op string, x, y Number) Number {
	k := a.promote(x.Kind, y.Kind)
	if k.IsBool() {
		switch {
		case op == "&", op == "*" && k == NumpyBool:
			return Condition(k, a.And(x.Node, y.Node))
		case op == "|", op == "+" && k == NumpyBool:
			return Condition(k, a.Or(x.Node, y.Node))
		case op == "^":
			return Condition(k, a.Graph.Apply(graph.Select, x.Node, a.Not(y.Node), y.Node))
		case k == NumpyBool:
			a.Refuse("%s between two NumPy bools", op)
		}
		k = Int
	}
	x, y = a.Cast(x, k), a.Cast(y, k)
	if k.IsInt() {
		return a.integers(op, x, y)
	}
	return a.narrow(a.floats(op, x, y))
}

// narrow rounds a float32 result. For the basic operations this is the float32 operation exactly.
func (a Arith) narrow(x Number) Number {
	if x.Kind == Float32 {
		return a.Apply(graph.Float32, x)
	}
	return x
}

func (a Arith) floats(op string, x, y Number) Number {
	nonzero := func(message string) {
		if x.Kind == Float {
			a.Raise(a.isZero(y), "ZeroDivisionError", message)
		}
	}
	switch op {
	case "+":
		return a.Apply(graph.Add, x, y)
	case "-":
		return a.Apply(graph.Sub, x, y)
	case "*":
		return a.Apply(graph.Mul, x, y)
	case "/":
		nonzero("float division by zero")
		return a.Apply(graph.Div, x, y)
	case "%":
		nonzero("float modulo by zero")
		return a.Apply(graph.Mod, x, y)
	case "//":
		nonzero("float floor division by zero")
		if x.Kind == Float {
			return a.Apply(graph.FloorDiv, x, y)
		}
		return a.Select(a.isZero(y), a.Apply(graph.Div, x, y), a.Apply(graph.FloorDiv, x, y))
	case "**":
		if x.Kind == Float {
			a.Raise(a.zeroToNegative(x, y), "ZeroDivisionError", "0.0 cannot be raised to a negative power")
			a.Escape(a.negativeToFraction(x, y), "a power that is a complex number")
		}
		return a.power(x, y, "(34, 'Numerical result out of range')")
	}
	a.Refuse("%s between floats", op)
	return x
}

func (a Arith) zeroToNegative(x, y Number) *graph.Node {
	return a.And(a.isZero(x), a.Less(y, a.float(0)), a.IsFinite(y))
}

func (a Arith) negativeToFraction(x, y Number) *graph.Node {
	return a.And(a.Less(x, a.float(0)), a.IsFinite(x), a.Less(a.Apply(graph.Floor, y), y))
}

// power is C's pow, after the checks of its domain.
func (a Arith) power(x, y Number, overflow string) Number {
	var result Number
	overflows := a.Graph.Bool(false)
	switch exponent, known := y.Const(); {
	case known && exponent == 1:
		return x
	case known && exponent == 0.5 && x.Lo > -inf:
		return a.Apply(graph.Abs, a.Apply(graph.Sqrt, x))
	case known && exponent == 2:
		result = a.Apply(graph.Mul, x, x)
		overflows = a.between(math.Nextafter(0x1p512, 0), a.Apply(graph.Abs, x))
	default:
		result = a.Apply(graph.Pow, x, y)
		if known && math.Mod(exponent, 2) == 0 {
			result.Lo = max(result.Lo, 0)
		}
		if y.Lo < 0 || y.Hi > 1 {
			overflows = a.And(a.IsInf(result), a.IsFinite(x), a.IsFinite(y))
		}
	}
	if x.Kind == Float {
		a.Raise(overflows, "OverflowError", overflow)
	}
	return result
}

// between holds where x is finite and above the threshold.
func (a Arith) between(threshold float64, x Number) *graph.Node {
	return a.And(a.Less(a.float(threshold), x), a.Less(x, a.float(inf)))
}

func (a Arith) integers(op string, x, y Number) Number {
	switch op {
	case "+", "-":
		return a.checked(a.floats(op, x, y))
	case "*":
		product := a.Apply(graph.Mul, x, y)
		if x.Node != y.Node && (x.Contains(0) && y.Lo < 0 || y.Contains(0) && x.Lo < 0) {
			product = a.noNegativeZero(product)
		}
		return a.checked(product)
	case "/":
		if x.Kind != Int {
			return a.Apply(graph.Div, x, y).As(Float64)
		}
		a.Raise(a.isZero(y), "ZeroDivisionError", "division by zero")
		return a.Apply(graph.Div, x, y).As(Float)
	case "//", "%":
		return a.divide(op, x, y)
	case "**":
		return a.integerPower(x, y)
	}
	return a.bitwise(op, x, y)
}

func (a Arith) divide(op string, x, y Number) Number {
	switch {
	case x.Kind != Int:
		a.Escape(a.isZero(y), "a NumPy integer divided by zero")
	case op == "%":
		a.Raise(a.isZero(y), "ZeroDivisionError", "integer modulo by zero")
	default:
		a.Raise(a.isZero(y), "ZeroDivisionError", "integer division or modulo by zero")
	}
	// A quotient that is not whole lies 1/y from the next that is: too far for rounding to reach it.
	quotient, size := a.Apply(graph.Floor, a.Apply(graph.Div, x, y)), x.Mag()
	if op == "//" {
		quotient.Range = quotient.Clamp(interval.Of(-size, size))
		if y.Lo < 0 {
			return a.noNegativeZero(quotient)
		}
		return quotient
	}
	rest := a.Apply(graph.Sub, x, a.Apply(graph.Mul, quotient, y))
	if size+y.Mag() >= Limit { // then the product may be rounded
		rest = a.noNegativeZero(a.Apply(graph.Mod, x, y))
	}
	rest.Range = rest.Clamp(interval.Of(min(y.Lo+1, 0), max(y.Hi-1, 0)))
	return rest
}

func (a Arith) integerPower(x, y Number) Number {
	exponent, known := y.Const()
	switch {
	case y.Hi < 0 && x.Kind == Int:
		return a.floats("**", x.As(Float), y)
	case known && exponent >= 0 && exponent <= 64:
		result := a.Const(x.Kind, 1)
		for range int(exponent) {
			result = a.integers("*", result, x)
		}
		return result
	}
	const limit = 1 << 48 // below it, an error of a few ulps rounds away
	a.Escape(a.Less(y, a.float(0)), "an integer to a power that may be negative")
	result := a.Apply(graph.Round, a.Apply(graph.Pow, x, y))
	a.Escape(a.Less(a.float(limit), a.Apply(graph.Abs, result)), "an integer power past 2**48")
	result.Range = result.Clamp(interval.Of(-limit, limit))
	return a.checked(result)
}

// shifts gives the operator that a shift applies with a power of two.
var shifts = map[string]string{"<<": "*", ">>": "//"}

func (a Arith) bitwise(op string, x, y Number) Number {
	left, knownLeft := x.Const()
	right, known := y.Const()
	i, j := int64(left), int64(right)
	switch {
	case known && shifts[op] != "" && j >= 0 && j < 53:
		return a.integers(shifts[op], x, a.Const(x.Kind, float64(int64(1)<<j)))
	case known && knownLeft && (op == "&" || op == "|" || op == "^"):
		return a.checked(a.Const(x.Kind, float64(map[string]int64{"&": i & j, "|": i | j, "^": i ^ j}[op])))
	case known && op == "&" && j >= 0 && j&(j+1) == 0:
		return a.divide("%", x, a.Const(x.Kind, right+1))
	case shifts[op] != "":
		return a.integers(shifts[op], x, a.integerPower(a.Const(x.Kind, 2), y))
	}
	common := a.commonBits(x, y)
	if op == "&" {
		return common
	}
	either := a.integers("+", a.integers("-", x, common), y)
	if op == "|" {
		return either
	}
	return a.integers("-", either, common)
}

// commonBits is "&", bit by bit. Above the width, both numbers only repeat their signs.
func (a Arith) commonBits(x, y Number) Number {
	size := max(x.Mag(), y.Mag())
	for _, z := range []Number{x, y} {
		if z.Lo >= 0 {
			size = min(size, z.Hi)
		}
	}
	width := bits.Len64(uint64(size))
	integer := func(n int64) Number { return a.Const(Int, float64(n)) }
	has := func(z Number, i int) *graph.Node {
		return a.Truth(a.divide("%", a.divide("//", z.As(Int), integer(1<<i)), integer(2)))
	}
	sum := a.Select(a.And(a.Less(x, integer(0)), a.Less(y, integer(0))), integer(-1<<width), integer(0))
	for i := range width {
		sum = a.Apply(graph.Add, sum, a.Select(a.And(has(x, i), has(y, i)), integer(1<<i), integer(0)))
	}
	return sum.As(x.Kind)
}
