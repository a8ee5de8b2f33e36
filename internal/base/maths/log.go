package maths

import "math"

// Log is C's log.
func Log(x float64) float64 {
	hi, _ := logPair(x)
	return logEdges(x, hi)
}

// Log2 is C's log2.
func Log2(x float64) float64 {
	const scale = 0x1.71547652b82fep0
	return scaledLog(x, scale, math.Log2E-scale)
}

// Log10 is C's log10.
func Log10(x float64) float64 {
	const scale = 0x1.bcb7b1526e50ep-2
	return scaledLog(x, scale, math.Log10E-scale)
}

// Log1p is C's log1p.
func Log1p(x float64) float64 {
	// log(u + uLo) = log u + d − d²/2, where d = uLo/u.
	u, uLo := twoSum(1, x)
	d, dLo := quotient(uLo, 0, u, 0)
	l, lLo := logPair(u)
	hi, lo := fastTwoSum(l, d)
	return logEdges(u, math.Copysign(hi+math.FMA(mul(d, -0.5), d, lo+lLo+dLo), x))
}

func scaledLog(x, scale, scaleLo float64) float64 {
	hi, lo := logPair(x)
	hi, lo = product(hi, lo, scale, scaleLo)
	return logEdges(x, hi+lo)
}

// logEdges is usual where x is positive and finite, and elsewhere the logarithm of x in any base.
func logEdges(x, usual float64) float64 {
	edge := pick(x == 0, math.Inf(-1), pick(x < 0, math.NaN(), x))
	return pick(x > 0 && x <= math.MaxFloat64, usual, edge)
}

// logPair is the logarithm of a positive finite number, to about 64 bits.
func logPair(x float64) (hi, lo float64) {
	const (
		one, rootHalf = 0x3ff0000000000000, 0x3fe6a09e667f3bcd // as bits
		twelfth       = 0x1.5555555555555p-4
	)
	// x = 2^k·(1 + f), with 1 + f between √½ and √2.
	subnormal := x < 0x1p-1022
	bits := math.Float64bits(pick(subnormal, mul(x, 0x1p54), x)) + (one - rootHalf)
	k := math.Float64frombits(bits>>52|math.Float64bits(shifter)) - pick(subnormal, shifter+1023+54, shifter+1023)
	f := math.Float64frombits(bits&(1<<52-1)+rootHalf) - 1

	// log(1 + f) = 2·atanh(u/2), where u = 2f/(2 + f).
	d, dLo := fastTwoSum(2, f)
	u, uLo := quotient(f+f, 0, d, dLo)
	s, sLo := oddSeries(u, twelfth, 1.0/12-twelfth, logTail)
	z := mul(u, u)
	slope := math.FMA(math.FMA(z, 1.0/16, 0.25), z, 1)

	whole, wholeLo := twoProduct(k, ln2)
	hi, lo = fastTwoSum(whole, s)
	return fastTwoSum(hi, sLo+math.FMA(uLo, slope, lo+math.FMA(k, ln2Lo, wholeLo)))
}
