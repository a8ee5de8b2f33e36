package gym

import (
	"bytes"
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/python/worker"
	"github.com/ringfence/ringfence/sim"
)

// Bounds on one message: its snapshots and histories, and the numbers in its reply.
const maxLanes, maxNumbers = 128, 1 << 20

// A run is moves to make from a lane's state. Its handle is its own, and receives the outcomes.
type run struct {
	from    *handle
	actions []byte
}

// Step implements [sim.Model]. It reads each lane's handle, and not its observation.
func (w *World) Step(ctx context.Context, b *sim.Batch) error {
	return w.step(ctx, request{Op: "step"}, b)
}

// StepNudged steps as if every inexact number in the environment were smaller by about a relative
// shift. The states that it reaches are not to be stepped from.
func (w *World) StepNudged(ctx context.Context, b *sim.Batch, shift float64) error {
	return w.step(ctx, request{Op: "nudge", Shift: shift}, b)
}

func (w *World) step(ctx context.Context, kind request, b *sim.Batch) error {
	var runs []run
	var action []byte
	handles := make([]*handle, b.N)
	for lane := range b.N {
		h, fault := resumable(b.Handle[lane])
		action = worker.AppendFloats(worker.AppendLane(action[:0], b.Action, lane), worker.Key(b.Noise[lane]))
		if fault == nil && (kind.Op != "step" || h.ahead == nil || !bytes.Equal(h.ahead.next.last, action)) {
			h = new(*h)
			runs = append(runs, run{h, slices.Clone(action)})
		}
		handles[lane], b.Fault[lane] = h, fault
		b.NextHandle[lane], b.Truncated[lane] = nil, false
	}
	if err := w.follow(ctx, kind, runs); err != nil {
		return err
	}
	for lane, h := range handles {
		if h == nil {
			continue
		}
		if !worker.SetOutcome(b, lane, h.ahead.record, h.ahead.faults) {
			return errGarbled
		}
		if b.Fault[lane] == nil {
			b.NextHandle[lane], b.Truncated[lane] = h.ahead.next, h.ahead.truncated
		}
	}
	return nil
}

// Foresee implements [sim.Foreseer]. It takes all of a lane's steps in one request, and leaves
// their outcomes in the lane's handle.
func (w *World) Foresee(ctx context.Context, b *sim.Batch, actions [][]float64) error {
	var runs []run
	for lane, all := range actions {
		if h, fault := resumable(b.Handle[lane]); fault == nil && len(all) > 0 {
			steps := min(len(all)/len(b.Action), w.stepsLeft(h.history))
			var moves []byte
			for t, key := range worker.Keys(b.Noise[lane], steps) {
				moves = worker.AppendFloats(moves, all[t*len(b.Action):][:len(b.Action)]...)
				moves = worker.AppendFloats(moves, key)
			}
			runs = append(runs, run{new(*h), moves})
			b.Handle[lane] = runs[len(runs)-1].from
		}
	}
	return w.follow(ctx, request{Op: "step"}, runs)
}

// follow shares runs among the workers.
func (w *World) follow(ctx context.Context, kind request, runs []run) error {
	if len(runs) == 0 {
		return nil
	}
	if w.replay.Load() == nil {
		job := func(ctx context.Context, p *worker.Process, from, to int) error {
			return w.followOn(ctx, p, kind, runs[from:to])
		}
		return w.pool.Spread(ctx, len(runs), max(1, worker.Grain(w.StepCost())/w.steps(runs[0])), job)
	}
	// An episode always goes to the same worker, which may still have a copy in its last state.
	shares := make([][]run, w.pool.Size())
	for _, r := range runs {
		i := r.from.root % uint64(len(shares))
		shares[i] = append(shares[i], r)
	}
	return worker.Together(len(shares), func(i int) error {
		if len(shares[i]) == 0 {
			return nil
		}
		return w.pool.On(ctx, i, func(ctx context.Context, p *worker.Process) error {
			return w.followOn(ctx, p, kind, shares[i])
		})
	})
}

func (w *World) followOn(ctx context.Context, p *worker.Process, kind request, all []run) error {
	numbers := w.found.Signature.State.Size() + 3 // a worker's outcome, and then 1 or 0 for truncation
	for runs := range slices.Chunk(all, min(maxLanes, 1+maxNumbers/numbers/w.steps(all[0]))) {
		q := kind
		for i, r := range runs {
			q.states, q.Steps = append(q.states, r.from), append(q.Steps, w.steps(r))
			q.actions = append(q.actions, r.actions...)
			if r.from.sampled(r.actions, w.steps(r)) {
				q.Checks = append(q.Checks, i)
			}
		}
		answer, err := w.ask(ctx, p, q, len(runs), numbers)
		if err != nil {
			return err
		}
		for i, r := range runs {
			w.link(r, answer.Taken[i], &answer, numbers)
		}
	}
	return nil
}

// link takes a run's outcomes from the front of a reply, and chains them from its handle.
func (w *World) link(r run, taken int, answer *reply, numbers int) {
	h, size := r.from, len(r.actions)/w.steps(r)
	records := slices.Clone(answer.records[:8*numbers*taken]) // so that one run does not keep the whole reply alive
	for t := range taken {
		record := records[8*numbers*t:]
		next := &handle{history: h.then(r.actions[t*size:][:size]), snapshot: answer.snapshots[t]}
		if len(next.snapshot) == 0 {
			next.snapshot, next.since = h.snapshot, h.since+1
		}
		truncated := worker.Float(record, numbers-1) == 1 || w.stepsLeft(next.history) == 0
		next.ended = truncated || worker.Float(record, numbers-2) != 0
		h.ahead = &outcome{record, answer.Faults, truncated, next}
		h = next
	}
	answer.records, answer.snapshots = answer.records[len(records):], answer.snapshots[taken:]
}

func (w *World) steps(r run) int { return len(r.actions) / (8 * (len(w.found.Actions) + 1)) }

// stepsLeft returns how many more steps the time limit allows.
func (w *World) stepsLeft(h *history) int {
	if !w.found.Truncates {
		return math.MaxInt
	}
	return w.found.Horizon - h.steps
}
