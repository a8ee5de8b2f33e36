package solve

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/engine/lanes/lanestest"
	"github.com/ringfence/ringfence/internal/ir/formula"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
)

// geometry adds to a random graph the shapes that links look for.
func geometry(s *lanestest.Source) []*graph.Node {
	apply := s.Apply
	mix := func(a, b *graph.Node) *graph.Node {
		return apply(graph.Add, apply(graph.Mul, a, s.Const(s.Argument())), apply(graph.Mul, b, s.Const(s.Argument())))
	}
	x, y, angle := s.Number(), s.Number(), s.Number()
	norm := apply(graph.Hypot, x, y)
	divisor := []*graph.Node{norm, apply(graph.Max, s.Number(), norm), apply(graph.Add, norm, s.Const(s.Argument()))}[s.IntN(3)]
	p, q := mix(x, apply(graph.Cos, angle)), mix(y, apply(graph.Sin, angle))
	u, w := mix(apply(graph.Div, x, divisor), s.Input(0)), mix(apply(graph.Div, y, divisor), s.Input(1))
	along := func(op graph.Op, from *graph.Node) *graph.Node {
		return mix(from, apply(graph.Mul, norm, apply(op, angle)))
	}
	return []*graph.Node{
		apply(graph.Hypot, along(graph.Cos, x), along(graph.Sin, y)), apply(graph.Hypot, apply(graph.Div, x, divisor), apply(graph.Div, y, divisor)),
		norm, p, u, mix(p, q), mix(x, y), apply(graph.Hypot, p, q), apply(graph.Hypot, u, w), apply(graph.Hypot, mix(x, y), mix(x, y)),
		apply(graph.Add, apply(graph.Mul, p, p), apply(graph.Mul, q, q)), apply(graph.Hypot, x, y, s.Number()),
	}
}

// Each case is built to hold at one point, often with nothing to spare.
func TestAPlantedSolutionIsNeverLost(t *testing.T) {
	found := 0
	const cases = 1500
	for seed := range uint64(cases) {
		s := lanestest.New(seed, 3, int(seed%20))
		var point []float64
		var inputs []Input
		for len(point) < 3 {
			if v := s.Argument(); interval.Point(v).IsFinite() {
				r := []interval.Interval{interval.Finite, interval.Of(v-1, v+2), interval.Of(v, v+1e-9)}[s.IntN(3)]
				point, inputs = append(point, v), append(inputs, Input{r, v == math.Floor(v) && r == interval.Finite})
			}
		}
		solver := New(&s.Builder, inputs, NewBudget(t.Context(), 30_000))
		values := append(geometry(s), s.Number(), s.Number())
		at := graph.Eval(values, point)
		conds := []*graph.Node{s.Condition(), s.Condition()}
		for range 4 {
			i, slack := s.IntN(len(values)), []float64{0, 0, 1e-12, 0.5}[s.IntN(4)]
			conds = append(conds, s.Apply(graph.LessEq, values[i], s.Const(at[i]+slack)), s.Apply(graph.Less, values[i], s.Const(at[i]-slack)))
		}
		for i, holds := range graph.Eval(conds, point) {
			if holds == 0 {
				conds[i] = solver.Not(conds[i])
			}
		}
		s.Shuffle(len(conds), func(i, j int) { conds[i], conds[j] = conds[j], conds[i] })
		given, goal := solver.All(conds[:4]...), solver.All(conds[4:4+s.IntN(7)]...)

		v := solver.Look(Case{given, goal, values})
		if v == nil {
			t.Fatalf("seed %d: the case was found empty", seed)
		}
		for i, now := range graph.Eval(v.Values, point) {
			if !lanestest.Same(now, at[i]) || !v.Range(v.Values[i]).Contains(now) {
				t.Fatalf("seed %d: value %d was %v, is now %v, and is bounded by %v", seed, i, at[i], now, v.Range(v.Values[i]))
			}
		}
		switch solver.Solve(given, goal).Status {
		case Impossible:
			t.Fatalf("seed %d: called impossible, but holds at %v", seed, point)
		case Found:
			found++
		}
	}
	if found < cases/10 {
		t.Errorf("found only %d solutions of %d", found, cases)
	}
}

func TestSolve(t *testing.T) {
	names := strings.Fields("x y z u v w")
	crossing := "hypot(x, y, z) > 5 and hypot(u, v, w) <= 1 and hypot(x + u, y + v, z + w) < %v"
	for text, want := range map[string]Status{
		fmt.Sprintf(crossing, 3.999):                                                  Impossible,
		fmt.Sprintf(crossing, 4.9):                                                    Found,
		"x*x + y*y > 25 and hypot(x + cos(u), y + sin(u)) < 3.999":                    Impossible,
		"hypot(3*x / max(1, hypot(x, y)), 3*y / max(1, hypot(x, y))) > 3.001":         Impossible,
		"max(abs(x), abs(y)) > 5 and abs(u) <= 1 and max(abs(x + u), abs(y - u)) < 3": Impossible,
		"x*x - 2*x*y + y*y < -0.1 and abs(x) < 2 and abs(y) < 2":                      Impossible,
		"x + 1 == x":                             Undecided, // true only of huge numbers: may be found, but is not impossible
		"hypot(x - 700, y + 3) < 1e-6":           Found,
		"not x / y < 1 and not x / y >= 1":       Found, // NaN
		"(1 if x < 2 else 3) == 2 or sin(x) > 2": Impossible,
	} {
		b := &graph.Builder{}
		cond, err := formula.Parse(b, text, names)
		if err != nil {
			t.Fatal(err)
		}
		inputs := make([]Input, len(names))
		for i := range inputs {
			if inputs[i].Range = interval.Around(1000); want == Undecided {
				inputs[i].Range = interval.Finite
			}
		}
		got := New(b, inputs, NewBudget(t.Context(), 1_000_000)).Solve(b.Bool(true), cond).Status
		if got != want && (want != Undecided || got == Impossible) {
			t.Errorf("%s: status %d, want %d", text, got, want)
		}
	}
}

func TestACancelledSolverDecidesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s := New(&graph.Builder{}, []Input{{Range: interval.Around(1)}}, NewBudget(ctx, 1_000_000))
	if got := s.Solve(s.Bool(true), s.Between(s.Input(0), 0, 1)); got.Status != Undecided {
		t.Errorf("status %d, want undecided", got.Status)
	}
}
