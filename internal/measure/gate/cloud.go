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
	for i := range b.N {
		lane := lanes[i/each]
		b.CopyInputs(i, from, lane)
		b.Noise[i] = from.Noise[lane].Fork(first + i%each)
	}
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

// isStranger reports whether an outcome seems not to belong: it lies far outside the cloud, or it is
// new where nearly all have come more than once (after Good, 1953).
func (c cloud) isStranger(t sim.Tolerance, o outcome) bool {
	if len(c) == 0 || slices.ContainsFunc(c, func(other outcome) bool { return ranks.Agrees(t, o, other) }) {
		return false
	}
	for j, v := range o {
		low, high := c.extent(j)
		margin := float64((high - low) / 2)
		if nearest := min(max(v, low-margin), high+margin); !t.Accepts(j, v, nearest) {
			return true
		}
	}
	return c.singletons() <= 2+len(c)/256
}

// singletons counts the outcomes that come only once.
func (c cloud) singletons() (count int) {
	hashes := make([]uint64, 0, 16)
	for _, o := range c {
		var hash uint64
		for _, v := range o {
			hash = mix(hash, math.Float64bits(v))
		}
		hashes = append(hashes, hash)
	}
	slices.Sort(hashes)
	for i, hash := range hashes {
		if (i == 0 || hashes[i-1] != hash) && (i == len(hashes)-1 || hashes[i+1] != hash) {
			count++
		}
	}
	return count
}
