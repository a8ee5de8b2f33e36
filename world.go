package ringfence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/ringfence/ringfence/internal/engine/lanes"
	"github.com/ringfence/ringfence/internal/engine/load"
	"github.com/ringfence/ringfence/internal/measure/precision"
	"github.com/ringfence/ringfence/internal/measure/shape"
	"github.com/ringfence/ringfence/internal/python/envspec"
	"github.com/ringfence/ringfence/internal/python/knob"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A World is the truth: a model, and the rules of an episode in it. Close it after use.
type World struct {
	Model
	Spec sim.Spec

	env     *envspec.Env // of a compiled Gymnasium environment
	options load.Options
	liftBan func() // on machine code, under the portable engine
}

// Close ends any CPython processes that the world started.
func (w *World) Close() error {
	if w.liftBan != nil {
		w.liftBan()
	}
	return w.Model.Close()
}

// OpenWorld loads a built-in world, a world file or "gym:ID", each optionally followed by
// ":knob=value,...". The options also apply to the models that the world opens.
func OpenWorld(ctx context.Context, name string, o LoadOptions) (*World, error) {
	options := o.internal()
	if err := options.Check(); err != nil {
		return nil, err
	}
	return openWorld(ctx, name, options)
}

func openWorld(ctx context.Context, name string, options load.Options) (*World, error) {
	parsed, err := load.ParseName(name)
	if err != nil {
		return nil, err
	}
	var (
		script load.Script
		loaded load.Loaded
		spec   sim.Spec
	)
	if parsed.Gym {
		loaded, spec, err = load.Gym(ctx, parsed, options)
	} else if script, err = parsed.Script(); err == nil {
		loaded, spec, err = load.World(ctx, script, options)
	}
	if err != nil {
		return nil, err
	}
	options.Python.Noisy = sim.TraitsOf(loaded.Model).Draws
	w := &World{Model: *loadedModel(name, script, loaded), Spec: spec, env: loaded.Env, options: options}
	if Engine(options.Engine) == Portable {
		w.liftBan = sync.OnceFunc(lanes.BanNative())
	}
	// A simulator is measured in CPython, so that its tolerance does not depend on its engine.
	rounding, err := precision.Measure(ctx, *cmp.Or(loaded.Interpreted, new(w.Truth())))
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	w.Spec.Rounding.Epsilon, w.Spec.Rounding.Tolerance = rounding.Epsilon, rounding.Tolerance
	return w, nil
}

// NewWorld wraps a truth written in Go. Its spec needs Horizon, Actions and Start.
func NewWorld(name string, dynamics sim.Model, spec sim.Spec) (*World, error) {
	w := sim.World{Model: dynamics, Spec: spec}
	if err := w.Complete(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &World{Model: *NewModel(name, dynamics), Spec: w.Spec}, nil
}

// WorldModels are the model names that stand for a variant of the world, and not for a file.
var WorldModels = []string{"truth", "blind", "filled"}

// OpenModel loads a Python file as a model of this world. The names "truth", "blind" and "filled"
// stand for the world itself, and for the world with its knob MODE set to that word.
func (w *World) OpenModel(ctx context.Context, name string) (*Model, error) {
	if !slices.Contains(WorldModels, name) {
		script, err := load.ReadScript(name)
		if err != nil {
			return nil, err
		}
		return openScript(ctx, name, script, w.Spec.Signature, w.options)
	}
	script, options := load.Script{File: w.Source, Dir: w.dir}, w.options
	switch {
	case name == "truth" && (options.Engine != load.CPython || w.Source.Text == ""):
		return &Model{Name: name, Source: w.Source, Engine: w.Engine, Note: w.Note, Sim: w.Sim, dir: w.dir}, nil
	case w.Source.Text == "":
		return nil, fmt.Errorf("the model %q needs a world file with a constant MODE, which %s is not", name, w.Name)
	case name != "truth":
		var err error
		if script.File, err = knob.Set(w.Source, "MODE", name); err != nil {
			return nil, fmt.Errorf("the model %q needs a world with a constant MODE: %w", name, err)
		}
	}
	loaded, err := load.Variant(ctx, script, w.Truth(), options)
	if err != nil {
		return nil, err
	}
	m := loadedModel(name, script, loaded)
	m.isMode = name != "truth"
	return m, nil
}

// ParseModel loads Python text as a model of this world. It has no folder to read or import from.
func (w *World) ParseModel(ctx context.Context, f Source) (*Model, error) {
	return openScript(ctx, f.Name, load.Script{File: f}, w.Spec.Signature, w.options)
}

// WithPlain calls use with the world's plain dynamics, which are its "blind" model, or with nil if
// it has none.
func (w *World) WithPlain(ctx context.Context, use func(plain sim.Model) error) error {
	if !w.offersBlind() {
		return use(nil)
	}
	blind, err := w.OpenModel(ctx, "blind")
	if err != nil {
		return err
	}
	defer blind.Close()
	return use(blind.Sim)
}

// offersBlind reports whether the world's file has a knob MODE that holds a word, and names blind
// as one. A file may well have a MODE of its own, in another sense.
func (w *World) offersBlind() bool {
	knobs, _ := knob.List(w.Source) // it has already been parsed, or is empty
	return strings.Contains(w.Source.Text, "blind") && slices.ContainsFunc(knobs, func(k knob.Knob) bool {
		return strings.EqualFold(k.Name, "MODE") && strings.ContainsAny(k.Value, `"'`)
	})
}

func (w *World) classify(ctx context.Context, m *Model) (class results.Class, err error) {
	if w.Spec.Lister != nil {
		return "", nil
	}
	err = w.WithPlain(ctx, func(plain sim.Model) error {
		class, err = shape.Classify(ctx, w.Truth(), m.Sim, plain)
		return err
	})
	return class, err
}

// refuseListed is the error of something that takes every action to be allowed in every state.
func (w *World) refuseListed(what string) error {
	return fmt.Errorf("%s does not apply to %s, which is a game or has legal actions; use gate, reach, play or audit", what, w.Name)
}

// Truth returns the world as the batch interface sees it.
func (w *World) Truth() sim.World { return sim.World{Model: w.Sim, Spec: w.Spec} }
