package diagnose

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/sim"
)

func (d *diagnoser) measureRanges() {
	d.ranges = make([]float64, d.World.State.Size()+1)
	for j := range d.ranges {
		low, high := math.Inf(1), math.Inf(-1)
		for _, s := range d.steps {
			low, high = min(low, outcome(&s.Expected, j)), max(high, outcome(&s.Expected, j))
		}
		d.ranges[j] = cmp.Or(high-low, math.Abs(high), 1)
		if j < d.World.State.Size() && d.World.State.Kinds[j] == sim.Integer {
			d.ranges[j] = 1
		}
	}
}

// measureErrors sets the errors of some failures. A wrong reward or ending is laid to a wrong state
// unless that is slight, and moving the state by a few times as much changes neither enough.
func (d *diagnoser) measureErrors(ctx context.Context, failures []*step) error {
	reward := d.World.State.Size()
	var doubtful []*step
	for _, s := range failures {
		if s.errors = make([]float64, reward+1); s.Got == nil {
			continue
		}
		largest := 0.0
		for j := range s.errors {
			isNoise := j < len(s.IsNoise) && s.IsNoise[j]
			if want, got := outcome(&s.Expected, j), outcome(s.Got, j); !isNoise && !d.Tolerance.Accepts(j, want, got) {
				s.errors[j] = min(math.Abs(got-want), math.MaxFloat64)
			}
			if j < reward {
				largest = max(largest, s.errors[j]/d.ranges[j])
			}
		}
		if want, got := s.Expected.SecondReward, s.Got.SecondReward; want != nil && !d.Tolerance.Accepts(reward, *want, *got) {
			s.errors[reward] = cmp.Or(s.errors[reward], math.Abs(*got-*want))
		}
		s.endsWrongly = s.Got.Done != s.Expected.Done
		if largest > grave {
			s.errors[reward], s.endsWrongly = 0, false
		} else if largest > 0 && (s.endsWrongly || s.errors[reward] > 0) {
			doubtful = append(doubtful, s)
		}
	}
	for _, factor := range []float64{-8, 8} {
		if err := d.excuseByMoving(ctx, doubtful, factor); err != nil {
			return err
		}
	}
	return nil
}

func (d *diagnoser) excuseByMoving(ctx context.Context, steps []*step, factor float64) error {
	if len(steps) == 0 {
		return nil
	}
	b, reward := d.batch(steps), d.World.State.Size()
	for i, s := range steps {
		b.State.SetRow(i, linear.Along(s.State, factor, linear.Minus(s.Expected.Next, s.Got.Next)))
	}
	if err := d.Model.Step(ctx, b); err != nil {
		return err
	}
	for i, s := range steps {
		if b.Crash(i) != nil {
			continue
		}
		s.endsWrongly = s.endsWrongly && b.Done[i] == s.Got.Done
		if 2*math.Abs(b.Reward[i]-s.Got.Reward) >= s.errors[reward] {
			s.errors[reward] = 0
		}
	}
	return nil
}

// setLimits finds the usual error of the state, and that of the reward, where they are common.
func (d *diagnoser) setLimits(failures []*step) {
	reward := d.World.State.Size()
	d.limits = make([]float64, reward+1)
	for _, span := range [][2]int{{0, reward}, {reward, reward + 1}} {
		wrong := lists.Keep(failures, func(s *step) bool { return slices.Max(s.errors[span[0]:span[1]]) != 0 })
		if len(wrong) == 0 || weigh(wrong) < common*d.transitions {
			continue
		}
		for j := span[0]; j < span[1]; j++ {
			abs, rel := d.Tolerance.At(j)
			least := max(abs+float64(rel*d.ranges[j]), math.SmallestNonzeroFloat64)
			d.limits[j] = farWorse * max(least, median(wrong, func(s *step) float64 { return s.errors[j] }))
		}
	}
}
