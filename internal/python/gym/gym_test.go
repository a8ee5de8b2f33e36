package gym_test

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/internal/python/cpython"
	"github.com/ringfence/ringfence/internal/python/gym"
	"github.com/ringfence/ringfence/sim"
)

type kwargs = map[string]string

func tryOpen(t *testing.T, id string, arguments kwargs) (*gym.World, error) {
	t.Helper()
	python := testenv.Python(t, "gymnasium")
	if strings.HasPrefix(id, "awkward:") {
		t.Chdir("testdata")
	}
	w, err := gym.Open(t.Context(), id, arguments, cpython.Options{Python: python})
	if err == nil {
		t.Cleanup(func() { w.Close() })
	}
	return w, err
}

func open(t *testing.T, id string, arguments kwargs) *gym.World {
	t.Helper()
	w, err := tryOpen(t, id, arguments)
	must(t, err)
	return w
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type transition struct {
	from   sim.State
	action []float64
	next   []float64
	reward float64
	done   bool
}

func read(b *sim.Batch, lane int) transition {
	return transition{sim.State{X: b.State.Row(lane), Handle: b.Handle[lane]}, b.Action.Row(lane), b.Next.Row(lane), b.Reward[lane], b.Done[lane]}
}

// roll returns the transitions of n random rollouts.
func roll(t *testing.T, w *gym.World, n int) (all []transition, err error) {
	err = rollout.Block(t.Context(), sim.World{Model: w, Spec: w.Spec()}, 5, n, func(seen *[]transition, s rollout.Step) error {
		for lane := range s.N {
			*seen = append(*seen, read(s.Batch, lane))
		}
		return errors.Join(s.Fault...)
	}, func(seen *[]transition) { all = append(all, *seen...) })
	return all, err
}

type stepsOnly struct{ sim.Model }

func TestAnyStateIsRestoredInAnyOrder(t *testing.T) {
	for id, how := range map[string]string{
		"CartPole-v1":          "from snapshots, checked against reset and replay; the horizon of 500 steps is the time limit",
		"awkward:Wrapped-v0":   "from snapshots",
		"awkward:Big-v0":       "from snapshots",
		"awkward:Silent-v0":    "from snapshots, checked against reset and replay; the horizon of 70 steps is where it truncated",
		"awkward:Lossy-v0":     "it holds a Box, which pickles itself",
		"awkward:View-v0":      "a snapshot of its attributes loses part of its state",
		"awkward:Global-v0":    "its instances share state",
		"awkward:LateTable-v0": "its large attribute table changed late",
	} {
		t.Run(id, func(t *testing.T) {
			w := open(t, id, nil)
			all, err := roll(t, w, 2)
			must(t, err)
			order := random.New(1).Sample(len(all), min(len(all), 60))
			b := w.Spec().NewBatch(len(order))
			for lane, i := range order {
				b.SetState(lane, all[i].from)
				b.Action.SetRow(lane, all[i].action)
			}
			must(t, w.Step(t.Context(), b))
			for lane, i := range order {
				if got := read(b, lane); !reflect.DeepEqual(got, all[i]) {
					t.Fatalf("transition %d was %v, and is now %v", i, all[i], got)
				}
			}
			checkScores(t, w, all[len(all)-3].from)
			if !strings.Contains(w.Restoring(), how) {
				t.Errorf("got %q, want %q", w.Restoring(), how)
			}
		})
	}
}

// checkScores starts near the end of an episode, so candidates terminate or meet the time limit.
func checkScores(t *testing.T, w *gym.World, from sim.State) {
	spec, stream := w.Spec(), random.New(2)
	plans := sim.NewPlans(4, 3, 2, 1)
	for _, column := range plans.Action {
		for i := range column {
			column[i] = random.Draw(&spec, 0, stream)
		}
	}
	got, want := make([]float64, plans.N), make([]float64, plans.N)
	gotCuts, wantCuts := make([]int, plans.N), make([]int, plans.N)
	plans.Truncated = gotCuts
	must(t, w.Score(t.Context(), from, plans, got))
	plans.Truncated = wantCuts
	must(t, sim.Score(t.Context(), stepsOnly{w}, from, plans, want))
	if !slices.Equal(got, want) || !slices.Equal(gotCuts, wantCuts) {
		t.Errorf("the scores are %v, cut at %v; by stepping, %v and %v", got, gotCuts, want, wantCuts)
	}
}

func TestAnEpisodeEndsWithItsTimeLimit(t *testing.T) {
	for id, horizon := range map[string]int{"awkward:Plain-v0": 70, "awkward:Limited-v0": 9, "awkward:Repeated-v0": 16} {
		t.Run(id, func(t *testing.T) {
			w := open(t, id, nil)
			paths, err := rollout.Paths(t.Context(), sim.World{Model: w, Spec: w.Spec()}, 0, 1)
			must(t, err)
			if spec := w.Spec(); spec.Horizon != horizon || !spec.Truncates || !paths[0].Truncated {
				t.Fatalf("got %+v, and an episode of %d steps", spec, len(paths[0].Next))
			}
			b := w.Spec().NewBatch(1)
			b.SetState(0, paths[0].Before(horizon))
			must(t, w.Step(t.Context(), b))
			if b.Fault[0] == nil || !strings.Contains(b.Fault[0].Error(), "the end of an episode") {
				t.Errorf("a step past the end gave %v", b.Fault[0])
			}
			checkScores(t, w, paths[0].Before(horizon-2))
		})
	}
}

func TestAnEnvironmentsOwnCountOnlyLengthensTheHorizon(t *testing.T) {
	for steps, horizon := range map[string]int{"1440": 1440, "50": 200} {
		t.Run(steps, func(t *testing.T) {
			if spec := open(t, "awkward:Counting", kwargs{"steps": steps}).Spec(); spec.Horizon != horizon || spec.Truncates {
				t.Errorf("the horizon is %d, and truncates: %v", spec.Horizon, spec.Truncates)
			}
		})
	}
}

func TestOnlyAClockIsATimeLimit(t *testing.T) {
	for steps, horizon := range map[string]int{"25": 25, "90": 200} {
		t.Run(steps, func(t *testing.T) {
			spec := open(t, "awkward:Hungry", kwargs{"steps": steps}).Spec()
			if spec.Horizon != horizon || spec.Truncates != (horizon == 25) {
				t.Errorf("the horizon is %d, and truncates: %v", spec.Horizon, spec.Truncates)
			}
		})
	}
}

func TestActionsArriveUnrounded(t *testing.T) {
	w := open(t, "awkward:Plain-v0", kwargs{"scale": "2", "label": "4x4", "flag": "true", "restore": "replay"})
	all, err := roll(t, w, 1)
	must(t, err)
	if spec := w.Spec(); spec.State.Kinds[0] != sim.Float64 || spec.Actions[0] != (sim.Range{Low: -0.1, High: 0.1}) {
		t.Errorf("got %+v", spec)
	}
	for _, tr := range all {
		if tr.reward != tr.action[0] || tr.done {
			t.Fatalf("got %+v", tr)
		}
	}
}

func TestRoundedActionsLoosenTheTolerance(t *testing.T) {
	if kinds := open(t, "awkward:Narrow-v0", nil).Spec().State.Kinds; kinds[0] != sim.Float32 {
		t.Errorf("got the kinds %v", kinds)
	}
}

func TestDiscreteSpaces(t *testing.T) {
	for space, want := range map[string][]sim.Range{
		"MultiDiscrete([2, 3], start=[0, 5])":         {{Low: 0, High: 1}, {Low: 5, High: 7}},
		"Tuple([Discrete(2), Discrete(3, start=-1)])": {{Low: 0, High: 1}, {Low: -1, High: 1}},
	} {
		t.Run(space, func(t *testing.T) {
			w := open(t, "awkward:Spaces-v0", kwargs{"action": space})
			if spec := w.Spec(); !slices.Equal(spec.Actions, want) || spec.Horizon != 200 || !strings.Contains(w.Restoring(), "a default") {
				t.Errorf("got %+v: %s", spec, w.Restoring())
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		id, want  string
		arguments kwargs
	}{
		{"awkward:LateEntropy-v0", "the simulator does not repeat itself", nil},
		{"CartPol-v1", "Did you mean: `CartPole`", nil},
		{"awkward:Spaces-v0", "the action space is unbounded", kwargs{"action": "Box(0, 1e999)"}},
		{"awkward:Spaces-v0", "the observation space has a Text", kwargs{"observation": "Dict(a=Text(2))"}},
	} {
		t.Run(c.id, func(t *testing.T) {
			w, err := tryOpen(t, c.id, c.arguments)
			if err == nil {
				_, err = roll(t, w, 400)
			}
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

// Acrobot keeps angles, and shows their cosines and sines as float32.
func TestUnroundFindsDerivedNumbers(t *testing.T) {
	w := open(t, "Acrobot-v1", kwargs{"max_episode_steps": "6"})
	all, err := roll(t, w, 1)
	must(t, err)
	state := all[5].from
	exact, err := w.Unround(t.Context(), []sim.State{state})
	must(t, err)
	for j, v := range exact[0] {
		if float64(float32(v)) != state.X[j] || v == state.X[j] {
			t.Errorf("component %d shows as %v, and is said to be %v", j, state.X[j], v)
		}
	}
	if radius := math.Hypot(exact[0][0], exact[0][1]); math.Abs(radius-1) > 1e-15 {
		t.Errorf("the cosine and sine lie %v from the origin", radius)
	}
}
