package invariant

import (
	"math"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/prove/check"
	"github.com/ringfence/ringfence/sim"
)

// hiding returns a problem about two worlds of a line, in which v is hidden. The model sees it as 0.
func hiding(t *testing.T, world, model string) check.Problem {
	t.Helper()
	p := problem(t, world, model)
	var b graph.Builder
	p.World = b.Inline(p.World, []*graph.Node{b.Input(0), b.Input(2), b.Input(1)})
	p.Model = b.Inline(p.Model, []*graph.Node{b.Input(0), b.Const(0), b.Input(1)})
	p.World.Hidden = p.World.Next[1:]
	for _, program := range []*graph.Program{p.World, p.Model} {
		program.StateSize, program.Next = 1, program.Next[:1]
	}
	p.Spec.Hidden = []sim.Variable{{Name: "self.fuel", Start: p.Spec.Start[1].Low}}
	p.Spec.Start, p.Spec.Names, p.Spec.Position = p.Spec.Start[:1], p.Spec.Names[:1], []int{0}
	return p
}

func TestHiddenState(t *testing.T) {
	const move, burn = "x += 0.1 * action", "v -= 1\nif v > 0:\n    x += 0.1 * action"
	const walk = "x = min(5.0, max(0.0, x + 2 * action - 1))"
	finite := strings.NewReplacer("[(-1.0, 1.0)]", "2").Replace
	for _, c := range []struct{ name, world, model, want string }{
		{"a counter that nothing reads", line("[(0, 1), 0.0]", move+"\nv += 1", "x"), line("[0, 0.0]", move, "x"), "any state"},
		{"fuel that lasts", line("[(0, 1), 200.0]", burn, "x"), line("[0, 0.0]", move, "x"), "fuel"},
		{"fuel that runs out at the last step", line("[(0, 1), 120.0]", burn, "x"), line("[0, 0.0]", move, "x"), ""},
		{"a rare leak", line("[(0, 1), 200.0]", "if action == 0.77:\n    v = 0.0\n"+burn, "x"), line("[0, 0.0]", move, "x"), ""},
		{"an overflow, which ends no episode", line("[(0, 1), 2.0]", "x += 0.1 * action + (v - v)\nv *= 1e300 if action == 0.77 else 1.0", "x"),
			line("[0, 0.0]", move, "x"), ""},
		{"a listed flag that is never set", finite(line("[0.0, 0.0]", "v = (v + 2 * action) % 6\n"+walk+" + (v == 3)", "x")),
			finite(line("[0.0, 0.0]", walk, "x")), "listed"},
		{"a listed flag that is set late", finite(line("[0.0, 0.0]", "v = v + 1 if v % 3 == action else 0.0\n"+walk+" + (v == 2)", "x")),
			finite(line("[0.0, 0.0]", walk, "x")), ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, err := newSearch(t.Context(), hiding(t, c.world, c.model))
			if err != nil {
				t.Fatal(err)
			}
			s.parted = nil // so that only the checker stands in the way
			r := s.find()
			if r.Proved != (c.want != "") || !strings.Contains(strings.Join(r.Lines, ";"), c.want) {
				t.Errorf("proved %v by %q (%s), want %q", r.Proved, r.Lines, r.Tried, c.want)
			}
			if !r.Contains([]float64{0}) {
				t.Error("the region leaves out the start")
			}
		})
	}
}

func TestHiddenStateThatNoProofCovers(t *testing.T) {
	world := line("[(0, 1), 0.0]", "x += action", "x")
	for want, spoil := range map[string]func(*check.Problem){
		"keeps no state": func(p *check.Problem) { p.Model = new(*p.World) },
		"to be compiled": func(p *check.Problem) { p.World.Hidden = nil },
		"starts as +Inf": func(p *check.Problem) { p.Spec.Hidden[0].Start = math.Inf(1) },
	} {
		p := hiding(t, world, world)
		p.World.Reward = p.World.Hidden[0]
		spoil(&p)
		if r, err := Find(t.Context(), p); err != nil || r.Proved || !strings.Contains(r.Tried, want) {
			t.Errorf("proved %v (%s), error %v; want %q", r.Proved, r.Tried, err, want)
		}
	}
}
