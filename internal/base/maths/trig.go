package maths

import "math"

// π/2 in three parts.
const (
	halfPi    = 0x1.921fb54442d18p0
	halfPiLo  = 0x1.1a62633145c07p-54
	halfPiEnd = math.Pi/2 - halfPi - halfPiLo

	reducible = 0x1p30 // the largest angle for which those are enough
)

// Sin is C's sin.
func Sin(x float64) float64 {
	if !(math.Abs(x) <= reducible) {
		return rareSine(x, 0)
	}
	quarter, r, rLo := reduce(x)
	return pick(x == 0, x, sine(quarter, r, rLo))
}

// Cos is C's cos.
func Cos(x float64) float64 {
	if !(math.Abs(x) <= reducible) {
		return rareSine(x, 1)
	}
	quarter, r, rLo := reduce(x)
	return sine(quarter+1, r, rLo)
}

// Tan is C's tan.
func Tan(x float64) float64 {
	if !(math.Abs(x) <= reducible) {
		return rareTan(x)
	}
	quarter, r, rLo := reduce(x)
	return pick(x == 0, x, tangent(quarter, r, rLo))
}

// reduce writes x as quarter·π/2 + r + rLo, with |r| up to π/4. Only the low bits of quarter count.
func reduce(x float64) (quarter uint64, r, rLo float64) {
	shifted := math.FMA(x, 2/math.Pi, shifter)
	k := shifted - shifter
	t, tLo := twoProduct(k, -halfPiLo)
	r, rLo = twoSum(math.FMA(k, -halfPi, x), t)
	return math.Float64bits(shifted), r, rLo + math.FMA(k, -halfPiEnd, tLo)
}

// sine is the sine of a reduced angle.
func sine(quarter uint64, r, rLo float64) float64 {
	s, sLo, c, cLo := sinCos(r, rLo)
	size := pick(quarter&1 == 0, s+sLo, c+cLo)
	return math.Float64frombits(math.Float64bits(size) ^ quarter<<62&signBit)
}

// tangent is the tangent of a reduced angle.
func tangent(quarter uint64, r, rLo float64) float64 {
	s, sLo, c, cLo := sinCos(r, rLo)
	s, sLo = fastTwoSum(s, sLo)
	c, cLo = fastTwoSum(c, cLo)
	even := quarter&1 == 0
	hi, lo := quotient(pick(even, s, c), pick(even, sLo, cLo), pick(even, c, s), pick(even, cLo, sLo))
	return pick(even, hi+lo, -(hi + lo))
}

func sinCos(r, rLo float64) (s, sLo, c, cLo float64) {
	const sixth = 0x1.5555555555555p-3
	s, sLo = oddSeries(r, -sixth, sixth-1.0/6, sinTail)
	z, zLo := twoProduct(r, r)
	c, cLo = fastTwoSum(1, mul(z, -0.5))
	cLo = math.FMA(zLo, math.FMA(z, 1.0/12, -0.5), math.FMA(-s, rLo, cLo))
	return s, math.FMA(c, rLo, sLo), c, math.FMA(mul(z, z), poly(z, cosTail), cLo)
}
