package maths

import "math"

// A pair (hi, lo) stands for hi + lo, which carries about twice the digits of a float64.

// twoSum returns a + b exactly.
func twoSum(a, b float64) (hi, lo float64) {
	hi = a + b
	part := hi - a
	return hi, (a - (hi - part)) + (b - part)
}

// fastTwoSum is twoSum for when a is zero or no smaller than b.
func fastTwoSum(a, b float64) (hi, lo float64) {
	hi = a + b
	return hi, b - (hi - a)
}

// twoProduct returns a·b exactly.
func twoProduct(a, b float64) (hi, lo float64) {
	hi = mul(a, b)
	return hi, math.FMA(a, b, -hi)
}

// product multiplies two pairs.
func product(a, aLo, b, bLo float64) (hi, lo float64) {
	hi, lo = twoProduct(a, b)
	return hi, math.FMA(a, bLo, math.FMA(aLo, b, lo))
}

// quotient divides two pairs.
func quotient(a, aLo, b, bLo float64) (hi, lo float64) {
	inverse := 1 / b
	hi = mul(a, inverse)
	return hi, mul(math.FMA(-hi, b, a)+math.FMA(-hi, bLo, aLo), inverse)
}

// root is the square root of a pair that is zero or above 2^-900.
func root(a, aLo float64) (hi, lo float64) {
	hi = math.Sqrt(a)
	return hi, (math.FMA(-hi, hi, a) + aLo) / math.FMA(hi, 2, 0x1p-1000)
}

// oddSeries returns x + (c + cLo)·x³ + x⁵·tail(x²). The last term is left in lo.
func oddSeries(x, c, cLo float64, tail []float64) (hi, lo float64) {
	z, zLo := twoProduct(x, x)
	cube, cubeLo := twoProduct(z, x)
	term, termLo := product(cube, math.FMA(zLo, x, cubeLo), c, cLo)
	hi, lo = fastTwoSum(x, term)
	return hi, math.FMA(mul(cube, z), poly(z, tail), lo+termLo)
}
