package load

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/ringfence/ringfence/internal/engine/stepper"
	"github.com/ringfence/ringfence/internal/ir/chance"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

// futures steps one state with so many keys, by the action 1.
func futures(t *testing.T, m sim.Model, spec sim.Spec, from sim.State, n int) *sim.Batch {
	t.Helper()
	b := spec.NewBatch(n)
	for lane := range n {
		b.SetState(lane, from)
		b.Action[0][lane], b.Noise[lane] = 1, from.Noise.Fork(lane)
	}
	must(t, m.Step(t.Context(), b))
	must(t, b.Crash(0))
	return b
}

func firstStart(t *testing.T, m sim.Model) sim.State {
	t.Helper()
	starts, err := m.(sim.Resetter).Reset(t.Context(), seeds(0, 1))
	must(t, err)
	return starts[0]
}

// The libraries' own generators are the reference.
func TestCompiledDrawsHaveTheLibrariesDistributions(t *testing.T) {
	const n = 3000
	s, original := openCompiled(t, "noisy.py:Everything")
	agreeStepByStep(t, s, 300)
	got := futures(t, s, s.Spec, firstStart(t, s), 10*n)
	want := futures(t, original.Model, original.Spec, firstStart(t, original.Model), n)
	for j := range got.Next {
		for k := range j {
			x, y := stat.Correlation(got.Next[j], got.Next[k], nil), stat.Correlation(want.Next[j], want.Next[k], nil)
			if max(math.Abs(x), math.Abs(y)) > 4.5/math.Sqrt(n) {
				t.Errorf("components %d and %d have a correlation of %v compiled, and %v in CPython", j, k, x, y)
			}
		}
	}
	for j := range got.Next {
		slices.Sort(got.Next[j])
		slices.Sort(want.Next[j])
		if gap := stat.KolmogorovSmirnov(got.Next[j], nil, want.Next[j], nil); gap > 2.4/math.Sqrt(n) {
			t.Errorf("component %d's distribution is off by %v", j, gap)
		}
	}
}

func TestNoisyToyTextCompiles(t *testing.T) {
	for _, name := range []string{"FrozenLake-v1", "CliffWalking-v1:is_slippery=True", "Taxi-v3:is_rainy=True"} {
		if s, _ := openCompiled(t, name); !s.Traits().Draws {
			t.Errorf("%s draws nothing", name)
		}
	}
}

// A score goes another way through each engine than steps do, and must meet the same draws.
func scoresFollowTheNoise(t *testing.T, m sim.Model, from sim.State) {
	t.Helper()
	plans := sim.NewPlans(3, 10, 7, 1)
	for block, column := range plans.Action {
		for i := range column {
			column[i] = float64((block + i) % 3)
		}
	}
	got, want, other := make([]float64, 3), make([]float64, 3), make([]float64, 3)
	must(t, sim.Score(t.Context(), m, from, plans, got))
	must(t, sim.ScoreBySteps(t.Context(), m, from, plans, want))
	from.Noise = from.Noise.Fork(0)
	must(t, sim.Score(t.Context(), m, from, plans, other))
	if !slices.Equal(got, want) || got[0] == other[0] {
		t.Errorf("it scores %v, by steps %v, and with other noise %v", got, want, other)
	}
}

func TestEnvironmentsFollowTheNoise(t *testing.T) {
	for _, name := range []string{"noisy.py:Late", "noisy.py:Late:engine=cpython", "noisy.py:Late:restore=replay"} {
		t.Run(name, func(t *testing.T) {
			loaded, _ := openGym(t, name)
			scoresFollowTheNoise(t, loaded.Model, firstStart(t, loaded.Model))
		})
	}
	s, original := openCompiled(t, "noisy.py:Silent")
	if s.Traits().Draws || sim.TraitsOf(original.Model).Draws {
		t.Error("noise on a scale of 0 counts as noise")
	}
}

func openNoisy(t *testing.T, engine, body string) sim.Model {
	t.Helper()
	text := "import random\nOWN = random.Random(1)\ndef reward(s): return s[1]\ndef step(s, a):\n    x, y = s\n    " + body
	loaded, err := Model(t.Context(), script(text), plane, trusting(t, engine))
	must(t, err)
	closeLater(t, loaded)
	return loaded.Model
}

