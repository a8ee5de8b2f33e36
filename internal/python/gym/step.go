package gym

import (
	"context"

	"github.com/ringfence/ringfence/internal/python/worker"
	"github.com/ringfence/ringfence/sim"
)

// Reset implements [sim.Resetter]: a state is what reset(seed=seed) gives.
func (w *World) Reset(ctx context.Context, seeds []uint64) ([]sim.State, error) {
	starts := make([]*handle, len(seeds))
	for i, seed := range seeds {
		starts[i] = &handle{history: begin(seed)}
	}
	observations, err := w.observe(ctx, "reset", starts)
	states := make([]sim.State, len(seeds))
	for i, x := range observations {
		states[i] = sim.State{X: x, Handle: starts[i]}
	}
	return states, err
}

// Unround implements [sim.Unrounder], by replaying each state's history.
func (w *World) Unround(ctx context.Context, states []sim.State) ([][]float64, error) {
	histories := make([]*handle, len(states))
	for i, state := range states {
		h, err := resumable(state.Handle)
		if err != nil {
			return nil, err
		}
		histories[i] = &handle{history: h.history}
	}
	return w.observe(ctx, "unround", histories)
}

// observe asks for an observation of each of some new handles, and gives them their snapshots.
func (w *World) observe(ctx context.Context, op string, states []*handle) ([][]float64, error) {
	observations, size := make([][]float64, len(states)), w.found.Signature.State.Size()
	job := func(ctx context.Context, p *worker.Process, from, to int) error {
		r, err := w.ask(ctx, p, request{Op: op, states: states[from:to]}, to-from, size)
		if err != nil {
			return err
		}
		for i, snapshot := range r.snapshots {
			states[from+i].snapshot = snapshot
			observations[from+i] = worker.Floats(r.records, i*size, size)
		}
		return nil
	}
	return observations, w.pool.Spread(ctx, len(states), worker.Grain(w.StepCost()), job)
}

// Score implements [sim.Scorer].
func (w *World) Score(ctx context.Context, from sim.State, plans *sim.Plans, scores []float64) error {
	h, fault := resumable(from.Handle)
	if fault != nil {
		return sim.ScoreBySteps(ctx, w, from, plans, scores) // in which every candidate crashes
	}
	job := func(ctx context.Context, p *worker.Process, n int, candidates []byte) ([]byte, error) {
		q := request{Op: "score", Blocks: plans.Blocks, Hold: plans.Hold, Left: w.stepsLeft(h.history)}
		q.Keys = worker.Keys(from.Noise, plans.Steps())
		q.states, q.actions = []*handle{h}, candidates
		r, err := w.ask(ctx, p, q, n, 2)
		return r.records, err
	}
	return w.pool.Score(ctx, plans, w.StepCost(), scores, job)
}
