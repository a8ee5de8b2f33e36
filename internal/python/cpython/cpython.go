// Package cpython runs any Python model in real CPython, confined unless it is trusted.
//
// A model means here what it means to the compiler. Its generators are seeded from each step's
// [sim.Noise]. That nothing else varies is checked by repeating a sample of the work: a model caught
// out is an error, but rare dependence on a clock or a global can go unseen.
package cpython

import (
	"context"
	"embed"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/python/convention"
	"github.com/ringfence/ringfence/internal/python/worker"
	"github.com/ringfence/ringfence/sim"
)

//go:embed *.py
var scripts embed.FS

// Options say which Python runs a file, and within what limits. The zero value is safe.
type Options struct {
	Python  string        // a command or an environment's folder; by default the active environment
	Trust   bool          // run without confinement
	Timeout time.Duration // for one transition or imagined rollout (10 s by default), and for loading (30 s)
	Memory  int64         // bytes for each worker; by default 2 GiB, or no cap with Trust
	Dir     string        // the model's own folder, whose modules and weights it may read; "" for none
	Read    []string      // further files and folders that it may read
	Role    Role
	// Noisy means that the world draws. A model that draws at all then counts as noisy, however seldom that shows.
	Noisy bool
}

// A Model is a Python file running in a pool of workers. It is safe for concurrent use.
type Model struct {
	pool *worker.Pool
	role Role
	cost time.Duration
	kept string

	draws   bool
	batched bool // it defines step_batch
	narrow  bool // which returns float32
	choices int  // of actions, if it lists the legal ones
	isGame  bool // an outcome then begins with the second reward
}

// A Role says what becomes of the state that a file keeps between steps.
type Role int

// The roles. The last two must be trusted, since their handles are pickles.
const (
	AsModel   Role = iota // each transition meets an Environment as it was constructed
	AsWorld               // all that it changes is carried in [sim.State.Handle]
	AsVariant             // it is a world's own text, perhaps with a knob changed, and takes that world's handles
)

// A handle holds what a world has changed since it was loaded.
type handle []byte

var unchanged handle

const (
	maxNumbers = 1 << 16 // in one message, which bounds the memory that a worker needs for it
	maxHandles = 256     // in one message
	handleSize = 3 << 19 // the most bytes that one adds to a reply
)

// Open loads the text of f as a model that takes states and actions in the shapes of sig.
func Open(ctx context.Context, f source.File, sig sim.Signature, o Options) (*Model, error) {
	var bound struct {
		Cost float64
		Line int
		Kept string

		Draws, Batched, Narrow, Lists bool
	}
	pool, err := open(ctx, f, o, withGameTerms(map[string]any{
		"op": "bind", "signature": sig, "carry": o.Role != AsModel, "world": o.Role == AsWorld, "noisy": o.Noisy,
		"ending": convention.Ending.String(), "state": convention.State.String(), "entry_points": convention.EntryPoints,
	}), &bound)
	if err != nil {
		return nil, err
	}
	m := &Model{pool: pool, role: o.Role, draws: bound.Draws, cost: time.Duration(min(max(bound.Cost, 1e3), 1e9))}
	if bound.Batched && o.Role == AsModel {
		m.batched, m.narrow, m.cost = true, bound.Narrow, time.Duration(min(max(bound.Cost, 50), 1e9))
	}
	m.isGame = sig.Players != nil
	if bound.Lists {
		m.choices = sig.Choices
	}
	if bound.Kept != "" {
		m.kept = fmt.Sprintf("%s:%d: it seems to keep state between steps in %.100s", f.Name, bound.Line, worker.Clean(bound.Kept))
	}
	return m, nil
}

// open starts a pool whose workers each run f and then answer a request. It decodes the first answer.
func open(ctx context.Context, f source.File, o Options, request map[string]any, first any) (*worker.Pool, error) {
	var answered atomic.Bool
	units := 0
	if request["op"] == "spec" { // the trial games of a world, which is trusted
		units = math.MaxInt32
	}
	return worker.Open(ctx, worker.Config{
		Name: f.Name, Python: o.Python, Trust: o.Trust, Timeout: o.Timeout, Memory: o.Memory, Folder: o.Dir, Read: o.Read,
		Modules:   worker.Modules(scripts, "ringfence_model"),
		SlowStart: strings.Contains(f.Text, "step_batch"),
		Load: func(ctx context.Context, p *worker.Process, timeout time.Duration) error {
			if err := p.Load(ctx, f, map[string]any{}, timeout); err != nil {
				return err
			}
			reply := first
			if answered.Swap(true) {
				reply = nil
			}
			_, err := p.Call(ctx, worker.Request{Header: request, Timeout: timeout, Units: units}, reply)
			return err
		},
	})
}

