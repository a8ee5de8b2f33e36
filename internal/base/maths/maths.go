// Package maths holds the functions that a graph may call. They give the same bits on every
// machine, which neither Go's nor C's do.
//
// Each has C's special cases and is within 1 ulp, by sampling over all sizes of argument and not by
// proof. All but Exp are nearly always correctly rounded. None is promised to be monotonic in the last bit.
//
// This source is also the vector code: package lanes/vector is generated from it, so run
// "go generate ./internal/engine/vector" after a change. Outside rare.go it keeps to what the
// translator follows: assignments, loops over slices, and "if condition { return value }".
// A lane that would call into rare.go is computed by this package instead.
package maths

//go:generate sh -c "python3 derive/coefficients.py > coefficients.go"

import "math"

const (
	signBit = 1 << 63
	// Adding shifter to a number rounds it to a whole one, which then stands in the low bits.
	shifter = 0x1.8p52
)

// mul is a product that Go cannot fuse with a later sum.
func mul(a, b float64) float64 { return float64(a * b) }

// pick is yes if cond holds, and otherwise no.
func pick(cond bool, yes, no float64) float64 {
	if cond {
		return yes
	}
	return no
}

// atMost clamps x from above, and keeps a NaN.
func atMost(x, limit float64) float64 { return pick(limit < x, limit, x) }

// atLeast clamps x from below, and keeps a NaN.
func atLeast(x, limit float64) float64 { return pick(limit > x, limit, x) }

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// poly evaluates the polynomial whose coefficients are c, highest first.
func poly(x float64, c []float64) float64 {
	p := c[0]
	for _, next := range c[1:] {
		p = math.FMA(p, x, next)
	}
	return p
}
