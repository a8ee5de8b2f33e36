package gym

import (
	"context"
	"errors"
	"slices"

	"github.com/ringfence/ringfence/internal/python/worker"
)

// unbounded serves for the limits on a reply, since the environment is trusted.
const unbounded = 1 << 30

// A request asks a worker about some states. Its JSON is the header of the message.
type request struct {
	Op     string    `json:"op"`
	Checks []int     `json:"checks,omitempty"` // the states whose step is to be checked by replay
	Steps  []int     `json:"steps,omitempty"`  // how many actions each state is to take
	Blocks int       `json:"blocks,omitempty"` // of a score, as in sim.Plans
	Keys   []float64 `json:"keys,omitempty"`   // of each step of a score
	Hold   int       `json:"hold"`
	Left   int       `json:"left"`  // the steps that the time limit allows a score
	Shift  float64   `json:"shift"` // of a nudge

	// Set by ask.
	Replay bool  `json:"replay"`
	Sizes  []int `json:"sizes"` // of each state's snapshot, the actions since that, and its history

	states  []*handle
	actions []byte
}

// A reply has records of one size and, after a reset or steps, a snapshot or nothing for each.
type reply struct {
	Taken      []int // the steps from each state, which have a record each
	Sizes      []int // of the snapshots
	Faults     []string
	Unfaithful string

	snapshots [][]byte
	records   []byte
}

var errGarbled = errors.New("the environment's process gave an answer that makes no sense")

// ask sends a request for n records, or n runs of them, of so many numbers. If the worker finds that snapshots can no
// longer be trusted, this and all later requests are made by replay.
func (w *World) ask(ctx context.Context, p *worker.Process, q request, n, numbers int) (r reply, err error) {
	q.Replay = w.replay.Load() != nil
	body := q.encode()
	r.records, err = p.Call(ctx, worker.Request{Header: q, Body: body, Units: unbounded, Limit: unbounded}, &r)
	if err != nil {
		return r, err
	}
	if r.Unfaithful != "" && !q.Replay {
		w.replay.CompareAndSwap(nil, new(r.Unfaithful))
		return w.ask(ctx, p, q, n, numbers)
	}
	if len(r.Taken) != len(q.Steps) {
		return r, p.Garbled()
	}
	for i, taken := range r.Taken {
		if taken < 1 || taken > q.Steps[i] {
			return r, p.Garbled()
		}
		n += taken - 1
	}
	r.snapshots = make([][]byte, n)
	for i, size := range r.Sizes {
		if i >= n || size < 0 || size > len(r.records) {
			return r, p.Garbled()
		}
		r.snapshots[i] = slices.Clone(r.records[:size]) // so that one state does not keep the whole reply alive
		r.records = r.records[size:]
	}
	if len(r.records) != 8*n*numbers {
		return r, p.Garbled()
	}
	return r, nil
}

// encode returns what restores each state, and then the actions. It sets the sizes to match.
func (q *request) encode() (body []byte) {
	q.Sizes = nil
	for i, h := range q.states {
		var snapshot, since, history []byte
		if !q.Replay && len(h.snapshot) > 0 {
			snapshot, since = h.snapshot, h.appendLast(nil, h.since)
		}
		if snapshot == nil || slices.Contains(q.Checks, i) {
			history = h.appendLast(nil, 1+h.steps)
		}
		for _, part := range [][]byte{snapshot, since, history} {
			body, q.Sizes = append(body, part...), append(q.Sizes, len(part))
		}
	}
	return append(body, q.actions...)
}
