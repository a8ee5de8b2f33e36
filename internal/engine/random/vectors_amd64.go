//go:build !noasm

package random

import (
	"golang.org/x/sys/cpu"

	"github.com/ringfence/ringfence/internal/engine/lanes"
)

// drawVectors makes each float from the next two words of near, as Float does. It fills only whole
// vectors, and returns how many floats that is.
func drawVectors(dst []float64, near, far []uint32) int {
	if len(dst) < 4 || !cpu.X86.HasAVX2 || !lanes.NativeAllowed() {
		return 0
	}
	drawAVX2(&dst[0], &near[0], &far[0], len(dst)/4)
	return len(dst) &^ 3
}

//go:noescape
func drawAVX2(dst *float64, near, far *uint32, vectors int)

// chainVectors is [chain] in every column, and reports whether it could run.
func chainVectors(rows []row, factor uint32, terms *[2]row, step uint32) bool {
	if !cpu.X86.HasAVX2 || !lanes.NativeAllowed() {
		return false
	}
	chainAVX2(&rows[0], len(rows)-1, terms, factor, step)
	return true
}

//go:noescape
func chainAVX2(rows *row, links int, terms *[2]row, factor, step uint32)
