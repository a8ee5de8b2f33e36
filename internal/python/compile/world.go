package compile

import (
	"cmp"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/worldspec"
	"github.com/ringfence/ringfence/sim"
)

// Pair compiles a world, and a model of it.
func Pair(world, model source.File) (spec sim.Spec, worldProgram, modelProgram *graph.Program, err error) {
	if spec, worldProgram, err = World(world); err == nil {
		modelProgram, err = Program(model, spec.Signature)
	}
	return spec, worldProgram, modelProgram, err
}

// World compiles a world file. A component stays an Integer only if every step keeps it one:
// a velocity that starts at 0 is a float from then on.
// A game also gets numbers for any foreign moves.
func World(f source.File, foreign ...any) (sim.Spec, *graph.Program, error) {
	spec, err := worldSpec(f, foreign)
	if err != nil {
		return spec, nil, err
	}
	for {
		var p *graph.Program
		err := load(f, func(m *machine) { p, spec.Hidden = m.newTransition(spec.Signature, true).world() })
		if err != nil {
			return spec, nil, err
		}
		settled := true
		for j, kind := range spec.State.Kinds {
			if kind == sim.Integer && !p.NextIsInt[j] {
				spec.State.Kinds[j], settled = sim.Float64, false
			}
		}
		if settled {
			return spec, p, nil
		}
	}
}

func worldSpec(f source.File, foreign []any) (spec sim.Spec, err error) {
	var specErr error
	err = load(f, func(m *machine) {
		if apply, _ := m.role("apply"); apply != nil && !m.globals.has("START") {
			spec = m.gameSpec(m.constants(worldspec.GameNames...), foreign)
			return
		}
		legal, _ := m.role("legal")
		spec, specErr = worldspec.Parse(f.Name, m.constants(worldspec.Names...), legal != nil)
	})
	return spec, cmp.Or(err, specErr)
}
