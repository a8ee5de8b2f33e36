package repair

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/sim"
)

const (
	distance = "math.hypot(x2 - 7.3183, y2 - 0.4127)"
	ring     = "2.2719 <= " + distance + " <= 3.6061"
)

func TestRandomRings(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range 4 {
		x, y, inner := 9+3*rng.Float64(), 4*rng.Float64()-2, 2+2*rng.Float64()
		p, unseen := heading, "the inside of the disc"
		if i%2 == 1 {
			p.start, unseen = fmt.Sprintf("[(%v, %v), %v, 0.0, 0.0]", x-0.5, x+0.5, y), "the outside of the disc"
		}
		rule := fmt.Sprintf("%v <= math.hypot(x2 - %v, y2 - %v) <= %v", inner, x, y, inner+1.1+rng.Float64())
		demand(t, mend(t, p.world(t, rule), p.model("")).Rules[0].Unseen, unseen)
	}
}

func TestRegionsAndEffects(t *testing.T) {
	compass := heading
	compass.motion, compass.actions = strings.ReplaceAll(heading.motion, "* action", "* action / 4"), "8"
	for _, c := range []struct {
		name       string
		plant      plant
		rule, want string
	}{
		{"channel", heading, ring + " and abs(math.atan2(y2 - 0.4127, x2 - 7.3183) - 2.9) > 0.17", "2.2719 <= distance <= 3.6061 and angle >= 0.17"},
		{"turned ellipse", heading, "math.hypot((0.6 * x2 + 0.8 * y2 - 4) / 1.7, (0.8 * x2 - 0.6 * y2 - 5) / 2.9) <= 1", "math.hypot(u / 2.9, v / 1.7)"},
		{"box and disc", heading, "(3.1 < x2 < 5.2 and abs(y2) < 1.3) or math.hypot(x2 + 4, y2) < 1.4", "(3.1 <= x <= 5.2 and -1.3 <= y <= 1.3)"},
		{"state before", heading, "math.hypot(x - 5.5, y) < 2.5", "math.hypot(state[0] - 5.5, state[1])"},
		{"discrete actions", compass, ring, "math.hypot(x - 7.3183, y - 0.4127)"},
		{"torus", space, "math.hypot(x2 - 4.17, math.hypot(y2 - 0.6, z2) - 1.93) <= 0.87", "math.hypot(s0 - 4.17, math.hypot(s1 - 0.6, s2) - 1.93)"},
		{"cylinder", space, "math.hypot(x2 - 4.17, z2) <= 1.93", "math.hypot(s0 - 4.17, s2)"},
		{"wall", cart, "if x2 >= math.pi: return [math.pi, 0.0]", "= 3.141592653589793, 0.0"},
		{"bounce", cart, "if x2 >= 2.5: return [5.0 - x2, -0.7 * v2]", "= 5.0 - x, -0.7 * v"},
		{"corner", heading, "if x2 >= 2.1: x2, vx2 = 2.1, 0.0\n    if y2 >= 1.7: y2, vy2 = 1.7, 0.0", "result[1], result[3] = 1.7, 0.0"},
		{"past a reset", tank, "if heat2 > 55 and x2 > 1.2: x2 = 0.3", "heat >= 55.0 and x >= 1.2"},
		{"round wall", heading, "if (d := math.hypot(x2, y2)) > 3.3: return [x2 * 3.3 / d, y2 * 3.3 / d, 0.0, 0.0]", "* 3.3 / math.hypot(x, y)"},
		{"slanted wall", heading, "if (d := 0.6 * x2 + 0.8 * y2 - 3) > 0: return [x2 - 0.6 * d, y2 - 0.8 * d, 0.0, 0.0]", "x - 0.6 * (0.6 * x + 0.8 * y - 3.0)"},
	} {
		t.Run(c.name, func(t *testing.T) {
			demand(t, mend(t, c.plant.world(t, c.rule), c.plant.model("")).Text, c.want)
		})
	}
}

func TestBuiltinWorlds(t *testing.T) {
	for name, want := range map[string]string{
		"ring:norm=square,side=inside": "x >= 15.5",
		"patches":                      "distance <= 1.0 or distance2 <= 1.0",
		"shell":                        "distance <= 5.0",
		"pendulum":                     "theta >= 1.2",
	} {
		w, text := builtin(t, name)
		demand(t, mend(t, w, strings.Replace(text, `MODE = "true"`, `MODE = "blind"`, 1)).Rules[0].Condition, want)
	}
}

