package compile_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/engine/lanes/lanestest"
	"github.com/ringfence/ringfence/internal/engine/stepper"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile"
	"github.com/ringfence/ringfence/internal/python/compile/compiletest"
	"github.com/ringfence/ringfence/sim"
)

func TestRandomProgramsGiveTheSameBitsOnEveryEngine(t *testing.T) {
	inputs, finite := compiletest.Inputs(*firstSeed, compiletest.StateSize, 45), 0
	for i := range uint64(*programs) {
		f := compiletest.Random(*firstSeed + i)
		p, err := compile.Program(f, compiletest.Signature(compiletest.StateSize))
		if errors.As(err, new(*compile.Unsupported)) {
			continue
		} else if err != nil {
			t.Fatal(err)
		}
		want := compiletest.Run(p, inputs)
		for _, engine := range []stepper.Engine{"portable", "avx2", "avx512", "neon"} {
			m, err := stepper.New(p, engine)
			if err != nil && engine != "portable" { // this machine lacks it
				continue
			} else if err != nil {
				t.Fatal(err)
			}
			for j, got := range stepAll(t, m, inputs) {
				if !got.Matches(want[j], 0) {
					t.Fatalf("%s on %s, at %v:\n got %+v\nwant %+v", f.Name, engine, inputs[j], got, want[j])
				}
			}
			scored, stepped := scoreBothWays(t, m, inputs[i%45][:compiletest.StateSize])
			if !slices.EqualFunc(scored, stepped, lanestest.Same) {
				t.Fatalf("%s on %s scores %v, and its steps add up to %v", f.Name, engine, scored, stepped)
			}
			finite += len(slices.DeleteFunc(scored, math.IsNaN))
		}
	}
	if finite < *programs {
		t.Errorf("only %d scores were finite, so the comparison says little", finite)
	}
}

func stepAll(t *testing.T, m sim.Model, inputs [][]float64) []compiletest.Outcome {
	t.Helper()
	b := sim.NewBatch(len(inputs), compiletest.StateSize, 1)
	for i, row := range inputs {
		for j, column := range slices.Concat(b.State, b.Action) {
			column[i] = row[j]
		}
	}
	if err := m.Step(t.Context(), b); err != nil {
		t.Fatal(err)
	}
	outcomes := make([]compiletest.Outcome, b.N)
	for i := range outcomes {
		if r, raised := errors.AsType[*graph.Raise](b.Fault[i]); raised {
			class, _, _ := strings.Cut(r.Message, ":")
			outcomes[i] = compiletest.Outcome{Raised: class, Line: r.Line}
		} else {
			outcomes[i].Numbers = append(b.Next.Row(i), b.Reward[i])
		}
	}
	return outcomes
}

// scoreBothWays scores some plans with the model's fused code, and one step at a time.
func scoreBothWays(t *testing.T, m *stepper.Model, from []float64) (scored, stepped []float64) {
	t.Helper()
	plans := sim.NewPlans(21, 2, 2, 1)
	for i := range plans.N {
		plans.Action[0][i], plans.Action[1][i] = float64(i%7-3), float64(i%3)
	}
	scored, stepped = make([]float64, plans.N), make([]float64, plans.N)
	start, stepper := sim.State{X: from}, struct{ sim.Model }{m}
	if err := errors.Join(m.Score(t.Context(), start, plans, scored), sim.Score(t.Context(), stepper, start, plans, stepped)); err != nil {
		t.Fatal(err)
	}
	return scored, stepped
}
