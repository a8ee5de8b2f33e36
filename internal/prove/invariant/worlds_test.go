package invariant

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/engine/load"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/prove/check"
	"github.com/ringfence/ringfence/internal/python/compile"
)

const lookahead = 40

func builtIn(t testing.TB, name string, knobs ...load.Setting) string {
	t.Helper()
	n, err := load.ParseName(name)
	if err != nil {
		t.Fatal(err)
	}
	n.Settings = append(n.Settings, knobs...)
	script, err := n.Script()
	if err != nil {
		t.Fatal(err)
	}
	return script.Text
}

func inMode(t testing.TB, name, mode string) string {
	return builtIn(t, name, load.Setting{Knob: "mode", Value: mode})
}

func problem(t testing.TB, world, model string) check.Problem {
	t.Helper()
	spec, w, m, err := compile.Pair(source.File{Name: "world.py", Text: world}, source.File{Name: "model.py", Text: model})
	if err != nil {
		t.Fatal(err)
	}
	return check.Problem{World: w, Model: m, Spec: spec, Steps: spec.Horizon + lookahead}
}

// verdict returns "unknown", or the equality followed by "exact" or "gauge". It holds a proof's
// region and its point beyond against the plain evaluator.
func verdict(t *testing.T, world, model string) string {
	t.Helper()
	p := problem(t, world, model)
	r, err := Find(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("work %d: %q %s %v", r.Work, r.Lines, r.Tried, r.Beyond)
	if !r.Proved {
		if r.Tried == "" {
			t.Error("there is no account of what was tried")
		}
		return "unknown"
	}
	var start []float64
	for _, s := range p.Spec.Start {
		start = append(start, s.Low)
	}
	if !r.Contains(start) {
		t.Errorf("the region leaves out the start %v", start)
	}
	if r.Beyond == nil {
		return fmt.Sprint(r.Equality, " exact")
	}
	outcome := func(of *graph.Program) []float64 {
		roots := append(slices.Clone(of.Next), of.Reward, of.Done)
		for _, raise := range of.Raises {
			roots = append(roots, raise.When)
		}
		return graph.Eval(roots, slices.Concat(r.Beyond.State, r.Beyond.Action))
	}
	if r.Contains(r.Beyond.State) || slices.Equal(outcome(p.World), outcome(p.Model)) {
		t.Errorf("%v is in the region, or the model is right there", r.Beyond)
	}
	return fmt.Sprint(r.Equality, " gauge")
}

// A plane is a world as a user might write it. Each field is Python, and has a default.
type plane struct {
	blocked  string // of x and y
	start    string // the centre of the start
	actions  string
	velocity string // sets vx and vy
	extra    string // runs after the landing x2, y2 is known
	contact  string // runs when the landing is blocked
	reward   string
	more     string // further functions
}

func (p plane) String() string {
	or := func(text, otherwise string) string {
		if text == "" {
			text = otherwise
		}
		return strings.ReplaceAll(text, "\n", "\n    ")
	}
	return fmt.Sprintf(`import math
import numpy as np

X0, Y0 = %s
HORIZON = 80
ACTIONS = %s
START = [(X0 - 0.5, X0 + 0.5), (Y0 - 0.5, Y0 + 0.5), 0.0, 0.0]
STATE = ["x", "y", "vx", "vy"]

def blocked(x, y):
    return %s

def step(state, action):
    x, y, vx, vy = state
    %s
    x2, y2 = x + vx * 0.1, y + vy * 0.1
    %s
    if blocked(x2, y2):
        %s
    return [x2, y2, vx, vy]

def reward(state):
    x, y, vx, vy = state
    return %s

%s
`, or(p.start, "0.0, 0.0"), or(p.actions, "[(-1.0, 1.0)]"), p.blocked, or(p.velocity, heading), or(p.extra, "pass"),
		or(p.contact, "return [x, y, 0.0, 0.0]"), or(p.reward, "1.0 / (1.0 + math.exp((math.hypot(x + 6.0, y) - 2.0) / 0.5))"), p.more)
}

const heading = `vx = vx + (3.0 * math.cos(math.pi * action) - 0.3 * vx) * 0.1
vy = vy + (3.0 * math.sin(math.pi * action) - 0.3 * vy) * 0.1`

func (p plane) blocking(blocked string) string {
	p.blocked = blocked
	return p.String()
}

const (
	ring = "3.5 <= math.hypot(x - 12.0, y) <= 5.0"
	disc = "math.hypot(x - 12.0, y) <= 5.0"
	// walls are four rectangles round a room.
	walls = "any(a <= x <= b and c <= y <= d for a, b, c, d in [(7, 9, -5, 5), (15, 17, -5, 5), (7, 17, 3, 5), (7, 17, -5, -3)])"
)

// line is a world of one position and one velocity.
func line(start, step, reward string) string {
	return fmt.Sprintf(`import math
HORIZON = 80
ACTIONS = [(-1.0, 1.0)]
START = %s
STATE = ["x", "v"]

def step(state, action):
    x, v = state
    %s
    return [x, v]

def reward(state):
    x, v = state
    return %s
`, start, strings.ReplaceAll(step, "\n", "\n    "), reward)
}

// grid is a walker on whole numbers, within a square of some size.
func grid(size int, blocked, reward string) string {
	return fmt.Sprintf(`HORIZON = 500
ACTIONS = 4
START = [0, 0]
STATE = ["x", "y"]
MOVES = [(1, 0), (0, 1), (-1, 0), (0, -1)]

def step(state, action):
    dx, dy = MOVES[action]
    x, y = min(max(state[0] + dx, 0), %d), min(max(state[1] + dy, 0), %[1]d)
    if %s:
        return list(state)
    return [x, y]

def reward(state):
    x, y = state
    return %s
`, size, blocked, reward)
}