func TestOwnCodeIsCorrected(t *testing.T) {
	limited := cart
	limited.motion = strings.Replace(cart.motion, "    x2 =", "    v2 = max(-1.85, min(1.85, v2))\n    x2 =", 1)
	withRing := heading.world(t, ring)
	for _, c := range []struct {
		name        string
		world       sim.World
		model, want string
		rules       int
	}{
		{"invented freeze", withRing, heading.model("y2 < -2.0"), "    # if y2 < -2.0:\n    #     return", 1},
		{"two that cover for each other", withRing, heading.model("if y2 < -2.0: return [x, y, 0.0, 0.0]\n    if -y2 > 2.0: return [x, y, 0.0, 0.0]"), "# if -y2 > 2.0", 1},
		{"invented raise", withRing, heading.model("if x2 > 2.0: raise ValueError('wall')\n    else: x2 += 0.0"), "if False and (x2 > 2.0):", 1},
		{"memorised point", withRing, heading.model("(x, y) == (3.8123456789012345, 0.4123456789012345)"), "# if (x, y) ==", 1},
		{"long constants kept", withRing, heading.model("if not -3.141592653589793 <= action <= 6.283185307179586: return state"), "\n    if not -3.14", 1},
		{"wrong effect", withRing, heading.model("if " + ring + ": x2, y2 = x, y"), "# if 2.2719", 1},
		{"right rule kept", heading.world(t, ring+" or x2 < -4.0"), heading.model("x2 < -4.0"), "\n    if x2 < -4.0:", 1},
		{"guessed disc", withRing, heading.model("(x2 - 7.0) ** 2 + (y2 - 0.5) ** 2 <= 4.0 * 4.0"), "(x2 - 7.3183) ** 2 + (y2 - 0.4127) ** 2 <= 3.6061 * 3.6061", 0},
		{"guessed wave", heading.world(t, "x2 > 3.76 + 1.17 * math.sin(y2)"), heading.model("x2 > 4.0 + 1.0 * math.sin(y2)"), "x2 > 3.76 + 1.17 * math.sin(y2)", 0},
		{
			"guessed wall", cart.world(t, "if x2 >= math.pi: return [math.pi, 0.0]"), cart.model("if x2 >= 3.0: return [3.0, 0.0]"),
			"if x2 >= 3.141592653589793: return [3.141592653589793, 0.0]", 0,
		},
		{"guessed drag", withRing, strings.ReplaceAll(heading.model(""), "0.3 *", "0.25 *"), "- 0.3 * vy", 1},
		{"one constant, written twice", heading.world(t, ""), strings.ReplaceAll(heading.model(""), "2 * 0.1", "2 / 8.0"), "vx2 / 10.0, y + vy2 / 10.0", 0},
		{"missing abs", cart.world(t, "abs(x2) > 2.5"), cart.model("x2 > 2.5"), "if abs(x2) > 2.5", 0},
		{"invented abs", cart.world(t, "x2 > 2.5"), cart.model("abs(x2) > 2.5"), "if (x2) > 2.5", 0},
		{"invented wall", grid.world(t, "(x2, y2) in {(3, 0), (2, 4)}"), grid.model("(x2, y2) in {(3, 0), (1, 1), (2, 4)}"), "in {(3, 0), (2, 4)}", 0},
		{"guessed reward", cart.world(t, ""), strings.Replace(cart.model(""), "- 2.0)", "- 2.5)", 1), "- 2.0))", 0},
		{"missing top speed", limited.world(t, ""), cart.model(""), "v2 = max(-1.85, min(1.85, v2))", 0},
		{"invented top speed", cart.world(t, ""), limited.model(""), "v2 = ((v2))", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := mend(t, c.world, c.model)
			if demand(t, result.Text, c.want); len(result.Rules) != c.rules {
				t.Errorf("added %v, want %d rules", result.Rules, c.rules)
			}
		})
	}
}

