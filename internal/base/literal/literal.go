// Package literal writes measured numbers as Python, with no more digits than they deserve.
package literal

import (
	"math"
	"strconv"
	"strings"
)

// Float returns a finite number as a Python float that reads back with the same bits.
func Float(v float64) string {
	format := byte('f')
	if size := math.Abs(v); size != 0 && (size < 1e-5 || size >= 1e16) {
		format = 'e'
	}
	text := strconv.FormatFloat(v, format, -1, 64)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text
}

// Plus returns the text that adds a number to an expression, such as " - 2.5"; for 0, nothing.
func Plus(v float64) string {
	switch {
	case v > 0:
		return " + " + Float(v)
	case v < 0:
		return " - " + Float(-v)
	}
	return ""
}

// Single returns the shortest decimal that rounds to the same float32 as v.
func Single(v float64) float64 {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', -1, 32), 64) // it was just formatted
	return short
}

const maxDecimals = 20

func round(v float64, decimals int) float64 {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'f', decimals, 64), 64) // it was just formatted
	return short + 0                                                              // not −0
}

// Shorten rounds numbers to as few decimals as keep fits true, or sets them to familiar values.
func Shorten(numbers []*float64, familiar []float64, fits func() bool) {
	// Errors in a fit make up for each other, so they may have to go all at once.
	roundTogether(numbers, fits)
	for _, number := range numbers {
		roundTogether([]*float64{number}, fits)
		for _, known := range familiar {
			if was := *number; math.Abs(known-was) <= 1e-6*math.Abs(was) {
				*number = known
				if !fits() {
					*number = was
				}
			}
		}
	}
}

func roundTogether(numbers []*float64, fits func() bool) {
	exact := make([]float64, len(numbers))
	for i, number := range numbers {
		exact[i] = *number
	}
	for decimals := range maxDecimals {
		for i, number := range numbers {
			*number = round(exact[i], decimals)
		}
		if fits() {
			return
		}
	}
	for i, number := range numbers {
		*number = exact[i]
	}
}

// Sum writes a weighted sum.
func Sum(weights []float64, terms []string) string {
	var text string
	for i, weight := range weights {
		if weight != 0 {
			text += strings.Replace(Plus(weight)+" * ", " 1.0 * ", " ", 1) + terms[i]
		}
	}
	if rest, negative := strings.CutPrefix(text, " - "); negative {
		return "-" + rest
	}
	return strings.TrimPrefix(text, " + ")
}

// Pointers lists the numbers in some vectors, for [Shorten].
func Pointers(lists ...[]float64) (all []*float64) {
	for _, list := range lists {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// Digits rounds a number to so many significant digits.
func Digits(v float64, digits int) float64 {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', digits-1, 64), 64) // it was just formatted
	return short
}

// Like rounds a number to the decimals that another, which is finite, has when it is given so many digits.
func Like(v, other float64, digits int) float64 {
	_, text, _ := strings.Cut(strconv.FormatFloat(other, 'e', digits-1, 64), "e")
	exponent, _ := strconv.Atoi(text) // it was just formatted
	return round(v, max(0, digits-1-exponent))
}

// Plainest returns the plainest number near v that fits: that with the fewest digits, or a whole
// number of degrees where it would take many. If none does, it returns v.
func Plainest(v float64, fits func(float64) bool) float64 {
	roundTogether([]*float64{&v}, func() bool { return fits(v) })
	if degrees := math.Round(v*180/math.Pi) * math.Pi / 180; v != Digits(v, 3) && fits(degrees) {
		return degrees
	}
	return v
}

// Between returns the plainest number from one value up to, but not including, another.
func Between(included, excluded float64) float64 {
	fits := func(v float64) bool {
		return v != excluded && min(included, excluded) <= v && v <= max(included, excluded)
	}
	if v := Plainest((included+excluded)/2, fits); fits(v) {
		return v
	}
	return included
}
