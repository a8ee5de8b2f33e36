// Package stats turns counts and paired returns into estimates with intervals.
package stats

import (
	"math"

	"github.com/ringfence/ringfence/results"
)

func unbounded(value float64) results.Estimate {
	return results.Estimate{Value: value, Low: math.Inf(-1), High: math.Inf(1)}
}
