package repair

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/engine/load"
)

// sliders are the same model in each convention, with no ending and no special case.
var sliders = map[string]string{
	"functions": `def step(state, action):
    x, v = state
    return [x + 0.1 * v, 0.9 * v + 0.5 * action]


def reward(state):
    return -state[0] ** 2
`,
	"worldcoder": `def transition(state, action):
    x, v = state
    return [x + 0.1 * v, 0.9 * v + 0.5 * action]


def reward_func(state, action, next_state):
    return -next_state[0] ** 2, False
`,
	"class": `class Environment:
    def set_state(self, state):
        self.x, self.v = state

    def step(self, push):
        self.x, self.v = self.x + 0.1 * self.v, 0.9 * self.v + 0.5 * push
        return [self.x, self.v], -self.x ** 2, False
`,
}

const sliderWorld = `HORIZON, ACTIONS, START = 40, [(-1.0, 1.0)], [(-0.5, 0.5), 0.0]


def step(state, action):
    x, v = state
    x, v = x + 0.1 * v, 0.9 * v + 0.5 * action
    %s
    return [x, v]


def reward(state, action, next_state):
    x, v = next_state
    return -x ** 2 + (%s)


def terminal(state):
    x, v = state
    return %s
`

func TestRewardsEndingsAndActions(t *testing.T) {
	for _, c := range []struct{ name, rule, bonus, ending, want string }{
		{"ending and prize", "pass", "25.0 if x > 1.37 else 0.0", "x > 1.37", "reward + 25.0"},
		{"fine for an action", "pass", "-3.0 if action > 0.85 else 0.0", "False", "if action >= 0.85:"},
		{"brake", "if action < -0.7: v = 0.0", "0.0", "v > 1.9", "if action <= -0.7:"},
	} {
		text := fmt.Sprintf(sliderWorld, c.rule, c.bonus, c.ending)
		w := openWorld(t, load.Script{File: source.File{Name: "world.py", Text: text}})
		for convention, model := range sliders {
			t.Run(c.name+"/"+convention, func(t *testing.T) { demand(t, mend(t, w, model).Text, c.want) })
		}
	}
}

func TestOnlyAPositionIsClamped(t *testing.T) {
	text := fmt.Sprintf(sliderWorld, "x = min(x, 0.8)", "0.0", "False")
	w := openWorld(t, load.Script{File: source.File{Name: "world.py", Text: text}})
	stock := strings.NewReplacer("x", "stock", " v", " orders").Replace(sliders["functions"])
	for model, want := range map[string]string{sliders["functions"]: "clamp", stock: "rule"} {
		if got := mend(t, w, model).Rules[0].Effect; got != want {
			t.Errorf("got a %s, want a %s", got, want)
		}
	}
}
