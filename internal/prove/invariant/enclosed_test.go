package invariant

import (
	"math"
	"testing"
)

func TestEnclosed(t *testing.T) {
	radius := func(s []float64) float64 { return math.Hypot(s[0]-12, s[1]) }
	hole := func(s []float64) bool { return radius(s) < 3.5 }
	for _, c := range []struct {
		name, world string
		sealed      func(state []float64) bool // nil if nothing is
	}{
		{"ring", "", hole},
		{"ring:side=inside", "", func(s []float64) bool { return radius(s) > 5 }},
		{"ring:neck=1.2", "", hole},
		{"ring:norm=square", "", func(s []float64) bool { return max(math.Abs(s[0]-12), math.Abs(s[1])) < 3.5 }},
		{"shell", "", hole},
		{"walls", plane{}.blocking(walls), func(s []float64) bool { return math.Abs(s[0]-12) < 3 && math.Abs(s[1]) < 3 }},
		{"lava", plane{contact: "pass", more: "def terminal(state):\n    return blocked(state[0], state[1])"}.blocking(ring), hole},
		{"moat", grid(15, "max(abs(x - 9), abs(y - 9)) == 3", "x"), func(s []float64) bool { return max(math.Abs(s[0]-9), math.Abs(s[1]-9)) < 3 }},
		{"moat from inside", grid(15, "max(x, y) == 5", "x"), func(s []float64) bool { return max(s[0], s[1]) > 5 }},
		{"an open grid", grid(15, "x == 5 and y < 14", "x"), nil},
		{"torus", "", nil},
		{"ring:gap=0.02", "", nil},
		{"ring:gap=0.6,channel=hidden", "", nil},
		{"ring:neck=0.5,neck_at=hidden", "", nil},
		{"ring:mode=filled", "", nil},
		{"patches", "", nil},
		{"patches:shape=square", "", nil},
		{"cart", "", nil},
		{"pendulum", "", nil},
		{"walls with a door", plane{}.blocking(walls + " and not (x > 12 and abs(y) < 0.01)"), nil},
		{"a speed limit never met", plane{extra: "if vx > 20:\n    vx = 0.99 * vx"}.blocking(disc), nil},
		{"an open ring too far away", plane{reward: "x"}.blocking("3.5 <= math.hypot(x - 300, y) <= 5 and x < 304"), nil},
		{"a gap too far away", plane{reward: "x"}.blocking("10 <= x <= 12 and y < 300"), nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.world == "" {
				c.world = builtIn(t, c.name)
			}
			p := problem(t, c.world, c.world)
			e, err := Enclosed(t.Context(), p.World, p.Spec, p.Steps)
			t.Log(e.Description)
			if err != nil || e.Proved != (c.sealed != nil) || e.Description == "" {
				t.Fatalf("proved %v: %s; error %v", e.Proved, e.Description, err)
			}
			if e.Proved && (!c.sealed(e.Inside) || e.Contains(e.Inside)) {
				t.Errorf("%v is not in the sealed region", e.Inside)
			}
		})
	}
}