// Close kills the workers.
func (m *Model) Close() error { return m.pool.Close() }

// Traits implements [sim.Engine]. The cost is estimated from the libraries that the model uses and
// the calls that one step makes.
func (m *Model) Traits() sim.Traits {
	t := sim.Traits{Engine: "cpython", StepCost: m.cost, Opaque: m.role != AsModel && m.kept != "", Float32: m.narrow}
	t.Draws = m.draws
	if m.batched {
		t.Batcher, t.RestoreCost = m, loneStepCost
	}
	if m.choices > 0 {
		t.Lister = m
	}
	if m.isGame && !m.draws {
		t.Searcher = m
	}
	return t
}

// Kept names state that the file's text shows it to keep between steps, or is empty.
func (m *Model) Kept() string { return m.kept }

// handles returns those of these states that are for the worker to read, or nil if all are empty.
func (m *Model) handles(states ...any) (handles []handle) {
	for i, state := range states {
		if h, ok := state.(*handle); ok && m.role != AsModel && len(*h) > 0 {
			if handles == nil {
				handles = make([]handle, len(states))
			}
			handles[i] = *h
		}
	}
	return handles
}

// Step implements [sim.Model].
func (m *Model) Step(ctx context.Context, b *sim.Batch) error {
	step := func(ctx context.Context, p *worker.Process, from, to int) error { return m.step(ctx, p, b, from, to) }
	if m.batched {
		return m.inChunks(ctx, b.N, len(b.State)+len(b.Action), step)
	}
	return m.spread(ctx, b, step)
}

// spread shares the lanes of b among the workers, a message at a time.
func (m *Model) spread(ctx context.Context, b *sim.Batch, ask func(context.Context, *worker.Process, int, int) error) error {
	most := max(1, maxNumbers/(len(b.State)+len(b.Action)))
	if m.role != AsModel {
		most = min(most, maxHandles)
	}
	return m.pool.Spread(ctx, b.N, worker.Grain(m.cost), func(ctx context.Context, p *worker.Process, from, to int) error {
		for ; from < to; from += most {
			if err := ask(ctx, p, from, min(to, from+most)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (m *Model) step(ctx context.Context, p *worker.Process, b *sim.Batch, from, to int) error {
	n, size := to-from, worker.OutcomeSize(len(b.State))
	if m.isGame {
		size += 8
	}
	questions := make([]byte, 0, 8*n*(len(b.State)+len(b.Action)+1))
	for lane := from; lane < to; lane++ {
		questions = worker.AppendLane(worker.AppendLane(questions, b.State, lane), b.Action, lane)
	}
	for lane := from; lane < to; lane++ {
		questions = worker.AppendFloats(questions, worker.Key(b.Noise[lane]))
	}
	header, limit := map[string]any{"op": "step"}, n*(size+worker.FaultSize)
	if m.role != AsModel {
		header["handles"] = m.handles(b.Handle[from:to]...)
		limit += n * handleSize
	}
	var reply struct {
		Faults  []string
		Handles []handle
	}
	body, err := p.Call(ctx, worker.Request{Header: header, Body: questions, Units: worker.Units(n), Limit: limit}, &reply)
	if err != nil {
		return err
	}
	if len(body) != n*size || reply.Handles != nil && len(reply.Handles) != n {
		return p.Garbled()
	}
	for i := range n {
		outcome := body[i*size:]
		if m.isGame {
			b.SecondReward[from+i], outcome = worker.Float(outcome, 0), outcome[8:]
		}
		if !worker.SetOutcome(b, from+i, outcome, reply.Faults) {
			return p.Garbled()
		}
		switch {
		case m.role == AsModel:
		case reply.Handles == nil:
			b.NextHandle[from+i] = &unchanged
		default:
			b.NextHandle[from+i] = new(reply.Handles[i])
		}
	}
	return nil
}

// Score implements [sim.Scorer].
func (m *Model) Score(ctx context.Context, from sim.State, plans *sim.Plans, scores []float64) error {
	if m.batched {
		return m.ScoreAll(ctx, []sim.Scoring{{From: from, Plans: plans, Scores: scores}})
	}
	shared := worker.AppendFloats(nil, slices.Concat(from.X, worker.Keys(from.Noise, plans.Steps()))...)
	ask := func(ctx context.Context, p *worker.Process, n int, candidates []byte) ([]byte, error) {
		return p.Call(ctx, worker.Request{
			Header: map[string]any{"op": "score", "blocks": plans.Blocks, "hold": plans.Hold, "handles": m.handles(from.Handle)},
			Body:   slices.Concat(shared, candidates), Units: worker.Units(n), Limit: 8 * n,
		}, nil)
	}
	return m.pool.Score(ctx, plans, m.cost, scores, ask)
}
