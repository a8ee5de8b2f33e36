package maths

import (
	"math"
	"math/big"
	"sync"
)

// A slow reference from series in math/big, sharing no constant with the package.

const precision = 200

type number = *big.Float

func num(x float64) number { return big.NewFloat(x).SetPrec(precision) }

func plus(a, b number) number  { return new(big.Float).Add(a, b) }
func minus(a, b number) number { return new(big.Float).Sub(a, b) }
func times(a, b number) number { return new(big.Float).Mul(a, b) }
func over(a, b number) number  { return new(big.Float).Quo(a, b) }
func sqrt(a number) number     { return new(big.Float).Sqrt(a) }

// series sums terms from first, each the last times x and ratio(n) for n = 1, 2, ...
func series(first, x number, ratio func(n float64) (above, below float64)) number {
	sum, term := first, first
	for n := 1.0; term.Sign() != 0 && term.MantExp(nil) > sum.MantExp(nil)-int(sum.Prec()); n++ {
		above, below := ratio(n)
		term = over(times(times(term, x), num(above)), num(below))
		sum = plus(sum, term)
	}
	return sum
}

// arcSeries is atan x for sign −1 and atanh x for sign 1.
func arcSeries(x number, sign float64) number {
	return series(x, times(x, x), func(n float64) (float64, float64) { return sign * (2*n - 1), 2*n + 1 })
}

func bigAtan(x number) number {
	for range 3 {
		x = over(x, plus(num(1), sqrt(plus(num(1), times(x, x)))))
	}
	return times(num(8), arcSeries(x, -1))
}

var (
	bigHalfPi = sync.OnceValue(func() number { return times(num(2), bigAtan(num(1).SetPrec(1400))) })
	bigLn2    = sync.OnceValue(func() number { return times(num(2), arcSeries(over(num(1), num(3)), 1)) })
)

func bigAtan2(y, x number) number {
	if x.Sign() == 0 {
		return times(bigHalfPi(), num(float64(y.Sign())))
	}
	if x.Sign() > 0 {
		return bigAtan(over(y, x))
	}
	return plus(bigAtan(over(y, x)), times(bigHalfPi(), num(math.Copysign(2, float64(y.Sign())))))
}

func bigLog1p(x number) number {
	if x.Sign() == 0 || x.MantExp(nil) < 0 {
		return times(num(2), arcSeries(over(x, plus(x, num(2))), 1))
	}
	return bigLog(plus(x, num(1)))
}

func bigLog(x number) number {
	m := new(big.Float)
	k := x.MantExp(m)
	if m.Cmp(num(0.7)) < 0 {
		m, k = plus(m, m), k-1
	}
	return plus(bigLog1p(minus(m, num(1))), times(num(float64(k)), bigLn2()))
}

func bigExpm1(x number) number {
	if x.MantExp(nil) <= 0 {
		return series(x, x, func(n float64) (float64, float64) { return 1, n + 1 })
	}
	return minus(bigExp(x), num(1))
}

func bigExp(x number) number {
	if x.MantExp(nil) > 12 { // far past overflow and underflow
		x = num(float64(4096 * x.Sign()))
	}
	k, _ := over(x, bigLn2()).Int64()
	r := minus(x, times(num(float64(k)), bigLn2()))
	return new(big.Float).SetMantExp(plus(bigExpm1(r), num(1)), int(k))
}

// bigSine is the sine of x plus so many quarter turns.
func bigSine(x number, turns int64) number {
	k, _ := over(x, bigHalfPi()).Int(nil)
	r := minus(x, times(new(big.Float).SetInt(k), bigHalfPi())).SetPrec(precision)
	quarter := k.Mod(k.Add(k, big.NewInt(turns)), big.NewInt(4)).Int64()
	first, odd := r, 1.0
	if quarter%2 == 1 {
		first, odd = num(1), -1
	}
	size := series(first, times(r, r), func(n float64) (float64, float64) { return -1, 2 * n * (2*n + odd) })
	return times(size, num(float64(1-quarter&2)))
}

func bigSinh(x number) number {
	return over(minus(bigExpm1(x), bigExpm1(minus(num(0), x))), num(2))
}

func bigCosh(x number) number { return over(plus(bigExp(x), bigExp(minus(num(0), x))), num(2)) }

func bigOtherSide(x number) number { return sqrt(minus(num(1), times(x, x))) }

// ulps is the distance from got to want, in units of the last place of want.
func ulps(got float64, want number) float64 {
	if rounded, _ := want.Float64(); math.IsInf(rounded, 0) && got == rounded {
		return 0
	}
	if !finite(got) || want.Sign() == 0 && got != 0 {
		return math.Inf(1)
	}
	off, _ := new(big.Float).SetMantExp(minus(num(got), want), -max(want.MantExp(nil)-53, -1074)).Float64()
	return math.Abs(off)
}
