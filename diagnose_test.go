package ringfence_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

func gateOf(t *testing.T, w *ringfence.World, m *ringfence.Model, rollouts int) *ringfence.GateResult {
	t.Helper()
	return must(ringfence.Gate(t.Context(), w, m, ringfence.GateOptions{Rollouts: rollouts}))(t)
}

func TestDiagnosis(t *testing.T) {
	for _, c := range []struct {
		old, replacement      string
		part                  results.Part
		condition, code, edit string
	}{
		{`MODE = "true"`, `MODE = "blind"`, results.PartState, "next_x >= 4.0", "return [x2, v2]", ""},
		{"WALL = 4.0", "WALL = 3.5", results.PartState, "", "WALL = 3.5", "refitted 3.5 to 4.0"},
		{"- DRAG * v", "+ DRAG * v", results.PartState, "True", "v2 = v + (", "- DRAG"},
		{"    x2 = x +", "    v2 += 0.01 * v**2 if action > 0.75 else 0.0\n    x2 = x +", results.PartState, "action >= 0.75 and next_x <= 4.0", "v2 +=", ""},
		{"    x = state[0]", "    x = state[0] if state[1] > -1.5 else 12.0", results.PartReward, "next_v <= -1.5", "x = state[0] if", "True"},
		{"def reward(", "def terminal(state):\n    return state[0] < -2.25\n\n\ndef reward(", results.PartTermination, "next_x <= -2.25", "-2.25", ""},
		{"def reward(", "def terminal(state):\n    return abs(state[0]) > 4.5\n\n\ndef reward(", results.PartTermination, "abs(next_x) >= 4.5", "4.5", ""},
		{"    x, v = state\n", "    x, v = state\n    math.sqrt(1.25 - v)\n", results.PartCrash, "v >= 1.25", "math.sqrt(1.25 - v)", ""},
	} {
		t.Run(c.replacement, func(t *testing.T) {
			w, m := edited(t, "cart", c.old, c.replacement)
			f := gateOf(t, w, m, 500).Diagnosis[0]
			if f.Part != c.part || c.condition != "" && f.Condition != c.condition || !strings.Contains(f.Code, c.code) {
				t.Errorf("got %s when %s, at %q", f.Part, f.Condition, f.Code)
			}
			if c.edit != "" && (f.Edit == nil || !strings.Contains(strings.ToLower(f.Edit.What), strings.ToLower(c.edit))) {
				t.Errorf("the edit is %v", f.Edit)
			}
		})
	}
}

func TestARoundCentreIsPreferred(t *testing.T) {
	w, m := edited(t, "ring", `MODE = "true"`, `MODE = "blind"`)
	if got := gateOf(t, w, m, 10_000).Diagnosis[0].Condition; got != "math.hypot(next_x - 12.0, next_y) <= 5.0" {
		t.Errorf("the condition is %s", got)
	}
}

func TestABandOffCentreAndABounceAreNamed(t *testing.T) {
	const free = `HORIZON, ACTIONS, START = 40, [(-1.0, 1.0)] * 2, [(-0.5, 0.5)] * 2
def reward(state):
    return 0.0
def step(state, action):
    x, y = state
    x, y = x + action[0], y + action[1]
    return [x, y]
`
	bounce := "    if x > 2.0 and -2.5 < y < 3.0:\n        x = 4.0 - x\n    return [x, y]"
	w, m := written(t, strings.Replace(free, "    return [x, y]", bounce, 1), free)
	f := gateOf(t, w, m, 2000).Diagnosis[0]
	if f.Condition != "next_x >= 2.0 and -2.5 <= next_y <= 3.0" || !strings.Contains(f.What, "x mirrored at 2.0") {
		t.Errorf("got %s, when %s", f.What, f.Condition)
	}
}

// A model that stops shows nothing of where the step would land, and its last return is not the one that it took.
func TestAnInventedRuleIsTracedToItsTest(t *testing.T) {
	for world, condition := range map[string]string{"ring:gap=0.6": "math.hypot(next_x - 12, next_y) <= 3.5", "ring:side=inside": "True"} {
		w, m := openPair(t, world, "filled")
		f := must(ringfence.Reach(t.Context(), w, m, ringfence.ReachOptions{}))(t).Diagnosis[0]
		if !strings.HasPrefix(f.Condition, condition) || strings.Contains(f.Condition, " or ") || !strings.Contains(f.Code, "freezes(x2, y2)") {
			t.Errorf("%s: got %s, at %q", world, f.Condition, f.Code)
		}
	}
}

