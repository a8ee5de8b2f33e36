package ringfence_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/sim"
)

// Each of these has an error that 10,000 random rollouts rarely or never meet.
var hardToReach = []struct{ world, old, replacement string }{
	{"ring:gap=0.6,channel=hidden", `MODE = "true"`, `MODE = "filled"`},
	{"ring:gap=0.05,channel=hidden", `MODE = "true"`, `MODE = "filled"`},
	{"ring:gap=0.02", `MODE = "true"`, `MODE = "filled"`},
	{"ring:r_in=4.3", `MODE = "true"`, `MODE = "filled"`},
	{"ring:neck=0.3,neck_at=hidden", `MODE = "true"`, `MODE = "filled"`},
	{"shell:n=12", `MODE = "true"`, `MODE = "blind"`},
	{"patches", "return in_patch(", "return math.hypot(x + 20.0, y - 11.0) < 1e-3 or in_patch("},
	{"cart:wall=60", `MODE = "true"`, `MODE = "blind"`},
}

func findWitness(t *testing.T, w *ringfence.World, m *ringfence.Model) *ringfence.Witness {
	t.Helper()
	r := must(ringfence.Reach(t.Context(), w, m, ringfence.ReachOptions{}))(t)
	if r.Status != ringfence.Reached || !r.Witness.Robust || len(r.Witness.Actions) > r.Steps {
		t.Fatalf("%s, %+v; tried %v", r.Status, r.Witness, r.Tried)
	}
	t.Logf("%d steps, after a search of %d", len(r.Witness.Actions), r.Search.Steps)
	return r.Witness
}

// replay checks a witness with nothing of ours: it is allowed, and first disagrees at its last step.
const replay = `
import json, runpy, sys
world, model, witness = runpy.run_path(sys.argv[1]), runpy.run_path(sys.argv[2]), json.load(sys.stdin)
state, wrong = witness["start"], []
for x, start in zip(state, world["START"]):
    assert start[0] <= x <= start[1] if isinstance(start, tuple) else x == start
for action in witness["actions"]:
    assert all(low <= a <= high for a, (low, high) in zip(action if isinstance(action, list) else [action], world["ACTIONS"]))
    got, state = model["step"](list(state), action), world["step"](list(state), action)
    wrong.append(max(abs(a - b) for a, b in zip(got, state)) > 1e-9)
assert wrong.index(True) == len(wrong) - 1, wrong
`

func TestWitnesses(t *testing.T) {
	for _, tc := range hardToReach {
		t.Run(tc.world, func(t *testing.T) {
			w, m := edited(t, tc.world, tc.old, tc.replacement)
			witness := findWitness(t, w, m)
			t.Run("replays in CPython", func(t *testing.T) {
				python := exec.CommandContext(t.Context(), testenv.Python(t), "-c", replay)
				for _, text := range []string{w.Source.Text, m.Source.Text} {
					path := filepath.Join(t.TempDir(), "source.py")
					must(0, os.WriteFile(path, []byte(text), 0o600))(t)
					python.Args = append(python.Args, path)
				}
				python.Stdin = strings.NewReader(string(must(json.Marshal(witness))(t)))
				if output, err := python.CombinedOutput(); err != nil {
					t.Errorf("%v\n%s", err, output)
				}
			})
		})
	}
}

func TestAWitnessIsShortened(t *testing.T) {
	w, m := openPair(t, "cart", "blind")
	// At full push from the nearest start, the wall is 17 steps away.
	if steps := len(findWitness(t, w, m).Actions); steps > 18 {
		t.Errorf("the witness has %d steps", steps)
	}
}

func TestNotFoundIsUnknown(t *testing.T) {
	w, m := openPair(t, "ring:gap=0.6,channel=hidden", "filled")
	r := must(ringfence.Reach(t.Context(), w, m, ringfence.ReachOptions{Budget: 100}))(t)
	if r.Status != ringfence.Unknown || len(r.Tried) != 2 || r.Enclosed != ringfence.Unknown {
		t.Errorf("%+v", r)
	}
}

func TestAProofOverTheRealsDoesNotHideWhatATightToleranceSees(t *testing.T) {
	w, m := edited(t, "ring", "x + vx2 * DT", "x + vx2 / 10.0")
	for tolerance, want := range map[float64]ringfence.Status{1e-9: ringfence.Unreachable, 0: ringfence.Reached} {
		o := ringfence.ReachOptions{Tolerance: sim.Tolerance{Abs: []float64{tolerance}}}
		if r := must(ringfence.Reach(t.Context(), w, m, o))(t); r.Status != want {
			t.Errorf("at %v: %s, tried %v", tolerance, r.Status, r.Tried)
		}
	}
}
