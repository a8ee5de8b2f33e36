package gym

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/python/worker"
	"github.com/ringfence/ringfence/sim"
)

// maxLanes bounds the snapshots and histories in one message.
const maxLanes = 128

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
			observations[from+i] = make([]float64, size)
			for j := range size {
				observations[from+i][j] = worker.Float(r.records, i*size+j)
			}
		}
		return nil
	}
	return observations, w.pool.Spread(ctx, len(states), worker.Grain(w.StepCost()), job)
}

// Step implements [sim.Model]. It reads each lane's handle, and not its observation.
func (w *World) Step(ctx context.Context, b *sim.Batch) error {
	lanes, step := resumableLanes(b), request{Op: "step"}
	if w.replay.Load() == nil {
		job := func(ctx context.Context, p *worker.Process, from, to int) error {
			return w.step(ctx, p, step, b, lanes[from:to])
		}
		return w.pool.Spread(ctx, len(lanes), worker.Grain(w.StepCost()), job)
	}
	// An episode always goes to the same worker, which may still have a copy in its last state.
	shares := make([][]int, w.pool.Size())
	for _, lane := range lanes {
		i := b.Handle[lane].(*handle).root % uint64(len(shares))
		shares[i] = append(shares[i], lane)
	}
	return worker.Together(len(shares), func(i int) error { return w.stepOn(ctx, i, step, b, shares[i]) })
}

// StepNudged steps as if every inexact number in the environment were smaller by about a relative
// shift. The states that it reaches are not to be stepped from.
func (w *World) StepNudged(ctx context.Context, b *sim.Batch, shift float64) error {
	return w.stepOn(ctx, 0, request{Op: "nudge", Shift: shift}, b, resumableLanes(b))
}

// resumableLanes returns the lanes that can be stepped, and gives the others a fault.
func resumableLanes(b *sim.Batch) (lanes []int) {
	clear(b.NextHandle)
	clear(b.Truncated)
	for lane := range b.N {
		_, b.Fault[lane] = resumable(b.Handle[lane])
		if b.Fault[lane] == nil {
			lanes = append(lanes, lane)
		}
	}
	return lanes
}

func (w *World) stepOn(ctx context.Context, process int, q request, b *sim.Batch, lanes []int) error {
	if len(lanes) == 0 {
		return nil
	}
	job := func(ctx context.Context, p *worker.Process) error { return w.step(ctx, p, q, b, lanes) }
	return w.pool.On(ctx, process, job)
}

func (w *World) step(ctx context.Context, p *worker.Process, kind request, b *sim.Batch, all []int) error {
	numbers := len(b.State) + 3 // a worker's outcome, and then 1 or 0 for truncation
	for lanes := range slices.Chunk(all, maxLanes) {
		q, next := kind, make([]*history, len(lanes))
		for i, lane := range lanes {
			h := b.Handle[lane].(*handle)
			next[i] = h.then(worker.AppendLane(nil, b.Action, lane))
			q.states = append(q.states, h)
			q.actions = append(q.actions, next[i].last...)
			if next[i].sampled() {
				q.Checks = append(q.Checks, i)
			}
		}
		r, err := w.ask(ctx, p, q, len(lanes), numbers)
		if err != nil {
			return err
		}
		for i, lane := range lanes {
			record := r.records[8*i*numbers:]
			if !worker.SetOutcome(b, lane, record, r.Faults) {
				return p.Garbled()
			}
			if b.Fault[lane] == nil {
				b.Truncated[lane] = worker.Float(record, numbers-1) == 1 || w.stepsLeft(next[i]) == 0
				b.NextHandle[lane] = &handle{next[i], r.snapshots[i], b.Ended(lane)}
			}
		}
	}
	return nil
}

// stepsLeft returns how many more steps the time limit allows.
func (w *World) stepsLeft(h *history) int {
	if !w.found.Truncates {
		return math.MaxInt
	}
	return w.found.Horizon - h.steps
}

// Score implements [sim.Scorer].
func (w *World) Score(ctx context.Context, from sim.State, plans *sim.Plans, scores []float64) error {
	h, fault := resumable(from.Handle)
	if fault != nil {
		return sim.ScoreBySteps(ctx, w, from, plans, scores) // in which every candidate crashes
	}
	job := func(ctx context.Context, p *worker.Process, n int, candidates []byte) ([]byte, error) {
		q := request{Op: "score", Blocks: plans.Blocks, Hold: plans.Hold, Left: w.stepsLeft(h.history)}
		q.states, q.actions = []*handle{h}, candidates
		r, err := w.ask(ctx, p, q, n, 2)
		return r.records, err
	}
	return w.pool.Score(ctx, plans, w.StepCost(), scores, job)
}
