package invariant

import "testing"

func TestCrashless(t *testing.T) {
	open := builtIn(t, "ring:gap=0.6,channel=hidden")
	for _, c := range []struct {
		name, world, model string
		want               bool
	}{
		{"wrong within reach, but total", open, inMode(t, "ring", "filled"), true},
		{"raises only far out of reach", open, plane{extra: "if x > 1e5:\n    raise ValueError"}.String(), true},
		{"raises within reach", open, plane{extra: "if x > 60:\n    raise ValueError"}.String(), false},
		{"divides by zero at one point", open, plane{reward: "1 / (x - 3.25)"}.String(), false},
		{"overflows to infinity", open, plane{reward: "x * 1e307"}.String(), false},
		{"has a state that is not finite", open, plane{extra: "if x > 40:\n    vx = math.inf"}.String(), false},
	} {
		if got, err := Crashless(t.Context(), problem(t, c.world, c.model)); got != c.want || err != nil {
			t.Errorf("%s: proved %v; error %v", c.name, got, err)
		}
	}
}
