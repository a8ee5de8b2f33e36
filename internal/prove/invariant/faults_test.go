package invariant_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/prove/certificate"
	"github.com/ringfence/ringfence/internal/prove/check"
	"github.com/ringfence/ringfence/internal/prove/invariant"
	"github.com/ringfence/ringfence/sim"
)

// A trial is one model of one world, with what the prover says of it and what CPython is to hold it to.
type trial struct {
	World     string  `json:"world"`
	Model     string  `json:"model"`
	Tolerance float64 `json:"tolerance"`
	Corners   bool    `json:"corners"`   // starts that are chosen count, and not only those that are drawn
	Unrounded bool    `json:"unrounded"` // the model is excused if it is right on the numbers behind the observation

	kind   string
	proved bool
}

// Each world is opened as a user would open it, so another kind of world needs only a generator,
// and a way for the judge to step it.
func TestPlantedFaultsAreNeverProved(t *testing.T) {
	python := testenv.Python(t)
	worlds := 40
	if testenv.Sweeps() {
		worlds = 500
	}
	var trials []trial
	for seed := range worlds + worlds/3 {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		s := generate(r, seed >= worlds)
		w := open(t, s, "")
		if seed%20 == 0 {
			passesGate(t, open(t, s, ringfence.CPython), s)
		}
		passesGate(t, w, s)
		f := faults[seed%len(faults)]
		trials = append(trials,
			try(t, w, s, f.name, f.plant(r, oneOf(r, s.copy, s.copy, s.rewritten))),
			try(t, w, s, "rewrite", s.rewritten))
		if !try(t, w, s, "copy", s.copy).proved {
			t.Errorf("an unchanged copy is not proved:\n%s", s.world)
		}
	}
	holdToJudge(t, python, "judge.py", trials)
}

func holdToJudge(t *testing.T, python, script string, trials []trial) {
	t.Helper()
	type tally struct{ harmful, harmless, proved int }
	tallies := map[string]*tally{"rewrite": {}}
	for _, f := range faults {
		tallies[f.name] = &tally{}
	}
	for i, departure := range judge(t, python, script, trials) {
		switch c := trials[i]; {
		case departure != "" && c.proved:
			t.Errorf("a %s is falsely proved: %s\nworld:\n%s\nmodel:\n%s", c.kind, departure, c.World, c.Model)
		case departure != "":
			tallies[c.kind].harmful++
		case c.proved:
			tallies[c.kind].proved++
			fallthrough
		default:
			tallies[c.kind].harmless++
		}
	}
	var harmless, proved int
	for kind, n := range tallies {
		t.Logf("%s: %d harmful; %d harmless, of which %d are proved", kind, n.harmful, n.harmless, n.proved)
		if n.harmful == 0 && kind != "rewrite" {
			t.Errorf("the judge finds no %s harmful", kind)
		}
		harmless += n.harmless
		proved += n.proved
	}
	if 3*proved < harmless {
		t.Errorf("only %d of %d harmless models are proved", proved, harmless)
	}
}

func TestTheJudgeRefutesTheUnsoundProofsOfVersion1(t *testing.T) {
	var trials []trial
	for _, name := range []string{"strict", "rounding"} {
		var c certificate.Certificate
		data, err := os.ReadFile("../certificate/testdata/unsound-" + name + "-v1.json")
		if err == nil {
			err = json.Unmarshal(data, &c)
		}
		if err != nil {
			t.Fatal(err)
		}
		trials = append(trials, trial{World: c.World.Text, Model: c.Model.Text, Tolerance: check.Tolerance})
	}
	if departures := judge(t, testenv.Python(t), "judge.py", trials); slices.Contains(departures, "") {
		t.Errorf("the judge found %q", departures)
	}
}

func open(t *testing.T, s specimen, engine ringfence.Engine) *ringfence.World {
	t.Helper()
	path := filepath.Join(t.TempDir(), "world.py")
	if err := os.WriteFile(path, []byte(s.world), 0o600); err != nil {
		t.Fatal(err)
	}
	w, err := ringfence.OpenWorld(t.Context(), path, ringfence.LoadOptions{Engine: engine, Trust: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = w.Close() })
	return w
}

func passesGate(t *testing.T, w *ringfence.World, s specimen) {
	t.Helper()
	m, err := w.ParseModel(t.Context(), ringfence.Source{Name: "model.py", Text: s.copy})
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	if g, err := ringfence.Gate(t.Context(), w, m, ringfence.GateOptions{Rollouts: 100}); err != nil || !g.Passed {
		t.Errorf("an unchanged copy fails its gate, with the error %v:\n%s", err, s.world)
	}
}

func try(t *testing.T, w *ringfence.World, s specimen, kind, model string) trial {
	t.Helper()
	work := 1_000_000
	m, err := w.ParseModel(t.Context(), ringfence.Source{Name: "model.py", Text: model})
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	p := check.Problem{World: graph.Of(w.Sim), Model: graph.Of(m.Sim), Spec: w.Spec, Steps: w.Spec.Horizon}
	isEnvironment := p.World != nil && p.World.Start != nil
	if isEnvironment {
		p.Tolerance, p.Unrounded, work = w.Spec.DefaultTolerance(), true, 6*work
	}
	r, err := invariant.FindUnaided(t.Context(), p, work)
	if err != nil {
		t.Fatalf("%v (%s):\n%s", err, w.Note, model)
	}
	c := trial{World: s.world, Model: model, Tolerance: check.Tolerance, Corners: r.Proved && !r.Ties, kind: kind, proved: r.Proved}
	c.Unrounded = isEnvironment && w.Spec.State.Form != sim.Scalar && (r.Unrounded || !r.Proved)
	if r.Proved && r.Equality == ringfence.Bits {
		c.Tolerance = 0
	}
	return c
}

// judge returns a departure of each model from its world, or "" where CPython finds none.
func judge(t *testing.T, python, script string, trials []trial) (departures []string) {
	t.Helper()
	request, err := json.Marshal(trials)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), python, "testdata/"+script)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(request), os.Stderr
	reply, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(reply, &departures)
	}
	if err != nil || len(departures) != len(trials) {
		t.Fatalf("CPython judged %d of %d, with the error %v", len(departures), len(trials), err)
	}
	return departures
}
