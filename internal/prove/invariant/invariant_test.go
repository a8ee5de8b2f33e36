package invariant

import (
	"context"
	"errors"
	"strings"
	"testing"
)

type pair struct{ name, world, model, want string }

func expect(t *testing.T, pairs []pair) {
	t.Helper()
	for _, p := range pairs {
		t.Run(p.name, func(t *testing.T) {
			if got := verdict(t, p.world, p.model); got != p.want {
				t.Errorf("got %s, want %s", got, p.want)
			}
		})
	}
}

func TestBuiltInWorlds(t *testing.T) {
	var pairs []pair
	for _, c := range []struct{ mode, want, worlds string }{
		{"filled", "bits gauge", `ring ring:norm=square ring:r_in=2,r_out=3.1 ring:neck=1.2 ring:second=true ring:second=true,side=middle
			shell shell:n=6`},
		{"true", "bits exact", "ring ring:gap=0.6 shell:n=6 torus patches cart pendulum"},
		{"blind", "bits gauge", "cart:wall=200"},
		{"blind", "unknown", "ring shell:n=6 torus cart"},
		{"filled", "unknown", `ring:side=inside ring:gap=0.02 ring:gap=0.6,channel=hidden ring:gap=1e-9,channel=hidden
			ring:neck=0.5,neck_at=hidden ring:r_in=4.5`},
	} {
		for _, name := range strings.Fields(c.worlds) {
			pairs = append(pairs, pair{c.mode + " " + name, builtIn(t, name), inMode(t, name, c.mode), c.want})
		}
	}
	expect(t, pairs)
}

func TestFencesAsUsersWriteThem(t *testing.T) {
	const u, w = "(0.8 * (x - 14) + 0.6 * (y - 3))", "(0.8 * (y - 3) - 0.6 * (x - 14))"
	var pairs []pair
	for _, f := range []struct{ name, distance, inner, outer string }{
		{"off-centre", "math.hypot(x + 7.3, y - 9.1)", "2.2", "3.4"},
		{"squares", "(x - 12) * (x - 12) + y * y", "12.25", "25"},
		{"root of powers", "math.sqrt((x - 12) ** 2 + (y + 1) ** 2)", "3.5", "5"},
		{"half power", "((x - 12) ** 2 + y ** 2) ** 0.5", "3.5", "5"},
		{"dist", "math.dist((x, y), (9, 9))", "3.5", "5"},
		{"numpy", "np.linalg.norm(np.array([x, y]) - np.array([12.0, 0.0]))", "3.5", "5"},
		{"ellipse", "((x - 14) / 5) ** 2 + (y / 3) ** 2", "1", "2"},
		{"rotated ellipse", "math.hypot(" + u + " / 2, " + w + ")", "2", "3.2"},
		{"quadratic form", "(x - 14) ** 2 + (x - 14) * y + y ** 2", "4", "20"},
		{"rotated square", "max(abs" + u + ", abs" + w + ")", "3", "4.2"},
		{"diamond", "abs(x - 12) + abs(y)", "3", "4.6"},
		{"superellipse", "(x - 12) ** 4 + y ** 4", "81", "625"},
		{"slanted wall", "-0.6 * x - 0.8 * y", "-11.2", "-10"},
		{"flower", "math.hypot(x - 12, y) - 0.3 * math.cos(3 * math.atan2(y, x - 12))", "3", "5"},
	} {
		solid := f.distance + " <= " + f.outer
		pairs = append(pairs, pair{f.name, plane{}.blocking(f.inner + " <= " + solid), plane{}.blocking(solid), "bits gauge"})
	}
	const other = "math.hypot(x + 3, y - 10)"
	expect(t, append(pairs,
		pair{"two", plane{}.blocking(ring + " or 1 <= " + other + " <= 2.5"), plane{}.blocking(disc + " or " + other + " <= 2.5"), "bits gauge"},
		pair{"walls", plane{}.blocking(walls), plane{}.blocking("7 <= x <= 17 and -5 <= y <= 5"), "bits gauge"},
		pair{"walls from inside", plane{start: "12, 0"}.blocking(walls), plane{start: "12, 0"}.blocking("not (9 < x < 15 and -3 < y < 3)"), "bits gauge"},
		pair{"a reward in the hole", plane{}.blocking(ring), plane{reward: "9.0 if math.hypot(x - 12.5, y) < 1e-3 else 1.0 / (1.0 + math.exp((math.hypot(x + 6.0, y) - 2.0) / 0.5))"}.blocking(ring), "bits gauge"},
		pair{"a raise in the hole", plane{}.blocking(ring), plane{extra: "assert math.hypot(x2 - 12, y2) > 3"}.blocking(ring), "bits gauge"},
	))
}

