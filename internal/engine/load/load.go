package load

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/engine/stepper"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile"
	conventions "github.com/ringfence/ringfence/internal/python/convention"
	"github.com/ringfence/ringfence/internal/python/cpython"
	"github.com/ringfence/ringfence/internal/python/envspec"
	"github.com/ringfence/ringfence/sim"
)

// CPython is the engine of whatever does not compile.
const CPython = "cpython"

// Engines lists what Options.Engine may force.
var Engines = []string{"native", "portable", CPython, "avx2", "avx512", "neon"}

// Options say how to run Python.
type Options struct {
	Engine string // "" takes the fastest that fits
	Python cpython.Options
	// Brief is for a model that will take only a few steps, and is worth neither machine code nor a
	// process. It has to compile, and a step that only CPython could follow counts as a crash.
	Brief bool
	Moves []any // that a game is to know beside its own; see [UnknownMoves]
}

// Check reports options that make no sense.
func (o Options) Check() error {
	if o.Engine != "" && !slices.Contains(Engines, o.Engine) {
		return source.Unknown("engine", o.Engine, Engines)
	}
	return nil
}

// compiledEngine returns the engine for what is compiled in any case, as a world is.
func (o Options) compiledEngine() stepper.Engine {
	if o.Engine == CPython {
		return ""
	}
	return stepper.Engine(o.Engine)
}

// Loaded is a model that is ready to run. It is an [io.Closer] if it holds processes.
type Loaded struct {
	Model sim.Model
	Note  string // why it is off the fast path, what state it keeps, or how a simulator is restored

	// A compiled Gymnasium environment has its description, and the world that it would be in CPython.
	Env         *envspec.Env
	Interpreted *sim.World
}

// Model loads a model for states and actions of these shapes.
func Model(ctx context.Context, s Script, sig sim.Signature, o Options) (Loaded, error) {
	return loader{s, sig, o}.load(ctx)
}

// Variant loads a world's own text, perhaps with a knob changed, as a model of it. If the world
// keeps hidden state, the variant shares that, and so it must be compiled just when the world is.
func Variant(ctx context.Context, s Script, w sim.World, o Options) (Loaded, error) {
	o.Python.Trust, o.Python.Role = true, cpython.AsVariant
	l := loader{s, w.Signature, o}
	if !sim.TraitsOf(w.Model).Opaque {
		return l.load(ctx)
	}
	if len(w.Hidden) == 0 {
		return l.interpret(ctx, nil)
	}
	p, err := compile.Variant(s.File, w.Spec)
	if err != nil {
		return Loaded{}, fmt.Errorf("%w (it must compile, to share the world's %s)", err, w.Hidden[0].Name)
	}
	return l.run(ctx, p)
}

// World loads a world file. A world is trusted, and it is compiled whenever it can be.
func World(ctx context.Context, s Script, o Options) (Loaded, sim.Spec, error) {
	o.Python.Trust, o.Python.Role = true, cpython.AsWorld
	o.Python.Dir = s.Dir
	spec, p, why := compile.World(s.File, o.Moves...)
	var loaded Loaded
	var err error
	switch {
	case isUnsupported(why):
		if spec, err = cpython.Spec(ctx, s.File, o.Python, o.Moves...); err == nil {
			loaded, err = loader{s, spec.Signature, o}.interpret(ctx, why)
			loaded.Note = "not compiled because of " + loaded.Note
		}
	case why != nil:
		err = why
	default:
		if spec.Players != nil && mayHide(s.Text) { // only trial games can tell
			err = cpython.CheckViews(ctx, s.File, o.Python)
		}
		if err == nil {
			loaded, err = loader{s, spec.Signature, o}.run(ctx, p)
		}
	}
	spec.Lister = sim.TraitsOf(loaded.Model).Lister
	return loaded, spec, err
}

// UnknownMoves returns what a model of a game lists in some states, and the signature has no number for.
// A graph does not keep that, so it asks CPython, and finds none if that fails.
func UnknownMoves(ctx context.Context, s Script, sig sim.Signature, states [][]float64, o Options) []any {
	o.Python.Dir = s.Dir
	m, err := cpython.Open(ctx, s.File, sig, o.Python)
	if err != nil {
		return nil
	}
	defer m.Close()
	moves, _ := m.UnknownMoves(ctx, states)
	return moves
}

func mayHide(text string) bool {
	return slices.ContainsFunc(conventions.Game["views"], func(name string) bool { return strings.Contains(text, name) })
}

func isUnsupported(err error) bool {
	_, ok := errors.AsType[*compile.Unsupported](err)
	return ok
}

// A loader puts one script on an engine.
type loader struct {
	Script
	sig     sim.Signature
	options Options
}

func (l loader) load(ctx context.Context) (Loaded, error) {
	if l.options.Engine == CPython {
		return l.interpret(ctx, nil)
	}
	p, err := compile.Program(l.File, l.sig)
	switch {
	case err == nil && l.options.Brief:
		m, err := stepper.New(p, "portable")
		return Loaded{Model: m}, err
	case err == nil:
		return l.run(ctx, p)
	case !isUnsupported(err) || l.options.Brief:
		return Loaded{}, err
	case l.options.Engine != "":
		return Loaded{}, fmt.Errorf("%w; without --engine %s it would run in CPython", err, l.options.Engine)
	}
	return l.interpret(ctx, err)
}

func (l loader) run(ctx context.Context, p *graph.Program) (Loaded, error) {
	m, err := newEscaping(p, l.options.compiledEngine(), l.interpret)
	if err != nil {
		return Loaded{}, err
	}
	// CPython cannot take over hidden variables, so beside those an escape stays a fault.
	if len(p.Hidden) > 0 || !slices.ContainsFunc(p.AllRaises(), func(r graph.Raise) bool { return r.Escape }) {
		return Loaded{Model: m.Model, Note: p.Forgets}, nil
	}
	m.redraws = len(p.Draws) > 0
	for x := 0.0; m.redraws && x <= 2; x++ { // most such escapes show in any state
		from := sim.State{X: slices.Repeat([]float64{x}, p.StateSize)}
		if why := m.escapesByChance(ctx, from, slices.Repeat([]float64{min(x, 1)}, p.ActionSize), 512); why != nil {
			return l.interpret(ctx, why)
		}
	}
	return Loaded{Model: m, Note: p.Forgets}, nil
}

func (l loader) interpret(ctx context.Context, why error) (Loaded, error) {
	l.options.Python.Dir = l.Dir
	m, err := cpython.Open(ctx, l.File, l.sig, l.options.Python)
	if err != nil && why != nil {
		err = fmt.Errorf("%w (it needs CPython because of %v)", err, why) //nolint:errorlint // it is not the cause
	}
	if err != nil {
		return Loaded{}, err
	}
	var notes []string
	if why != nil {
		notes = append(notes, why.Error())
	}
	if m.Kept() != "" && l.options.Python.Role == cpython.AsModel {
		notes = append(notes, m.Kept()+", which is not carried from one transition to the next")
	}
	return Loaded{Model: m, Note: strings.Join(notes, "; ")}, nil
}
