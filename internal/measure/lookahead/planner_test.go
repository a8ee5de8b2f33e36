package lookahead_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/ringfence/ringfence/internal/measure/lookahead"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/internal/measure/rollout/stricttest"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A maze is random transitions between numbered states. The next state −1 ends the episode, and −2 crashes.
type maze [][3]struct {
	next   int
	reward float64
}

func newMaze(rng *rand.Rand) maze {
	m := make(maze, 2+rng.IntN(40))
	for s := range m {
		for a := range m[s] {
			m[s][a].next, m[s][a].reward = rng.IntN(len(m)+1)-1, float64(rng.IntN(7)-4)
		}
	}
	return m
}

func (m maze) Step(_ context.Context, b *sim.Batch) error {
	for i := range b.N {
		to := m[int(b.State[0][i])][int(b.Action[0][i])]
		b.Next[0][i], b.Reward[i], b.Done[i], b.Fault[i] = float64(max(0, to.next)), to.reward, to.next == -1, nil
		if to.next == -2 {
			b.Fault[i] = errors.New("no such door")
		}
	}
	return nil
}

// best tries every sequence of actions.
func (m maze) best(s, steps int) float64 {
	if s < 0 || steps == 0 {
		return 0
	}
	best := math.Inf(-1)
	for _, to := range m[s] {
		best = max(best, to.reward+m.best(to.next, steps-1))
	}
	return best
}

func (m maze) world(t *testing.T, horizon int) sim.World {
	whole := sim.Layout{Kinds: []sim.Kind{sim.Integer}}
	w := sim.World{Model: m, Spec: sim.Spec{
		Signature: sim.Signature{State: whole, Action: whole},
		Horizon:   horizon, Actions: []sim.Range{{High: 2}}, Start: []sim.Start{{Fixed: true}},
	}}
	if err := w.Complete(); err != nil {
		t.Fatal(err)
	}
	return w
}

func played(t *testing.T, w sim.World, model sim.Model) results.Play {
	t.Helper()
	on := func(m sim.Model) plan.Planner {
		p, err := lookahead.New(t.Context(), plan.Task{World: w, Model: m, Episodes: func(plan.Cost) int { return plan.Wanted }})
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	trial := &play.Trial{World: w, Model: model, Planner: on(model), Reference: on(w.Model), Tolerance: w.DefaultTolerance(), Imagine: 4}
	if err := trial.Extend(t.Context(), 4); err != nil {
		t.Fatal(err)
	}
	return trial.Result()
}

func TestItMatchesBruteForceOnSmallWorlds(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		m, horizon := newMaze(rng), 1+rng.IntN(8)
		// The model is another maze altogether, so its arm is surprised at every step.
		other := slices.Clone(m)
		rng.Shuffle(len(other), func(i, j int) { other[i], other[j] = other[j], other[i] })
		r := played(t, m.world(t, horizon), other)
		if want := m.best(0, horizon); r.Returns.Truth != want || !r.Optimal {
			t.Fatalf("%v in %d steps: %v, optimal %v; want %v", m, horizon, r.Returns.Truth, r.Optimal, want)
		}
	}
}

func TestItMeetsACrashOnlyWithinTheHorizon(t *testing.T) {
	corridor := make(maze, 10)
	for s := range corridor {
		corridor[s][0].next = min(s+1, 9)
	}
	broken := slices.Clone(corridor)
	broken[5][1].next = -2
	for horizon, want := range map[int]bool{5: false, 6: true} {
		if r := played(t, corridor.world(t, horizon), broken); r.Crashes > 0 != want {
			t.Errorf("with a horizon of %d, %d crashes", horizon, r.Crashes)
		}
	}
}

// lure pays the more the nearer it is to the edge where the strict world truncates.
type lure struct{ sim.Model }

func (l lure) Step(ctx context.Context, b *sim.Batch) error {
	err := l.Model.Step(ctx, b)
	for i := range b.N {
		b.Reward[i] = max(0, -b.Next[0][i]) * max(0, 2-math.Abs(b.Next[1][i]))
	}
	return err
}

// walled is the strict world's right model, which cannot say where that truncates.
type walled struct{}

func (walled) Step(ctx context.Context, b *sim.Batch) error {
	err := stricttest.Free{}.Step(ctx, b)
	for i := range b.N {
		if math.Hypot(b.Next[0][i], b.Next[1][i]) >= stricttest.Wall {
			b.Next.SetRow(i, b.State.Row(i))
		}
	}
	return err
}

func TestAModelIsNotBlamedForATruncation(t *testing.T) {
	w := stricttest.New()
	w.Model = lure{w.Model}
	if r := played(t, w, lure{walled{}}); r.Returns.Truth < 100 || r.Returns.Model != r.Returns.Truth {
		t.Errorf("returns %+v", r.Returns)
	}
}

func TestItKeepsTheContractWhateverTheWorkers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone := played(t, stricttest.New(), stricttest.Free{})
	runtime.GOMAXPROCS(4)
	together := played(t, stricttest.New(), stricttest.Free{})
	if alone.Returns != together.Returns || alone.Contacts == 0 || alone.Returns.Truth <= alone.Returns.Floor || alone.Optimal {
		t.Errorf("returns %+v and %+v, with %d contacts", alone.Returns, together.Returns, alone.Contacts)
	}
}

// A plant is a world of real-valued states and actions, given by its step.
type plant func(state, action []float64) (next []float64, reward float64, done bool)

func (p plant) Step(_ context.Context, b *sim.Batch) error {
	for i := range b.N {
		next, reward, done := p(b.State.Row(i), b.Action.Row(i))
		b.Next.SetRow(i, next)
		b.Reward[i], b.Done[i], b.Fault[i] = reward, done, nil
	}
	return nil
}

func (p plant) world(t *testing.T, states, actions, horizon int) sim.World {
	w := sim.World{Model: p, Spec: sim.Spec{
		Horizon: horizon, Actions: slices.Repeat([]sim.Range{{Low: -1, High: 1}}, actions),
		Start: slices.Repeat([]sim.Start{{Fixed: true}}, states),
	}}
	if err := w.Complete(); err != nil {
		t.Fatal(err)
	}
	return w
}

func TestItFindsASmallGoalEveryTime(t *testing.T) {
	car := plant(func(s, a []float64) ([]float64, float64, bool) {
		heading, speed := s[2]+0.3*a[0], 0.125*(1+a[1])
		x, y := s[0]+speed*math.Cos(heading), s[1]+speed*math.Sin(heading)
		if math.Hypot(x-8, y-6) < 0.4 {
			return []float64{x, y, heading}, 1, true
		}
		return []float64{x, y, heading}, 0, false
	})
	if r := played(t, car.world(t, 3, 2, 100), car); r.Returns.Truth != 1 {
		t.Errorf("it arrives %v of the time", r.Returns.Truth)
	}
}
