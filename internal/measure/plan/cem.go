package plan

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/results"

	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/sim"
)

const (
	rounds       = 5
	eliteShare   = 8 // one candidate in this many is kept
	minDeviation = 0.05
)

// cem is the cross-entropy method: it refits a normal distribution per step to the best candidates.
type cem struct {
	field
	axes            []axis
	noise           []float64 // by round, then candidate, then step, then component
	mean, deviation []float64 // by step, then component
	elite           []int
	units           []float64 // the actions of the elite in one column
}

func newCEM(spec sim.Spec, c results.PlannerSize) Method {
	n, steps := max(2, c.Candidates/rounds), c.Blocks*c.Hold
	length := steps * spec.Action.Size()
	return &cem{
		field: newField(n, steps, 1, spec.Action.Size()), axes: axes(spec),
		noise: make([]float64, rounds*n*length), mean: make([]float64, length), deviation: make([]float64, length),
		units: make([]float64, n),
	}
}

func (c *cem) NewPlan() *sim.Plans { return c.newPlan() }

func (c *cem) Draw(stream *random.Stream) { stream.Normals(c.noise) }

func (c *cem) Choose(ctx context.Context, judge Judge, from sim.State, plan *sim.Plans) error {
	for k := range c.mean {
		c.mean[k], c.deviation[k] = 0, 1
	}
	for noise := range slices.Chunk(c.noise, len(c.noise)/rounds) {
		for k, column := range c.Action {
			scatter(column, noise[k:], len(c.Action), c.mean[k], c.deviation[k], &c.axes[k%len(c.axes)])
		}
		if err := c.mark(ctx, judge, from); err != nil {
			return err
		}
		c.refit()
	}
	for k, mean := range c.mean {
		plan.Action[k][0] = c.axes[k%len(c.axes)].action(mean)
	}
	return nil
}

// scatter fills one column of candidates around a mean, from every stride-th normal draw.
func scatter(column, noise []float64, stride int, mean, deviation float64, a *axis) {
	for i := range column {
		column[i] = clampUnit(mean + float64(noise[i*stride]*deviation))
	}
	if !a.isUnit() {
		for i, unit := range column {
			column[i] = a.action(unit)
		}
	}
}

// clampUnit clamps a number to [−1, 1]. On bits that takes no branch, and no care for NaN.
func clampUnit(x float64) float64 {
	const sign, one = 1 << 63, 0x3ff << 52
	bits := math.Float64bits(x)
	return math.Float64frombits(bits&sign | min(bits&^sign, one))
}

// rank lists the best candidates, in order.
func (c *cem) rank() {
	keep := max(2, c.N/eliteShare)
	c.elite = c.elite[:0]
	for i := range c.N {
		rank := len(c.elite)
		for rank > 0 && c.Beats(i, c.elite[rank-1]) {
			rank--
		}
		if rank < keep && !math.IsNaN(c.Score[i]) {
			c.elite = slices.Insert(c.elite[:min(len(c.elite), keep-1)], rank, i)
		}
	}
}

func (c *cem) refit() {
	c.rank()
	if len(c.elite) == 0 {
		return
	}
	elite, count := c.elite, float64(len(c.elite))
	units := c.units[:len(elite)]
	for k, column := range c.Action {
		a := &c.axes[k%len(c.axes)]
		var sum, squares float64
		for rank, i := range elite {
			units[rank] = a.unit(column[i])
			sum += units[rank]
		}
		mean := sum / count
		for _, unit := range units {
			squares += float64((unit - mean) * (unit - mean))
		}
		c.mean[k], c.deviation[k] = mean, max(minDeviation, math.Sqrt(squares/count))
	}
}