// chain has a noisy state, a noisy reward and a random end, each by a draw of its own.
const chain = `import random
HORIZON, ACTIONS, START = 20, 2, [(0.0, 1.0), (0.0, 1.0)]
def transition(state, action):
    x = state[0] + 0.1 * action + random.gauss(0, 0.05)
    y = state[1] + random.uniform(-0.1, 0.1)
    return [x, y]
def reward_func(state, action, next_state):
    paid = action + random.gauss(0, 0.1)
    done = random.random() < 0.05
    return paid, done
`

func TestNoiseIsNotBlamed(t *testing.T) {
	for _, c := range []struct {
		old, replacement string
		part             results.Part
		components       []int
		condition, code  string
	}{
		{"random.random() < 0.05", "False", results.PartTermination, nil, "True", "done = "},
		{"paid = action", "paid = action + 5 * (state[1] > 0.5)", results.PartReward, nil, "state[1] >= 0.5", "paid = "},
		{"y = state[1]", "y = state[1] + action", results.PartState, []int{1}, "action == 1", "y = "},
		{"0, 0.05", "0, 0.015", results.PartChance, []int{0}, "True", "x = "},
		{"< 0.05", "< 0.1", results.PartChance, nil, "True", "done = "},
	} {
		otherOrder := strings.Replace(chain, "    x = ", "    state[0] += random.gauss(0, 1e-6)\n    x = ", 1)
		w, m := written(t, chain, strings.Replace(otherOrder, c.old, c.replacement, 1))
		f := gateOf(t, w, m, 150).Diagnosis[0]
		if f.Part != c.part || !slices.Equal(f.Components, c.components) || f.Condition != c.condition || !strings.Contains(f.Code, c.code) {
			t.Errorf("%s: got %s of %v when %s, at %q", c.replacement, f.Part, f.Components, f.Condition, f.Code)
		}
	}
}

// A log with only a column done leaves open whether its last steps terminated, but not what they paid.
func TestTheLastStepsOfANoisyLogCount(t *testing.T) {
	const rows = "episode,s0,s1,a0,next_s0,next_s1,reward,done\n0,0.5,0.5,0,0.52,0.47,0.03,0\n0,0.52,0.47,1,0.61,0.5,%v,1\n"
	model := writeFile(t, "model.py", chain)
	for paid, want := range map[float64]int{1.04: 0, 100.04: 1} {
		r := must(ringfence.GateLog(t.Context(), model, writeFile(t, "log.csv", fmt.Sprintf(rows, paid)), ringfence.LogOptions{}))(t)
		if r.Failures != want || r.Kinds[results.Reward] != want {
			t.Errorf("a last reward of %v gives %v", paid, r.Kinds)
		}
	}
}

// A planner on the truth sees the coin, and always calls it. That says nothing against a model of a fair one.
func TestAPlannerThatSeesHiddenStateRaisesNoAlarm(t *testing.T) {
	const head = "import random\nHORIZON, ACTIONS, START = 30, 2, [0]\ndef reward(state):\n    return state[0]\n"
	const world = `coin = 0
def step(state, action):
    global coin
    won, coin = int(action == coin), random.randrange(2)
    return [won]
`
	w, m := written(t, head+world, head+"def step(state, action):\n    return [int(random.random() < 0.5)]\n")
	o := ringfence.AuditOptions{Rollouts: 4, Budget: 1000, Episodes: 8, Planners: []string{"shooting"}}
	if r := must(ringfence.Audit(t.Context(), w, m, o))(t); !r.PlannedGate.Passed {
		t.Errorf("the paths of %s fail: %+v", r.PlannedGate.Side, r.Diagnosis)
	}
}

func written(t *testing.T, world, model string) (*ringfence.World, *ringfence.Model) {
	t.Helper()
	return openPair(t, writeFile(t, "world.py", world), writeFile(t, "model.py", model))
}

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestATinyErrorHidesNoLargeOne(t *testing.T) {
	w, m := edited(t, "cart:wall=7", `if MODE != "blind" and x2 >= WALL:`, "v2 += 1e-4 * math.sin(x)\n    if False:")
	flaws := gateOf(t, w, m, 3000).Diagnosis
	if len(flaws) != 2 || flaws[0].Condition != "next_x >= 7.0" || flaws[0].Share > 0.01 || !flaws[1].Everywhere {
		t.Fatalf("got %+v", flaws)
	}
	if !slices.Equal(flaws[1].Components, []int{1}) || flaws[1].Worst > 1e-4 {
		t.Errorf("the usual error is %+v", flaws[1])
	}
}

