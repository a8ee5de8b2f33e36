package load

import (
	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile"
	"github.com/ringfence/ringfence/sim"
)

// Compile gives the graphs of a world and a model. It never runs Python.
func Compile(world, model source.File) (spec sim.Spec, worldProgram, modelProgram *graph.Program, err error) {
	if spec, err = compileSpec(world); err == nil {
		worldProgram, err = settleKinds(world, &spec)
	}
	if err == nil {
		modelProgram, err = compile.Program(model, spec.Signature)
	}
	return spec, worldProgram, modelProgram, err
}

func compileSpec(f source.File) (sim.Spec, error) {
	constants, err := compile.Constants(f, specNames...)
	if err != nil {
		return sim.Spec{}, err
	}
	return parseSpec(f.Name, constants)
}

// settleKinds compiles a world. A component stays an Integer only if every step keeps it one:
// a velocity that starts at 0 is a float from then on.
func settleKinds(f source.File, spec *sim.Spec) (*graph.Program, error) {
	for {
		p, err := compile.Program(f, spec.Signature)
		if err != nil {
			return nil, err
		}
		settled := true
		for j, kind := range spec.State.Kinds {
			if kind == sim.Integer && !p.NextIsInt[j] {
				spec.State.Kinds[j], settled = sim.Float64, false
			}
		}
		if settled {
			return p, nil
		}
	}
}
