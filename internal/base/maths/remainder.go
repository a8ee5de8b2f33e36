package maths

import "math"

// Fmod is C's fmod, which is exact.
func Fmod(a, b float64) float64 {
	size := math.Abs(b)
	times := math.Floor(math.Abs(a) / size)
	if !(times <= 0x1p52) || !finite(b) {
		return rareFmod(a, b)
	}
	r := math.FMA(-times, size, math.Abs(a)) // negative if the quotient was rounded up
	return math.Copysign(r+pick(r < 0, size, 0), a)
}

// Mod is Python's a % b.
func Mod(a, b float64) float64 {
	r := Fmod(a, b)
	return math.Copysign(r+pick(opposed(r, b), b, 0), b)
}

// FloorDiv is Python's a // b.
func FloorDiv(a, b float64) float64 {
	r := Fmod(a, b)
	q := (a-r)/b - pick(opposed(r, b), 1, 0)
	whole := math.Floor(q)
	return math.Copysign(whole+pick(q-whole > 0.5, 1, 0), mul(a, math.Copysign(1, b)))
}

func opposed(a, b float64) bool { return a < 0 && b > 0 || a > 0 && b < 0 }