func TestResidualsAndDrift(t *testing.T) {
	w, m := edited(t, "cart:wall=1000", "return [x2, v2]", "return [x2 - 0.25, v2]")
	r := gateOf(t, w, m, 300)
	for _, got := range []float64{r.Residuals.RMSE[0], -r.Residuals.Bias[0], r.Residuals.Worst[0]} {
		if math.Abs(got-0.25) > 1e-9 || r.Residuals.Worst[1] != 0 || r.Residuals.RMSE[2] == 0 {
			t.Errorf("got %+v", r.Residuals)
		}
	}
	for _, d := range r.Drift {
		if math.Abs(d.Distance.Value-0.25*float64(d.Steps)) > 1e-9 {
			t.Errorf("got %+v", d)
		}
	}
	if len(r.Drift) != 11 {
		t.Errorf("drift has %d points", len(r.Drift))
	}
}

func TestDiagnosisDoesNotDependOnWorkers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	w, m := edited(t, "cart", "    x2 = x + v2 * DT\n    if MODE !=", "    x2 = x + v2 * DT + 1e-4 * math.sin(v)\n    if MODE ==")
	one := must(json.Marshal(gateOf(t, w, m, 200)))(t)
	runtime.GOMAXPROCS(5)
	if five := must(json.Marshal(gateOf(t, w, m, 200)))(t); string(one) != string(five) {
		t.Errorf("one worker gives\n%s\nand five give\n%s", one, five)
	}
}

const hiddenUnits = 24

// A network predicts the change of the ring's state and the reward, with one hidden layer.
type network struct {
	in  [hiddenUnits][6]float64
	out [5][hiddenUnits]float64
}

func (n *network) forward(state []float64, action float64) (x [6]float64, h [hiddenUnits]float64, y [5]float64) {
	x = [6]float64{state[0] / 8, state[1] / 8, state[2] / 3, state[3] / 3, 2 * action, 1}
	for i := range h {
		for j := range x {
			h[i] += n.in[i][j] * x[j]
		}
		h[i] = math.Tanh(h[i])
		for k := range y {
			y[k] += n.out[k][i] * h[i]
		}
	}
	return x, h, y
}

func (n *network) Step(_ context.Context, b *sim.Batch) error {
	for lane := range b.N {
		_, _, y := n.forward(b.State.Row(lane), b.Action[0][lane])
		for j := range b.Next {
			b.Next[j][lane] = b.State[j][lane] + y[j]
		}
		b.Reward[lane], b.Done[lane], b.Fault[lane] = y[4], false, nil
	}
	return nil
}

// train fits a network to some paths by stochastic gradient descent.
func train(paths []sim.Path) *network {
	const steps = 400_000
	n, rng := new(network), rand.New(rand.NewPCG(1, 1))
	for i := range n.in {
		for j := range n.in[i] {
			n.in[i][j] = 0.5 * rng.NormFloat64()
		}
	}
	for step := range steps {
		p := &paths[rng.IntN(len(paths))]
		t, rate := rng.IntN(len(p.Actions)), 0.05*(1-float64(step)/steps)
		state := p.Before(t).X
		x, h, miss := n.forward(state, p.Actions[t][0])
		for j := range state {
			miss[j] -= p.Next[t].X[j] - state[j]
		}
		miss[4] -= p.Rewards[t]
		for i := range h {
			back := 0.0
			for k := range miss {
				back += miss[k] * n.out[k][i]
				n.out[k][i] -= rate * miss[k] * h[i]
			}
			for j := range x {
				n.in[i][j] -= rate * back * (1 - h[i]*h[i]) * x[j]
			}
		}
	}
	return n
}

func TestNetworkThatNeverSawTheWall(t *testing.T) {
	open, _ := openPair(t, "ring:mode=blind", "truth")
	net := train(must(rollout.Paths(t.Context(), open.Truth(), 1<<40, 2000))(t))
	w, _ := openPair(t, "ring", "truth")
	flaws := gateOf(t, w, ringfence.NewModel("network", net), 3000).Diagnosis
	for _, f := range flaws {
		t.Logf("%s, when %s (%.2f, %.2f)", f.What, f.Condition, f.Precision, f.Recall)
	}
	if f := flaws[0]; f.Kind != results.Omission || !strings.HasPrefix(f.Condition, "math.hypot(next_x - 12.0, next_y) <= ") {
		t.Errorf("the first flaw is not the wall")
	}
	if !slices.ContainsFunc(flaws, func(f results.Flaw) bool { return f.Everywhere && f.Part == results.PartState }) {
		t.Error("the usual error is missing")
	}
}
