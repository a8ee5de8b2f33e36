// Package phrase writes numbers the way that every message and page shows them.
package phrase

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// Number groups the digits of n, which is not negative, in threes.
func Number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Number(n/1000), n%1000)
}

// Count gives n with a regular noun, as in "1 step" or "3,200 steps".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Percent gives a share to three digits, and never rounds one that is not whole to 0% or 100%.
func Percent(share float64) string {
	switch {
	case share > 0 && share < 1e-6:
		return "under 0.0001%"
	case share < 1 && share >= 0.9995:
		return "over 99.9%"
	}
	return strconv.FormatFloat(100*share, 'g', 3, 64) + "%"
}

// Share gives an estimated share with its interval, unless that is too narrow to show.
func Share(e results.Estimate) string {
	if Percent(e.Low) == Percent(e.High) {
		return Percent(e.Value)
	}
	return fmt.Sprintf("%s [%s, %s]", Percent(e.Value), Percent(e.Low), Percent(e.High))
}

// Estimate gives a value with its interval, unless that has no width or no ends.
func Estimate(e *results.Estimate) string {
	if e == nil {
		return "undefined"
	}
	value, interval, _ := strings.Cut(e.String(), " ")
	if math.IsInf(e.Low, 0) && math.IsInf(e.High, 0) || interval == "["+value+", "+value+"]" {
		return value
	}
	return e.String()
}

// Vector shows numbers at full precision, so that they can be pasted into Python.
func Vector(values []float64) string { return sim.Layout{}.Format(values) }

// Flag shows numbers at full precision, as a flag takes them.
func Flag(values []float64) string {
	return strings.ReplaceAll(strings.Trim(Vector(values), "[]"), " ", "")
}

// When gives some words if a condition holds, and else nothing.
func When(holds bool, words string) string {
	if holds {
		return words
	}
	return ""
}
