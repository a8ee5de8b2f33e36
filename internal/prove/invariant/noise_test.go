package invariant_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ringfence/ringfence"
)

// corridor has a wall from 5 to 6 that stops whatever would land in it, and some rule beyond.
func corridor(noise, beyond string) string {
	return fmt.Sprintf(`import random
HORIZON = 30
ACTIONS = [(-1.0, 1.0)]
START = [0.0]
def step(state, action):
    x = state[0] + 0.5 * action + %s
    if 5.0 <= x <= 6.0:
        return [state[0]]
    if state[0] > 6.0:
        %s
    return [x]
def reward(state):
    return state[0]
`, noise, beyond)
}

func TestOnlyNoiseThatCannotCrossIsProved(t *testing.T) {
	for noise, want := range map[string]ringfence.Status{
		"random.uniform(-0.4, 0.4)":                   ringfence.Unreachable,
		"max(-0.4, min(0.4, random.gauss(0.0, 0.1)))": ringfence.Unreachable,
		"min(0.4, random.expovariate(10.0))":          ringfence.Unreachable,
		"random.expovariate(1e6)":                     ringfence.Unknown,
		"random.gauss(0.0, 1e-6)":                     ringfence.Unknown,
		"(2.0 if random.random() < 1e-30 else 0.0)":   ringfence.Unknown,
		"(2.0 if random.random() < 1e-5 else 0.0)":    ringfence.Reached,
		"(2.0 if random.gauss(0, 1) > 4.2 else 0.0)":  ringfence.Reached,
	} {
		w := open(t, specimen{world: corridor(noise, "pass")}, "")
		m, err := w.ParseModel(t.Context(), ringfence.Source{Name: "model.py", Text: corridor(noise, "x = 7.0")})
		if err != nil {
			t.Fatal(err)
		}
		r, err := ringfence.Reach(t.Context(), w, m, ringfence.ReachOptions{Budget: 400_000})
		if err != nil {
			t.Fatal(err)
		}
		if r.Status != want || r.Enclosed == ringfence.Proved && want != ringfence.Unreachable {
			t.Errorf("with %s, the status is %s and enclosure is %s: %s", noise, r.Status, r.Enclosed, strings.Join(r.Tried, "; "))
		}
		if found := r.Witness; found != nil && (len(found.Draws) != len(found.Actions) || found.Chance.Value > 0.01) {
			t.Errorf("with %s, the witness has %d draws and the chance %v", noise, len(found.Draws), found.Chance)
		}
	}
}
