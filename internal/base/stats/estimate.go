// Package stats turns counts and paired returns into estimates with intervals.
package stats

import (
	"math"

	"github.com/ringfence/ringfence/results"

	"gonum.org/v1/gonum/mathext"
)

func unbounded(value float64) results.Estimate {
	return results.Estimate{Value: value, Low: math.Inf(-1), High: math.Inf(1)}
}

// betaQuantile drops the last digits, which Go's math lets vary with the CPU.
func betaQuantile(a, b, p float64) float64 {
	fraction, exp := math.Frexp(mathext.InvRegIncBeta(a, b, p))
	return math.Ldexp(math.Round(fraction*(1<<36))/(1<<36), exp)
}
