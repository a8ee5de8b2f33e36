package repair

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/results"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/engine/load"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/sim"
)

// A plant is free motion, with room for a rule that sees x, y, z and their landings x2, y2, z2.
type plant struct{ motion, landing, frozen, actions, start string }

var (
	heading = plant{`x, y, vx, vy = state
    vx2 = vx + (3.0 * math.cos(math.pi * action) - 0.3 * vx) * 0.1
    vy2 = vy + (3.0 * math.sin(math.pi * action) - 0.3 * vy) * 0.1
    x2, y2 = x + vx2 * 0.1, y + vy2 * 0.1`,
		"[x2, y2, vx2, vy2]", "[x, y, 0.0, 0.0]", "[(-1.0, 1.0)]", "[(-0.5, 0.5), (-0.5, 0.5), 0.0, 0.0]"}
	space = plant{`x, y, z = state[:3]
    v = [state[3 + i] + (2.5 * action[i] - 0.3 * state[3 + i]) * 0.1 for i in range(3)]
    x2, y2, z2 = x + v[0] * 0.1, y + v[1] * 0.1, z + v[2] * 0.1`,
		"[x2, y2, z2] + v", "[x, y, z, 0.0, 0.0, 0.0]", "[(-1.0, 1.0)] * 3", "[(-0.5, 0.5), (-0.5, 0.5), 0.0, 0.0, 0.0, 0.0]"}
	cart = plant{`x, v = state
    v2 = v + (3.0 * action - 0.3 * v) * 0.1
    x2 = x + v2 * 0.1`,
		"[x2, v2]", "[x, 0.0]", "[(-1.0, 1.0)]", "[(-0.5, 0.5), 0.0]"}
	grid = plant{`x, y = state
    x2, y2 = min(5, max(0, x + [0, 1, 0, -1][action])), min(5, max(0, y + [1, 0, -1, 0][action]))`,
		"[x2, y2]", "[x, y]", "4", "[0, 0]"}
	tank = plant{`x, heat, valve = state
    valve2 = min(3, max(0, valve + action - 1))
    x2 = min(1.5, max(0.0, x + 0.04 * valve2 - 0.06 * math.sqrt(x)))
    heat2 = heat + 0.1 * (20 * valve2 - heat)`,
		"[x2, heat2, valve2]", "", "3", "[(0.2, 0.4), (18.0, 22.0), 0]"}
)

// model returns the plant with a rule: statements, or else the condition of a freeze.
func (p plant) model(rule string) string {
	if rule != "" && !strings.Contains(rule, ":") {
		rule = "if " + rule + ":\n        return " + p.frozen
	}
	return fmt.Sprintf(`import math


def step(state, action):
    %s
    %s
    return %s


def reward(state):
    return 1.0 / (1.0 + math.exp(math.hypot(state[0] - 12.0, state[1]) - 2.0))
`, p.motion, rule, p.landing)
}

func (p plant) world(t *testing.T, rule string) sim.World {
	t.Helper()
	text := fmt.Sprintf("%s\nHORIZON = 80\nACTIONS = %s\nSTART = %s\n", p.model(rule), p.actions, p.start)
	return openWorld(t, load.Script{File: source.File{Name: "world.py", Text: text}})
}

func builtin(t *testing.T, name string) (w sim.World, text string) {
	t.Helper()
	parsed, err := load.ParseName(name)
	if err != nil {
		t.Fatal(err)
	}
	script, err := parsed.Script()
	if err != nil {
		t.Fatal(err)
	}
	return openWorld(t, script), script.Text
}

func openWorld(t *testing.T, script load.Script) sim.World {
	t.Helper()
	loaded, spec, err := load.World(t.Context(), script, load.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return sim.World{Model: loaded.Model, Spec: spec}
}

// problem is a repair with small budgets, on an engine.
func problem(w sim.World, text, engine string) Problem {
	planner := plan.Default(results.Shooting)
	planner.Commit, planner.Candidates = 10, 20
	return Problem{
		World: w, Source: source.File{Name: "model.py", Text: text}, Tolerance: sim.DefaultTolerance(w.State),
		Rollouts: 300, SearchSteps: 60_000, Planner: planner, Episodes: 1, Trials: 4000,
		Open: func(ctx context.Context, text string) (sim.Model, func(), error) {
			script := load.Script{File: source.File{Name: "model.py", Text: text}}
			loaded, err := load.Model(ctx, script, w.Signature, load.Options{Engine: engine})
			return loaded.Model, func() {
				if closer, ok := loaded.Model.(io.Closer); ok {
					closer.Close()
				}
			}, err
		},
	}
}

func run(t *testing.T, p Problem) Result {
	t.Helper()
	result, err := Run(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// mend demands a repair, and checks it with a gate of its own.
func mend(t *testing.T, w sim.World, text string) Result {
	t.Helper()
	result := run(t, problem(w, text, ""))
	if !result.Passed {
		t.Fatalf("not repaired: %s", result.Reason)
	}
	demandGate(t, w, result.Text, "", 500)
	return result
}

func demandGate(t *testing.T, w sim.World, text, engine string, rollouts int) {
	t.Helper()
	p := problem(w, text, engine)
	model, release, err := p.Open(t.Context(), text)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	defer release()
	checked, err := gate.Run(t.Context(), w, model, gate.Options{Seed: 7_000_000, Rollouts: rollouts, Tolerance: p.Tolerance, Keep: 1})
	if err != nil || !checked.Passed {
		t.Fatalf("a fresh gate gives %+v, %v for\n%s", checked.Counterexamples, err, text)
	}
}

func demand(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from\n%s", part, text)
		}
	}
}
