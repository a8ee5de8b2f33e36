package maths

import "math"

const (
	ln2   = 0x1.62e42fefa39efp-1
	ln2Lo = math.Ln2 - ln2
)

// UsualExp is the largest argument for which Exp takes its quick way.
const UsualExp = 660

// Exp is C's exp. Rewards call it at every step, so it spends nothing on its last half ulp.
func Exp(x float64) float64 {
	// The result is built 2^lift too large, so that one product rounds it if it is subnormal.
	const lift = 60
	if !(x <= UsualExp) {
		return rareExp(x)
	}
	x = atLeast(x, -746)
	shifted := math.FMA(x, math.Log2E, shifter+lift)
	k := shifted - (shifter + lift)
	r := math.FMA(k, -ln2Lo, math.FMA(k, -ln2, x))
	p := math.FMA(math.FMA(poly(r, expTail), r, 1), r, 1)
	return mul(math.Float64frombits(math.Float64bits(p)+math.Float64bits(shifted)<<52), 1.0/(1<<lift))
}

// Expm1 is C's expm1.
func Expm1(x float64) float64 {
	if !(x <= 700) {
		return rareExp(x)
	}
	e, _ := expm1Pair(atLeast(x, -40))
	return math.Copysign(e, x)
}

// Sinh is C's sinh.
func Sinh(x float64) float64 {
	if !(math.Abs(x) <= 700) {
		return rareSinh(x)
	}
	e, eLo := expm1Pair(math.Abs(x))
	w, wLo := twoSum(e, 1)
	q, qLo := quotient(e, eLo, w, wLo+eLo)
	hi, lo := fastTwoSum(e, q)
	return math.Copysign(mul(hi+(lo+(eLo+qLo)), 0.5), x)
}

// Cosh is C's cosh.
func Cosh(x float64) float64 {
	if !(math.Abs(x) <= 700) {
		return rareSinh(math.Abs(x))
	}
	e, eLo := expm1Pair(math.Abs(x))
	w, wLo := twoSum(e, 1)
	q, qLo := quotient(1, 0, w, wLo+eLo)
	hi, lo := fastTwoSum(w, q)
	return mul(hi+(lo+(wLo+eLo+qLo)), 0.5)
}

// Tanh is C's tanh.
func Tanh(x float64) float64 {
	e, eLo := expm1Pair(mul(atMost(math.Abs(x), 20), 2))
	w, wLo := twoSum(e, 2)
	hi, lo := quotient(e, eLo, w, wLo+eLo)
	return math.Copysign(hi+lo, x)
}

// expSplit writes the exponential of a pair as 2^k·(1 + hi + lo).
func expSplit(x, xLo float64) (k, hi, lo float64) {
	k = math.FMA(x, math.Log2E, shifter) - shifter
	r, rLo := twoSum(math.FMA(k, -ln2, x), math.FMA(k, -ln2Lo, xLo))
	z, zLo := twoProduct(r, mul(r, 0.5))
	hi, lo = fastTwoSum(r, z)
	small := lo + zLo + math.FMA(rLo, hi, rLo)
	hi, lo = fastTwoSum(hi, math.FMA(mul(mul(r, r), r), poly(r, expm1Tail), small))
	return k, hi, lo
}

// expm1Pair is exp x − 1, for |x| up to 700.
func expm1Pair(x float64) (hi, lo float64) {
	k, e, eLo := expSplit(x, 0)
	scale := twoTo(k)
	base, baseLo := twoSum(scale, -1)
	hi, lo = fastTwoSum(base, mul(scale, e))
	return fastTwoSum(hi, math.FMA(scale, eLo, lo+baseLo))
}

// expOfPair is the exponential of any pair.
func expOfPair(x, xLo float64) float64 {
	k, e, eLo := expSplit(atLeast(atMost(x, 750), -750), pick(math.Abs(x) < 750, xLo, 0))
	hi, lo := fastTwoSum(1, e)
	half := math.Floor(mul(k, 0.5)) // 2^k itself may be out of range
	return mul(mul(hi+(lo+eLo), twoTo(half)), twoTo(k-half))
}

// twoTo is 2^k, for a whole k from −1022 to 1023.
func twoTo(k float64) float64 {
	return math.Float64frombits(math.Float64bits(k+(shifter+1023)) << 52)
}
