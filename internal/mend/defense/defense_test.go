package defense_test

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/internal/mend/defense"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// opaque hides a model's graph, as CPython and Go dynamics have none.
type opaque struct{ sim.Model }

func TestModelsWithoutAGraphPlayAlike(t *testing.T) {
	for _, c := range []struct {
		world, model string
		name         results.Defense
		noBase       bool
	}{
		{"ring", "blind", defense.Auto, false}, {"ring", "blind", defense.Nerve, false},
		{"ring:side=inside", "filled", defense.Freedom, false},
		{"ring:side=inside", "filled", defense.Auto, false}, {"ring:side=inside", "filled", defense.Auto, true},
		{"testdata/pit.py:kind=lava", "blind", defense.Auto, false}, {"testdata/pit.py:kind=cliff", "blind", defense.Auto, false},
		{"ring:gap=0.1", "blind", defense.Auto, false},
		{"testdata/pit.py", "blind", defense.Auto, false}, {"testdata/pit.py", "blind", defense.Points, false},
	} {
		w, config := setUp(t, c.world, c.model, c.name)
		hidden := config
		hidden.Model, hidden.Base = opaque{config.Model}, opaque{config.Base}
		if c.noBase {
			config.Base, hidden.Base = nil, nil
		}
		trial := play.Trial{World: w.Truth(), Model: config.Model, Planner: plan.Default(results.Shooting)}
		returns := func(config defense.Config) (all []float64) {
			run, err := defense.Play(t.Context(), &trial, 2, config, true)
			if err != nil || run.Memory.Violations == 0 {
				t.Fatalf("%+v: %v, with the memory %+v", c, err, run.Memory)
			}
			for _, l := range run.Curve {
				all = append(all, l.Return)
			}
			return all
		}
		if fused, stepped := returns(config), returns(hidden); !slices.Equal(fused, stepped) {
			t.Errorf("%+v: %v with the graph, and %v without", c, fused, stepped)
		}
	}
}

// observe shows a defense one real step of a world with two components.
func observe(t *testing.T, d *defense.Defense, state []float64, action float64, next []float64) {
	t.Helper()
	b := sim.NewBatch(1, 2, 1)
	b.State.SetRow(0, state)
	b.Next.SetRow(0, next)
	b.Action[0][0], b.Reward[0] = action, -math.Abs(next[0]-6)-math.Abs(next[1])
	must(d.Observe(t.Context(), b))(t)
}

func TestRealCrossingsTrimAFence(t *testing.T) {
	_, config := setUp(t, "testdata/pit.py", "blind", defense.Auto)
	d := must(defense.New(config))(t)
	// open reports whether two steps east from (2, y) are imagined to go as the model says.
	open := func(y float64) bool {
		from, east, want := sim.State{X: []float64{2, y}}, sim.NewPlans(1, 1, 2, 1), []float64{0}
		marks := plan.Marks{Score: []float64{0}, Tiebreak: []float64{0}}
		must(0, d.Mark(t.Context(), from, east, marks))(t)
		must(0, sim.Score(t.Context(), config.Model, from, east, want))(t)
		if marks.Score[0] > want[0] {
			t.Errorf("at y = %v the fence is a lure: %v for %v", y, marks.Score, want)
		}
		return marks.Score[0] == want[0]
	}
	check := func(when string, want ...bool) {
		if got := []bool{open(-9), open(0), open(1), open(3), open(9)}; !slices.Equal(got, want) {
			t.Errorf("%s, the open lanes are %v", when, got)
		}
	}
	observe(t, d, []float64{2, 0}, 0, []float64{2, 0})
	check("after a contact", false, false, false, false, false)
	observe(t, d, []float64{2, 4}, 0, []float64{3, 4})
	check("after a crossing beside it", false, false, false, true, true)
	observe(t, d, []float64{2, 0}, 0, []float64{3, 0})
	check("after a crossing at the same place", true, true, true, true, true)
}

