package compiled

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/ringfence/ringfence/internal/graph"
	"github.com/ringfence/ringfence/internal/lanes/lanestest"
	"github.com/ringfence/ringfence/sim"
)

// models returns p on each engine that this machine has.
func models(p *graph.Program) map[Engine]*Model {
	found := map[Engine]*Model{}
	for _, e := range []Engine{"portable", "avx2", "avx512"} {
		if m, err := New(p, e); err == nil {
			found[e] = m
		}
	}
	return found
}

func randomProgram(seed uint64) (*graph.Program, *lanestest.Source) {
	s := lanestest.New(seed, 5, 2+int(seed%30))
	p := &graph.Program{StateSize: 3, ActionSize: 2, Reward: s.Number(), Done: s.Bool(false)}
	for range p.StateSize {
		p.Next = append(p.Next, s.Number())
	}
	if seed%2 == 0 {
		p.Done = s.Condition()
	}
	for range seed % 3 {
		p.Raises = append(p.Raises, graph.Raise{When: s.Apply(graph.And, s.Condition(), s.Condition())})
	}
	return p, s
}

func TestStepMatchesTheGraph(t *testing.T) {
	for seed := range uint64(200) {
		p, s := randomProgram(seed)
		b := sim.NewBatch(1+s.IntN(70), 3, 2)
		b.State, b.Action = s.Columns(3, b.N), s.Columns(2, b.N)
		for e, m := range models(p) {
			for i := range b.N {
				b.Done[i], b.Fault[i] = true, errors.New("stale")
			}
			if err := m.Step(t.Context(), b); err != nil {
				t.Fatal(err)
			}
			for i := range b.N {
				at := append(b.State.Row(i), b.Action.Row(i)...)
				want := graph.Eval(append(slices.Clone(p.Next), p.Reward, p.Done), at)
				var fault error
				for r, raise := range slices.Backward(p.Raises) {
					if graph.Eval([]*graph.Node{raise.When}, at)[0] != 0 {
						fault = &p.Raises[r]
					}
				}
				same := slices.EqualFunc(append(b.Next.Row(i), b.Reward[i]), want[:4], lanestest.Same) && b.Done[i] == (want[4] != 0)
				if !errors.Is(b.Fault[i], fault) || fault == nil && !same {
					t.Fatalf("%s, seed %d, at %v: got %v, %v, %v, %v; want %v, %v", e, seed, at, b.Next.Row(i), b.Reward[i], b.Done[i], b.Fault[i], want, fault)
				}
			}
		}
	}
}

func scoreMatchesStepping(t *testing.T, p *graph.Program, from []float64, plans *sim.Plans) (finite int) {
	t.Helper()
	got, want := make([]float64, plans.N), make([]float64, plans.N)
	all := models(p)
	for e, m := range all {
		stepper := struct{ sim.Model }{all["portable"]}
		err := errors.Join(m.Score(t.Context(), sim.State{X: from}, plans, got), sim.Score(t.Context(), stepper, sim.State{X: from}, plans, want))
		if err != nil || !slices.EqualFunc(got, want, lanestest.Same) {
			t.Fatalf("%s: got %v, want %v; error %v", e, got, want, err)
		}
	}
	return len(slices.DeleteFunc(want, math.IsNaN))
}

func TestScoreMatchesStepping(t *testing.T) {
	finite := 0
	for seed := range uint64(1000) {
		p, s := randomProgram(seed)
		plans := &sim.Plans{N: 1 + s.IntN(70), Blocks: 1 + s.IntN(3), Hold: 1 + s.IntN(4)}
		plans.Action = s.Columns(2*plans.Blocks, plans.N)
		finite += scoreMatchesStepping(t, p, s.Columns(1, 3)[0], plans)
	}
	if finite < 10000 {
		t.Errorf("only %d scores were finite, so the comparison says little", finite)
	}
}
