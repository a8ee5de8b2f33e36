package precision

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/sim"
)

// A nudger is an opaque world, which must move its own state, since it does not read observations.
type nudger interface {
	StepNudged(ctx context.Context, b *sim.Batch, shift float64) error
}

const noiseLanes = 24

// exactBits are the most that a number has if it is taken for a count, or a fraction such as 3/8.
const exactBits = 16

// measureNoise finds the rounding that an output's own size and bits do not show: a small
// difference of large numbers, or float32 arithmetic behind a float64 result.
//
// It follows Moré and Wild, "Estimating computational noise" (2011): along a line of nearby
// inputs, a high difference cancels the smooth part of a function and leaves its rounding.
func measureNoise(ctx context.Context, w sim.World, sampled *sim.Batch, outputs []output) error {
	if !slices.ContainsFunc(outputs, func(o output) bool { return !o.whole }) {
		return nil
	}
	// The first spacing is too fine to move a float32. The other two move it by about a unit.
	var differences [3]sim.Columns
	for i, spacing := range []float64{0x1p-44, 0x1p-25, 0x1p-23} {
		var err error
		if differences[i], err = thirdDifferences(ctx, w, sampled, outputs, spacing); err != nil {
			return err
		}
	}
	for j, values := range columns(sampled) {
		o := &outputs[j]
		if o.whole {
			continue
		}
		beyond := func(spacing int, rel float64) float64 { return typical(differences[spacing][j], values, rel) }
		fine, medium, coarse := beyond(0, 0), beyond(1, 0), beyond(2, 0)
		// Curvature grows 64-fold from the medium spacing to the coarse, and rounding does not.
		if coarse < 8*medium && medium > 1e3*fine && medium > 1e-11*o.quantile(0.5) {
			o.epsilon = max(o.epsilon, sim.Epsilon32)
			o.noise = min(max(beyond(1, largeRel32), beyond(2, largeRel32)), o.quantile(0.5)/40)
		} else {
			o.noise = min(beyond(0, largeRel64), o.quantile(0.02)/4000)
		}
	}
	return nil
}

// typical returns a large difference, past the few that may have met a jump. It leaves out those
// that a relative tolerance covers, given the output's values in the whole sample.
func typical(differences, values []float64, rel float64) float64 {
	excess := make([]float64, len(differences))
	for lane, d := range differences {
		if d > rel*math.Abs(values[lane*len(values)/len(differences)]) {
			excess[lane] = d
		}
	}
	slices.Sort(excess)
	return excess[len(excess)*5/6]
}

// thirdDifferences returns the magnitude of each output's third difference, at transitions from
// all over the sample. The four points lie on one side of the transition, so a tie there is no jump.
func thirdDifferences(
	ctx context.Context, w sim.World, sampled *sim.Batch, outputs []output, spacing float64,
) (sim.Columns, error) {
	b := w.NewBatch(min(noiseLanes, sampled.N))
	sums, crashed := sim.NewColumns(len(outputs), b.N), make([]bool, b.N)
	for point, weight := range []float64{1, -3, 3, -1} {
		shift := spacing * float64(point+1)
		for lane := range b.N {
			b.CopyInputs(lane, sampled, lane*sampled.N/b.N)
		}
		shrink(b.State, shift, func(j int) bool { return outputs[j].whole })
		shrink(b.Action, shift, func(j int) bool { return w.Action.Kinds[j] == sim.Integer })
		if err := step(ctx, w, b, shift); err != nil {
			return nil, err
		}
		for lane := range b.N {
			crashed[lane] = crashed[lane] || b.Crash(lane) != nil
			for j, column := range columns(b) {
				sums[j][lane] += float64(weight * column[lane])
			}
		}
	}
	for _, column := range sums {
		for lane, sum := range column {
			column[lane] = math.Abs(sum)
			if crashed[lane] || math.IsNaN(sum) {
				column[lane] = 0
			}
		}
	}
	return sums, nil
}

// StepNudged steps the world as if each inexact number of its state, hidden or not, were smaller by
// between one and two times a relative shift. It changes the inputs of b.
func StepNudged(ctx context.Context, w sim.World, b *sim.Batch, shift float64) error {
	for _, columns := range []sim.Columns{b.State, b.Hidden} {
		shrink(columns, shift, func(j int) bool {
			return !slices.ContainsFunc(columns[j], func(v float64) bool { return Bits(v) > exactBits })
		})
	}
	return step(ctx, w, b, shift)
}

// step has a world that ignores the states in b shift its own.
func step(ctx context.Context, w sim.World, b *sim.Batch, shift float64) error {
	if opaque, ok := w.Model.(nudger); ok && shift != 0 {
		return opaque.StepNudged(ctx, b, shift)
	}
	return w.Step(ctx, b)
}

// shrink makes numbers smaller by between one and two times a relative shift. Each has a factor of
// its own, or else the shifts would cancel in a difference.
func shrink(c sim.Columns, shift float64, isWhole func(j int) bool) {
	for j, column := range c {
		for lane := 0; lane < len(column) && !isWhole(j); lane++ {
			_, factor := math.Modf(float64(math.Phi * float64(1+j+len(c)*lane)))
			column[lane] -= float64(column[lane] * shift * (1 + factor))
		}
	}
}
