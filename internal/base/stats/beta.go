package stats

import (
	"math"

	"github.com/ringfence/ringfence/internal/base/maths"
)

// The beta distribution is computed over package maths, because a library's changes with the CPU from about the ninth digit.

// betaQuantile returns the value that a draw stays below with chance p, rounded to 36 bits.
// Chances are right to about 1e-15, so a tail of under 1e-6 may have fewer.
// It takes Newton's steps, and bisects where one would leave the range that is left.
func betaQuantile(a, b, p float64) float64 {
	if !(p > 0 && p < 1) {
		return min(max(p, 0), 1)
	}
	x, low, high := a/(a+b), 0.0, 1.0
	for step := x; math.Abs(step) > 0x1p-44*x; x += step {
		below, density := beta(a, b, x)
		if below < p {
			low = x
		} else {
			high = x
		}
		step = (p - below) / density
		if next := x + step; next != x && !(low < next && next < high) {
			step = float64((low+high)/2) - x
		}
	}
	fraction, exp := math.Frexp(x)
	return math.Ldexp(math.Round(fraction*(1<<36))/(1<<36), exp)
}

// beta returns the chance of a draw below x, and the density there. It sums the hypergeometric
// series (DLMF 8.17.8), whose terms are all positive, from the nearer end.
func beta(a, b, x float64) (below, density float64) {
	if x > 0.5 {
		above, density := beta(b, a, 1-x)
		return 1 - above, density
	}
	sum := 0.0
	for k, term := 0.0, 1.0; term > 0x1p-60*sum; k++ {
		sum += term
		term = term * (a + b + k) * x / (a + 1 + k)
	}
	front := betaFront(a, b, x)
	return front * sum / a, front / (x * (1 - x))
}

// betaFront is x^a (1−x)^b / B(a, b). Stirling's formula lets its large logarithms cancel on paper.
func betaFront(a, b, x float64) float64 {
	n := a + b
	expected := float64(n * x)
	first := maths.Log1p((expected - a) / a)
	if 2*expected < a { // where that difference loses digits
		first = maths.Log(expected / a)
	}
	exponent := float64(a*first) + float64(b*maths.Log1p((a-expected)/b))
	return math.Sqrt(a*b/(2*math.Pi*n)) * maths.Exp(exponent+stirlingError(n)-stirlingError(a)-stirlingError(b))
}

// stirlingError is the logarithm of Γ(z) less that of Stirling's formula.
func stirlingError(z float64) (sum float64) {
	for ; z < 16; z++ {
		sum += math.FMA(z+0.5, maths.Log1p(1/z), -1)
	}
	series := 0.0
	for _, c := range [...]float64{1.0 / 1188, -1.0 / 1680, 1.0 / 1260, -1.0 / 360, 1.0 / 12} {
		series = c + series/(z*z)
	}
	return sum + series/z
}
