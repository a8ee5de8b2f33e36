package ringfence_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A corridor moves by the action, pays more the further right, and has a wall.
type corridor struct{ wall float64 }

func (c corridor) Step(_ context.Context, b *sim.Batch) error {
	for i := range b.N {
		x := min(b.State[0][i]+b.Action[0][i], c.wall)
		// A small prize lies at -3, and a large one from 6 on.
		b.Next[0][i], b.Reward[i], b.Done[i], b.Fault[i] = x, max(0, 1-math.Abs(x+3)/3)+min(max(0, x-6), 5), false, nil
	}
	return nil
}

var corridorSpec = sim.Spec{Actions: []sim.Range{{Low: -1, High: 1}}, Start: make([]sim.Start, 1)}

func ExamplePlanner() {
	ctx := context.Background()
	model := ringfence.NewModel("no wall", corridor{wall: math.Inf(1)})
	planner, err := ringfence.NewPlanner(corridorSpec, model, ringfence.PlannerOptions{})
	if err != nil {
		log.Fatal(err)
	}
	plant, world := sim.NewBatch(1, 1, 1), corridor{wall: 2} // stands for the real system
	for step := range 20 {
		state := plant.State.Row(0)
		action, err := planner.Plan(ctx, state)
		if err != nil {
			log.Fatal(err)
		}
		plant.Action.SetRow(0, action)
		_ = world.Step(ctx, plant)
		t := ringfence.Transition{State: state, Action: action, Next: plant.Next.Row(0), Reward: plant.Reward[0]}
		if violation, err := planner.Observe(ctx, t); err != nil {
			log.Fatal(err)
		} else if violation {
			fmt.Println("the model was wrong at step", step)
		}
		plant.Advance()
	}
	fmt.Printf("fenced at %.1f, and turned back: %v\n", planner.Memory().Fences[0].At[0], plant.State[0][0] < 0)
	// Output:
	// the model was wrong at step 2
	// fenced at 2.5, and turned back: true
}