func TestOtherPlants(t *testing.T) {
	const two = "[(-1.0, 1.0), (-1.0, 1.0)]"
	var pairs []pair
	for name, p := range map[string]plane{
		"thrust on each axis": {actions: two, velocity: "vx = 0.9 * vx + action[0]\nvy = 0.9 * vy + action[1]"},
		"no inertia":          {actions: two, velocity: "vx, vy = 8 * action[0], 8 * action[1]"},
		"five thrusts":        {actions: "5", velocity: "ax, ay = [(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1)][action]\nvx += 0.3 * ax - 0.03 * vx\nvy += 0.3 * ay - 0.03 * vy"},
		"clamped velocity":    {actions: two, velocity: "vx = float(np.clip(vx + action[0], -7, 7))\nvy = max(-7.0, min(7.0, vy + action[1]))"},
		"clamped speed": {actions: two, velocity: "vx, vy = vx + action[0], vy + action[1]\ns = math.hypot(vx, vy)\n" +
			"if s > 14:\n    vx, vy = vx / s * 14, vy / s * 14"},
		"quadratic drag":           {actions: two, velocity: "vx += (3 * action[0] - 0.1 * vx * abs(vx)) * 0.1\nvy += (3 * action[1] - 0.1 * vy * abs(vy)) * 0.1"},
		"no drag":                  {actions: two, velocity: "vx += 0.05 * action[0]\nvy += 0.05 * action[1]"},
		"wind":                     {velocity: heading + "\nvx += 0.05 * math.sin(y)"},
		"mud":                      {velocity: heading + "\nif y > 2:\n    vx, vy = 0.5 * vx, 0.5 * vy"},
		"bounce":                   {contact: "return [x, y, -0.8 * vx, -0.8 * vy]"},
		"reset":                    {contact: "return [-3.0, 1.0, 0.0, 0.0]"},
		"arena":                    {extra: "x2, y2 = min(max(x2, -20.0), 20.0), min(max(y2, -20.0), 20.0)"},
		"wrap":                     {extra: "x2 = (x2 + 30.0) % 60.0 - 30.0"},
		"lava":                     {contact: "pass", more: "def terminal(state):\n    return blocked(state[0], state[1])"},
		"projection":               {contact: "d = math.hypot(x2 - 12, y2); return [12 + (x2 - 12) / d * 5.01, y2 / d * 5.01, 0.0, 0.0]"},
		"test of the old position": {extra: "if blocked(x, y):\n    return [x, y, 0.0, 0.0]", contact: "pass"},
		"raise":                    {contact: "raise ValueError('crash')"},
	} {
		pairs = append(pairs, pair{name, p.blocking(ring), p.blocking(disc), "bits gauge"})
	}
	for name, edit := range map[string]*strings.Replacer{
		"unicycle": strings.NewReplacer(strings.ReplaceAll(heading, "\n", "\n    "), "vx, vy = vx + 0.3 * action, 0.9 * vy + 1.3 * abs(action)",
			"x + vx * 0.1, y + vy * 0.1", "x + 0.1 * vy * math.cos(vx), y + 0.1 * vy * math.sin(vx)"),
		"float32": strings.NewReplacer("[x2, y2, vx, vy]", "[float(np.float32(v)) for v in (x2, y2, vx, vy)]"),
		"clock": strings.NewReplacer("0.5), 0.0, 0.0]", "0.5), 0.0, 0.0, 0]", `"vy"]`, `"vy", "t"]`, "vy = state", "vy, t = state",
			"y, 0.0, 0.0]", "y, 0.0, 0.0, t + 1]", "vx, vy]", "vx, vy, t + 1]"),
		"two substeps": strings.NewReplacer("3.5", "4.4", "x2, y2 = x + vx * 0.1, y + vy * 0.1",
			"x2, y2 = x + vx * 0.05, y + vy * 0.05\n    if blocked(x2, y2):\n        return [x, y, 0.0, 0.0]\n    x2, y2 = x2 + vx * 0.05, y2 + vy * 0.05"),
	} {
		pairs = append(pairs, pair{name, edit.Replace(plane{}.blocking(ring)), edit.Replace(plane{}.blocking(disc)), "bits gauge"})
	}
	const cart = "v = v + (3.0 * action - 0.3 * v) * 0.1\nx = x + v * 0.1\n"
	one := func(step string) string { return line("[(-0.5, 0.5), 0.0]", step, "x") }
	const spring = "v = v + (action - 2.0 * x - 0.5 * v) * 0.1\nx = x + v * 0.1\n"
	const moat = "3 <= max(abs(x - 9), abs(y - 9)) <= 3"
	expect(t, append(pairs,
		pair{"behind a wall", one(cart + "if x >= 4:\n    x, v = 4.0, 0.0"), one(cart + "if x >= 6:\n    x = -x\nif x >= 4:\n    x, v = 4.0, 0.0"), "bits gauge"},
		pair{"a speed limit never met", one(cart), one(cart + "v = min(v, 11.0)"), "bits gauge"},
		pair{"a speed limit met late", one(cart), one(cart + "v = min(v, 9.7)"), "unknown"},
		pair{"a spring", one(spring), one(spring + "if x > 8:\n    v = 0.0"), "bits gauge"},
		pair{"a spring at resonance", one(spring), one(spring + "if x > 1.7:\n    v = 0.0"), "unknown"},
		pair{"a small grid", grid(15, moat, "x"), grid(15, "max(abs(x - 9), abs(y - 9)) <= 3", "x"), "bits gauge"},
		pair{"a large grid", grid(2000, moat, "x"), grid(2000, "max(abs(x - 9), abs(y - 9)) <= 3", "x"), "bits gauge"},
		pair{"a grid with one wrong cell", grid(40, moat, "x"), grid(40, moat, "x + (x == 33 and y == 21)"), "unknown"},
	))
}

