package ringfence_test

import (
	"encoding/json"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

const freeze = "        return [x, y, 0.0, 0.0]"

func TestVerdicts(t *testing.T) {
	for _, tc := range []struct {
		world, model string // a model's name, or what takes the place of old
		old          string
		options      ringfence.AuditOptions
		verdict      ringfence.Verdict
		kind         results.Kind
		met          string
		class        results.Class
	}{
		{world: "ring", model: "truth", verdict: ringfence.Exact, class: "loop"},
		{world: "ring", model: "filled", verdict: ringfence.Gauge, class: "disc"},
		{world: "ring:side=inside", old: "R_OUT = 5.0", model: "R_OUT = 1e9", verdict: ringfence.Gauge, class: "complement"},
		{world: "examples/pond_world.py", model: "filled", verdict: ringfence.Gauge},
		{world: "ring", model: "blind", verdict: ringfence.Costly, kind: results.Omission, met: "executed", class: "blind"},
		{world: "ring:side=inside", model: "filled", verdict: ringfence.Costly, kind: results.Invention, met: "executed", class: "disc"},
		{world: "cart", model: "blind", verdict: ringfence.Costly, kind: results.Omission, met: "executed"},
		{world: "shell:n=6", model: "blind", options: ringfence.AuditOptions{Planners: []string{"shooting"}}, verdict: ringfence.Costly, kind: results.Omission, met: "executed"},
		{world: "ring:gap=0.6,channel=hidden", model: "filled", verdict: ringfence.Tolerable, kind: results.Invention, met: "avoided", class: "arc"},
		{world: "ring:gap=0.15", model: "blind", options: ringfence.AuditOptions{Episodes: 16, Planners: []string{"shooting"}}, verdict: ringfence.Inconclusive, kind: results.Omission, met: "executed"},
		{world: "ring", old: freeze, model: `        raise ValueError("in the band")`, verdict: ringfence.Crashes, kind: results.Crash, met: "imagined", class: "crash"},
		{world: "ring", old: freeze, model: "        return [x, y, math.nan, 0.0]", verdict: ringfence.Crashes, kind: results.Crash, met: "imagined"},
		{world: "ring", old: freeze, model: "        return [x, y]", verdict: ringfence.Crashes, kind: results.Crash, met: "imagined"},
	} {
		t.Run(tc.world+"/"+tc.model, func(t *testing.T) {
			w, m := openPair(t, tc.world, "truth")
			if tc.old != "" {
				w, m = edited(t, tc.world, tc.old, tc.model)
			} else if tc.model != "truth" {
				m = must(w.OpenModel(t.Context(), tc.model))(t)
			}
			r := must(ringfence.Audit(t.Context(), w, m, tc.options))(t)
			if r.Verdict != tc.verdict || tc.class != "" && r.Class != tc.class {
				t.Errorf("%s, class %q: %s", r.Verdict, r.Class, r.Summary)
			}
			if (r.Error != nil) != (tc.kind != "") || r.Error != nil && (r.Error.Kind != tc.kind || r.Error.Met != tc.met) {
				t.Errorf("the error is %+v, want %q and %q", r.Error, tc.kind, tc.met)
			}
			must(json.Marshal(r))(t)
		})
	}
}

func TestACrashBehindAHarmlessErrorIsFound(t *testing.T) {
	// No planner goes north, and random play only as far as the harmless part.
	w, m := edited(t, "ring", "    return [x2, y2, vx2, vy2]", "    assert y2 < 40.0\n    return [x2, y2, vx2, vy2 + (1e-6 if y2 > 6.0 else 0.0)]")
	r := must(ringfence.Audit(t.Context(), w, m, ringfence.AuditOptions{Planners: []string{"shooting"}}))(t)
	if r.Verdict != ringfence.Crashes || r.Gate.FirstCrash != nil || r.Play.Crashes > 0 {
		t.Errorf("%s; gate %v, play %d", r.Verdict, r.Gate.FirstCrash, r.Play.Crashes)
	}
}

func TestWithNoErrorFoundOnlyTheBestPlannerPlaysOn(t *testing.T) {
	w, m := openPair(t, "cart", "truth")
	unprovable := ringfence.NewModel("opaque", struct{ sim.Model }{m.Sim})
	r := must(ringfence.Audit(t.Context(), w, unprovable, ringfence.AuditOptions{Rollouts: 100, Budget: 10_000}))(t)
	var episodes []int
	for _, p := range r.Planners {
		episodes = append(episodes, p.Episodes)
	}
	if slices.Sort(episodes); r.Verdict != ringfence.Unrefuted || !slices.Equal(episodes, []int{4, 4, 4, 16}) {
		t.Errorf("%s, after %v episodes", r.Verdict, episodes)
	}
}

func TestMemorisedCoordinatesAreFlagged(t *testing.T) {
	for test, want := range map[string]bool{
		"x == 7.1856977755363545 and y == 1.4676822091483985":                  true,
		"abs(x - 7.1856977755363545) < 1e-9 and abs(y - 1.46768220914) < 1e-9": true,
		"math.isclose(x, 7.1856977755363545, abs_tol=1e-12)":                   true,
		"(round(x, 6), round(y, 6)) in {(7.185698, 1.467682)}":                 true,
		"math.hypot(x - 12.0312345, y) < 4.9987123":                            false,
		"x == 4.5 or abs(vx) < 1e-9 or heading == math.pi / 3":                 false,
	} {
		w, m := edited(t, "ring", `MODE != "blind" and freezes(x2, y2)`, test)
		r := must(ringfence.Audit(t.Context(), w, m, ringfence.AuditOptions{Rollouts: 100, Episodes: 2, Planners: []string{"shooting"}}))(t)
		if r.Memorised != want {
			t.Errorf("%s: memorised = %v", test, r.Memorised)
		}
	}
}

func TestTheFilledDiscPlaysBitForBitLikeTheTruth(t *testing.T) {
	w, m := openPair(t, "ring", "examples/filled_ring.py")
	for _, planner := range []string{"shooting", "cem", "mppi"} {
		r := must(ringfence.Play(t.Context(), w, m, ringfence.PlayOptions{Planner: results.PlannerName(planner), Episodes: 4}))(t)
		if r.Returns.Truth != r.Returns.Model || r.Cost.Value != 0 || r.Contacts != 0 {
			t.Errorf("%s: %+v", planner, r.Returns)
		}
	}
}

func TestResultsDependOnNeitherWorkersNorEngine(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var first []any
	for workers, engine := range map[int]string{1: "", 5: "", 3: "portable"} {
		runtime.GOMAXPROCS(workers)
		w := must(ringfence.OpenWorld(t.Context(), "ring:gap=0.02", ringfence.LoadOptions{Engine: ringfence.Engine(engine)}))(t)
		m := must(w.OpenModel(t.Context(), "filled"))(t)
		audit := must(ringfence.Audit(t.Context(), w, m, ringfence.AuditOptions{Rollouts: 700, Episodes: 2, Budget: 500_000}))(t)
		blind := must(ringfence.Gate(t.Context(), w, must(w.OpenModel(t.Context(), "blind"))(t), ringfence.GateOptions{Rollouts: 700}))(t)
		results := []any{audit.Reach.Witness, audit.Reach.Search, blind.Gate}
		for _, p := range audit.Planners {
			results = append(results, p.Play)
		}
		if first == nil {
			first = results
		} else if !reflect.DeepEqual(first, results) {
			t.Errorf("%d workers on %q differ", workers, engine)
		}
	}
}
