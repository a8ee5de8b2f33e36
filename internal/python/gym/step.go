package gym

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/python/worker"
	"github.com/ringfence/ringfence/sim"
)

// The environment is trusted, so its replies need no tight bounds.
const (
	trustedUnits = 1 << 30
	trustedLimit = 1 << 30
)

// maxLanes bounds the snapshots and trails in one message.
const maxLanes = 128

var (
	errNoHandle = errors.New("a simulator can only step from a state that it has been in")
	errEnded    = errors.New("a simulator cannot step on from the end of an episode")
)

// resumable returns the handle of a state that can be stepped from.
func resumable(state any) (*handle, error) {
	h, ok := state.(*handle)
	switch {
	case !ok:
		return nil, errNoHandle
	case h.ended:
		return nil, errEnded
	}
	return h, nil
}

// stepsLeft returns how many steps the time limit allows after a trail.
func (w *World) stepsLeft(t *trail) int {
	if !w.found.Truncates {
		return math.MaxInt
	}
	return w.found.Horizon - t.steps
}

// A reply to a reset or a step has a snapshot per lane, and then a record of fixed size per lane.
type reply struct {
	Sizes      []int
	Faults     []string
	Unfaithful string
	body       []byte
}

// ask sends the request that build makes. If the worker finds that snapshots can no longer be
// trusted, this and all later requests are made by replay.
func (w *World) ask(ctx context.Context, p *worker.Process, build func(replay bool) (map[string]any, []byte)) (r reply, err error) {
	replay := w.replay.Load() != nil
	header, body := build(replay)
	header["replay"] = replay
	r.body, err = p.Call(ctx, worker.Request{Header: header, Body: body, Units: trustedUnits, Limit: trustedLimit}, &r)
	if err == nil && r.Unfaithful != "" && !replay {
		w.replay.CompareAndSwap(nil, new(r.Unfaithful))
		return w.ask(ctx, p, build)
	}
	return r, err
}

// split returns the n snapshots, each in memory of its own, and the records, or false if they do not fit.
func (r reply) split(n, recordSize int) (snapshots [][]byte, records []byte, ok bool) {
	records = r.body
	for _, size := range r.Sizes {
		if size < 0 || size > len(records) {
			return nil, nil, false
		}
		snapshots, records = append(snapshots, slices.Clone(records[:size])), records[size:]
	}
	return snapshots, records, len(snapshots) == n && len(records) == n*recordSize
}

// recordSize returns the bytes of one step in a reply: its outcome, and then 1 or 0 for truncation.
func recordSize(b *sim.Batch) int { return worker.OutcomeSize(len(b.State)) + 8 }

// floats returns the first n numbers of a body.
func floats(body []byte, n int) []float64 {
	x := make([]float64, n)
	for j := range x {
		x[j] = worker.Float(body, j)
	}
	return x
}

// parts returns what a worker needs to restore a state: its snapshot, or its trail.
func (h *handle) parts(replay, withTrail bool) (snapshot, trail []byte) {
	if replay {
		return nil, h.bytes()
	}
	if withTrail {
		trail = h.bytes()
	}
	return h.snapshot, trail
}

// Reset implements [sim.Resetter]: a state is what reset(seed=seed) gives.
func (w *World) Reset(ctx context.Context, seeds []uint64) ([]sim.State, error) {
	states, size := make([]sim.State, len(seeds)), w.found.Signature.State.Size()
	return states, w.pool.Spread(ctx, len(seeds), worker.Grain(w.StepCost()), func(ctx context.Context, p *worker.Process, from, to int) error {
		r, err := w.ask(ctx, p, func(bool) (map[string]any, []byte) {
			body, _ := binary.Append(nil, binary.NativeEndian, seeds[from:to]) // cannot fail on integers
			return map[string]any{"op": "reset"}, body
		})
		if err != nil {
			return err
		}
		snapshots, records, ok := r.split(to-from, 8*size)
		if !ok {
			return p.Garbled()
		}
		for i, snapshot := range snapshots {
			x := floats(records[8*i*size:], size)
			states[from+i] = sim.State{X: x, Handle: &handle{trail: begin(seeds[from+i]), snapshot: snapshot}}
		}
		return nil
	})
}

