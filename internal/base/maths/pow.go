package maths

import "math"

// Pow is C's pow. A result that a float64 can hold is exact, and Pow(x, 2) is x·x.
func Pow(x, y float64) float64 {
	if y == 2 {
		return mul(x, x)
	}
	if y == 0.5 {
		return pick(x < -math.MaxFloat64, -x, math.Sqrt(x+0))
	}
	if y == 1 {
		return x
	}
	if y == -1 {
		return 1 / x
	}
	if y == 3 || y == 4 {
		return smallPower(x, y)
	}
	return power(x, y)
}

// smallPower is x³ or x⁴.
func smallPower(x, y float64) float64 {
	if !(math.Abs(x) <= 0x1p250) {
		return rarePower(x, y)
	}
	z, zLo := twoProduct(x, x)
	return pick(y == 3, math.Copysign(math.FMA(z, x, mul(zLo, x)), x), math.FMA(z, z, mul(z+z, zLo)))
}

func power(x, y float64) float64 {
	if !finite(x) || !finite(y) {
		return rarePower(x, y)
	}
	return finitePower(x, y)
}

func finitePower(x, y float64) float64 {
	l, lLo := logPair(math.Abs(x))
	hi, lo := twoProduct(l, y)
	ofZero := pick(y > 0, 0, pick(y < 0, math.Inf(1), 1))
	size := pick(x == 0, ofZero, expOfPair(hi, math.FMA(lLo, y, lo)))
	whole := math.Floor(y) == y
	odd := whole && math.Floor(mul(y, 0.5)) != mul(y, 0.5)
	return pick(x < 0 && !whole, math.NaN(), pick(odd, math.Copysign(size, x), size))
}

// Hypot is the Euclidean norm.
func Hypot(x ...float64) float64 {
	if len(x) == 0 {
		return 0
	}
	return norm(x)
}

// Hypots sets dst[i] to Hypot(x[i], y[i]), without the cost of a call. It may overwrite an argument.
func Hypots(dst, x, y []float64) {
	x, y = x[:len(dst)], y[:len(dst)]
	for i := range dst {
		z, zLo := twoProduct(x[i], x[i])
		sum, sumLo := addSquare(z, zLo, y[i])
		size := roundedRoot(sum, sumLo)
		if !finite(size) || sum < 0x1p-900 {
			size = Hypot(x[i], y[i])
		}
		dst[i] = size
	}
}

func norm(x []float64) float64 {
	sum, sumLo := sumOfSquares(x)
	bits := uint64(0)
	for _, v := range x {
		bits = bits | math.Float64bits(v)
	}
	size := roundedRoot(sum, sumLo)
	if !finite(size) || sum < 0x1p-900 && bits<<1 != 0 {
		return rareNorm(x)
	}
	return size
}

func sumOfSquares(x []float64) (hi, lo float64) {
	hi, lo = twoProduct(x[0], x[0])
	for _, v := range x[1:] {
		hi, lo = addSquare(hi, lo, v)
	}
	return hi, lo
}

func addSquare(sum, sumLo, x float64) (hi, lo float64) {
	z, zLo := twoProduct(x, x)
	hi, lo = twoSum(sum, z)
	return hi, lo + (sumLo + zLo)
}

// roundedRoot is the sum of the pair that root returns. The correction needs few digits, so
// instead of a division it guesses at √½/h from the bits of h. One Newton step makes that 1/(2h).
func roundedRoot(a, aLo float64) float64 {
	h := math.Sqrt(a)
	guess := math.Float64frombits(0x7fd6420000000000 - math.Float64bits(h))
	return math.FMA(math.FMA(-h, h, a)+aLo, mul(guess, math.FMA(-h, guess, 1.4143)), h)
}
