package cpython_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/python/cpython"
	"github.com/ringfence/ringfence/sim"
)

// BenchmarkPlan scores the shooting planner's candidates on the ring. With -cpu 1 it is the speed per core.
func BenchmarkPlan(b *testing.B) {
	text, err := os.ReadFile(filepath.Join(testenv.Root(b), "worlds", "ring.py"))
	if err != nil {
		b.Fatal(err)
	}
	sig := sim.Signature{State: sim.Layout{Kinds: make([]sim.Kind, 4)}, Action: plane.Action}
	m, plans, stream := open(b, string(text), sig, cpython.Options{}), sim.NewPlans(203, 4, 10, 1), random.New(0)
	for _, column := range plans.Action {
		for i := range column {
			column[i] = stream.Uniform(-1, 1)
		}
	}
	scores := make([]float64, plans.N)
	for b.Loop() {
		if err := m.Score(b.Context(), sim.State{X: make([]float64, 4)}, plans, scores); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*plans.N*plans.Steps()), "ns/step")
}
