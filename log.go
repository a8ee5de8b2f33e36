package ringfence

import (
	"context"
	"errors"

	"github.com/ringfence/ringfence/internal/data/logs"
	"github.com/ringfence/ringfence/internal/engine/load"
	"github.com/ringfence/ringfence/sim"
)

// LogOptions describe a gate on a log.
type LogOptions struct {
	Load            LoadOptions
	Tolerance       sim.Tolerance // by default 1e-5 plus 1e-5 relative, or 1e-9 for float64 arrays
	Counterexamples int           // how many to keep; by default 5
	// Dynamics, if set, is the model. It is written in Go, and the model's path only names it.
	Dynamics sim.Model
}

// A LogResult says how a model fared on a log. Its rollouts are the log's episodes.
type LogResult struct {
	Subject
	logs.Result
	Note string `json:"note"` // what a log cannot tell
}

// GateLog compares the Python model in one file with the transitions recorded in another: JSON
// Lines, CSV or NPZ. The log is streamed, and the model is given the shapes found in it.
func GateLog(ctx context.Context, modelPath, logPath string, o LogOptions) (*LogResult, error) {
	keep, err := GateOptions{Counterexamples: o.Counterexamples}.keep()
	if err = errors.Join(err, o.Load.internal().Check()); err != nil {
		return nil, err
	}
	open := func(sim.Signature) (*Model, error) { return NewModel(modelPath, o.Dynamics), nil }
	if o.Dynamics == nil {
		script, err := load.ReadScript(modelPath)
		if err != nil {
			return nil, err
		}
		open = func(sig sim.Signature) (*Model, error) {
			return openScript(ctx, modelPath, script, sig, o.Load.internal())
		}
	}
	log, err := logs.Open(ctx, logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	tolerance, err := resolveTolerance(o.Tolerance, log.Tolerance, log.Signature.State.Size())
	if err != nil {
		return nil, err
	}
	for {
		m, err := openFitting(ctx, log, open)
		if err != nil {
			return nil, err
		}
		result, err := log.Gate(ctx, m.Sim, tolerance, keep)
		_ = m.Close() // its answers are already in
		if err == nil {
			about := Subject{Model: modelPath, World: logPath, Engine: m.Engine, EngineNote: m.Note}
			return &LogResult{about, result, "unknown: play cost needs a simulator (--world), and a log shows only the actions that were taken"}, nil
		} else if !errors.Is(err, logs.ErrRestart) {
			return nil, err
		}
	}
}

// openFitting opens the model in the first reading of the log that it can take. If there is none,
// its crashes are reported for the plainest reading.
func openFitting(ctx context.Context, log *logs.Log, open func(sim.Signature) (*Model, error)) (*Model, error) {
	signatures := log.Signatures()
	for i := 0; i < len(signatures) && len(signatures) > 1; i++ {
		m, err := open(signatures[i])
		if errors.Is(err, sim.ErrTimeout) {
			return nil, err
		} else if err != nil {
			continue
		}
		takes, err := log.Takes(ctx, m.Sim)
		if takes && err == nil {
			return m, nil
		}
		_ = m.Close() // it has answered all that it will
		if err != nil {
			return nil, err
		}
	}
	return open(signatures[0])
}
