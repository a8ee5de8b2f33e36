package stepper

import (
	"math"
	"math/bits"

	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

// Draws returns the value that a key gives each of a program's draws.
func Draws(p *graph.Program, noise sim.Noise) []float64 {
	values := make([]float64, len(p.Draws))
	for k, d := range p.Draws {
		DrawColumn(values[k:k+1], d, k, []sim.Noise{noise})
	}
	return values
}

// DrawsOf returns a column for each of a program's draws, with its value in each lane of b.
func DrawsOf(p *graph.Program, b *sim.Batch) sim.Columns {
	columns := sim.NewColumns(len(p.Draws), b.N)
	drawLanes(columns, p, b)
	return columns
}

// DrawColumn sets the values of draw number k, one for each key.
func DrawColumn(values []float64, d graph.Draw, k int, keys []sim.Noise) {
	keys = keys[:len(values)]
	switch d.Law {
	case graph.Unit:
		for i, key := range keys {
			values[i] = random.UnitOf(key.Bits(k))
		}
	case graph.Normal:
		for i, key := range keys {
			values[i] = random.NormalOf(key.Bits(k))
		}
	default:
		for i, key := range keys {
			x, _ := bits.Mul64(key.Bits(k), uint64(d.High)+1)
			values[i] = float64(x)
		}
	}
}

// drawLanes sets a column for each draw: to what the batch says, or else from its keys.
func drawLanes(columns [][]float64, p *graph.Program, b *sim.Batch) {
	for k, d := range p.Draws {
		DrawColumn(columns[k], d, k, b.Noise)
		if k >= len(b.Draws) {
			continue
		}
		for i, set := range b.Draws[k][:b.N] {
			if !math.IsNaN(set) {
				columns[k][i] = set
			}
		}
	}
}

// drawShared sets a column for each draw, with the same value in every lane.
func drawShared(columns [][]float64, p *graph.Program, noise sim.Noise) {
	for k, d := range p.Draws {
		column := columns[k]
		DrawColumn(column[:1], d, k, []sim.Noise{noise})
		for filled := 1; filled < len(column); filled *= 2 {
			copy(column[filled:], column[:filled])
		}
	}
}
