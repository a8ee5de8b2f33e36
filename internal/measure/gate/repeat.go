package gate

import (
	"context"
	"slices"
	"time"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/sim"
)

// Confirm reports whether a sampled model is wrong in a step beyond reasonable doubt. The world takes
// the step 64 more times, and 12 of those must be unexplained too. For a right model each is so with a
// chance of about 1 in 100 at the most.
func Confirm(ctx context.Context, w sim.World, c *Checker, from sim.State, action []float64) (bool, error) {
	const repeats, needed, atOnce = 64, 12, 8
	b, unexplained := w.NewBatch(atOnce), 0
	isHopeful := func(tried int) bool { return unexplained >= tried/atOnce }
	for first := 0; first < repeats && unexplained < needed && isHopeful(first); first += atOnce {
		for lane := range atOnce {
			b.SetState(lane, from)
			b.Action.SetRow(lane, action)
			b.Noise[lane] = from.Noise.Fork(-2 - first - lane) // the model's outcomes take the forks from 0 up
		}
		if err := w.Step(ctx, b); err != nil {
			return false, err
		}
		wrong, err := c.Check(ctx, b)
		if err != nil {
			return false, err
		}
		unexplained += len(lists.Marked(wrong))
	}
	return unexplained >= needed, nil
}

// BeyondNoise widens a tolerance by a world's own noise, for a model that leaves that out. In each
// component it adds a little more than the range of many outcomes of one step. Noise may be greater
// in some places, so that is the widest range that has no jump in it. A range with a jump counts only if
// many steps have one, since at the edge of a wall the range is that of the wall.
func BeyondNoise(ctx context.Context, w sim.World, t sim.Tolerance) (wide sim.Tolerance, isWider bool, err error) {
	const stepsEach, outcomes, seed, budget = 8, 32, 1 << 60, 20 * time.Millisecond
	rollouts := min(max(8, int(budget/max(1, sim.StepCost(w.Model)))/(w.Horizon+stepsEach*outcomes)), 256)
	paths, err := rollout.Paths(ctx, w, seed, rollouts)
	if err != nil {
		return t, false, err
	}
	s, ranges := sampler{model: w.Model, spec: w.Spec}, make([][]float64, w.State.Size()+1)
	widest := make([]float64, len(ranges))
	for _, path := range paths {
		var lanes []int
		for step := 0; step < len(path.Actions); step += 1 + len(path.Actions)/stepsEach {
			lanes = append(lanes, step)
		}
		clouds, err := s.draw(ctx, path.Batch(w.Spec), lanes, 0, outcomes)
		if err != nil {
			return t, false, err
		}
		for _, c := range clouds {
			for j := range ranges {
				low, high := c.extent(j)
				ranges[j] = append(ranges[j], max(0, high-low))
				if high-low > widest[j] && !c.jumps(j) {
					widest[j] = high - low
				}
			}
		}
	}
	for j, seen := range ranges {
		abs, rel := t.At(j)
		slices.Sort(seen)
		if len(seen) > 0 {
			widest[j] = max(widest[j], seen[len(seen)*7/8])
		}
		if widest[j] > abs {
			abs, isWider = abs+float64(1.25*widest[j]), true
		}
		wide.Abs, wide.Rel = append(wide.Abs, abs), append(wide.Rel, rel)
	}
	return wide, isWider, nil
}

// jumps reports whether one gap takes up a third of the range of component j.
func (c cloud) jumps(j int) bool {
	values, gap := make([]float64, len(c)), 0.0
	for i, o := range c {
		values[i] = o[j]
	}
	slices.Sort(values)
	for i := 1; i < len(values); i++ {
		gap = max(gap, values[i]-values[i-1])
	}
	return !(3*gap < values[len(values)-1]-values[0])
}
