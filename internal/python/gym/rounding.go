package gym

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/internal/python/worker"
	"github.com/ringfence/ringfence/sim"
)

// Unround implements [sim.Unrounder], by replaying each state's history.
func (w *World) Unround(ctx context.Context, states []sim.State) ([][]float64, error) {
	exact, size := make([][]float64, len(states)), w.found.Signature.State.Size()
	return exact, w.pool.Spread(ctx, len(states), 1, func(ctx context.Context, p *worker.Process, from, to int) error {
		for i := from; i < to; i++ {
			h, err := resumable(states[i].Handle)
			if err != nil {
				return err
			}
			r, err := w.ask(ctx, p, func(bool) (map[string]any, []byte) { return map[string]any{"op": "unround"}, h.bytes() })
			if err != nil {
				return err
			}
			if len(r.body) != 8*size {
				return p.Garbled()
			}
			exact[i] = floats(r.body, size)
		}
		return nil
	})
}

// StepNudged steps as if every inexact number in the environment were smaller by about a relative
// shift. Of the outputs it writes only the observation, the reward, termination and the fault.
func (w *World) StepNudged(ctx context.Context, b *sim.Batch, shift float64) error {
	return w.pool.Spread(ctx, b.N, worker.Grain(w.StepCost()), func(ctx context.Context, p *worker.Process, from, to int) error {
		for lane := from; lane < to; lane++ {
			h, err := resumable(b.Handle[lane])
			if err != nil {
				return err
			}
			r, err := w.ask(ctx, p, func(replay bool) (map[string]any, []byte) {
				snapshot, trail := h.parts(replay, false)
				header := map[string]any{"op": "nudge", "sizes": []int{len(snapshot), len(trail)}, "shift": shift, "seed": lane}
				return header, worker.AppendLane(slices.Concat(snapshot, trail), b.Action, lane)
			})
			if err != nil {
				return err
			}
			if len(r.body) != recordSize(b) || !worker.SetOutcome(b, lane, r.body, r.Faults) {
				return p.Garbled()
			}
		}
		return nil
	})
}
