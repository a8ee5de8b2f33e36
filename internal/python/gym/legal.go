package gym

import (
	"context"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/python/worker"
	"github.com/ringfence/ringfence/sim"
)

// List implements [sim.Lister], for an environment that enforces its action mask.
func (w *World) List(ctx context.Context, b *sim.Batch) error {
	choices := w.found.Signature.Choices
	b.Legal.Prepare(choices, b.N)
	var states []*handle
	var lanes []int
	for lane := range b.N {
		h, fault := resumable(b.Handle[lane])
		if b.Fault[lane] = fault; fault == nil {
			states, lanes = append(states, h), append(lanes, lane)
		}
	}
	job := func(ctx context.Context, p *worker.Process, from, to int) error {
		r, err := w.ask(ctx, p, request{Op: "masks", states: states[from:to]}, to-from, choices)
		if err != nil {
			return err
		}
		for i, lane := range lanes[from:to] {
			mask := worker.Floats(r.records, i*choices, choices)
			b.Legal.Set(lane, 0, lists.Where(mask, func(allowed float64) bool { return allowed != 0 })...)
		}
		return nil
	}
	return w.pool.Spread(ctx, len(states), worker.Grain(w.StepCost()), job)
}