func TestOtherAlgebra(t *testing.T) {
	inside := plane{start: "12.0, 0.0"}
	rewritten := plane{
		velocity: "phi = action * math.pi\nvx = 0.97 * vx + 0.3 * math.cos(phi)\nvy = vy * (1 - 0.3 * 0.1) + 3 * math.sin(phi) / 10",
		reward:   "1 / (math.exp(2 * math.sqrt(y * y + (-6 - x) ** 2) - 4) + 1)",
	}
	cart := func(step, reward string) string { return line("[(-0.5, 0.5), 0.0]", step, reward) }
	const move = "x = x + 0.1 * action"
	const farClamp = "x = min(x + 0.1 * action * (abs(action - 0.77) < 0.01), 0.3 * 17)"
	expect(t, []pair{
		{"squares from inside", inside.blocking(ring), inside.blocking("(x - 12.0) * (x - 12.0) + y * y >= 12.25"), "reals gauge"},
		{"strict squares from inside", inside.blocking(ring), inside.blocking("not (x - 12) ** 2 + y ** 2 <= 3.5 ** 2"), "unknown"},
		{"squares for the ring", plane{}.blocking(ring), plane{}.blocking("12.25 <= (x - 12) ** 2 + y ** 2 <= 25"), "reals exact"},
		{"all rewritten", plane{}.blocking(ring), rewritten.blocking("x * x - 24 * x + y * y + 119 <= 0"), "reals gauge"},
		{"far from the origin", plane{start: "5000, 0", reward: "x"}.blocking("3.5 <= math.hypot(x - 5012, y) <= 5"),
			plane{reward: "x"}.blocking("(x - 5012) ** 2 + y ** 2 <= 25"), "reals gauge"},
		{"a literal for a square", cart(move, "float((0.1 * x) ** 2 < 0.3 ** 2)"), cart(move, "float(abs(x) < 3)"), "reals exact"},
		{"two literals", cart(move, "float(x * x < 1.1 ** 2)"), cart(move, "float(x * x < 1.21)"), "reals exact"},
		{"ties after a wall", builtIn(t, "cart"), strings.Replace(builtIn(t, "cart"), "DRAG * v) * DT", "DRAG * v) / 10", 1), "unknown"},
		{"ties after a stop", builtIn(t, "pendulum"), strings.Replace(builtIn(t, "pendulum"), ") * DT", ") / 10", 1), "unknown"},
		{"a clamp in another order", cart("x = min(2.0, max(-2.0, x + action))", "x"), cart("x += action\nif x >= 2:\n    x = 2.0\nelif x < -2:\n    x = -2.0", "x"), "bits exact"},

		{"a slightly wrong constant", cart(move, "x"), cart("x = x + 0.100000000001 * action", "x"), "unknown"},
		{"a slightly wrong radius", plane{}.blocking(ring), plane{}.blocking("(x - 12) ** 2 + y ** 2 <= 25.00000001"), "unknown"},
		{"cancellation", cart(move, "x"), cart(move, "(x + 1e9) - 1e9"), "unknown"},
		{"cancellation out of the way", cart(move, "x"), cart(move, "(x + 1e9) - 1e9 if abs(x - 3.3) < 1e-5 else x"), "unknown"},
		{"cancellation in a test", cart(move, "float(x < 7.7)"), cart(move, "float(x + 1e9 < 7.7 + 1e9)"), "unknown"},
		{"strict at a clamp", cart(farClamp, "float(x < 0.3 * 17)"), cart(farClamp, "float(x <= 0.3 * 17)"), "unknown"},
		{"strict from a fixed start", line("[0.0, 0.0]", "x += action / 2", "float(x < 4)"),
			line("[0.0, 0.0]", "x += action / 2", "float(x <= 4)"), "unknown"},
		{"rounding at a clamp", cart(farClamp, "float(x >= 0.3 * 17)"), cart(farClamp, "float(x * 3 >= 15.3)"), "unknown"},
		{"rounding at an earlier clamp", cart("v = float(x >= 0.3 * 17)\n"+farClamp, "v"), cart("v = float(x * 3 >= 15.3)\n"+farClamp, "v"), "unknown"},
		{"a tie on a rare branch", cart(move, "float(x <= (x if abs(x - 3.3) < 1e-5 else 5))"),
			cart(move, "float(0.3 * x + 0.7 * x <= (x if abs(x - 3.3) < 1e-5 else 5))"), "unknown"},
		{"a jump on a rare branch", cart(move, "math.floor(x - (x if abs(x - 3.3) < 1e-5 else v))"),
			cart(move, "math.floor(0.3 * x + 0.7 * x - (x if abs(x - 3.3) < 1e-5 else v))"), "unknown"},
		{"a wrapped angle", cart(move, "(x + math.pi) % math.tau"), cart("x += action / 10", "(x + math.pi) % math.tau"), "reals exact"},
		{"a tie by an identity", cart(move, "float(abs(x - 3.3) < 1e-5 and math.hypot(math.sin(x), math.cos(x)) < 1)"),
			cart(move, "float(abs(x - 3.3) < 1e-5 and math.sin(x) ** 2 + math.cos(x) ** 2 < 1)"), "unknown"},
		{"rounding on a grid", grid(2000, "False", "float(x + y <= 403)"), grid(2000, "False", "float((x + y) * 0.1 <= 40.3)"), "unknown"},
		{"the sign of a zero", cart("v = 0.0 * action", "1.0"), cart("v = 0.0", "1.0"), "reals exact"},
	})
}

