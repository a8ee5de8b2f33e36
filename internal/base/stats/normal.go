package stats

import (
	"math"

	"github.com/ringfence/ringfence/internal/base/maths"
)

// NormalTail returns the chance that a standard normal draw exceeds x, with the same bits on every CPU.
func NormalTail(x float64) float64 {
	const terms, farOut = 100, 2.5
	if x < 0 {
		return 1 - NormalTail(-x)
	}
	density, nested := maths.Exp(-x*x/2)/math.Sqrt(2*math.Pi), 1.0
	if x > farOut { // Laplace's continued fraction keeps the digits of a small tail
		for k := float64(terms); k > 0; k-- {
			nested = x + k/nested
		}
		return density / nested
	}
	for k := float64(terms); k > 0; k-- {
		nested = 1 + x*x*nested/(k+k+1)
	}
	return 0.5 - float64(density*x*nested)
}
