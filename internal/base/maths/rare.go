package maths

import (
	"math"
	"math/bits"
)

// The arguments that vector code leaves to this package. Go's math is used only where it is exact.

func rareExp(x float64) float64 { return expOfPair(x, 0) }

// rareSinh is sinh x where that is ±exp(|x|)/2.
func rareSinh(x float64) float64 {
	hi, lo := fastTwoSum(math.Abs(x), -ln2)
	return math.Copysign(expOfPair(hi, lo-ln2Lo), x)
}

func rarePower(x, y float64) float64 {
	if finite(x) && finite(y) {
		return finitePower(x, y)
	}
	return math.Pow(x, y)
}

func rareFmod(a, b float64) float64 { return math.Mod(a, b) }

func rareNorm(x []float64) float64 {
	largest := 0.0
	for _, v := range x {
		if math.IsInf(v, 0) {
			return math.Inf(1)
		}
		largest = max(largest, math.Abs(v))
	}
	_, exponent := math.Frexp(largest)
	var sum, sumLo float64
	for _, v := range x {
		sum, sumLo = addSquare(sum, sumLo, math.Ldexp(v, -exponent))
	}
	hi, lo := root(sum, sumLo)
	return math.Ldexp(hi+lo, exponent)
}

func rareAtan2(y, x float64) float64 {
	switch {
	case !finite(y) || !finite(x):
		return math.Atan2(y, x)
	case x > 0 && math.Abs(y/x) < 0x1p-60:
		return y / x
	}
	_, exponent := math.Frexp(max(math.Abs(y), math.Abs(x)))
	return math.Copysign(angle(math.Ldexp(math.Abs(y), -exponent), 0, math.Ldexp(x, -exponent), 0), y)
}

// rareSine is the sine of x plus so many quarter turns.
func rareSine(x float64, turns uint64) float64 {
	quarter, r, rLo := reduceHuge(x)
	return sine(quarter+turns, r, rLo)
}

func rareTan(x float64) float64 { return tangent(reduceHuge(x)) }

// reduceHuge is reduce by Payne and Hanek's method: of the bits of 2/π, those that give whole
// turns are skipped, and the next 192 leave over 70 good bits after the worst cancellation.
func reduceHuge(x float64) (quarter uint64, r, rLo float64) {
	if !finite(x) {
		return 0, math.NaN(), 0
	}
	fraction, exponent := math.Frexp(math.Abs(x))
	mantissa := uint64(fraction * (1 << 53))
	first := exponent - 53 + 62 // the bit of twoOverPi that, times the mantissa's unit, is worth 2
	var turns [3]uint64         // x·2/π modulo 4, with 190 bits after the point
	var carry uint64
	for i := 2; i >= 0; i-- {
		word := twoOverPi[first/64+i]<<(first%64) | twoOverPi[first/64+i+1]>>(64-first%64)
		hi, lo := bits.Mul64(mantissa, word)
		turns[i], carry = bits.Add64(lo, carry, 0)
		carry += hi
	}
	quarter = (turns[0] + 1<<61) >> 62
	turns[0] -= quarter << 62

	// Sum the rest in pieces that a float64 holds exactly. The first is signed.
	r = mul(float64(int64(turns[0])>>32), 0x1p-30)
	for i := 1; i < 6; i++ {
		piece := uint32(turns[i/2] >> (32 * (1 - i%2)))
		hi, lo := twoSum(r, math.Ldexp(float64(piece), -30-32*i))
		r, rLo = hi, rLo+lo
	}
	r, rLo = product(r, rLo, halfPi, halfPiLo)
	if x < 0 {
		return -quarter, -r, -rLo
	}
	return quarter, r, rLo
}
