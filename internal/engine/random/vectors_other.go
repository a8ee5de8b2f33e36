//go:build !amd64 || noasm

package random

func drawVectors([]float64, []uint32, []uint32) int { return 0 }
