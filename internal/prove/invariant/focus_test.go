package invariant

import (
	"fmt"
	"testing"
)

// carts is a world of n carts on one action, of which the last is stopped where a condition on y holds.
func carts(n int, push, blocked string) string {
	return fmt.Sprintf(`N = %d
HORIZON = 80
ACTIONS = [(-1.0, 1.0)]
START = [(-0.5, 0.5), 0.0] * N
def step(state, action):
    out = []
    for i in range(N):
        x, v = state[2 * i:2 * i + 2]
        v = 0.9 * v + 0.3 * action + (%s)
        y = x + 0.1 * v
        out += [x, 0.0] if i == N - 1 and (%s) else [y, v]
    return out
def reward(state):
    return sum(state[::2])`, n, push, blocked)
}

func TestAWideStateIsProvedByThePartInDispute(t *testing.T) {
	// The first cart, once far out, throws the last one over the wall.
	const thrown = "30.0 if i == N - 1 and state[0] > 23.0 else 0.0"
	expect(t, []pair{
		{"40 components", carts(20, "0.0", "4 <= y <= 6"), carts(20, "0.0", "4 <= y"), "bits gauge"},
		{"400 components", carts(200, "0.0", "4 <= y <= 6"), carts(200, "0.0", "4 <= y"), "bits gauge"},
		{"a wrong reward", carts(33, "0.0", "4 <= y <= 6"), carts(33, "0.0", "4 <= y") + " + (1 < state[-2] < 1.0001)", "unknown"},
		{"another cart matters", carts(40, thrown, "4 <= y <= 6"), carts(40, thrown, "4 <= y"), "unknown"},
		{"another cart is wrong", carts(40, "0.0", "4 <= y <= 6"), carts(40, "float(i == 3 and 1 < x < 1.0001)", "4 <= y"), "unknown"},
	})
}
