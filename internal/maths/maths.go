// Package maths holds the functions that a graph may call.
package maths

import "math"

// Exp is C's exp.
func Exp(x float64) float64 { return math.Exp(x) }

// Expm1 is C's expm1.
func Expm1(x float64) float64 { return math.Expm1(x) }

// Log is C's log.
func Log(x float64) float64 { return math.Log(x) }

// Log1p is C's log1p.
func Log1p(x float64) float64 { return math.Log1p(x) }

// Log2 is C's log2.
func Log2(x float64) float64 { return math.Log2(x) }

// Log10 is C's log10.
func Log10(x float64) float64 { return math.Log10(x) }

// Sin is C's sin.
func Sin(x float64) float64 { return math.Sin(x) }

// Cos is C's cos.
func Cos(x float64) float64 { return math.Cos(x) }

// Tan is C's tan.
func Tan(x float64) float64 { return math.Tan(x) }

// Asin is C's asin.
func Asin(x float64) float64 { return math.Asin(x) }

// Acos is C's acos.
func Acos(x float64) float64 { return math.Acos(x) }

// Atan is C's atan.
func Atan(x float64) float64 { return math.Atan(x) }

// Sinh is C's sinh.
func Sinh(x float64) float64 { return math.Sinh(x) }

// Cosh is C's cosh.
func Cosh(x float64) float64 { return math.Cosh(x) }

// Tanh is C's tanh.
func Tanh(x float64) float64 { return math.Tanh(x) }

// Pow is C's pow.
func Pow(a, b float64) float64 { return math.Pow(a, b) }

// Atan2 is C's atan2.
func Atan2(a, b float64) float64 { return math.Atan2(a, b) }

// Fmod is C's fmod.
func Fmod(a, b float64) float64 { return math.Mod(a, b) }

// Hypot is the Euclidean norm.
func Hypot(x ...float64) (norm float64) {
	for _, v := range x {
		norm = math.Hypot(norm, v)
	}
	return norm
}

// Mod is Python's a % b.
func Mod(a, b float64) float64 {
	r := Fmod(a, b)
	if r != 0 && (r < 0) != (b < 0) {
		r += b
	}
	return math.Copysign(r, b)
}

// FloorDiv is Python's a // b.
func FloorDiv(a, b float64) float64 { return math.Copysign(math.Round((a-Mod(a, b))/b), a/b) }
