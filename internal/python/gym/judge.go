package gym

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/ringfence/ringfence/internal/python/envspec"
	"github.com/ringfence/ringfence/internal/python/worker"
	"github.com/ringfence/ringfence/sim"
)

// Describe returns the environment as the compiler takes it. Every worker gives the same description.
func (w *World) Describe(ctx context.Context) (*envspec.Env, error) {
	found := &w.found
	env := &envspec.Env{Signature: found.Signature, Actions: found.Actions, Horizon: found.Horizon, Truncates: found.Truncates}
	return env, w.pool.On(ctx, 0, func(ctx context.Context, p *worker.Process) error {
		q := worker.Request{Header: map[string]any{"op": "describe"}, Units: unbounded, Limit: unbounded}
		_, err := p.Call(ctx, q, env)
		return err
	})
}

// A Judge is the real environment, on the states of its compiled form.
type Judge struct {
	world  *World
	places []envspec.Place
	hidden int
	script Script
}

// A Script gives the draws that the real environment is to make in each lane, a column for each in
// order: a standard normal number as it is, any other as a fraction of 1, and NaN for one that is not made.
type Script func(*sim.Batch) sim.Columns

// Judge returns the real environment for a program that keeps its state in these places, and has so
// many hidden variables.
func (w *World) Judge(places []envspec.Place, hidden int, script Script) *Judge {
	return &Judge{w, places, hidden, script}
}

func (j *Judge) inputs() int {
	return j.world.found.Signature.State.Size() + len(j.world.found.Actions) + j.hidden
}

// ask sends n questions, and hands each record of so many numbers to take.
func (j *Judge) ask(ctx context.Context, op string, n, draws, numbers int, question func([]byte, int) []byte,
	take func(i int, record []byte, faults []string) bool,
) error {
	const grain = 4096 // another worker has to describe the environment first
	return j.world.pool.Spread(ctx, n, grain, func(ctx context.Context, p *worker.Process, from, to int) error {
		q := worker.Request{Units: unbounded, Limit: unbounded}
		q.Header = map[string]any{"op": op, "places": append([]envspec.Place{}, j.places...), "inputs": j.inputs(), "draws": draws}
		for i := from; i < to; i++ {
			q.Body = question(q.Body, i)
		}
		var r reply
		records, err := p.Call(ctx, q, &r)
		if err != nil {
			return err
		}
		if len(records) != 8*numbers*(to-from) {
			return p.Garbled()
		}
		for i := from; i < to; i++ {
			if !take(i, records[8*numbers*(i-from):], r.Faults) {
				return p.Garbled()
			}
		}
		return nil
	})
}

// Reset implements [sim.Resetter].
func (j *Judge) Reset(ctx context.Context, seeds []uint64) ([]sim.State, error) {
	states := make([]sim.State, len(seeds))
	question := func(body []byte, i int) []byte { return binary.NativeEndian.AppendUint64(body, seeds[i]) }
	return states, j.ask(ctx, "start", len(seeds), 0, j.inputs(), question, func(i int, record []byte, _ []string) bool {
		states[i].X = worker.Floats(record, 0, j.world.found.Signature.State.Size())
		states[i].Hidden = worker.Floats(record, j.inputs()-j.hidden, j.hidden)
		return true
	})
}

// Step implements [sim.Model]. The next hidden state means nothing in a lane whose episode has ended.
func (j *Judge) Step(ctx context.Context, b *sim.Batch) error {
	script := j.script(b)
	inputs, outcome := slices.Concat(b.State, b.Action, b.Hidden, script), len(b.State)+3
	question := func(body []byte, lane int) []byte {
		return worker.AppendFloats(worker.AppendLane(body, inputs, lane), worker.Key(b.Noise[lane]))
	}
	numbers := outcome + j.inputs()
	return j.ask(ctx, "advance", b.N, len(script), numbers, question, func(lane int, record []byte, faults []string) bool {
		b.Truncated[lane] = worker.Float(record, outcome-1) == 1
		b.NextHidden.SetRow(lane, worker.Floats(record, numbers-j.hidden, j.hidden))
		return worker.SetOutcome(b, lane, record, faults)
	})
}
