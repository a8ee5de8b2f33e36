package gate_test

import (
	"fmt"
	"math"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/internal/engine/stepper"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/python/compile"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// walker is a point that an action pushes, and that some Python then moves by dx and dy.
func walker(noise string) source.File {
	const text = `import math, random
HORIZON = 10
ACTIONS = [(-1.0, 1.0)]
START = [(0.0, 1.0), (0.0, 1.0)]
def step(state, action):
    x, y = state
    dx = dy = 0.0
    %s
    return [x + 0.1 * action + dx, y + dy]
def reward(state):
    return 0.0
`
	return source.File{Name: "walker.py", Text: fmt.Sprintf(text, strings.ReplaceAll(noise, "\n", "\n    "))}
}

// lake is a walk on a ring of cells, where the way that was meant has this weight and each other has 1.
func lake(weight float64) source.File {
	const text = `import random
HORIZON = 10
ACTIONS = 3
START = [0.0]
def step(state, action):
    slip = random.choices([0, 1, 2], [%v, 1.0, 1.0])[0]
    return [(state[0] + (action + slip) %% 3 - 1) %% 5]
def reward(state):
    return 0.0
`
	return source.File{Name: "lake.py", Text: fmt.Sprintf(text, weight)}
}

// sampled hides a model's graph, as CPython would.
type sampled struct{ sim.Model }

func (sampled) Traits() sim.Traits { return sim.Traits{Draws: true} }

// noisy returns a walker with some noise, or the lake if that is a weight.
func noisy(t *testing.T, noise string) sim.World {
	t.Helper()
	if weight, err := strconv.ParseFloat(noise, 64); err == nil {
		return compiled(t, lake(weight))
	}
	return compiled(t, walker(noise))
}

func compiled(t *testing.T, f source.File) sim.World {
	t.Helper()
	spec, program, err := compile.World(f)
	if err != nil {
		t.Fatal(err)
	}
	model, err := stepper.New(program, "")
	if err != nil {
		t.Fatal(err)
	}
	return sim.World{Model: model, Spec: spec}
}

func runNoisy(t *testing.T, w sim.World, model sim.Model, seed, rollouts int, tolerance float64) results.Gate {
	t.Helper()
	o := gate.Options{Seed: uint64(seed) << 20, Rollouts: rollouts, Tolerance: sim.Tolerance{Abs: []float64{tolerance}}, Keep: 1}
	r, err := gate.Run(t.Context(), w, model, o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

const (
	normal   = "dx, dy = random.gauss(0, 0.01), random.gauss(0, 0.02)"
	inTurn   = "dy = 0.02 * random.gauss(0, 1)\ndx = -random.gauss(0, 0.01)"
	slips    = "dx = 0.1 if random.random() < 0.3 else 0.0"
	rareJump = "dx = 0.1 if random.random() < 0.002 else 0.0\ndy = max(0.0, random.expovariate(100) - 0.01)"
	// bursts lie within the bounds of the other noise, and are too rare to move its ranks.
	bursts = "dx = random.expovariate(100) + 0.15 * (random.random() < 0.004)"
	// wall is met by about 1% of rollouts.
	wall = normal + "\nif y + dy > 1.055:\n    dx, dy = -0.5, -0.5"
)

// Each gate here is far smaller than the default one, which has 10,000 rollouts.
func TestRatesOfFalseAlarmsAndOfCatches(t *testing.T) {
	seeds := 3
	if testenv.Sweeps() {
		seeds = 500
	}
	for _, c := range []struct {
		name, world, model string
		rollouts           int
		isRight            bool
	}{
		{"another order", normal, inTurn, 200, true},
		{"another way", slips, "dx = random.choices([0.0, 0.1], [7, 3])[0]", 200, true},
		{"rare jumps and atoms", rareJump, "dy = max(0.0, -math.log(1 - random.random()) / 100 - 0.01)\ndx = 0.1 * (random.randrange(500) == 7)", 200, true},
		{"a spread 20% too wide", normal, strings.Replace(inTurn, "0.01", "0.012", 1), 150, false},
		{"odds off by 0.05", slips, "dx = random.choices([0.0, 0.1], [65, 35])[0]", 600, false},
		{"a finite world", "1.0", "1", 200, true},
		{"finite odds off by 0.05", "1.0", "1.2432", 1500, false},
		{"a wall", wall, inTurn, 1500, false},
		{"rare bursts", bursts, "dx = 0.15 * (random.randrange(250) == 0) - 0.01 * math.log(1 - random.random())", 200, true},
		{"no bursts", bursts, "dx = -0.01 * math.log(1 - random.random())", 1000, false},
	} {
		w, plain := noisy(t, c.world), noisy(t, c.model).Model
		for kind, model := range map[string]sim.Model{"compiled": plain, "sampled": sampled{plain}} {
			failed, rarity := 0, 0.0
			for seed := range seeds {
				r := runNoisy(t, w, model, seed, c.rollouts, 1e-9)
				if rarity += r.Rarity.Value / float64(seeds); !r.Passed {
					failed++
				}
			}
			t.Logf("%s, %s: %d of %d gates fail, and %.2g of rollouts", c.name, kind, failed, seeds, rarity)
			if c.isRight && 100*failed > seeds || !c.isRight && 100*failed < 95*seeds {
				t.Errorf("%s, %s: %d of %d gates fail", c.name, kind, failed, seeds)
			}
		}
	}
}

func TestAGateSaysWhatDiffersAndWhere(t *testing.T) {
	const correlated = "dx = random.gauss(0, 0.01)\ndy = 0.6 * dx + 0.019079 * random.gauss(0, 1)"
	for _, c := range []struct {
		world, model string
		aspect       results.Aspect
		columns      []int
		input        int // that bounds the region, or -1
	}{
		{normal + "\ndy += 0.004", inTurn, results.AspectMean, []int{1}, -1},
		{normal + "\ndx *= 1.3", inTurn, results.AspectSpread, []int{0}, -1},
		{"pass", "dy = random.gauss(0, 0.02)", results.AspectSpread, []int{1}, -1},
		{normal + "\nif y > 0.9:\n    dx *= 0.5", inTurn, results.AspectSpread, []int{0}, 1},
		{correlated, inTurn, results.AspectCorrelation, []int{0, 1}, -1},
		{slips, strings.Replace(slips, "0.3", "0.4", 1), results.AspectOdds, []int{0}, -1},
		{"dx = 0.1 * action * (random.random() > 0.7)", "dx = 0.1 * action * (random.random() < 0.36)", results.AspectOdds, []int{0}, -1},
		{"dx = random.uniform(-0.01732, 0.01732)", "dx = random.gauss(0, 0.01)", results.AspectShape, []int{0}, -1},
		{bursts, "dx = random.expovariate(100)", results.AspectOutliers, []int{}, -1},
	} {
		r := runNoisy(t, noisy(t, c.world), noisy(t, c.model).Model, 0, 1000, 1e-9)
		if r.Passed || r.Failures > 0 || len(r.Counterexamples) == 0 || len(r.Chance.Differences) != 1 {
			t.Fatalf("%q: passed %v with %d failures and %+v", c.world, r.Passed, r.Failures, r.Chance)
		}
		d, input := r.Chance.Differences[0], -1
		for _, bound := range d.Region {
			if input != c.input || c.input < 0 {
				input = bound.Input
			}
		}
		if d.Aspect != c.aspect || !reflect.DeepEqual(d.Columns, c.columns) || input != c.input {
			t.Errorf("%q: %+v", c.world, d)
		}
	}
}

// No one step shows this wall, since it moves the point no further than the noise might.
func TestARareWallWithinTheNoiseIsFound(t *testing.T) {
	w := noisy(t, normal+"\nif x > 1.18:\n    dx -= 0.015")
	r := runNoisy(t, w, noisy(t, inTurn).Model, 0, 10_000, 1e-9)
	if r.Passed || r.Failures > 0 {
		t.Fatalf("passed %v with %d failures", r.Passed, r.Failures)
	}
	d := r.Chance.Differences[0]
	if len(d.Region) != 1 || d.Region[0].Input != 0 || math.Abs(*d.Region[0].Low-1.18) > 0.02 || math.Abs(d.Bias-0.015) > 0.003 {
		t.Errorf("found %+v", d)
	}
}

// The state's noise moves these by far more than their errors, so that no rank shows one.
func TestARewardAndAnEndingAreHeldToTheRealNextState(t *testing.T) {
	const rules = "return state[0]\ndef terminal(state):\n    return state[1] > 0.9"
	with := func(noise, rules string) sim.World {
		f := walker(noise)
		f.Text = strings.Replace(f.Text, "return 0.0", rules, 1)
		return compiled(t, f)
	}
	w := with(normal, rules)
	for kind, changed := range map[results.Kind]string{
		"":                  rules,
		results.Reward:      strings.Replace(rules, "state[0]", "state[0] + 1e-6", 1),
		results.Termination: strings.Replace(rules, "0.9", "0.902", 1),
	} {
		r := runNoisy(t, w, with(inTurn, changed).Model, 0, 500, 1e-9)
		if r.Passed != (kind == "") || r.Kinds[kind] != r.Failures {
			t.Errorf("%q: passed %v with %v", changed, r.Passed, r.Kinds)
		}
	}
}

func TestRanksShowWhatTheFailuresDoNotAccountFor(t *testing.T) {
	w := noisy(t, wall)
	for model, want := range map[string]int{inTurn: 0, inTurn + "\ndx *= 1.3": 1} {
		if r := runNoisy(t, w, noisy(t, model).Model, 0, 1500, 1e-9); r.Failures == 0 || len(r.Chance.Differences) != want {
			t.Errorf("%q: %d failures and %+v", model, r.Failures, r.Chance.Differences)
		}
	}
}

func TestNoiseWithinTheToleranceIsNoError(t *testing.T) {
	for _, c := range []struct{ world, model string }{
		{"dx = random.uniform(-0.004, 0.004)", "pass"},
		{"pass", "dx = random.uniform(-0.004, 0.004)"},
		{normal + "\ndy += 0.004", inTurn},
		{slips + "\ndx += random.uniform(0, 0.004)", "dx = random.choices([0.0, 0.1], [7, 3])[0]"},
	} {
		w, model := noisy(t, c.world), noisy(t, c.model).Model
		if r := runNoisy(t, w, model, 0, 1000, 0.0045); !r.Passed {
			t.Errorf("%q against %q fails: %+v", c.model, c.world, r.Chance)
		}
		if runNoisy(t, w, model, 0, 1000, 1e-9).Passed {
			t.Errorf("%q against %q passes a tight tolerance", c.model, c.world)
		}
	}
}

// The margin is an approximation, so it is held to what it promises.
func TestADifferenceOfTheStatedMarginIsCaught(t *testing.T) {
	const rollouts, seeds, even = 200, 20, "dx = 0.1 * (random.random() < %v)"
	m := runNoisy(t, noisy(t, normal), noisy(t, inTurn).Model, 0, rollouts, 1e-9).Chance.Margin
	for world, model := range map[string]string{
		fmt.Sprint(normal, "\ndx += ", 0.01*m.Mean): inTurn,
		fmt.Sprint(normal, "\ndx *= ", 1+m.Spread):  inTurn,
		fmt.Sprintf(even, 0.5+m.Odds):               fmt.Sprintf(even, 0.5),
	} {
		w, model, missed := noisy(t, world), noisy(t, model).Model, 0
		for seed := range seeds {
			if runNoisy(t, w, model, seed, rollouts, 1e-9).Passed {
				missed++
			}
		}
		if missed > 2 {
			t.Errorf("%q passes %d of %d gates", world, missed, seeds)
		}
	}
}

func TestANoisyGateDoesNotDependOnTheWorkers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, c := range []struct {
		world string
		model sim.Model
	}{
		{wall, sampled{noisy(t, inTurn+"\ndx *= 1.2").Model}},
		{bursts, noisy(t, "dx = random.expovariate(100)").Model}, // in step with its world until the first burst
	} {
		runtime.GOMAXPROCS(1)
		alone := runNoisy(t, noisy(t, c.world), c.model, 0, 7000, 1e-9) // so many that the ranks are thinned
		runtime.GOMAXPROCS(5)
		if together := runNoisy(t, noisy(t, c.world), c.model, 0, 7000, 1e-9); !reflect.DeepEqual(alone, together) {
			t.Errorf("one worker gives %+v, and five %+v", alone.Chance, together.Chance)
		}
	}
}
