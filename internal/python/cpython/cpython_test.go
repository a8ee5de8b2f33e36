package cpython_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/python/confine"
	"github.com/ringfence/ringfence/internal/python/cpython"
	"github.com/ringfence/ringfence/internal/python/worldspec"
	"github.com/ringfence/ringfence/sim"
)

// plane is a list of two floats, moved by one float.
var plane = sim.Signature{
	State:  sim.Layout{Kinds: make([]sim.Kind, 2)},
	Action: sim.Layout{Form: sim.Scalar, Kinds: make([]sim.Kind, 1)},
}

const noReward = "\ndef reward(s): return 0.0\n"

func tryOpen(t testing.TB, text string, sig sim.Signature, o cpython.Options) (*cpython.Model, error) {
	t.Helper()
	if o.Python == "" {
		o.Python = testenv.Python(t)
	}
	m, err := cpython.Open(t.Context(), source.File{Name: "m.py", Text: text}, sig, o)
	if errors.Is(err, confine.ErrUnavailable) {
		t.Skip("needs a system that can confine Python")
	}
	if err == nil {
		t.Cleanup(func() { m.Close() })
	}
	return m, err
}

func open(t testing.TB, text string, sig sim.Signature, o cpython.Options) *cpython.Model {
	t.Helper()
	m, err := tryOpen(t, text, sig, o)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// counting returns n lanes of the plane, where lane i has the state (i, 1) and the action 0.5.
func counting(n int) *sim.Batch {
	b := plane.NewBatch(n)
	for i := range n {
		b.State[0][i], b.State[1][i], b.Action[0][i] = float64(i), 1, 0.5
	}
	return b
}

func step(t testing.TB, m sim.Model, b *sim.Batch) *sim.Batch {
	t.Helper()
	if err := m.Step(t.Context(), b); err != nil {
		t.Fatal(err)
	}
	return b
}

func wantError(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.ContainsAny(err.Error(), "\n\x1b") {
		t.Errorf("got the error %q, want one line with %q", err, want)
	}
}

// All of these mean the same, though each spoils its inputs or keeps something that must not leak.
var conventions = map[string]string{
	"functions": `
def step(s, a):
    print("noise"); s[0] += a
    return s
def reward(s, a, n):
    r = n[0] - s[0] + s[1]; n[0] = s[0] = 99
    return r
def terminal(s): return s.pop(0) > 3
`,
	"short reward": `
def step(s, a): return (s[0] + a, 1)
def reward(n, scale=1.5): return scale * n.pop()
def terminal(s): return s[0] > 3
if __name__ == "__main__": raise SystemExit
`,
	"worldcoder": `
import collections
def transition(s, a): return collections.deque([s[0] + a, s[1]])
def reward_func(s, a, n): return [a + s[1], n[0] > 3]
`,
	"environment": `
class Clock:
    __slots__ = ("ticks",)
class Environment:
    def __init__(self):
        self.clock, self.log, self.seen = Clock(), {"steps": []}, [[0] for _ in range(500)]
        self.clock.ticks = calls = 0
        def call():
            nonlocal calls
            calls += 1
            return calls + len(self.log["steps"])
        self.call = call
    def set_state(self, s): self.s = s
    def step(self, a):
        assert not hasattr(self, "done")
        self.clock.ticks += 1; self.log["steps"].append(a); self.seen[7][0] += 1
        self.done = self.s[0] + a > 3
        return [self.s[0] + a, self.clock.ticks * self.seen[7][0]], self.call() - a, self.done
`,
}

func TestConventionsAgree(t *testing.T) {
	for name, text := range conventions {
		t.Run(name, func(t *testing.T) {
			b := step(t, open(t, text, plane, cpython.Options{}), counting(1500))
			for i := range b.N {
				x := float64(i) + 0.5
				if b.Fault[i] != nil || b.Next[0][i] != x || b.Next[1][i] != 1 || b.Reward[i] != 1.5 || b.Done[i] != (x > 3) {
					t.Fatalf("lane %d gives %v, %v, %v, %v", i, b.Next.Row(i), b.Reward[i], b.Done[i], b.Fault[i])
				}
			}
		})
	}
}

type stepsOnly struct{ sim.Model }

func TestScoreGivesTheBitsOfStepping(t *testing.T) {
	m := open(t, `
def step(s, a):
    if s[0] < -2: raise ValueError
    return [s[0] + a, float("inf") if -0.51 < s[0] < -0.5 else s[1] * 0.9]
def reward(s): return 1e308 if 1 < s[0] < 1.1 else s[0] * s[1]
def terminal(s): return s[0] > 2
`, plane, cpython.Options{})
	plans, stream := sim.NewPlans(300, 4, 3, 1), random.New(1)
	for _, column := range plans.Action {
		for i := range column[:290] { // the rest are copies of one another
			column[i] = stream.Uniform(-0.6, 0.6)
		}
	}
	from, got, want := sim.State{X: []float64{0, 1}}, make([]float64, plans.N), make([]float64, plans.N)
	if err := errors.Join(m.Score(t.Context(), from, plans, got), sim.Score(t.Context(), stepsOnly{m}, from, plans, want)); err != nil {
		t.Fatal(err)
	}
	crashes := 0
	for i := range got {
		if math.IsNaN(got[i]) && math.IsNaN(want[i]) {
			crashes++
		} else if got[i] != want[i] {
			t.Errorf("candidate %d scores %v, and %v by stepping", i, got[i], want[i])
		}
	}
	if crashes == 0 || crashes > plans.N/2 {
		t.Errorf("%d candidates crash, which does not test both outcomes", crashes)
	}
}

func TestFaultsNameTheLine(t *testing.T) {
	cases := []struct{ result, want string }{
		{"1 / 0", "m.py:3: ZeroDivisionError: division by zero"},
		{"[1.0]", "m.py:12: ValueError: the next state has 1 numbers, not 2"},
		{"None", "has None where a number belongs"},
		{"['1', '2']", "has a str where"},
		{"{1.0, 2.0}", "has a set where"},
		{"[1j, 2.0]", "has a complex where"},
		{"sys.exit(3)", "m.py:9: SystemExit: 3"},
		{`exec("raise OSError('a\\n\\x1b[2Jb' + 'c' * 9999)")`, "m.py:10: OSError: a [2Jbccc"},
	}
	text := "import sys\nCASES = [\n"
	for _, c := range cases {
		text += "    lambda: " + c.result + ",\n"
	}
	b := step(t, open(t, text+"]\ndef step(s, a): return CASES[int(s[0])]()"+noReward, plane, cpython.Options{}), counting(len(cases)))
	for i, c := range cases {
		if wantError(t, b.Fault[i], c.want); b.Fault[i] != nil && len(b.Fault[i].Error()) > 400 {
			t.Errorf("a fault has %d bytes", len(b.Fault[i].Error()))
		}
	}
}

func TestLoadFailures(t *testing.T) {
	for text, want := range map[string]string{
		"x = 1\ndef step(:":            "m.py:2: SyntaxError",
		"\nimport absent_module":       "m.py:2: ModuleNotFoundError: No module named 'absent_module'",
		"x = 1":                        "m.py: a model defines step and reward, or",
		"def step(s, a): pass":         "m.py:1: the model defines step but no reward",
		"def step(s): pass" + noReward: "m.py:1: step must take (state, action)",
	} {
		_, err := tryOpen(t, text, plane, cpython.Options{})
		wantError(t, err, want)
	}
	_, err := tryOpen(t, "", plane, cpython.Options{Python: filepath.Join(t.TempDir(), "python")})
	wantError(t, err, "cannot run Python")
}

func TestLayouts(t *testing.T) {
	python := testenv.Python(t, "numpy")
	sig := sim.Signature{
		State:  sim.Layout{Form: sim.Array, Kinds: []sim.Kind{sim.Float32, sim.Float32}, Shape: []int{2, 1}},
		Action: sim.Layout{Form: sim.Tuple, Kinds: []sim.Kind{sim.Integer, sim.Integer}},
	}
	b := sig.NewBatch(1)
	b.Action.SetRow(0, []float64{3, 0.5})
	step(t, open(t, `
import numpy as np
def step(s, a):
    assert s.shape == (2, 1) and s.dtype == np.float64 and repr(a) == "(3, 0.5)"
    return (s + 0.1).astype(np.float32)
def reward(s): return np.array([2])
`, sig, cpython.Options{Python: python}), b)
	if b.Fault[0] != nil || b.Next[1][0] != float64(float32(0.1)) || b.Reward[0] != 2 {
		t.Errorf("got %v, %v, %v", b.Next.Row(0), b.Reward[0], b.Fault[0])
	}
}

func TestNondeterminismIsReported(t *testing.T) {
	for name, text := range map[string]string{
		"entropy": "import random\ndef step(s, a): return [random.SystemRandom().random(), 0]",
		"clock":   "import time\ndef step(s, a): return [time.perf_counter(), 0]",
		"counter": "N = []\ndef step(s, a):\n    N.append(1)\n    return [len(N) > 700, 0]",
	} {
		t.Run(name, func(t *testing.T) {
			m := open(t, text+noReward, plane, cpython.Options{})
			wantError(t, cmp.Or(m.Step(t.Context(), counting(1)), m.Step(t.Context(), counting(2000))), "m.py: the model is not deterministic")
		})
	}
}

func TestWorkersShareTheirSeeds(t *testing.T) {
	b := step(t, open(t, `
import random, numpy as np
W = random.random() + random.Random().random() + np.random.rand() + np.random.default_rng().random() + hash("a") % 7
def step(s, a): return [W + np.random.normal(0, 0), 0]`+noReward, plane, cpython.Options{Python: testenv.Python(t, "numpy")}), counting(1000))
	if first, last := b.Next[0][0], b.Next[0][b.N-1]; first != last || first == 0 {
		t.Errorf("the first lane has %v, and the last %v", first, last)
	}
}

func TestADrawThatASettingRulesOutIsNone(t *testing.T) {
	for test, draws := range map[string]bool{"NOISE > 0": false, "NOISE and s[0] > 9": false, "s[0] > 9": true, "LEVEL > 9": true} {
		m := open(t, `
import random
NOISE = LEVEL = 0.0
def step(s, a):
    LEVEL = s[0]
    if `+test+`:
        return [random.random(), 0]
    return s`+noReward, plane, cpython.Options{})
		if m.Traits().Draws != draws {
			t.Errorf("with a draw under %q, Draws is %v", test, !draws)
		}
	}
}

func TestConstants(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "helper.py"), []byte("N = 80"), 0o600); err != nil {
		t.Fatal(err)
	}
	f := source.File{Name: "w.py", Text: "from helper import N\nA = [(-1.0, float('inf')), 2, None, True, 'x']\nD = {1}"}
	o := cpython.Options{Python: testenv.Python(t), Trust: true, Dir: dir}
	got, err := cpython.Constants(t.Context(), f, o, "N", "A", "ABSENT")
	want := map[string]any{"N": int64(80), "A": []any{worldspec.Tuple{-1.0, math.Inf(1)}, int64(2), nil, true, "x"}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	_, err = cpython.Constants(t.Context(), f, o, "D")
	wantError(t, err, "w.py: D must be made of")
}

func TestAClosureKeepsStateOnlyIfItOutlivesAStep(t *testing.T) {
	const visit = `
def make(s):
    seen = []
    def visit(x):
        seen.append(x)
        return len(seen)
    return %s
def reward(s): return 0
`
	for result, rest := range map[string]string{
		"visit(s[0])": "def step(s, a): return [make(s), 0]",
		"visit":       "visit = make(0)\ndef step(s, a): return [visit(s[0]), 0]",
	} {
		m := open(t, fmt.Sprintf(visit, result)+rest, plane, cpython.Options{})
		if keeps := result == "visit"; keeps != (m.Kept() != "") {
			t.Errorf("%s: it is said to keep %q", rest, m.Kept())
		}
	}
}
