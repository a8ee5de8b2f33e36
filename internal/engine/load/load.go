package load

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/engine/stepper"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile"
	"github.com/ringfence/ringfence/internal/python/cpython"
	"github.com/ringfence/ringfence/internal/python/gym"
	"github.com/ringfence/ringfence/internal/python/worldspec"
	"github.com/ringfence/ringfence/sim"
)

// CPython is the engine of whatever does not compile.
const CPython = "cpython"

// Engines lists what Options.Engine may force.
var Engines = []string{"native", "portable", CPython, "avx2", "avx512"}

// Options say how to run Python.
type Options struct {
	Engine string // "" takes the fastest that fits
	Python cpython.Options
}

// Check reports options that make no sense.
func (o Options) Check() error {
	if o.Engine != "" && !slices.Contains(Engines, o.Engine) {
		return source.Unknown("engine", o.Engine, Engines)
	}
	return nil
}

// Loaded is a model that is ready to run. It is an [io.Closer] if it holds processes.
type Loaded struct {
	Model  sim.Model
	Engine string
	Note   string // why it is off the fast path, or how a simulator is restored
}

// Model loads a model for states and actions of these shapes.
func Model(ctx context.Context, s Script, sig sim.Signature, o Options) (Loaded, error) {
	if o.Engine == CPython {
		return interpret(ctx, s, sig, o, nil)
	}
	p, err := compile.Program(s.File, sig)
	switch {
	case err == nil:
		return run(p, s, sig, o)
	case !isUnsupported(err):
		return Loaded{}, err
	case o.Engine != "":
		return Loaded{}, fmt.Errorf("%w; without --engine %s it would run in CPython", err, o.Engine)
	}
	return interpret(ctx, s, sig, o, err)
}

// World loads a world file. A world is trusted, and it is compiled whenever it can be.
func World(ctx context.Context, s Script, o Options) (Loaded, sim.Spec, error) {
	o.Python.Trust, o.Python.Dir = true, s.Dir
	if o.Engine == CPython {
		o.Engine = ""
	}
	spec, p, why := compile.World(s.File)
	if why == nil {
		loaded, err := run(p, s, spec.Signature, o)
		return loaded, spec, err
	}
	if !isUnsupported(why) {
		return Loaded{}, spec, why
	}
	constants, err := cpython.Constants(ctx, s.File, o.Python, worldspec.Names...)
	if err == nil {
		spec, err = worldspec.Parse(s.Name, constants)
	}
	if err != nil {
		return Loaded{}, spec, err
	}
	loaded, err := interpret(ctx, s, spec.Signature, o, why)
	loaded.Note = "it runs in CPython, because of " + loaded.Note
	return loaded, spec, err
}

// Gym loads a Gymnasium environment. Its knobs are arguments of gymnasium.make.
func Gym(ctx context.Context, n Name, o Options) (Loaded, sim.Spec, error) {
	arguments := map[string]string{}
	for _, s := range n.Settings {
		arguments[s.Knob] = s.Value
	}
	env, err := gym.Open(ctx, n.ID, arguments, o.Python)
	if err != nil {
		return Loaded{}, sim.Spec{}, err
	}
	w := sim.World{Model: env, Spec: env.Spec()}
	if err := w.Complete(); err != nil {
		return Loaded{}, w.Spec, errors.Join(fmt.Errorf("gym:%s: %w", n.ID, err), env.Close())
	}
	return Loaded{env, CPython, env.Restoring()}, w.Spec, nil
}

func isUnsupported(err error) bool {
	_, ok := errors.AsType[*compile.Unsupported](err)
	return ok
}

func run(p *graph.Program, s Script, sig sim.Signature, o Options) (Loaded, error) {
	m, err := stepper.New(p, stepper.Engine(o.Engine))
	if err != nil {
		return Loaded{}, err
	}
	if !slices.ContainsFunc(p.Raises, func(r graph.Raise) bool { return r.Escape }) {
		return Loaded{Model: m, Engine: m.Traits().Engine}, nil
	}
	open := func(ctx context.Context, why error) (Loaded, error) { return interpret(ctx, s, sig, o, why) }
	return Loaded{Model: &escaping{Model: m, open: open}, Engine: m.Traits().Engine}, nil
}

func interpret(ctx context.Context, s Script, sig sim.Signature, o Options, why error) (Loaded, error) {
	o.Python.Dir = s.Dir
	m, err := cpython.Open(ctx, s.File, sig, o.Python)
	var note string
	if why != nil {
		note = why.Error()
	}
	switch {
	case err != nil && note != "":
		return Loaded{}, fmt.Errorf("%w (it needs CPython because of %s)", err, note)
	case err != nil:
		return Loaded{}, err
	}
	return Loaded{m, CPython, note}, nil
}
