package cpython

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/python/worker"
	"github.com/ringfence/ringfence/sim"
)

// maxRows is the most rows in one call of step_batch. Beyond that, a small network's layers leave the cache.
const maxRows = 2048

// loneStepCost is a row's nominal share of the message and the call, in the small batches of a gate or a search.
const loneStepCost = 10 * time.Microsecond

// inChunks cuts n rows into equal chunks, and shares those among the workers. The cuts depend on
// n alone, since a row's rounding may depend on the size of its batch.
func (m *Model) inChunks(ctx context.Context, n, width int, job func(context.Context, *worker.Process, int, int) error) error {
	const maxNumbers = 1 << 22
	most := max(1, min(maxRows, maxNumbers/width))
	chunks := (n + most - 1) / most
	if chunks == 0 {
		return nil
	}
	return m.pool.Spread(ctx, chunks, 1, func(ctx context.Context, p *worker.Process, first, last int) error {
		for k := first; k < last; k++ {
			if err := job(ctx, p, k*n/chunks, (k+1)*n/chunks); err != nil {
				return err
			}
		}
		return nil
	})
}

// ScoreAll implements [sim.Batcher]. Only candidates of one length can share a call.
func (m *Model) ScoreAll(ctx context.Context, all []sim.Scoring) error {
	for all = slices.Clone(all); len(all) > 0; {
		blocks, hold := all[0].Plans.Blocks, all[0].Plans.Hold
		isAlike := func(s sim.Scoring) bool { return s.Plans.Blocks == blocks && s.Plans.Hold == hold }
		alike := lists.Keep(all, isAlike)
		if err := m.scoreAlike(ctx, alike); err != nil {
			return err
		}
		all = slices.DeleteFunc(all, isAlike)
	}
	return nil
}

func (m *Model) scoreAlike(ctx context.Context, all []sim.Scoring) error {
	plans := all[0].Plans
	width := len(all[0].From.X) + len(plans.Action)
	rows := make([]byte, 0, 8*width*plans.N*len(all))
	for _, s := range all {
		for i := range s.Plans.N {
			rows = worker.AppendLane(worker.AppendFloats(rows, s.From.X...), s.Plans.Action, i)
		}
	}
	scores := make([]float64, len(rows)/(8*width))
	err := m.inChunks(ctx, len(scores), width, func(ctx context.Context, p *worker.Process, from, to int) error {
		if plans.Steps() == 0 {
			return nil
		}
		n, key := to-from, worker.Key(all[0].From.Noise.Fork(from))
		body, err := p.Call(ctx, worker.Request{
			Header: map[string]any{"op": "score", "blocks": plans.Blocks, "hold": plans.Hold, "key": key},
			Body:   rows[8*width*from : 8*width*to], Units: worker.Units(n + plans.Steps()), Limit: 8 * n,
		}, nil)
		if err != nil {
			return err
		}
		if len(body) != 8*n {
			return p.Garbled()
		}
		for i := range n {
			if scores[from+i] = worker.Float(body, i); math.IsInf(scores[from+i], 0) {
				scores[from+i] = math.NaN()
			}
		}
		return nil
	})
	for _, s := range all {
		scores = scores[copy(s.Scores[:s.Plans.N], scores):]
	}
	return err
}