// Step implements [sim.Model]. It reads each lane's handle, and not its observation.
func (w *World) Step(ctx context.Context, b *sim.Batch) error {
	var lanes []int
	for lane := range b.N {
		b.NextHandle[lane], b.Truncated[lane] = nil, false
		if _, b.Fault[lane] = resumable(b.Handle[lane]); b.Fault[lane] == nil {
			lanes = append(lanes, lane)
		}
	}
	if w.replay.Load() == nil {
		return w.pool.Spread(ctx, len(lanes), worker.Grain(w.StepCost()), func(ctx context.Context, p *worker.Process, from, to int) error {
			return w.step(ctx, p, b, lanes[from:to])
		})
	}
	// An episode always goes to the same worker, which may still have a copy in its last state.
	shares := make([][]int, w.pool.Size())
	for _, lane := range lanes {
		i := b.Handle[lane].(*handle).root % uint64(len(shares))
		shares[i] = append(shares[i], lane)
	}
	return worker.Together(len(shares), func(i int) error {
		if len(shares[i]) == 0 {
			return nil
		}
		return w.pool.On(ctx, i, func(ctx context.Context, p *worker.Process) error { return w.step(ctx, p, b, shares[i]) })
	})
}

func (w *World) step(ctx context.Context, p *worker.Process, b *sim.Batch, all []int) error {
	size := recordSize(b)
	for lanes := range slices.Chunk(all, maxLanes) {
		from, to := make([]*handle, len(lanes)), make([]*trail, len(lanes))
		for i, lane := range lanes {
			from[i] = b.Handle[lane].(*handle)
			to[i] = from[i].then(worker.AppendLane(nil, b.Action, lane))
		}
		r, err := w.ask(ctx, p, func(replay bool) (map[string]any, []byte) { return stepRequest(from, to, replay) })
		if err != nil {
			return err
		}
		snapshots, outcomes, ok := r.split(len(lanes), size)
		if !ok {
			return p.Garbled()
		}
		for i, lane := range lanes {
			if !worker.SetOutcome(b, lane, outcomes[i*size:], r.Faults) {
				return p.Garbled()
			}
			if b.Fault[lane] == nil {
				b.Truncated[lane] = worker.Float(outcomes[i*size:], len(b.State)+2) == 1 || w.stepsLeft(to[i]) == 0
				b.NextHandle[lane] = &handle{to[i], snapshots[i], b.Ended(lane)}
			}
		}
	}
	return nil
}

func stepRequest(from []*handle, to []*trail, replay bool) (map[string]any, []byte) {
	var body, actions []byte
	sizes, checks := make([]int, 0, 2*len(from)), []int{}
	for i, h := range from {
		snapshot, trail := h.parts(replay, to[i].sampled())
		if to[i].sampled() {
			checks = append(checks, i)
		}
		sizes, body = append(sizes, len(snapshot), len(trail)), append(append(body, snapshot...), trail...)
		actions = append(actions, to[i].last...)
	}
	return map[string]any{"op": "step", "sizes": sizes, "checks": checks}, append(body, actions...)
}

// Score implements [sim.Scorer].
func (w *World) Score(ctx context.Context, from sim.State, plans *sim.Plans, scores []float64) error {
	h, fault := resumable(from.Handle)
	if fault != nil {
		for i := range plans.N {
			scores[i] = math.NaN()
		}
		return nil
	}
	return w.pool.Score(ctx, plans, w.StepCost(), scores, func(ctx context.Context, p *worker.Process, _ int, candidates []byte) ([]byte, error) {
		r, err := w.ask(ctx, p, func(replay bool) (map[string]any, []byte) {
			snapshot, trail := h.parts(replay, false)
			header := map[string]any{
				"op": "score", "sizes": []int{len(snapshot), len(trail)},
				"blocks": plans.Blocks, "hold": plans.Hold, "left": w.stepsLeft(h.trail),
			}
			return header, slices.Concat(snapshot, trail, candidates)
		})
		return r.body, err
	})
}
