package gate

import (
	"slices"

	"github.com/ringfence/ringfence/internal/data/logs"
	"github.com/ringfence/ringfence/sim"
)

// logNoise is what a block of a log leaves uncertain, for a model that draws. A nil one leaves nothing so.
type logNoise struct {
	rows      []logs.Row
	anyOpen   bool
	tolerance sim.Tolerance
	radius    func(input int, v float64) float64
}

// printedSlack is how many of the coarsest input's roundings an output may be moved by.
const printedSlack = 2

// prepareNoise gives each row a key of its own, and tells the checker about the block.
func (g *logGate) prepareNoise(c *Checker, b *logs.Block) {
	if c.noise == nil {
		return
	}
	n := &logNoise{rows: b.Rows, tolerance: g.Tolerance, radius: func(int, float64) float64 { return 0 }}
	for lane, row := range b.Rows[:b.N] {
		b.Noise[lane] = sim.NoiseOf(logKeys + uint64(row.Episode)).Fork(row.Step)
		n.anyOpen = n.anyOpen || n.isOpen(lane)
	}
	if g.Printed {
		n.radius, n.tolerance = g.log.Radius, g.printedTolerance(b)
	}
	c.noise.log = n
	c.locate(func(lane int) Place { return placeOf(b.Rows[lane]) })
}

// logKeys is far from the seeds of any run that might have written the log.
const logKeys = 3 << 62

func placeOf(row logs.Row) Place { return Place{Episode: row.Episode, Step: row.Step, Line: row.Line} }

// printedTolerance widens the tolerance by the rounding of a block's numbers.
func (g *logGate) printedTolerance(b *logs.Block) (wide sim.Tolerance) {
	coarsest := func(j int, values []float64) (radius float64) {
		for _, v := range values[:b.N] {
			radius = max(radius, g.log.Radius(j, v))
		}
		return radius
	}
	var moved float64
	for j, values := range inputs(b.Batch) {
		moved = max(moved, coarsest(j, values))
	}
	for j, values := range outputs(b.Batch) {
		abs, rel := g.Tolerance.At(j)
		if j == len(b.Next) {
			j += len(b.Action)
		}
		wide.Abs, wide.Rel = append(wide.Abs, abs+coarsest(j, values)+float64(printedSlack*moved)), append(wide.Rel, rel)
	}
	return wide
}

// isOpen reports whether the log lacks a part of a lane's outcome.
func (n *logNoise) isOpen(lane int) bool {
	return n != nil && (n.rows[lane].NoNext || n.rows[lane].Undecided)
}

// comparable returns the members of a pool that may be ranked together. Where the last steps of
// episodes are left open, a real outcome is one that did not end, so the model's must not either.
func (n *logNoise) comparable(pool cloud) cloud {
	ends := func(o outcome) bool { return o[len(o)-1] != 0 }
	switch {
	case n == nil || !n.anyOpen:
		return pool
	case ends(pool[0]):
		return nil
	}
	return slices.DeleteFunc(pool, ends)
}
