package compile_test

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile"
	"github.com/ringfence/ringfence/sim"
)

func layout(form sim.Form, kind sim.Kind, size int) sim.Layout {
	return sim.Layout{Form: form, Kinds: slices.Repeat([]sim.Kind{kind}, size)}
}

// floats is the signature of a world file with one action.
func floats(stateSize int) sim.Signature {
	return sim.Signature{State: layout(sim.List, sim.Float64, stateSize), Action: layout(sim.Scalar, sim.Float64, 1)}
}

func compileArtifact(a testenv.Artifact) (*graph.Program, error) {
	size := 4
	if strings.HasPrefix(a.World, "cart") || strings.HasPrefix(a.World, "pendulum") {
		size = 2
	}
	return compile.Program(source.File{Name: a.ID, Text: a.Code}, floats(size))
}

func TestCorpusCompiles(t *testing.T) {
	for _, a := range testenv.Corpus(t) {
		_, err := compileArtifact(a)
		if loads := a.Failures != nil; loads != (err == nil) || errors.As(err, new(*compile.Unsupported)) {
			t.Errorf("%s: CPython loads it: %v; compiling gives: %v", a.ID, loads, err)
		}
	}
}

func BenchmarkCorpus(b *testing.B) {
	corpus := testenv.Corpus(b)
	for i := 0; b.Loop(); i++ {
		_, _ = compileArtifact(corpus[i%len(corpus)])
	}
}

func TestGymnasiumSamplesCompile(t *testing.T) {
	discrete := layout(sim.Scalar, sim.Integer, 1)
	for environment, sig := range map[string]sim.Signature{
		"cliffwalking": {State: discrete, Action: discrete},
		"mountaincar":  {State: layout(sim.Array, sim.Float32, 2), Action: discrete},
		"pendulum":     {State: layout(sim.Array, sim.Float32, 3), Action: layout(sim.Array, sim.Float32, 1)},
	} {
		paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "gym/models"), environment+"*.py"))
		if len(paths) == 0 {
			t.Errorf("there is no model of %s", environment)
		}
		for _, path := range paths {
			f, err := source.Read(path)
			if err == nil {
				_, err = compile.Program(f, sig)
			}
			if err != nil {
				t.Error(err)
			}
		}
	}
}
