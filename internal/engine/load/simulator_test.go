package load

import (
	"encoding/json"
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile"
	"github.com/ringfence/ringfence/internal/python/envspec"
	"github.com/ringfence/ringfence/sim"
)

var agreedSteps = flag.Int("steps", 3000, "the steps on which each compiled environment must agree with the real one")

func openGym(t *testing.T, name string) (Loaded, sim.Spec) {
	t.Helper()
	o := trusting(t, "", "gymnasium")
	t.Chdir(testenv.Root(t) + "/internal/engine/load/testdata/envs")
	n, err := ParseName("gym:" + name)
	if err != nil {
		t.Fatal(err)
	}
	loaded, spec, err := Gym(t.Context(), n, o)
	if err != nil {
		t.Fatal(err)
	}
	closeLater(t, loaded)
	return loaded, spec
}

func openCompiled(t *testing.T, name string) (*simulator, sim.World) {
	t.Helper()
	loaded, _ := openGym(t, name)
	s, ok := loaded.Model.(*simulator)
	if !ok {
		t.Fatal(loaded.Note)
	}
	return s, *loaded.Interpreted
}

func seeds(first, n int) (all []uint64) {
	for i := range n {
		all = append(all, uint64(first+i))
	}
	return all
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// agreeStepByStep has the real environment take every step of whole episodes.
func agreeStepByStep(t *testing.T, s *simulator, steps int) {
	stream := random.New(1)
	for done := 0; done < steps; {
		starts, err := s.compareStarts(t.Context(), seeds(done, min(steps/100, 512)))
		must(t, err)
		b := s.Spec.NewBatch(len(starts))
		for lane, start := range starts {
			b.SetState(lane, start)
		}
		for step := 0; step < s.Spec.Horizon && done < steps; step++ {
			s.drawActions(b, stream, step)
			must(t, s.compareSteps(t.Context(), b))
			must(t, s.Step(t.Context(), b))
			b.Advance()
			for lane, start := range starts {
				if must(t, b.Fault[lane]); b.Ended(lane) {
					b.SetState(lane, start)
				}
			}
			done += b.N
		}
	}
}

// agreeUntouched follows a real environment whose state nothing sets, for too few steps for chaos to tell.
func agreeUntouched(t *testing.T, s *simulator, original sim.World) {
	got, want, stream := s.Spec.NewBatch(6), original.NewBatch(6), random.New(2)
	for b, world := range map[*sim.Batch]sim.Model{got: s, want: original.Model} {
		starts, err := world.(sim.Resetter).Reset(t.Context(), seeds(1000, b.N))
		must(t, err)
		for lane, start := range starts {
			b.SetState(lane, start)
		}
	}
	ended, wrong := make([]bool, got.N), make([]bool, got.N)
	for step := range min(s.Spec.Horizon-1, 25) {
		s.drawActions(got, stream, step)
		copy(want.Action, got.Action)
		must(t, s.Step(t.Context(), got))
		must(t, original.Step(t.Context(), want))
		sim.DefaultTolerance(s.Spec.State).Refute(want, got, wrong)
		for lane := range got.N {
			if !ended[lane] && (wrong[lane] || got.Truncated[lane] != want.Truncated[lane]) {
				t.Fatalf("step %d gives %v, and should give %v", step, got.Next.Row(lane), want.Next.Row(lane))
			}
			ended[lane] = ended[lane] || want.Ended(lane)
		}
		got.Advance()
		want.Advance()
	}
}

func reread(t *testing.T, env *envspec.Env) (again *envspec.Env) {
	text, err := json.Marshal(env)
	must(t, err)
	if strings.Contains(string(text), testenv.Root(t)) || strings.Contains(string(text), "site-packages") {
		t.Error("the description holds a path of this machine")
	}
	must(t, json.Unmarshal(text, &again))
	return again
}

func TestEnvironmentsCompileAndAgree(t *testing.T) {
	for name, hidden := range map[string]int{
		"CartPole-v1": 4, "MountainCar-v0": 2, "MountainCarContinuous-v0": -1, "Pendulum-v1": 2, "Acrobot-v1": 4,
		"Taxi-v3": 0, "CliffWalking-v1": 0, "FrozenLake-v1:is_slippery=False,map_name=8x8": 0,
		"gridworld:GridWorld-v0": 0, "drone.py": -1, "inventory.py": -1, "dungeon.py": -1, "thermostat:House-v0": 2,
		"gridworld:Flat-v0": -1, "gridworld:Counted-v0": 1, "thermostat:Stacked-v0": -1,
		"odd.py:Looping": 1, "odd.py:Painter": -1, "odd.py:Delayed": -1,
	} {
		t.Run(name, func(t *testing.T) {
			s, original := openCompiled(t, name)
			if hidden >= 0 && len(s.Spec.Hidden) != hidden {
				t.Errorf("it should have %d hidden variables, and has %v", hidden, s.Spec.Hidden)
			}
			agreeStepByStep(t, s, *agreedSteps)
			agreeUntouched(t, s, original)
			again, err := compile.Environment(reread(t, s.Env))
			must(t, err)
			var b graph.Builder
			if !slices.Equal(b.Inline(s.Program, nil).Outputs(), b.Inline(again.Program, nil).Outputs()) {
				t.Error("its description compiles to another program")
			}
		})
	}
}

func TestStartsAreNumPysOwn(t *testing.T) {
	s, _ := openCompiled(t, "odd.py:Draws")
	all := append(seeds(0, 1000), 1<<32-1, 1<<32, 1<<53-1)
	want, err := s.judge.Reset(t.Context(), all)
	must(t, err)
	for i, seed := range all {
		if got, ok := s.starter.Start(seed); !ok || !slices.Equal(got.X, want[i].X) {
			t.Fatalf("seed %d gives %v, and should give %v", seed, got.X, want[i].X)
		}
	}
}

func TestWhatKeepsAWorldInCPythonIsNamed(t *testing.T) {
	for name, reason := range map[string]string{
		"odd.py:Aliased":              "odd.py:97: a change to an object that two places keep between steps",
		"odd.py:Remembering":          "odd.py:107: self.past, which is kept between steps and is not a fixed set of numbers",
		"odd.py:Disguised":            "a difference from its compiled form: from [",
		"odd.py:Plain:engine=cpython": "the knob engine",
	} {
		t.Run(name, func(t *testing.T) {
			loaded, _ := openGym(t, name)
			if sim.TraitsOf(loaded.Model).Engine != CPython || !strings.Contains(loaded.Note, reason) {
				t.Errorf("the note lacks %q: %s", reason, loaded.Note)
			}
		})
	}
}

func TestScoresFollowEscapesAndTruncation(t *testing.T) {
	for _, name := range []string{"odd.py:Looping", "dungeon.py"} {
		s, _ := openCompiled(t, name)
		starts, err := s.Reset(t.Context(), seeds(0, 1))
		must(t, err)
		fast := sim.NewPlans(9, 45, 2, 1)
		for block, column := range fast.Action {
			for i := range column {
				column[i] = float64((i + block*(i/3)) % 3)
			}
		}
		slow, got, want := *fast, make([]float64, fast.N), make([]float64, fast.N)
		fast.Truncated, slow.Truncated = make([]int, fast.N), make([]int, fast.N)
		must(t, s.Score(t.Context(), starts[0], fast, got))
		must(t, sim.ScoreBySteps(t.Context(), s.judge, starts[0], &slow, want))
		if !slices.Equal(got, want) || !slices.Equal(fast.Truncated, slow.Truncated) || slices.ContainsFunc(got, math.IsNaN) {
			t.Errorf("%s scores %v cut at %v, and should score %v cut at %v", name, got, fast.Truncated, want, slow.Truncated)
		}
		if name == "dungeon.py" && slices.Max(fast.Truncated) != 80 {
			t.Errorf("no candidate was truncated at step 80: %v", fast.Truncated)
		}
	}
}

// A description may come from a certificate, so no damage to it may crash the compiler.
func TestDamagedDescriptionsAreRefused(t *testing.T) {
	rng, refused := rand.New(rand.NewPCG(1, 1)), 0
	for _, name := range []string{"gridworld:Flat-v0", "inventory.py", "dungeon.py"} {
		s, _ := openCompiled(t, name)
		var used []int
		for i, o := range s.Env.Objects {
			if o.Type != "" {
				used = append(used, i)
			}
		}
		for range *agreedSteps / 100 {
			env := *s.Env
			env.Objects = slices.Clone(env.Objects)
			o, other := &env.Objects[used[rng.IntN(len(used))]], env.Objects[used[rng.IntN(len(used))]]
			switch rng.IntN(5) {
			case 0:
				o.Type = other.Type
			case 1:
				o.Items = other.Items
			case 2:
				o.Kind, o.Shape, o.Names = other.Kind, other.Shape, other.Names
			case 3:
				o.Items = slices.Repeat([]int{rng.IntN(len(env.Objects)+4) - 2}, len(o.Items))
			default:
				*o = other
			}
			if _, err := compile.Environment(&env); err != nil {
				refused++
			}
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}
