package repair_test

import (
	"context"
	"flag"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/witness"
	"github.com/ringfence/ringfence/internal/mend/repair"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

var plantSeed = flag.Uint64("plant", 1, "the seed of the planted faults")

// correctModels are examples that agree with Gymnasium, in all three conventions.
var correctModels = [][2]string{
	{"CartPole-v1", "cartpole.py"}, {"MountainCar-v0", "mountaincar.py"}, {"Pendulum-v1", "pendulum.py"},
	{"MountainCarContinuous-v0", "mountaincar_continuous.py"}, {"Acrobot-v1", "acrobot.py"}, {"CliffWalking-v1", "cliffwalking.py"},
}

// A mutation rewrites one match of a pattern. It knows nothing of what repair can undo.
type mutation struct {
	pattern *regexp.Regexp
	change  func(rng *rand.Rand, groups []string) string
}

func mutate(pattern string, change func(rng *rand.Rand, groups []string) string) mutation {
	return mutation{regexp.MustCompile(pattern), change}
}

func scale(rng *rand.Rand, groups []string) string {
	if whole, err := strconv.Atoi(groups[0]); err == nil {
		return strconv.Itoa(whole + 1)
	}
	value, _ := strconv.ParseFloat(groups[0], 64)
	return strconv.FormatFloat(value*[]float64{0.5, 0.9, 1.05, 1.3, 2}[rng.IntN(5)], 'f', 6, 64)
}

func exchange(_ *rand.Rand, groups []string) string {
	return map[string]string{
		" + ": " - ", " - ": " + ", " * ": " / ", " / ": " * ", " > ": " < ", " >= ": " <= ", " <= ": " >= ", " == ": " != ",
		" and ": " or ", " or ": " and ", "sin(": "cos(", "cos(": "sin(", "min(": "max(", "max(": "min(",
	}[groups[0]]
}

func keepOne(rng *rand.Rand, groups []string) string { return groups[1+rng.IntN(len(groups)-1)] }

func deleteAll(*rand.Rand, []string) string { return "" }

var mutations = []mutation{
	mutate(`\b\d+\.\d+\b`, scale),
	mutate(`\b\d+(\.\d+)?\b`, scale),
	mutate(` [-+*/] `, exchange),
	mutate(` (>|>=|<=|==|and|or) |(sin|cos|min|max)\(`, exchange),
	// Whatever is left out: a limit, one side of a test, an ending, a branch or a term.
	mutate(`(?:min|max)\([-\w.]+, ([^()]*(?:\([^()]*\))?)\)`, keepOne),
	mutate(`np\.clip\(([^,]+), [^()]*\)`, keepOne),
	mutate(`(\S+ [<>=]+ [\w.]+) (?:and|or) (\S+ [<>=]+ [\w.]+)`, keepOne),
	mutate(`\S+ (?:>=?|==) [\w.]+(?m:$)`, func(*rand.Rand, []string) string { return "False" }),
	mutate(`(?m)^ +if .*:\n.*\n`, deleteAll),
	mutate(` [-+] [\d.]+ \* [\w.]+(\[0\] \*\* 2|\*\*2|\([^()]*\))?`, deleteAll),
}

// plant returns the text with one mutation, outside its docstrings, or "".
func plant(rng *rand.Rand, text string) string {
	m := mutations[rng.IntN(len(mutations))]
	matches := slices.DeleteFunc(m.pattern.FindAllStringIndex(text, -1), func(at []int) bool {
		return strings.Count(text[:at[0]], `"""`)%2 == 1
	})
	if len(matches) == 0 {
		return ""
	}
	at := matches[rng.IntN(len(matches))]
	return text[:at[0]] + m.change(rng, m.pattern.FindStringSubmatch(text[at[0]:at[1]])) + text[at[1]:]
}

// blames reports whether a flaw names what a fault changed in the graph: the state before all else,
// and then only components that it changed.
func blames(f results.Flaw, correct, faulty *ringfence.Model) bool {
	var b graph.Builder
	p, q := b.Inline(graph.Of(correct.Sim), nil), b.Inline(graph.Of(faulty.Sim), nil)
	switch {
	case f.Part == results.PartCrash:
		return f.Example.Error != ""
	case !slices.Equal(p.Next, q.Next):
		untouched := func(j int) bool { return p.Next[j] == q.Next[j] }
		return f.Part == results.PartState && len(f.Components) > 0 && !slices.ContainsFunc(f.Components, untouched)
	case p.Done != q.Done:
		return f.Part == results.PartTermination
	}
	return f.Part == results.PartReward
}

const plantedSearch = 150_000

// diagnosis returns that of a gate, or else of a search. It is empty if neither meets an error.
func diagnosis(t *testing.T, w *ringfence.World, m *ringfence.Model, seed uint64) results.Diagnosis {
	t.Helper()
	gate, err := ringfence.Gate(t.Context(), w, m, ringfence.GateOptions{Seed: seed, Rollouts: 40})
	if err != nil {
		t.Fatal(err)
	}
	if !gate.Passed {
		return gate.Diagnosis
	}
	tolerance := gate.Tolerance
	found, _, err := witness.Find(t.Context(), w.Truth(), m.Sim, witness.Options{
		Tolerance: tolerance, Steps: plan.Reach(w.Spec), Budget: plantedSearch, Seed: seed,
	})
	if err != nil {
		t.Fatal(err)
	}
	if found == nil {
		return nil
	}
	flaws, err := ringfence.Diagnose(t.Context(), w, m, []sim.Route{found.Route}, ringfence.DiagnoseOptions{Seed: seed})
	if err != nil || len(flaws) == 0 {
		t.Fatalf("a witness gives the diagnosis %v, %v", flaws, err)
	}
	return flaws
}

// mends reports whether a repair with small budgets passes, and then a gate and a search from other seeds.
func mends(t *testing.T, w *ringfence.World, m *ringfence.Model) (bool, string) {
	t.Helper()
	open := func(ctx context.Context, text string) (sim.Model, func(), error) {
		version, err := w.ParseModel(ctx, ringfence.Source{Name: "model.py", Text: text})
		if err != nil {
			return nil, nil, err
		}
		return version.Sim, func() { version.Close() }, nil
	}
	planner := plan.Default(results.Shooting)
	planner.Commit, planner.Candidates = 20, 10
	r, err := repair.Run(t.Context(), repair.Problem{
		World: w.Truth(), Source: m.Source, Open: open, Tolerance: w.Spec.DefaultTolerance(),
		Rollouts: 200, SearchSteps: 2 * plantedSearch, Planner: planner, Episodes: 1, Trials: 4000,
	})
	if err != nil {
		t.Fatal(err)
	}
	if !r.Passed || !r.Changed {
		return false, r.Reason
	}
	mended, err := w.ParseModel(t.Context(), ringfence.Source{Name: "mended.py", Text: r.Text})
	if err != nil {
		t.Fatal(err)
	}
	defer mended.Close()
	if left := diagnosis(t, w, mended, 5_000_000); len(left) > 0 {
		return false, "still " + left[0].What + " when " + left[0].Condition
	}
	return true, ""
}

// changed returns the first line in which a faulty text differs.
func changed(correct, faulty string) string {
	was, lines := strings.Split(correct, "\n"), strings.Split(faulty, "\n")
	for i, line := range lines {
		if line != was[i] {
			return strings.TrimSpace(was[i]) + "  =>  " + strings.TrimSpace(line)
		}
	}
	return ""
}

// plantIn plants so many faults in one model, and counts those that are named and those that are mended.
// A fault counts only if it compiles, and if a gate or a search can meet it.
func plantIn(t *testing.T, id, file string, faults int, rng *rand.Rand) (named, mended int) {
	t.Helper()
	w, err := ringfence.OpenWorld(t.Context(), "gym:"+id, ringfence.LoadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	correct, err := w.OpenModel(t.Context(), filepath.Join(testenv.Root(t), "examples", "gym", file))
	if err != nil {
		t.Fatal(err)
	}
	for tried := map[string]bool{"": true}; faults > 0; {
		text := plant(rng, correct.Source.Text)
		if tried[text] {
			continue
		}
		tried[text] = true
		m, err := w.ParseModel(t.Context(), ringfence.Source{Name: "model.py", Text: text})
		if err != nil {
			continue
		}
		t.Cleanup(func() { m.Close() })
		var flaws results.Diagnosis
		if graph.Of(m.Sim) != nil {
			flaws = diagnosis(t, w, m, 0)
		}
		if len(flaws) == 0 {
			continue
		}
		faults--
		f := flaws[0]
		t.Logf("%s\n\t%s, when %s", changed(correct.Source.Text, text), f.What, f.Condition)
		if blames(f, correct, m) {
			named++
		} else {
			t.Log("misnamed")
		}
		if ok, reason := mends(t, w, m); ok {
			mended++
		} else {
			t.Log("not mended:", reason)
		}
	}
	return named, mended
}

func TestPlantedFaults(t *testing.T) {
	testenv.Python(t, "gymnasium")
	faults := 6
	if testenv.Sweeps() {
		faults = 100
	}
	var planted, named, mended int
	for i, pair := range correctModels {
		t.Run(pair[0], func(t *testing.T) {
			share := (faults + len(correctModels) - 1 - i) / len(correctModels)
			n, m := plantIn(t, pair[0], pair[1], share, rand.New(rand.NewPCG(*plantSeed, uint64(i))))
			planted, named, mended = planted+share, named+n, mended+m
		})
	}
	t.Logf("of %d faults, %d were named and %d mended", planted, named, mended)
	if named < 95*planted/100 || mended < 85*planted/100 {
		t.Error("the targets are 95 and 85 in 100")
	}
}
