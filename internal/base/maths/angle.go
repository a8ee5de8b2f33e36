package maths

import "math"

// Atan2 is C's atan2.
func Atan2(y, x float64) float64 {
	if extreme(y) || extreme(x) {
		return rareAtan2(y, x)
	}
	return math.Copysign(angle(math.Abs(y), 0, x, 0), y)
}

// Atan is C's atan.
func Atan(x float64) float64 {
	return math.Copysign(angle(atMost(math.Abs(x), 0x1p100), 0, 1, 0), x)
}

// Asin is C's asin.
func Asin(x float64) float64 {
	side, sideLo := otherSide(x)
	return math.Copysign(angle(math.Abs(x), 0, side, sideLo), x)
}

// Acos is C's acos.
func Acos(x float64) float64 {
	side, sideLo := otherSide(x)
	return angle(side, sideLo, x, 0)
}

// extreme reports whether a quotient with x might overflow or underflow.
func extreme(x float64) bool {
	return !(math.Abs(x) <= 0x1p400) || math.Abs(x) < 0x1p-400 && x != 0
}

// otherSide is √(1 − x²).
func otherSide(x float64) (hi, lo float64) {
	z, zLo := twoProduct(x, x)
	hi, lo = fastTwoSum(1, -z)
	hi, lo = fastTwoSum(hi, lo-zLo)
	return root(hi, lo)
}

// angle is the direction of the point (x ± xLo, y + yLo), where y is not negative and xLo adds to |x|.
func angle(y, yLo, x, xLo float64) float64 {
	// Reflect the point into the first eighth of a turn, as (run, rise).
	steep := y > math.Abs(x)
	rise, riseLo := pick(steep, math.Abs(x), y), pick(steep, xLo, yLo)
	run, runLo := pick(steep, y, math.Abs(x)), pick(steep, yLo, xLo)

	// If it lies in the upper half of that, turn it back by π/4.
	eighths := pick(rise > mul(run, math.Sqrt2-1), 1, 0)
	n, nLo := fastTwoSum(mul(-eighths, run), rise)
	d, dLo := fastTwoSum(run, mul(eighths, rise))
	t, tLo := quotient(n, nLo+math.FMA(-eighths, runLo, riseLo), pick(d == 0, 1, d), dLo+math.FMA(eighths, riseLo, runLo))

	const third = 0x1.5555555555555p-2
	a, aLo := oddSeries(t, -third, third-1.0/3, atanTail)
	z := mul(t, t)
	aLo = math.FMA(tLo, math.FMA(z-1, z, 1), aLo)

	// Undo the turn and the reflections.
	east := math.Copysign(1, x)
	sign := pick(steep, -east, east)
	eighths = math.FMA(sign, eighths, pick(steep, 2, math.FMA(east, -2, 2)))
	hi, lo := fastTwoSum(mul(eighths, halfPi/2), mul(sign, a))
	return hi + math.FMA(sign, aLo, math.FMA(eighths, halfPiLo/2, lo))
}
