package certificate

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/prove/check"
	"github.com/ringfence/ringfence/internal/prove/invariant"
	"github.com/ringfence/ringfence/internal/python/compile"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/worlds"
)

const corridor = `HORIZON = 20
ACTIONS = 2
START = [0]

def step(state, action):
    x = state[0] + 2 * action - 1
    return [state[0] if abs(x) == 4 else x]

def reward(state):
    return state[0]
`

func prove(t *testing.T, world, model string) []byte {
	t.Helper()
	w, m := source.File{Name: "world.py", Text: world}, source.File{Name: "model.py", Text: model}
	spec, worldProgram, modelProgram, err := compile.Pair(w, m)
	if err != nil {
		t.Fatal(err)
	}
	steps := spec.Horizon + 40
	result, err := invariant.Find(t.Context(), check.Problem{World: worldProgram, Model: modelProgram, Spec: spec, Steps: steps})
	if err != nil || !result.Proved {
		t.Fatal(err, result.Tried)
	}
	return marshal(t, New(Subject{World: w, Model: m}, steps, result.Claim))
}

func marshal(t *testing.T, c *Certificate) []byte {
	t.Helper()
	data, err := c.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func sample(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + "-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestVersion1StillVerifies(t *testing.T) {
	for _, name := range []string{"clauses", "states"} {
		data := sample(t, name)
		for _, saved := range [][]byte{data, append([]byte("\uFEFF"), bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))...)} {
			if r, err := Verify(t.Context(), saved); err != nil || !r.Valid || r.Equality != results.Bits || r.Beyond == nil {
				t.Errorf("%s: %+v, error %v", name, r, err)
			}
		}
	}
}

// edit changes a source and, as a forger would, its hash.
func edit(s *Source, from, to string) {
	*s = stored(source.File{Name: s.Name, Text: strings.Replace(s.Text, from, to, 1)})
}

func editClauses(from, to string) func(*Certificate) {
	return func(c *Certificate) {
		for i, clause := range c.Invariant.Clauses {
			c.Invariant.Clauses[i] = strings.Replace(clause, from, to, 1)
		}
	}
}

