package stepper

import (
	"context"
	"errors"
	"math"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/ringfence/ringfence/internal/engine/lanes/lanestest"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

// models returns p on each engine that this machine has.
func models(p *graph.Program) map[Engine]*Model {
	found := map[Engine]*Model{}
	for _, e := range []Engine{"portable", "avx2", "avx512", "neon"} {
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

// swing is a pendulum that is rewarded near the top, and some plans for it.
// A wide state is handed on, and tested for overflow, in another order.
func TestScoreOfAWideStateMatchesStepping(t *testing.T) {
	const size = 50
	finite, all := 0, 0
	for seed := range uint64(20) {
		s := lanestest.New(seed, size+2, 60)
		p := &graph.Program{StateSize: size, ActionSize: 2, Reward: s.Input(size - 1), Done: s.Bool(false)}
		for i := range size {
			p.Next = append(p.Next, s.Apply(graph.Sub, s.Input((i+size-1)%size), s.Input(size+i%2)))
		}
		p.Next[seed], p.Next[seed+7], p.Next[seed+8] = s.Number(), p.Next[30], s.Input(3)
		plans := sim.NewPlans(37, 3, 2, 2)
		plans.Action = s.Columns(len(plans.Action), plans.N)
		finite, all = finite+scoreMatchesStepping(t, p, slices.Repeat([]float64{0.5}, size), plans), all+plans.N*len(models(p))
	}
	if finite == 0 || finite == all {
		t.Errorf("%d of %d scores are finite", finite, all)
	}
}

func swing(n int) (*graph.Program, sim.State, *sim.Plans) {
	s := lanestest.New(0, 3, 0)
	speed := s.Apply(graph.Add, s.Input(1), s.Apply(graph.Sub, s.Input(2), s.Apply(graph.Sin, s.Input(0))))
	angle := s.Apply(graph.Add, s.Input(0), s.Apply(graph.Mul, speed, s.Const(0.1)))
	p := &graph.Program{StateSize: 2, ActionSize: 1, Next: []*graph.Node{angle, speed}, Reward: s.Apply(graph.Cos, angle), Done: s.Bool(false)}
	return p, sim.State{X: []float64{0.3, 0}}, &sim.Plans{N: n, Blocks: 4, Hold: 10, Action: s.Columns(4, n)}
}

func TestCallsAllocateNothing(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector empties pools")
	}
	p, from, plans := swing(203)
	b, scores := sim.NewBatch(35, 2, 1), make([]float64, plans.N)
	for e, m := range models(p) {
		if n := testing.AllocsPerRun(20, func() { _, _ = m.Step(t.Context(), b), m.Score(t.Context(), from, plans, scores) }); n > 0 {
			t.Errorf("%s allocates %v times", e, n)
		}
	}
}

func TestConcurrentScores(t *testing.T) {
	p, _, _ := swing(1)
	for e, m := range models(p) {
		var group sync.WaitGroup
		for n := range 8 {
			group.Go(func() {
				_, from, plans := swing(1 + 9*n)
				got, want := make([]float64, plans.N), make([]float64, plans.N)
				for range 5 {
					err := errors.Join(m.Score(t.Context(), from, plans, got), sim.Score(t.Context(), struct{ sim.Model }{m}, from, plans, want))
					if err != nil || !slices.EqualFunc(got, want, lanestest.Same) {
						t.Errorf("%s: got %v, want %v; error %v", e, got, want, err)
					}
				}
			})
		}
		group.Wait()
	}
}

func TestFailuresToRun(t *testing.T) {
	p, from, plans := swing(5)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for e, m := range models(p) {
		scores := make([]float64, plans.N)
		if err := m.Score(cancelled, from, plans, scores); !errors.Is(err, context.Canceled) {
			t.Errorf("%s, cancelled: %v", e, err)
		}
		if m.Step(t.Context(), sim.NewBatch(5, 3, 1)) == nil || m.Score(t.Context(), sim.State{X: []float64{1}}, plans, scores) == nil {
			t.Errorf("%s took a state of the wrong size", e)
		}
	}
}