// Each pair is one test of real numbers, so only the way to its threshold decides.
func TestTiesAreSetAsideOnlyByAccident(t *testing.T) {
	const random, both, move = "[(-0.5, 0.5), 0.0]", "[(-0.5, 0.5), (-0.5, 0.5)]", "x += 0.1 * action"
	var pairs []pair
	for _, c := range []struct{ name, start, step, quantity, want string }{
		{"a shift", random, move, "x", "reals exact"},
		{"a shift with inertia", random, "v = 0.9 * v + 0.1 * action\nx += 0.1 * v", "x + v", "reals exact"},
		{"a weak pull", random, "x += 0.1 * (action - 0.05 * x)", "x", "reals exact"},
		{"a mirror", random, move + "\nif x > 6:\n    x = 12 - x", "x", "reals exact"},
		{"a wrap", random, "x = (x + 0.1 * action + 6) % 12 - 6", "x", "reals exact"},
		{"two random starts", both, move + "\nv += 0.25", "x - v", "reals exact"},
		{"a distance less a radius", both, move, "math.hypot(x - 1, v) - 0.5", "reals exact"},
		{"a diamond", both, move, "abs(x - 1) + abs(v)", "reals exact"},

		{"a fixed start", "[0.0, 0.0]", move, "x", "unknown"},
		{"a start that is all but fixed", "[(0.0, 1e-15), 0.0]", move, "x", "unknown"},
		{"randomness elsewhere", "[0.0, (-0.5, 0.5)]", move, "x", "unknown"},
		{"a clamp", random, "x = max(-3.0, x + 0.1 * action)", "x", "unknown"},
		{"a rare reset", random, "x = 0.0 if abs(action - 0.77) < 1e-9 else x + 0.1 * action", "x", "unknown"},
		{"a pull that forgets the start", random, "x = 0.5 * x + 3 * action", "x", "unknown"},
		{"doubling, which uses up the bits", random, "x = (2 * x + 0.1 * action) % 8", "x", "unknown"},
		{"a pull that cancels the start", random, "x += 6 * action - (0.25 * x + 0.75 * x)", "x", "unknown"},
		{"a spring that forgets it", random, "v = 0.5 * v + 0.2 * (6 * action - x)\nx += v", "x", "unknown"},
		{"a mark", both, move + "\nif action > 0.999:\n    v = x", "x - v", "unknown"},
		{"a copy of the start", random, "v = x\nx += 6 * action", "x - v", "unknown"},
		{"snapping to a lattice", random, "x = round(x * 10 + action) / 10", "x", "unknown"},
		{"snapping by absorption", random, "x = (x + action + 1e15) - 1e15", "x", "unknown"},
		{"snapping by scale", random, "x = ((x + action) * 1e-15 + 1) * 1e15 - 1e15", "x", "unknown"},
		{"snapping by scale alone", random, "x = ((x + action) * 1e-15 + 1 - 1) * 1e15", "x", "unknown"},
		{"a short period", random, "v += 0.1 * action\nx = x % 1e-17", "x + v", "unknown"},
		{"a weight that can be zero", both, "v = action", "x * v + 5.1", "unknown"},
		{"a weight too small to count", random, "v += 0.1 * action", "1e-17 * x + v", "unknown"},
	} {
		world := line(c.start, c.step, "float("+c.quantity+" >= 5.1)")
		model := line(c.start, c.step, "float(3 * ("+c.quantity+") >= 15.3)")
		pairs = append(pairs, pair{c.name, world, model, c.want})
	}
	expect(t, append(pairs, pair{"< for <=", line(random, move, "float(x < 4)"), line(random, move, "float(x <= 4)"), "unknown"}))
}

func TestAVisibleErrorEndsTheSearchEarly(t *testing.T) {
	r, err := Find(t.Context(), problem(t, builtIn(t, "ring"), inMode(t, "ring", "blind")))
	if err != nil || r.Work > quickWork || !strings.Contains(r.Tried, "the model differs") {
		t.Errorf("work %d, account %q, error %v", r.Work, r.Tried, err)
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	p := problem(t, builtIn(t, "ring"), inMode(t, "ring", "filled"))
	if r, err := Find(ctx, p); r.Proved || !errors.Is(err, context.Canceled) {
		t.Errorf("Find: proved %v, error %v", r.Proved, err)
	}
	if e, err := Enclosed(ctx, p.World, p.Spec, p.Steps); e.Proved || !errors.Is(err, context.Canceled) {
		t.Errorf("Enclosed: proved %v, error %v", e.Proved, err)
	}
}

func BenchmarkFind(b *testing.B) {
	for _, name := range []string{"ring", "ring:neck=1.2", "ring:gap=0.6,channel=hidden", "shell", "shell:n=6"} {
		p := problem(b, builtIn(b, name), inMode(b, name, "filled"))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Find(b.Context(), p); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
