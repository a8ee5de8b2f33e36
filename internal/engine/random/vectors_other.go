//go:build !amd64 || noasm

package random

func drawVectors([]float64, []uint32, []uint32) int { return 0 }

func chainVectors([]row, uint32, *[2]row, uint32) bool { return false }
