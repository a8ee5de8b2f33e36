package ringfence

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/data/logs"
	"github.com/ringfence/ringfence/internal/engine/load"
	"github.com/ringfence/ringfence/internal/measure/diagnose"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A LogLayout is a library's way to store transitions, such as "rlds". [LogLayouts] lists them.
type LogLayout string

// LogLayouts returns the layouts that a log may have.
func LogLayouts() []LogLayout {
	return lists.Map(logs.Layouts(), func(name string) LogLayout { return LogLayout(name) })
}

// LogOptions describe a gate on a log.
type LogOptions struct {
	Load LoadOptions
	// Tolerance is by default 1e-5 plus 1e-5 relative, or 1e-9 for float64 arrays, and then the
	// rounding of numbers that were printed to few digits is allowed for as well.
	Tolerance       sim.Tolerance
	Counterexamples int // how many to keep; by default 5
	// Dynamics, if set, is the model. It is written in Go, and the model's path only names it.
	Dynamics sim.Model

	// World, if set, gives the spaces of states and actions, and the bounds of scaled actions.
	// It is never stepped as the truth.
	World *World
	// Layout is by default found from the names of the columns.
	Layout LogLayout
	// Columns overrides the layout for some roles. An empty list leaves a role out.
	Columns map[results.Role][]string
	// ActionBounds says that the actions were scaled to [-1, 1] from these ranges: one for all
	// components, or one for each.
	ActionBounds []sim.Range
}

// A LogResult says how a model fared on a log. Its rollouts are the log's episodes.
type LogResult struct {
	Subject
	results.Gate
	Diagnosis results.Diagnosis `json:"diagnosis"`
	Log       results.Log       `json:"log"`
	Note      string            `json:"note"` // what a log cannot tell
}

// GateLog compares the Python model in one file with the transitions recorded in another: JSON,
// CSV, NPZ, Parquet or HDF5, or a dataset's folder. The log is streamed. A doubt about what it
// means is an error, and not a failure of the model.
func GateLog(ctx context.Context, modelPath, logPath string, o LogOptions) (*LogResult, error) {
	keep, err := GateOptions{Counterexamples: o.Counterexamples}.keep()
	if err = errors.Join(err, o.Load.internal().Check()); err != nil {
		return nil, err
	}
	open, err := o.opener(ctx, modelPath)
	if err != nil {
		return nil, err
	}
	reading := logs.Options{Layout: string(o.Layout), Columns: o.Columns, ActionBounds: o.ActionBounds, Python: o.Load.Python}
	if o.World != nil {
		reading.World = &o.World.Spec
	}
	log, err := logs.Open(ctx, logPath, reading)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	for {
		m, err := openFitting(ctx, log, open)
		if err != nil {
			return nil, err
		}
		options := gate.LogOptions{Keep: keep, Printed: len(o.Tolerance.Abs)+len(o.Tolerance.Rel) == 0, Sample: new(gate.Sample)}
		state := log.Signature.State
		if options.Tolerance, err = resolveTolerance(o.Tolerance, log.Tolerance.For(m.Sim, state), state.Size()); err != nil {
			return nil, errors.Join(err, m.Close())
		}
		about := Subject{Model: modelPath, World: logPath, Engine: m.Engine, EngineNote: m.Note}
		r := &LogResult{Subject: about, Note: results.LogLimit}
		r.Gate, r.Log, err = gate.Log(ctx, log, m.Sim, options)
		if spec := (sim.Spec{Signature: log.Signature}); err == nil {
			p := diagnose.Problem{World: sim.World{Spec: spec}, Model: m.Sim, Source: m.Source, Sample: options.Sample}
			p.Tolerance, p.Edit = r.Tolerance, editor(spec, m, r.Tolerance)
			r.Diagnosis, err = diagnose.Run(ctx, p)
			r.Diagnosis = diagnose.Join(r.Diagnosis, diagnose.Chance(spec, m.Sim, m.Source, r.Chance))
		}
		_ = m.Close() // its answers are already in
		if err == nil {
			return r, nil
		}
		if !errors.Is(err, logs.ErrRestart) {
			return nil, err
		}
	}
}

// An opener loads a model for states and actions of some shape.
type opener func(sim.Signature) (*Model, error)

func (o LogOptions) opener(ctx context.Context, path string) (opener, error) {
	if o.Dynamics != nil {
		return func(sim.Signature) (*Model, error) { return NewModel(path, o.Dynamics), nil }, nil
	}
	if w := o.World; w != nil && slices.Contains(WorldModels, path) {
		if sim.TraitsOf(w.Sim).Opaque || len(w.Spec.Hidden) > 0 {
			return nil, fmt.Errorf("%s cannot step from a logged observation, so %q cannot be held to a log", w.Name, path)
		}
		return func(sim.Signature) (*Model, error) { return w.OpenModel(ctx, path) }, nil
	}
	script, err := load.ReadScript(path)
	return func(sig sim.Signature) (*Model, error) {
		return openScript(ctx, path, script, sig, o.Load.internal())
	}, err
}

// openFitting opens the model in the first reading of the log in which it gets through the first
// row. If there is none, its crashes are reported for the plainest reading.
func openFitting(ctx context.Context, log *logs.Log, open opener) (*Model, error) {
	signatures := log.Signatures()
	if len(signatures) == 1 {
		return open(signatures[0])
	}
	for _, signature := range signatures {
		m, err := open(signature)
		if errors.Is(err, sim.ErrTimeout) {
			return nil, err
		} else if err != nil {
			continue
		}
		first := log.First()
		err = m.Sim.Step(ctx, first)
		if err == nil && first.Fault[0] == nil {
			return m, nil
		}
		_ = m.Close() // it has answered all that it will
		if err != nil {
			return nil, err
		}
	}
	return open(signatures[0])
}
