package gate

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/sim"
)

// Confirm reports whether a sampled model is wrong in a step beyond reasonable doubt. The world takes
// the step 64 more times, and 12 of those must be unexplained too. For a right model each is so with a
// chance of about 1 in 100 at the most.
func Confirm(ctx context.Context, w sim.World, c *Checker, from sim.State, action []float64) (bool, error) {
	const repeats, needed, atOnce = 64, 12, 8
	b, unexplained := w.NewBatch(atOnce), 0
	for first := 0; first < repeats && unexplained < needed; first += atOnce {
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
		unexplained += len(slices.DeleteFunc(wrong, func(wrong bool) bool { return !wrong }))
	}
	return unexplained >= needed, nil
}

// BeyondNoise widens a tolerance by a world's own noise, for a model that leaves that out. In each
// component it adds a little more than the range of many outcomes of one step. A few steps are passed
// over, since at the edge of a wall the range is that of the wall.
func BeyondNoise(ctx context.Context, w sim.World, t sim.Tolerance) (wide sim.Tolerance, isWider bool, err error) {
	const rollouts, stepsEach, outcomes, seed = 8, 8, 32, 1 << 60
	paths, err := rollout.Paths(ctx, w, seed, rollouts)
	if err != nil {
		return t, false, err
	}
	s, ranges := sampler{model: w.Model, spec: w.Spec}, make([][]float64, w.State.Size()+1)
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
			}
		}
	}
	for j, seen := range ranges {
		abs, rel := t.At(j)
		slices.Sort(seen)
		if len(seen) > 0 && seen[len(seen)*7/8] > abs {
			abs, isWider = abs+float64(1.25*seen[len(seen)*7/8]), true
		}
		wide.Abs, wide.Rel = append(wide.Abs, abs), append(wide.Rel, rel)
	}
	return wide, isWider, nil
}