func TestModelsFollowTheNoise(t *testing.T) {
	for _, engine := range []string{"", "portable", CPython} {
		for _, body := range []string{
			"return [x + a, y + random.gauss(0, 1)]",
			"return [x + 1, y + (OWN.random() if x > 20 else a)]",
			"return [x + a, y + random.Random().random()]",
		} {
			m := openNoisy(t, engine, body)
			if scoresFollowTheNoise(t, m, sim.State{X: []float64{0, 0}}); !sim.TraitsOf(m).Draws {
				t.Errorf("on %q, %s draws nothing", engine, body)
			}
		}
	}
	for _, body := range []string{"return [x, y + random.gauss(0, 0)]", "return [x, y + random.Random(3).random()]"} {
		if sim.TraitsOf(openNoisy(t, "", body)).Draws {
			t.Errorf("%s counts as noise", body)
		}
	}
}

// A loop that its draws keep going for longer than was unrolled must not come out shorter for that.
func TestLongLoopsKeepTheirOdds(t *testing.T) {
	const n, mean, deviation = 2000, 19, 19.5
	check := func(b *sim.Batch) {
		if got := stat.Mean(b.Reward, nil); math.Abs(got-mean) > 4*deviation/math.Sqrt(n) {
			t.Errorf("the loop turns %v times on average, and should turn %v times", got, mean)
		}
	}
	m := openNoisy(t, "", "while random.random() < 0.95: y += 1\n    return [x, y]")
	check(futures(t, m, sim.Spec{Signature: plane}, sim.State{X: []float64{0, 0}}, n))
	s, _ := openCompiled(t, "noisy.py:Long")
	from := firstStart(t, s)
	from.Hidden[0] = 299 // the count of steps
	check(futures(t, s, s.Spec, from, n))

	b := plane.NewBatch(64)
	for lane := range b.N {
		b.State[0][lane], b.Noise[lane] = 9, sim.NoiseOf(uint64(lane))
	}
	m = openNoisy(t, "", "while x > 5 and random.random() < 0.95: y += 1\n    return [x, y]")
	if err := m.Step(t.Context(), b); err == nil || !strings.Contains(err.Error(), "use --engine cpython") {
		t.Errorf("got %v", err)
	}
}

func TestOutcomesAreListedWithTheirChances(t *testing.T) {
	const tail = 0.02275013194817921 // of a normal distribution, past two deviations
	for body, want := range map[string]map[float64]float64{
		"return [x, y]": {0: 1},
		"return [x, random.randint(1, 3) + random.randint(1, 2)]":     {2: 1. / 6, 3: 1. / 3, 4: 1. / 3, 5: 1. / 6},
		"return [x, random.choices([1, 2, 3], [1, x, 5])[0]]":         {1: 1. / 8, 2: 2. / 8, 3: 5. / 8},
		"return [x, random.randrange(int(x) + 1)]":                    {0: 1. / 3, 1: 1. / 3, 2: 1. / 3},
		"return [x, round(random.uniform(-1, 1))]":                    {-1: 0.25, 0: 0.5, 1: 0.25},
		"return [x, int(2.5 - 2 * random.random())]":                  {0: 0.25, 1: 0.5, 2: 0.25},
		"return [x, abs(random.gauss(0, 1)) > x]":                     {0: 1 - 2*tail, 1: 2 * tail},
		"return [x, random.random() < 1e-12]":                         {0: 1 - 1e-12, 1: 1e-12},
		"return [x, random.random() < 0.5 and random.random() < 0.5]": {0: 0.75, 1: 0.25},
		"return [x, random.random()]":                                 {},
		"return [x, random.random() < random.random()]":               {},
	} {
		p, got := graph.Of(openNoisy(t, "", body)), map[float64]float64{}
		engine, err := stepper.New(p, "")
		must(t, err)
		for _, o := range chance.NewLister(p).List([]float64{2, 0, 0}) {
			got[o.Next[1]] += o.Chance
			b := plane.NewBatch(1)
			b.State[0][0], b.Draws = 2, sim.NewColumns(len(o.Draws), 1)
			b.Draws.SetRow(0, o.Draws)
			if must(t, engine.Step(t.Context(), b)); !slices.Equal(b.Next.Row(0), o.Next) {
				t.Errorf("%s: the draws %v give %v, and not %v", body, o.Draws, b.Next.Row(0), o.Next)
			}
		}
		if !maps.EqualFunc(got, want, func(x, y float64) bool { return math.Abs(x-y) < 1e-12*y }) {
			t.Errorf("%s gives %v, and should give %v", body, got, want)
		}
	}
}
