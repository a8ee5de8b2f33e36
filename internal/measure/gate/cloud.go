package gate

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/measure/ranks"
	"github.com/ringfence/ringfence/sim"
)

// An outcome is the next state, the reward, and 1 or 0 for the termination.
type outcome = []float64

func readOutcome(into outcome, b *sim.Batch, lane int) outcome {
	for _, column := range b.Next {
		into = append(into, column[lane])
	}
	return append(into, b.Reward[lane], lists.Bit[float64](b.Done[lane]))
}

// A cloud is many outcomes from one state and action.
type cloud []outcome

// A sampler draws clouds. It reuses its memory.
type sampler struct {
	model sim.Model
	spec  sim.Spec
	batch *sim.Batch
	flat  []float64
	rows  []outcome
}

// reset gives up the clouds drawn so far.
func (s *sampler) reset() { s.flat, s.rows = s.flat[:0], s.rows[:0] }

// draw steps from some lanes with the forks of their keys from first up to end, and leaves out crashes.
func (s *sampler) draw(ctx context.Context, from *sim.Batch, lanes []int, first, end int) ([]cloud, error) {
	each := end - first
	if s.batch == nil || cap(s.batch.Done) < each*len(lanes) {
		s.batch = s.spec.NewBatch(each * len(lanes))
	}
	b := s.batch
	b.Resize(each * len(lanes))
	for k, lane := range lanes {
		for i := range each {
			b.Handle[k*each+i], b.Noise[k*each+i] = from.Handle[lane], from.Noise[lane].Fork(first+i)
		}
	}
	repeat(b.State, from.State, lanes)
	repeat(b.Action, from.Action, lanes)
	repeat(b.Hidden, from.Hidden, lanes)
	if err := s.model.Step(ctx, b); err != nil {
		return nil, err
	}
	clouds := make([]cloud, len(lanes))
	for k := range clouds {
		start := len(s.rows)
		for i := k * each; i < (k+1)*each; i++ {
			if at := len(s.flat); b.Crash(i) == nil {
				s.flat = readOutcome(s.flat, b, i)
				s.rows = append(s.rows, slices.Clip(s.flat[at:]))
			}
		}
		clouds[k] = slices.Clip(s.rows[start:])
	}
	return clouds, nil
}

// repeat fills columns with equal runs of the values in some lanes of others.
func repeat(into, from sim.Columns, lanes []int) {
	for j, column := range into {
		each := len(column) / len(lanes)
		for k, lane := range lanes {
			run, v := column[k*each:][:each], from[j][lane]
			for i := range run {
				run[i] = v
			}
		}
	}
}

// extent returns the least and the greatest value in a column.
func (c cloud) extent(j int) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, o := range c {
		if o[j] < low {
			low = o[j]
		}
		if o[j] > high {
			high = o[j]
		}
	}
	return low, high
}

// A survey is what it takes to tell the strangers to a cloud. It reuses its memory.
type survey struct {
	cloud
	tolerance sim.Tolerance
	low, high []float64 // half as far again beyond the cloud as that is wide
	isFew     bool
}

func (s *survey) take(c cloud, t sim.Tolerance) *survey {
	s.cloud, s.tolerance, s.low, s.high = c, t, s.low[:0], s.high[:0]
	if len(c) == 0 {
		return s
	}
	for j := range c[0] {
		low, high := c.extent(j)
		margin := float64((high - low) / 2)
		s.low, s.high = append(s.low, low-margin), append(s.high, high+margin)
	}
	s.isFew = c.isFew()
	return s
}

// isStranger reports whether an outcome seems not to belong: it lies far outside the cloud, or it is
// new where nearly all have come more than once (after Good, 1953).
func (s *survey) isStranger(o outcome) bool {
	isOdd := s.isFew
	for j := 0; j < len(s.low) && !isOdd; j++ {
		isOdd = s.isOutside(j, o[j])
	}
	agrees := func(other outcome) bool { return ranks.Agrees(s.tolerance, o, other) }
	return isOdd && len(s.cloud) > 0 && !slices.ContainsFunc(s.cloud, agrees)
}

func (s *survey) isOutside(j int, v float64) bool {
	return (v < s.low[j] || v > s.high[j]) && !s.tolerance.Accepts(j, v, min(max(v, s.low[j]), s.high[j]))
}

// distance returns how far an outcome lies from the middle of the cloud, in the cloud's widths.
func (s *survey) distance(o outcome) (most float64) {
	for j, low := range s.low {
		if d := math.Abs(o[j]-float64((low+s.high[j])/2)) / (s.high[j] - low); d > most {
			most = d
		}
	}
	return most
}

// only returns a copy of an outcome in which all but the first so many columns are 0.
func only(o outcome, columns int) outcome {
	part := make(outcome, len(o))
	copy(part, o[:columns])
	return part
}

// isStrangerIn is [survey.isStranger] for the first so many columns.
func (c cloud) isStrangerIn(t sim.Tolerance, o outcome, columns int) bool {
	parts := lists.Map(c, func(other outcome) outcome { return only(other, columns) })
	return new(survey).take(parts, t).isStranger(only(o, columns))
}

// isFew reports whether nearly all outcomes have come more than once.
func (c cloud) isFew() bool {
	singletons := 0
	for i, o := range c {
		isSame := func(other outcome) bool { return slices.Equal(o, other) }
		if !slices.ContainsFunc(c[:i], isSame) && !slices.ContainsFunc(c[i+1:], isSame) {
			singletons++
		}
		if singletons > 2+len(c)/256 {
			return false
		}
	}
	return true
}