func TestTamperingIsRejected(t *testing.T) {
	ring, _ := worlds.Source("ring")
	filled := strings.Replace(ring, `MODE = "true"`, `MODE = "filled"`, 1)
	bits, reals := prove(t, ring, filled), prove(t, ring, strings.Replace(filled, "vx) * DT", "vx) / 10", 1))
	listed := prove(t, corridor, strings.Replace(corridor, "==", ">=", 1))
	for _, data := range [][]byte{bits, reals, listed} {
		if r, err := Verify(t.Context(), data); err != nil || !r.Valid {
			t.Fatalf("untouched: %+v, error %v", r, err)
		}
	}
	for _, c := range []struct {
		name   string
		data   []byte
		tamper func(*Certificate)
		reason string
	}{
		{"a source without its hash", bits, func(c *Certificate) { c.Model.Text += "# checked\n" }, "does not match its hash"},
		{"a blind model", bits, func(c *Certificate) { edit(&c.Model, `MODE = "filled"`, `MODE = "blind"`); c.Beyond = nil }, "the model equals the world|differs from the world"},
		{"a gap", bits, func(c *Certificate) { edit(&c.World, "GAP = 0.0", "GAP = 1e-9") }, "every action keeps"},
		{"a thin band", bits, func(c *Certificate) { edit(&c.World, "R_IN = 3.5", "R_IN = 4.1") }, "every action keeps"},
		{"another start", bits, func(c *Certificate) { edit(&c.World, `SIDE = "outside"`, `SIDE = "inside"`) }, "every start"},
		{"a longer episode", bits, func(c *Certificate) { edit(&c.World, "HORIZON = 80", "HORIZON = 800") }, "an episode has 800"},
		{"a source that is not Python", bits, func(c *Certificate) { edit(&c.Model, "def ", "define ") }, "do not compile"},
		{"too few steps", bits, func(c *Certificate) { c.Steps = 79 }, "an episode has 80"},
		{"endless steps", bits, func(c *Certificate) { c.Steps = 1 << 60 }, "steps"},
		{"a lower speed", bits, editClauses("<= 10.01", "<= 9.9"), "every action keeps"},
		{"a higher speed", bits, editClauses("<= 10.01", "<= 16"), "every action keeps"},
		{"a wider fence", bits, editClauses("> 5", "> 6"), "every action keeps"},
		{"a fence that is not a formula", bits, editClauses("> 5", "is large"), "cannot read"},
		{"a clause that no state meets", bits, func(c *Certificate) { c.Invariant.Clauses = []string{"False"} }, "every start"},
		{"a clause that ends time", bits, func(c *Certificate) { c.Invariant.Clauses = []string{"step < 1", "abs(x) < 1"} }, "every action keeps"},
		{"no fence", bits, func(c *Certificate) { c.Invariant.Clauses, c.Beyond = c.Invariant.Clauses[:5], nil }, "differs from the world"},
		{"no invariant", bits, func(c *Certificate) { c.Invariant.Clauses = nil }, "not outside the invariant"},
		{"a point where the model is right", bits, func(c *Certificate) { c.Beyond.State[0] = 300 }, "not wrong"},
		{"a point with a forbidden action", bits, func(c *Certificate) { c.Beyond.Action[0] = 2 }, "not wrong"},
		{"a point of the wrong length", bits, func(c *Certificate) { c.Beyond.State = nil }, "not wrong"},
		{"another equality", bits, func(c *Certificate) { c.Equality = "exact" }, "bits, reals, tolerance or distribution"},
		{"states for a continuous world", bits, func(c *Certificate) {
			c.Invariant = check.Invariant{States: []check.Visit{{State: make([]float64, 4)}}}
		}, "few starts"},
		{"reals passed off as bits", reals, func(c *Certificate) { c.Equality = results.Bits }, "not shown for the bits"},
		{"a state left out", listed, func(c *Certificate) { c.Invariant.States = slices.Delete(c.Invariant.States, 3, 4) }, "not listed"},
		{"the start left out", listed, func(c *Certificate) { c.Invariant.States = c.Invariant.States[1:] }, "start is not listed"},
		{"a state put off", listed, func(c *Certificate) { c.Invariant.States[1].Step = 59 }, "not listed"},
		{"a wrong cell", listed, func(c *Certificate) { edit(&c.Model, "return state[0]", "return min(state[0], 2)") }, "differs from the world"},
	} {
		t.Run(c.name, func(t *testing.T) {
			certificate, err := parse(c.data)
			if err != nil {
				t.Fatal(err)
			}
			c.tamper(certificate)
			if r, err := Verify(t.Context(), marshal(t, certificate)); err != nil || r.Valid || !regexp.MustCompile(c.reason).MatchString(r.Reason) {
				t.Errorf("valid %v, reason %q, error %v; want the reason %q", r.Valid, r.Reason, err, c.reason)
			}
		})
	}
}

func TestWhatIsNoCertificateIsAnError(t *testing.T) {
	good := string(sample(t, "clauses"))
	for text, want := range map[string]string{
		"":                 "not a certificate",
		"[1]":              "not a certificate",
		`{"version": 1}`:   "not a certificate",
		good[:len(good)/2]: "not a certificate",
		strings.Replace(good, `"steps"`, `"also_proved": "everything", "steps"`, 1): "also_proved",
		strings.Replace(good, `"invariant"`, `"Equality": "reals", "invariant"`, 1): "twice",
		strings.Replace(good, `"version": 1`, `"version": 3, "new": []`, 1):         "version 3",
	} {
		if _, err := Verify(t.Context(), []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: error %v, want %q", text, err, want)
		}
	}
}

// Release 0.1.0 wrote each of these, and found it valid.
func TestVersion1IsCheckedForTies(t *testing.T) {
	for name, reason := range map[string]string{
		"squares":          "",
		"unsound-strict":   "one has < where the other has <=",
		"unsound-rounding": "not shown that only chance leads there",
	} {
		r, err := Verify(t.Context(), sample(t, name))
		if err != nil || r.Valid != (reason == "") || r.Ties != r.Valid || !strings.Contains(r.Reason, reason) {
			t.Errorf("%s: %+v, error %v; want the reason %q", name, r, err, reason)
		}
	}
}

func FuzzVerify(f *testing.F) {
	f.Add(sample(f, "clauses"))
	f.Add(sample(f, "states"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if r, err := Verify(t.Context(), data); err == nil && r.Valid == (r.Reason != "") {
			t.Errorf("valid %v with the reason %q", r.Valid, r.Reason)
		}
	})
}
