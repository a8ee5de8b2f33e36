// Package cpython runs any Python model in real CPython, confined unless it is trusted.
//
// A model means here what it means to the compiler. Determinism is checked by repeating a sample
// of the work, and all of it that drew random numbers: a model caught out is an error, but rare
// dependence on a clock or a global can go unseen.
package cpython

import (
	"context"
	_ "embed"
	"encoding/json"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/python/worker"
	"github.com/ringfence/ringfence/sim"
)

var (
	//go:embed ringfence_rewind.py
	rewindScript string
	//go:embed ringfence_conventions.py
	conventionsScript string
	//go:embed ringfence_model.py
	modelScript string
)

// Options say which Python runs a file, and within what limits. The zero value is safe.
type Options struct {
	Python  string        // a command or an environment's folder; by default the active environment
	Trust   bool          // run without confinement
	Timeout time.Duration // for one transition or imagined rollout (10 s by default), and for loading (30 s)
	Memory  int64         // bytes for each worker; by default 2 GiB, or no cap with Trust
	Dir     string        // the model's own folder, whose modules and weights it may read; "" for none
	Read    []string      // further files and folders that it may read
}

// A Model is a Python file running in a pool of workers. It is safe for concurrent use.
type Model struct {
	pool *worker.Pool
	cost time.Duration
}

// maxNumbers bounds the numbers in one message, and so the memory that a worker needs for it.
const maxNumbers = 1 << 16

// Open loads the text of f as a model that takes states and actions in the shapes of sig.
func Open(ctx context.Context, f source.File, sig sim.Signature, o Options) (*Model, error) {
	m := &Model{}
	var first sync.Once
	var err error
	m.pool, err = open(ctx, f, o, func(ctx context.Context, p *worker.Process, load worker.Request) error {
		if _, err := p.Call(ctx, load, nil); err != nil {
			return err
		}
		var bound struct{ Cost float64 }
		load.Header = map[string]any{"op": "bind", "signature": sig}
		_, err := p.Call(ctx, load, &bound)
		first.Do(func() { m.cost = time.Duration(min(max(bound.Cost, 1e3), 1e9)) })
		return err
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

// open starts a pool whose workers are each prepared with the request that runs f.
func open(ctx context.Context, f source.File, o Options, prepare func(context.Context, *worker.Process, worker.Request) error) (*worker.Pool, error) {
	path, err := filepath.Abs(filepath.Join(o.Dir, filepath.Base(f.Name)))
	if err != nil {
		return nil, err
	}
	return worker.Open(ctx, worker.Config{
		Name: f.Name, Python: o.Python, Trust: o.Trust, Timeout: o.Timeout, Memory: o.Memory, Folder: o.Dir, Read: o.Read,
		Modules: []worker.Module{
			{Name: "ringfence_rewind", Text: rewindScript},
			{Name: "ringfence_conventions", Text: conventionsScript},
			{Name: "ringfence_model", Text: modelScript},
		},
		Load: func(ctx context.Context, p *worker.Process, timeout time.Duration) error {
			header := map[string]any{"op": "load", "path": path}
			return prepare(ctx, p, worker.Request{Header: header, Body: []byte(f.Text), Timeout: timeout})
		},
	})
}

// Close kills the workers.
func (m *Model) Close() error { return m.pool.Close() }

// StepCost is estimated from the libraries that the model uses and the calls that one step makes.
func (m *Model) StepCost() time.Duration { return m.cost }

// Step implements [sim.Model].
func (m *Model) Step(ctx context.Context, b *sim.Batch) error {
	most := max(1, maxNumbers/(len(b.State)+len(b.Action)))
	return m.pool.Spread(ctx, b.N, worker.Grain(m.cost), func(ctx context.Context, p *worker.Process, from, to int) error {
		for ; from < to; from += most {
			if err := step(ctx, p, b, from, min(to, from+most)); err != nil {
				return err
			}
		}
		return nil
	})
}

func step(ctx context.Context, p *worker.Process, b *sim.Batch, from, to int) error {
	n, size := to-from, worker.OutcomeSize(len(b.State))
	questions := make([]byte, 0, 8*n*(len(b.State)+len(b.Action)))
	for lane := from; lane < to; lane++ {
		questions = worker.AppendLane(worker.AppendLane(questions, b.State, lane), b.Action, lane)
	}
	var reply struct{ Faults []string }
	body, err := p.Call(ctx, worker.Request{
		Header: map[string]any{"op": "step"}, Body: questions, Units: worker.Units(n), Limit: n * (size + worker.FaultSize),
	}, &reply)
	if err != nil {
		return err
	}
	if len(body) != n*size {
		return p.Garbled()
	}
	for i := range n {
		if !worker.SetOutcome(b, from+i, body[i*size:], reply.Faults) {
			return p.Garbled()
		}
	}
	return nil
}

// Score implements [sim.Scorer].
func (m *Model) Score(ctx context.Context, from sim.State, plans *sim.Plans, scores []float64) error {
	return m.pool.Score(ctx, plans, m.cost, scores, func(ctx context.Context, p *worker.Process, n int, candidates []byte) ([]byte, error) {
		return p.Call(ctx, worker.Request{
			Header: map[string]any{"op": "score", "blocks": plans.Blocks, "hold": plans.Hold},
			Body:   append(worker.AppendFloats(nil, from.X...), candidates...), Units: worker.Units(n), Limit: 8 * n,
		}, nil)
	})
}

// Constants runs f, and returns those of the named globals that exist, each as an int64, a
// float64, a bool, a string, nil or a []any of such values.
func Constants(ctx context.Context, f source.File, o Options, names ...string) (map[string]any, error) {
	var reply struct{ Constants map[string]constant }
	pool, err := open(ctx, f, o, func(ctx context.Context, p *worker.Process, load worker.Request) error {
		if _, err := p.Call(ctx, load, nil); err != nil {
			return err
		}
		_, err := p.Call(ctx, worker.Request{Header: map[string]any{"op": "constants", "names": append([]string{}, names...)}}, &reply)
		return err
	})
	if err != nil {
		return nil, err
	}
	values := map[string]any{}
	for name, c := range reply.Constants {
		values[name] = c.value
	}
	return values, pool.Close()
}

// A constant arrives as JSON, in which a float is {"float": text} so that it can be infinite.
type constant struct{ value any }

func (c *constant) UnmarshalJSON(data []byte) (err error) {
	switch data[0] {
	case '[':
		var items []constant
		err = json.Unmarshal(data, &items)
		list := make([]any, len(items))
		for i, item := range items {
			list[i] = item.value
		}
		c.value = list
	case '{':
		var boxed struct{ Float string }
		if err = json.Unmarshal(data, &boxed); err == nil {
			c.value, err = strconv.ParseFloat(boxed.Float, 64)
		}
	case '"', 't', 'f', 'n':
		err = json.Unmarshal(data, &c.value)
	default:
		c.value, err = strconv.ParseInt(string(data), 10, 64)
	}
	return err
}
