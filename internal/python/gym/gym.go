// Package gym makes a Gymnasium environment a world. The environment is trusted, and not confined.
//
// A state's handle holds its whole history and, where that has been found faithful, a snapshot.
// So any worker can restore any state, and workers hold nothing that must be freed.
//
// Its generators are seeded from each step's [sim.Noise]. That nothing else varies, and that
// restoring is faithful, is tested on opening and then on a sample of all steps. It is not proved.
package gym

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"maps"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ringfence/ringfence/internal/python/cpython"
	"github.com/ringfence/ringfence/internal/python/worker"
	"github.com/ringfence/ringfence/sim"
)

//go:embed *.py
var scripts embed.FS

// A World is an environment running in a pool of workers. It is safe for concurrent use.
type World struct {
	pool  *worker.Pool
	found findings
	// stepTime is the cost of a step, if the user has stated it.
	stepTime time.Duration
	// replay is why states are restored by replay, or nil while snapshots serve.
	replay atomic.Pointer[string]
}

// A recipe tells a worker how to run the environment. The first worker completes it.
type recipe struct {
	ID          string            `json:"id"`
	Kwargs      map[string]string `json:"kwargs"`
	Narrow      bool              `json:"narrow"`      // it takes actions only as float32, or as Python's int
	Rounds      bool              `json:"rounds"`      // it keeps no more of an action than a float32 holds
	Independent bool              `json:"independent"` // instances in one process share no state
	Moving      []string          `json:"moving"`      // large attributes that snapshots must hold
	Mask        string            `json:"mask"`        // where it gives the action mask that it enforces
	Replay      string            `json:"replay"`      // why there are no snapshots
}

// findings are what the first worker learns by trying the environment out.
type findings struct {
	Recipe        recipe
	About         string
	Signature     sim.Signature
	Actions       []sim.Range
	Horizon       int
	HorizonReason string `json:"horizon_reason"`
	Truncates     bool
	InnerBounds   bool `json:"inner_bounds"`
	Epsilon       []float64
	Cost          float64
	Draws         bool
}

// Open makes the environment id, which may have the form module:Env-v0 or module:Class, with the
// module in the current folder, or else file.py or file.py:Class. The kwargs are read as Python
// literals, or else as text, and go to gym.make; but restore=replay forbids snapshots, and step_time
// states the cost of a step. Of the options, only Python and Timeout apply.
func Open(ctx context.Context, id string, kwargs map[string]string, o cpython.Options) (*World, error) {
	w := &World{found: findings{Recipe: recipe{ID: id, Kwargs: map[string]string{}, Moving: []string{}}}}
	maps.Copy(w.found.Recipe.Kwargs, kwargs)
	if kwargs["restore"] == "replay" {
		delete(w.found.Recipe.Kwargs, "restore")
		w.found.Recipe.Replay = "the knob restore asks for it"
	}
	var err error
	if text, ok := kwargs["step_time"]; ok {
		delete(w.found.Recipe.Kwargs, "step_time")
		if w.stepTime, err = time.ParseDuration(text); err != nil || w.stepTime <= 0 || w.stepTime > time.Hour {
			return nil, fmt.Errorf("%s: the knob step_time takes a time, such as 2ms or 150us, not %.40q", Name(id), text)
		}
	}
	w.pool, err = worker.Open(ctx, worker.Config{
		Name: Name(id), Python: o.Python, Trust: true, Timeout: o.Timeout, Folder: ".", Load: w.load,
		Modules: worker.Modules(scripts, "ringfence_gym"),
	})
	if err != nil {
		return nil, err
	}
	if reason := w.found.Recipe.Replay; reason != "" {
		w.replay.Store(&reason)
	}
	return w, nil
}

// Name returns an id as the user wrote it.
func Name(id string) string {
	if strings.Contains(id+":", ".py:") {
		return id
	}
	return "gym:" + id
}

// load runs alone the first time, inside [Open], and after that only reads w.
func (w *World) load(ctx context.Context, p *worker.Process, timeout time.Duration) error {
	var reply any
	examine := w.found.Horizon == 0
	if examine {
		reply = &w.found
	}
	header := map[string]any{"op": "open", "recipe": w.found.Recipe, "examine": examine}
	_, err := p.Call(ctx, worker.Request{Header: header, Units: unbounded, Timeout: timeout}, reply)
	return err
}

// Close kills the workers.
func (w *World) Close() error { return w.pool.Close() }

// Spec describes the environment's episodes.
func (w *World) Spec() sim.Spec {
	found := &w.found
	return sim.Spec{
		Signature: found.Signature, Horizon: found.Horizon, Truncates: found.Truncates, Actions: found.Actions,
		Rounding: sim.Rounding{Epsilon: found.Epsilon, Unrounder: w}, About: found.About,
	}
}

// Restoring says in one line how states are restored, and where the horizon comes from.
func (w *World) Restoring() string {
	how := "from snapshots, checked against reset and replay"
	if reason := w.replay.Load(); reason != nil {
		how = "by reset and replay, because " + worker.Clean(*reason)
	}
	return fmt.Sprintf("states are restored %s; %s", how, w.Episodes())
}

// Episodes says where the horizon and the bounds of actions come from.
func (w *World) Episodes() string {
	line := fmt.Sprintf("the horizon of %d steps is %s", w.found.Horizon, w.found.HorizonReason)
	if w.found.InnerBounds {
		line += "; actions are drawn within the bounds of the wrapped environment, as the wrapper has none"
	}
	return line
}

// Traits implements [sim.Engine].
func (w *World) Traits() sim.Traits {
	// Outside a score, outcomes are sent back, some states are saved, and a sample is replayed.
	const restoreCost = 15 * time.Microsecond
	t := sim.Traits{Engine: "cpython", StepCost: w.StepCost(), RestoreCost: restoreCost, Opaque: true, Draws: w.found.Draws}
	if w.found.Recipe.Mask != "" {
		t.Lister = w
		t.RestoreCost *= 4 // the sampler and the comparison each restore the state for its mask
	}
	return t
}

// StepCost is estimated from the calls that one step makes. Under replay it includes a share of
// the steps that lead up to an imagined rollout.
func (w *World) StepCost() time.Duration {
	const lookahead = 40
	cost := cmp.Or(w.stepTime, time.Duration(w.found.Cost))
	if w.found.Recipe.Replay != "" {
		cost *= time.Duration(2 + w.found.Horizon/2/lookahead)
	}
	return cost
}