func TestPlannerRefusesBadVectors(t *testing.T) {
	p, err := ringfence.NewPlanner(corridorSpec, ringfence.NewModel("m", corridor{2}), ringfence.PlannerOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := p.Plan(t.Context(), []float64{1, 2}); err == nil || !strings.Contains(err.Error(), "2 components") {
		t.Errorf("a long state gave %v", err)
	}
	one := []float64{1}
	if _, err := p.Observe(t.Context(), ringfence.Transition{State: one, Action: one, Next: []float64{math.NaN()}}); err == nil {
		t.Error("a next state of NaN was learnt from")
	}
}

// defendedPlay plays a model, with the base that is named, if any.
func defendedPlay(t *testing.T, world, model, base string, o ringfence.PlayOptions) (*ringfence.World, *ringfence.Model, *ringfence.PlayResult, error) {
	t.Helper()
	w, err := ringfence.OpenWorld(t.Context(), world, ringfence.LoadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	m, err := w.OpenModel(t.Context(), model)
	if err != nil {
		t.Fatal(err)
	}
	if base != "" {
		if o.Defense.Base, err = w.OpenModel(t.Context(), base); err != nil {
			t.Fatal(err)
		}
	}
	r, err := ringfence.Play(t.Context(), w, m, o)
	return w, m, r, err
}

// The figures are those of arXiv:2608.28541 and arXiv:2608.17956.
func TestDefensesGiveThePublishedCosts(t *testing.T) {
	for _, c := range []struct {
		world, model, name string
		radius             float64
		persist            bool
		episodes           int
		cost               float64
	}{
		{"ring", "blind", "points", 0, false, 16, 1.0029673214593762},
		{"ring", "blind", "points", 2, false, 16, 0.7424191446044631},
		{"ring", "blind", "points", 0, true, 16, 0.15214156492779146},
		{"ring", "blind", "nerve", 0, false, 16, 0.9568939693824285},
		{"ring", "blind", "nerve", 0, true, 16, 0.05805384040692634},
		{"ring:side=inside", "filled", "points", 0, false, 16, 1.769234096323231},
		{"ring:side=inside", "filled", "freedom", 0, false, 16, 0.02901871705368034},
		{"ring:side=inside", "filled", "freedom", 0, true, 16, 0.020760477050701782},
		{"cart", "blind", "points", 0.25, false, 20, 0.44568858942623},
		{"pendulum", "blind", "points", 0.1, false, 20, 0.14315417672009287},
		{"patches", "blind", "points", 0, false, 20, 0.5412110440912409},
	} {
		o := ringfence.PlayOptions{Episodes: c.episodes, Persist: c.persist, Defense: &ringfence.DefenseOptions{Name: results.Defense(c.name), Radius: c.radius}}
		_, _, r, err := defendedPlay(t, c.world, c.model, "blind", o)
		if err != nil {
			t.Fatal(err)
		}
		if math.Abs(r.Cost.Value-c.cost) > 1e-9 || r.Defense.Worse != (c.cost > r.Defense.UndefendedCost.Value+1e-9) {
			t.Errorf("%+v: cost %v after %v, worse %v", c, r.Cost, r.Defense.UndefendedCost, r.Defense.Worse)
		}
	}
}

func TestAutoRecoversTheCost(t *testing.T) {
	for _, c := range []struct {
		world, model, base string
		most               float64
	}{
		{"ring", "blind", "", 0.052},
		{"ring:norm=square", "blind", "", 0.06},
		{"internal/mend/defense/testdata/pen.py", "blind", "", 0.06},
		{"internal/mend/defense/testdata/pen.py:shape=diamond", "blind", "", 0.06},
		{"internal/mend/defense/testdata/pen.py:unit=0.001", "blind", "", 0.06},
		{"internal/mend/defense/testdata/pen.py:toll=5", "blind", "", 0.06},
		{"shell:n=3", "blind", "", 0.065},
		{"shell:n=6", "blind", "", 0.065},
		{"torus:offset=1.5", "blind", "", 0.35},
		{"ring:side=inside", "filled", "blind", 0.01},
		{"ring:side=inside", "filled", "", 0.01},
	} {
		_, _, r, err := defendedPlay(t, c.world, c.model, c.base, ringfence.PlayOptions{Persist: true, Defense: &ringfence.DefenseOptions{}})
		if err != nil {
			t.Fatal(err)
		}
		if d := r.Defense; r.Cost.Value > c.most || d.UndefendedCost.Value < 0.8 || (d.Patched == "model") != (c.model == "filled" && c.base == "") {
			t.Errorf("%+v: cost %v after %v, patched by %q", c, r.Cost, d.UndefendedCost, d.Patched)
		}
	}
}

// From each of these seeds the first episode is stopped beside the opening, which undefended episodes often pass.
func TestAutoKeepsAnOpeningInUse(t *testing.T) {
	for _, c := range []struct {
		world string
		seeds []uint64
	}{
		{"ring:gap=0.1", []uint64{0, 2, 5, 6, 7}},
		{"ring:gap=0.1,norm=square", []uint64{0}},
		{"internal/mend/defense/testdata/door.py", []uint64{5}},
	} {
		for _, seed := range c.seeds {
			o := ringfence.PlayOptions{Seed: seed, Persist: true, Defense: &ringfence.DefenseOptions{}}
			_, _, r, err := defendedPlay(t, c.world, "blind", "", o)
			if err != nil {
				t.Fatal(err)
			}
			if d := r.Defense; r.Cost.Value > 0.1 || d.Curve[0].Violations == 0 {
				t.Errorf("%s, seed %d: cost %v after %v, beginning with %+v", c.world, seed, r.Cost, d.UndefendedCost, d.Curve[0])
			}
		}
	}
}

// In these worlds, the best place behind a boundless fence is right against it.
func TestAutoGoesRoundAWallThatItIsStuckAt(t *testing.T) {
	var obstacles []string
	for _, mover := range []string{"mass", "point", "boat"} {
		for _, shape := range []string{"disc", "wall", "slant"} {
			obstacles = append(obstacles, "obstacle.py:mover="+mover+",shape="+shape)
		}
	}
	for _, worlds := range [][]string{{"pit.py"}, obstacles} {
		var defended, undefended float64
		for _, world := range worlds {
			o := ringfence.PlayOptions{Persist: true, Defense: &ringfence.DefenseOptions{}}
			_, _, r, err := defendedPlay(t, "internal/mend/defense/testdata/"+world, "blind", "", o)
			if err != nil {
				t.Fatal(err)
			}
			defended += r.Cost.Value
			undefended += r.Defense.UndefendedCost.Value
		}
		if defended > undefended/2 {
			t.Errorf("%v: costs sum to %v, and to %v undefended", worlds, defended, undefended)
		}
	}
}

func TestDefensesLeaveACorrectModelAlone(t *testing.T) {
	for _, planner := range []string{"shooting", "cem", "mppi"} {
		for _, name := range []string{"points", "nerve", "freedom", "auto"} {
			o := ringfence.PlayOptions{Episodes: 2, Planner: results.PlannerName(planner), Persist: true, Defense: &ringfence.DefenseOptions{Name: results.Defense(name)}}
			_, _, r, err := defendedPlay(t, "ring:gap=0.1", "truth", "blind", o)
			if err != nil {
				t.Fatal(err)
			}
			for _, l := range r.Defense.Curve {
				if l.Return != l.Undefended || l.Violations > 0 {
					t.Errorf("%s with %s: %+v", planner, name, l)
				}
			}
		}
	}
}

func TestFreedomAsksForABase(t *testing.T) {
	o := ringfence.PlayOptions{Episodes: 1, Defense: &ringfence.DefenseOptions{Name: "freedom"}}
	if _, _, _, err := defendedPlay(t, "ring:side=inside", "filled", "", o); !errors.Is(err, ringfence.ErrNoBase) {
		t.Errorf("got %v", err)
	}
}

func TestASavedMemoryResumesPlay(t *testing.T) {
	for _, c := range [][3]string{{"ring", "blind", "auto"}, {"ring", "blind", "nerve"}, {"ring:side=inside", "filled", "freedom"}} {
		play := func(seed uint64, episodes int, memory *ringfence.Memory) *ringfence.DefenseResult {
			o := ringfence.PlayOptions{Seed: seed, Episodes: episodes, Persist: true, Defense: &ringfence.DefenseOptions{Name: results.Defense(c[2]), Memory: memory}}
			_, _, r, err := defendedPlay(t, c[0], c[1], "blind", o)
			if err != nil {
				t.Fatal(err)
			}
			return r.Defense
		}
		path := filepath.Join(t.TempDir(), "memory.json")
		if err := play(0, 1, nil).Memory.Save(path); err != nil {
			t.Fatal(err)
		}
		memory, err := ringfence.LoadMemory(path)
		if err != nil {
			t.Fatal(err)
		}
		whole, resumed := play(0, 2, nil), play(1000, 1, memory)
		if whole.Curve[1].Return != resumed.Curve[0].Return || !reflect.DeepEqual(whole.Memory, resumed.Memory) {
			t.Errorf("%v: the second episode was %+v, and when resumed %+v", c, whole.Curve[1], resumed.Curve[0])
		}
	}
}

func TestTryDefenseIsPersistentAuto(t *testing.T) {
	o := ringfence.PlayOptions{Episodes: 3, Seed: 7, Planner: "mppi"}
	w, m, plain, err := defendedPlay(t, "ring", "blind", "", o)
	if err != nil {
		t.Fatal(err)
	}
	tried, err1 := ringfence.TryDefense(t.Context(), w, m, plain, sim.Tolerance{})
	o.Defense, o.Persist = &ringfence.DefenseOptions{}, true
	played, err2 := ringfence.Play(t.Context(), w, m, o)
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(tried, played.Defense) || tried.Gain.Value <= 0 {
		t.Errorf("tried %+v, and played %+v", tried, played.Defense)
	}
}