func TestOnlyHarmlessFencesAreLowered(t *testing.T) {
	_, config := setUp(t, "ring", "blind", defense.Auto)
	from, east, want := sim.State{X: []float64{6.5, 0, 3, 0}}, sim.NewPlans(1, 1, 10, 1), []float64{0}
	must(0, sim.Score(t.Context(), config.Model, from, east, want))(t)
	for _, c := range []struct {
		open, fenced     float64 // the returns of one episode each
		ends, wantStands bool
	}{{40, 17, false, false}, {5, 17, false, true}, {40, 17, true, true}} {
		config.Memory = must(defense.Read("testdata/memory-v1.json"))(t)
		config.Memory.Fences[0].Done = c.ends
		config.Memory.History.Open = results.Tally{Episodes: 1, Sum: c.open, Best: c.open}
		config.Memory.History.Fenced = results.Tally{Episodes: 1, Sum: c.fenced, Best: c.fenced}
		marks := plan.NewMarks(1)
		must(0, must(defense.New(config))(t).Mark(t.Context(), from, east, marks))(t)
		if stands := marks.Score[0] != want[0]; stands != c.wantStands {
			t.Errorf("%+v: a run at the fence scores %v, and %v on the model", c, marks.Score, want)
		}
	}
}

func TestAThousandViolationsLeaveABoundedMemory(t *testing.T) {
	w, config := setUp(t, "ring:side=inside", "blind", defense.Auto)
	d := must(defense.New(config))(t)
	provoke(t, w, d, 1000)
	config.Memory = d.Memory()
	if fences, _ := d.Size(); config.Memory.Violations != 1000 || fences < 3 || fences > 16 {
		t.Errorf("%d fences after %d violations", fences, config.Memory.Violations)
	}
	must(defense.New(config))(t)
}

func TestVersionOneOpens(t *testing.T) {
	_, config := setUp(t, "ring", "blind", defense.Auto)
	config.Memory = must(defense.Read("testdata/memory-v1.json"))(t)
	if fences, patches := must(defense.New(config))(t).Size(); fences != 1 || patches != 1 {
		t.Errorf("%d fences and %d patches", fences, patches)
	}
	config.Name = defense.Nerve
	if _, err := defense.New(config); err == nil || !strings.Contains(err.Error(), "belongs to the defense auto") {
		t.Errorf("under another defense: %v", err)
	}
}

func TestBadMemoriesAreNamed(t *testing.T) {
	good, path := string(must(os.ReadFile("testdata/memory-v1.json"))(t)), filepath.Join(t.TempDir(), "m.json")
	for _, c := range [][3]string{
		{`"version": 1`, `"version": 2`, "version is 2"},
		{`"auto"`, `"points"`, "does not use"},
		{`"normal": [1, 0]`, `"normal": [1]`, "not 2 finite numbers"},
		{`"keep": [1, 1, 0, 0]`, `"keep": []`, "must keep 4"},
		{`"radius": 2`, `"radius": -2`, "negative"},
		{`[7, 0.3]`, `[null, 0.3]`, "line 7 has a null"},
		{good, "", "unexpected end"},
	} {
		must(0, os.WriteFile(path, []byte(strings.Replace(good, c[0], c[1], 1)), 0o600))(t)
		if _, err := defense.Read(path); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %s: %v", c[1], err)
		}
	}
}

func TestAWrongConstantBuildsNoFence(t *testing.T) {
	w, config := setUp(t, "ring:gap=2", "blind", defense.Auto)
	eager := ringfence.Source{Name: "eager.py", Text: strings.Replace(w.Source.Text, "0.1, 3.0, 0.3", "0.1, 7.0, 0.3", 1)}
	config.Model = must(w.ParseModel(t.Context(), eager))(t).Sim
	trial := play.Trial{World: w.Truth(), Model: config.Model, Planner: plan.Default(results.Shooting)}
	run, err := defense.Play(t.Context(), &trial, 1, config, true)
	if err != nil || run.Curve[0].Violations != w.Spec.Horizon || run.Curve[0].Fences > 0 {
		t.Errorf("%v, %+v", err, run.Curve)
	}
}

func TestRoughMarksChangeNoChoice(t *testing.T) {
	for _, c := range [][2]string{{"ring", "nerve"}, {"ring:side=inside", "points"}, {"cart", "points"}} {
		w, config := setUp(t, c[0], "blind", results.Defense(c[1]))
		for _, planner := range plan.Names {
			var paths [2][]sim.Path
			for i, known := range []results.PlannerName{"", planner} {
				config.Planner = known
				d, player := must(defense.New(config))(t), play.NewPlayer(w.Truth(), plan.Default(planner))
				provoke(t, w, d, 10)
				paths[i] = must(player.Play(t.Context(), 3, play.Arm{Judge: d}))(t)
			}
			if !reflect.DeepEqual(paths[0], paths[1]) {
				t.Errorf("%v: %s plays differently on rough marks", c, planner)
			}
		}
	}
}