func TestRightModelIsUnchanged(t *testing.T) {
	filled := heading.model(distance + " <= 3.6061")
	if result := mend(t, heading.world(t, ring), filled); result.Changed || result.Text != filled {
		t.Errorf("it became\n%s", result.Text)
	}
}

func TestRepairedModelFollowsAChangedWorld(t *testing.T) {
	first := mend(t, heading.world(t, ring), heading.model("")).Text
	demand(t, mend(t, heading.world(t, distance+" <= 3.25"), first).Text, "if distance <= 3.25:")
	demand(t, mend(t, heading.world(t, ring+" or y2 > 5.5"), first).Text, "def apply_measured_rules2(", "if y >= 5.5:")
}

func TestNoRuleFits(t *testing.T) {
	for rule, reason := range map[string]string{
		"x2 > 3.0 + math.sin(y2)":       "no union of",
		"x2 * 1234.567 % 1 < 0.01":      "no union of",
		"if x2 > 3: vx2 *= math.cos(y)": "no added rule",
	} {
		blind := heading.model("")
		result := run(t, problem(heading.world(t, rule), blind, ""))
		if result.Passed || result.Changed || result.Text != blind || result.Counterexample == nil {
			t.Errorf("%s gives %+v", rule, result)
		}
		demand(t, result.Reason, reason)
	}
}

// A strictWorld fails a test that does anything but drive it from its start.
type strictWorld struct {
	sim.World
	t *testing.T

	mu    sync.Mutex
	depth map[[4]float64]int // the fewest steps to each state that was reached
}

func (w *strictWorld) Program() *graph.Program {
	w.t.Error("the world's graph was asked for")
	return nil
}

func (w *strictWorld) Step(ctx context.Context, b *sim.Batch) error {
	err := w.World.Step(ctx, b)
	w.mu.Lock()
	defer w.mu.Unlock()
	for lane := range b.N {
		s, next, action := [4]float64(b.State.Row(lane)), [4]float64(b.Next.Row(lane)), b.Action[0][lane]
		depth, reached := w.depth[s]
		if max(s[0], -s[0], s[1], -s[1]) <= 0.5 && s[2] == 0 && s[3] == 0 {
			depth, reached = 0, true
		}
		if !reached || depth >= w.Horizon+plan.Lookahead || max(action, -action) > 1 {
			return fmt.Errorf("stepped from %v (reached %v, depth %d) with %v", s, reached, depth, action)
		}
		if known, ok := w.depth[next]; !ok || depth+1 < known {
			w.depth[next] = depth + 1
		}
	}
	return err
}

func TestWorldIsOnlyDrivenFromItsStart(t *testing.T) {
	w := heading.world(t, ring+" and y2 < 1.5")
	mend(t, sim.World{Model: &strictWorld{World: w, t: t, depth: map[[4]float64]int{}}, Spec: w.Spec}, heading.model("y2 < -2.0"))
}

func TestWorkersDoNotMatter(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	p := problem(heading.world(t, "math.hypot(x2 - 2 * math.pi, y2 - 1 / 3) <= math.e"), heading.model(""), "")
	one := run(t, p)
	runtime.GOMAXPROCS(3)
	if three := run(t, p); !one.Passed || one.Text != three.Text || one.Pins != three.Pins {
		t.Errorf("one worker gives\n%+v\nand three give\n%+v", one, three)
	}
}

// An interrupter cancels a context once it has been stepped so many times.
type interrupter struct {
	sim.Model
	mu     sync.Mutex
	left   int
	cancel func()
}

func (w *interrupter) Step(ctx context.Context, b *sim.Batch) error {
	w.mu.Lock()
	if w.left--; w.left == 0 {
		w.cancel()
	}
	w.mu.Unlock()
	return w.Model.Step(ctx, b)
}

func TestInterruptionIsNoVerdict(t *testing.T) {
	for _, steps := range []int{1, 400, 1000, 2000} {
		ctx, cancel := context.WithCancel(t.Context())
		w := heading.world(t, ring)
		w.Model = &interrupter{Model: w.Model, left: steps, cancel: cancel}
		if result, err := Run(ctx, problem(w, heading.model("y2 < -2.0"), "")); !errors.Is(err, context.Canceled) || result.Passed {
			t.Errorf("after %d steps: passed %v, error %v", steps, result.Passed, err)
		}
		cancel()
	}
}
