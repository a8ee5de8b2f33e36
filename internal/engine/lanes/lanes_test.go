package lanes

import (
	"flag"
	"fmt"
	"math"
	"path"
	"slices"
	"testing"

	"github.com/ringfence/ringfence/internal/engine/arm64"
	"github.com/ringfence/ringfence/internal/engine/lanes/lanestest"
	"github.com/ringfence/ringfence/internal/engine/vector"
	"github.com/ringfence/ringfence/internal/engine/x86"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

var graphs = flag.Uint64("graphs", 200, "random graphs to try on each engine")

var machines = map[Engine]Machine{"portable": {}, "avx2": {x86.AVX2}, "avx512": {x86.AVX512}, "neon": {arm64.NEON}}

// onEachMachine passes by the self-check, so that a fault fails the test instead of skipping it.
func onEachMachine(t *testing.T, test func(*testing.T, Machine)) {
	for name, m := range machines {
		t.Run(string(name), func(t *testing.T) {
			if m.Native() && !m.isa.Available() {
				t.Skip("needs " + name)
			}
			test(t, m)
		})
	}
}

// agree compares a machine with graph.Eval, and checks that it writes nothing beside its columns.
func agree(t *testing.T, m Machine, roots []*graph.Node, in sim.Columns) {
	t.Helper()
	const guard = -12345
	n := len(in[0])
	padded, out := sim.NewColumns(len(roots), n+2), make([][]float64, len(roots))
	for r := range out {
		fill(padded[r], guard)
		out[r] = padded[r][1:]
	}
	m.Func(roots...).Eval(n, out, in)
	for i := range n {
		for r, want := range graph.Eval(roots, in.Row(i)) {
			if !lanestest.Same(out[r][i], want) {
				t.Fatalf("root %d (%v) at %v, lane %d of %d: got %v, want %v", r, roots[r].Op, in.Row(i), i, n, out[r][i], want)
			}
		}
	}
	for r, column := range padded {
		if column[0] != guard || column[n+1] != guard {
			t.Fatalf("wrote beside column %d of %d lanes", r, n)
		}
	}
}

func TestEveryOperation(t *testing.T) {
	edges := slices.Clone(lanestest.Edges)
	for _, x := range lanestest.Edges {
		edges = append(edges, -x)
	}
	s := lanestest.New(1, 2, 0)
	in := s.Columns(2, 500)
	single := [][]float64{slices.Concat(in[0], edges)}
	for _, x := range edges {
		in[0], in[1] = append(in[0], slices.Repeat([]float64{x}, len(edges))...), append(in[1], edges...)
	}
	x, y := s.Input(0), s.Input(1)
	onEachMachine(t, func(t *testing.T, m Machine) {
		for op := graph.Add; op < graph.And; op++ {
			switch arity := lanestest.Arity(op); {
			case op == graph.Bool || op == graph.Select:
			case op == graph.Lookup:
				agree(t, m, []*graph.Node{s.Apply(op, x, s.Const(4), s.Const(math.NaN()), s.Const(-1))}, single)
			case arity == 1:
				agree(t, m, []*graph.Node{s.Apply(op, x)}, single)
			default:
				agree(t, m, []*graph.Node{s.Apply(op, x, y)}, in)
				for _, c := range []float64{0, -1, 0.5, 1, 2, 3, 4, 7, math.Inf(1), math.NaN()} {
					agree(t, m, []*graph.Node{s.Apply(op, x, s.Const(c)), s.Apply(op, s.Const(c), x)}, [][]float64{edges})
				}
			}
		}
	})
}

func TestGuardsAtTheirBoundary(t *testing.T) {
	onEachMachine(t, func(t *testing.T, m Machine) {
		s := lanestest.New(2, 2, 0)
		for _, radius := range []float64{3.5, 5, 0.1, 1, math.Pi, 1e-100, 1e100} {
			squares, points := [][]float64{{0, -1, math.NaN(), math.Inf(1)}}, s.Columns(2, 50)
			for k := -40.0; k <= 40; k++ {
				sin, cos := math.Sincos(k)
				r := radius * (1 + k*0x1p-53)
				squares[0] = append(squares[0], radius*radius*(1+k*0x1p-53))
				points[0], points[1] = append(points[0], r*cos, radius*cos), append(points[1], r*sin, radius*sin)
			}
			root, norm, r := s.Apply(graph.Sqrt, s.Input(0)), s.Apply(graph.Hypot, s.Input(0), s.Input(1)), s.Const(radius)
			for _, op := range []graph.Op{graph.Less, graph.LessEq} {
				agree(t, m, []*graph.Node{s.Apply(op, root, r), s.Apply(op, r, root)}, squares)
				agree(t, m, []*graph.Node{s.Apply(op, norm, r)}, points)
				agree(t, m, []*graph.Node{s.Apply(op, r, norm)}, points)
			}
		}
	})
}

func TestRandomGraphs(t *testing.T) {
	onEachMachine(t, func(t *testing.T, m Machine) {
		for seed := range *graphs {
			s := lanestest.New(seed, 4, 3+int(seed*seed%120))
			roots := []*graph.Node{s.Condition()}
			for range 1 + seed%12 {
				x := s.Number()
				roots = append(roots, x, s.Apply(graph.Sub, x, x))[:len(roots)+1+s.IntN(2)]
			}
			agree(t, m, roots, s.Columns(4, s.IntN(80)))
		}
	})
}

func isGuarded(s vector.Stretch) bool { return s.Guard != vector.Always }

// Runs of equal lanes make whole kernels agree on a condition, so that they do skip.
func TestRandomBranches(t *testing.T) {
	onEachMachine(t, func(t *testing.T, m Machine) {
		for seed := range *graphs {
			s := lanestest.New(seed, 4, int(seed%30))
			x, y := s.Branch(), s.Branch()
			in := s.Columns(4, 9)
			for j, column := range in {
				in[j] = slices.Concat(slices.Repeat(column[:1], 32), slices.Repeat(column[1:2], 32), column)
			}
			agree(t, m, []*graph.Node{x, s.Apply(graph.Sub, y, y), s.Apply(graph.Select, s.Condition(), y, x)}, in)
		}
	})
}

// Two tables share an index. The first look-up is skipped, and leaves any bits at all; the second is too short to skip.
func TestSkippedIndexIsNeverUsed(t *testing.T) {
	var b graph.Builder
	x := b.Input(0)
	cond, index := b.Apply(graph.Less, b.Const(0), x), b.Apply(graph.Mul, x, x)
	lookUp := func(first float64) *graph.Node {
		return b.Apply(graph.Lookup, index, b.Const(first), b.Const(2), b.Const(3))
	}
	y := b.Apply(graph.Cos, b.Apply(graph.Select, cond, b.Apply(graph.Sin, lookUp(1)), x))
	root := b.Apply(graph.Select, cond, lookUp(4), y)
	onEachMachine(t, func(t *testing.T, m Machine) {
		if !m.Native() {
			return
		}
		n, f := m.Func(y, root).native(), new(frame)
		j := job{n: 1, blocks: 1, hold: 1, in: [][]float64{{-1}}, out: sim.NewColumns(2, 1)}
		n.run(f, &j, 0)
		fill(f.scratch, math.Pi)
		n.run(f, &j, 0)
		if want := graph.Eval([]*graph.Node{root}, []float64{-1})[0]; j.out[1][0] != want {
			t.Errorf("got %v, want %v", j.out[1][0], want)
		}
	})
}

func TestScaledSums(t *testing.T) {
	var b graph.Builder
	var roots []*graph.Node
	x, in := b.Input(0), slices.Concat(lanestest.Edges, []float64{0x1p-100, 0x1.0000000000001p-100, 0x1p1023, 0x1p100})
	for _, c := range []float64{0, 5e-324, 0x1p-100, -1, 0.1, 0x1p100, 1e300} {
		for _, scale := range []float64{0x1p-1070, 0x1p-100, 0.5, -2, 2, 3, 0x1p100} {
			roots = append(roots, b.Apply(graph.Mul, b.Apply(graph.Add, x, b.Const(c)), b.Const(scale)),
				b.Apply(graph.Add, b.Apply(graph.Mul, x, b.Const(scale)), b.Const(c)))
		}
	}
	for _, v := range in {
		in = append(in, -v)
	}
	onEachMachine(t, func(t *testing.T, m Machine) { agree(t, m, roots, [][]float64{in}) })
}

// A steep sigmoid is written in one of these ways, so that it does not overflow far from its centre.
func TestSteepSigmoidsStayNative(t *testing.T) {
	var b graph.Builder
	z, one := b.Input(0), b.Const(1)
	falling := func(z *graph.Node) *graph.Node {
		return b.Apply(graph.Div, one, b.Apply(graph.Add, one, b.Apply(graph.Exp, z)))
	}
	in := [][]float64{{-1e5, -720, -3, 0, 2, 650, 705, 1e5}}
	onEachMachine(t, func(t *testing.T, m Machine) {
		for name, root := range map[string]*graph.Node{
			"clamped": falling(b.Apply(graph.Min, z, b.Const(709))),
			"cut off": b.Apply(graph.Select, b.Apply(graph.Less, b.Const(700), z), b.Const(0), falling(z)),
			"by sign": b.Apply(graph.Select, b.Apply(graph.Less, z, b.Const(0)), falling(z), b.Apply(graph.Sub, one, falling(b.Apply(graph.Neg, z)))),
		} {
			agree(t, m, []*graph.Node{root}, in)
			if !m.Native() {
				continue
			}
			j := job{n: 8, blocks: 1, hold: 1, in: in, out: sim.NewColumns(1, 8)}
			if _, left := m.Func(root).native().run(new(frame), &j, 0); left != 0 {
				t.Errorf("%s: bailed out of the lanes %08b", name, left)
			}
		}
	})
}

func TestRandomLoops(t *testing.T) {
	onEachMachine(t, func(t *testing.T, m Machine) {
		for seed := range *graphs {
			s := lanestest.New(seed, 5, 3+int(seed%40))
			next := []*graph.Node{s.Apply(graph.Add, s.Number(), s.Number()), s.Number(), s.Number()}
			if seed%2 == 0 {
				next[0], next[1] = s.Branch(), s.Branch()
			}
			n, blocks, hold := 1+s.IntN(40), 1+s.IntN(3), 1+s.IntN(3)
			start, in, got := s.Columns(1, 3)[0], sim.Columns(s.Columns(2*blocks, n)), make([]float64, n)
			if err := m.Loop(next...).Run(t.Context(), got, start, in, blocks, hold); err != nil {
				t.Fatal(err)
			}
			for i := range n {
				want := start
				for step := range blocks * hold {
					want = graph.Eval(next, slices.Concat(want, in[step/hold*2:][:2].Row(i)))
				}
				if !lanestest.Same(got[i], want[0]) {
					t.Fatalf("seed %d, lane %d: got %v, want %v", seed, i, got[i], want[0])
				}
			}
		}
	})
}

func TestSelfCheckPasses(t *testing.T) {
	onEachMachine(t, func(t *testing.T, m Machine) {
		got, err := Engine(path.Base(t.Name())).Open()
		if got != m || err != nil {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func TestUnknownEngine(t *testing.T) {
	if _, err := Engine("sse").Open(); err == nil {
		t.Error("it was accepted")
	}
}

func TestLongHoldIsSplitAcrossCalls(t *testing.T) {
	onEachMachine(t, func(t *testing.T, m Machine) {
		var b graph.Builder
		const hold = longestCall + 1
		got, in := make([]float64, 9), [][]float64{{0, 1, 2, 3, 4, 5, 6, 7, 8}}
		err := m.Loop(b.Apply(graph.Add, b.Input(0), b.Input(1))).Run(t.Context(), got, []float64{0}, in, 1, hold)
		if err != nil || !slices.EqualFunc(got, in[0], func(sum, x float64) bool { return sum == hold*x }) {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func TestShortColumnPanics(t *testing.T) {
	onEachMachine(t, func(t *testing.T, m Machine) {
		defer func() {
			if recover() == nil {
				t.Error("it read past the end")
			}
		}()
		m.Func(new(graph.Builder).Input(0)).Eval(64, sim.NewColumns(1, 64), sim.NewColumns(1, 63))
	})
}

// The portable engine hides a kernel that bails out too much, except in the time that it takes.
func TestUsualArgumentsStayNative(t *testing.T) {
	onEachMachine(t, func(t *testing.T, m Machine) {
		if !m.Native() {
			return
		}
		var b graph.Builder
		x, y := b.Input(0), b.Input(1)
		roots := []*graph.Node{b.Apply(graph.Exp, b.Apply(graph.Mul, y, b.Const(-1000))), b.Apply(graph.Hypot, x, x), b.Apply(graph.Atan2, x, x)}
		for op := graph.Mod; op < graph.Bool; op++ {
			roots = append(roots, b.Apply(op, []*graph.Node{x, y}[:lanestest.Arity(op)]...))
		}
		in := [][]float64{{0, -3, 1e-30, 600}, {1, 0.5, 7, 1e6}}
		j := job{n: 4, blocks: 1, hold: 1, in: in, out: sim.NewColumns(len(roots), 4)}
		if _, left := m.Func(roots...).native().run(new(frame), &j, 0); left != 0 {
			t.Errorf("bailed out of the lanes %04b", left)
		}
	})
}

func TestLargeGraph(t *testing.T) {
	s, roots := largeGraph(20000)
	onEachMachine(t, func(t *testing.T, m Machine) { agree(t, m, roots, s.Columns(100, 9)) })
}

// largeGraph mixes 100 components, using every node and keeping its values moderate.
func largeGraph(nodes int) (*lanestest.Source, []*graph.Node) {
	s, state := lanestest.New(3, 100, 0), make([]*graph.Node, 100)
	for i := range state {
		state[i] = s.Apply(graph.Atan, s.Input(i))
	}
	for i := 0; s.Len() < nodes; i++ {
		x := s.Apply(graph.Add, state[i%100], s.Apply(graph.Mul, state[s.IntN(100)], s.Const(s.Float64()-0.5)))
		if state[i%100] = x; i%11 == 0 {
			state[i%100] = s.Apply(graph.Tanh, x)
		}
	}
	return s, state
}

func BenchmarkLargeGraph(b *testing.B) {
	for _, nodes := range []int{2000, 20000, 200000} {
		_, roots := largeGraph(nodes)
		in, out := sim.NewColumns(100, 64), sim.NewColumns(100, 64)
		b.Run(fmt.Sprint("compile/", nodes), func(b *testing.B) {
			for b.Loop() {
				New(roots...).Eval(64, out, in)
			}
		})
		b.Run(fmt.Sprint("64lanes/", nodes), func(b *testing.B) {
			f := New(roots...)
			f.Eval(64, out, in)
			for b.Loop() {
				f.Eval(64, out, in)
			}
		})
	}
}

func BenchmarkSelfCheck(b *testing.B) {
	for b.Loop() {
		_ = selfCheck(best().isa)
	}
}

func TestSelfCheckHasEveryOperation(t *testing.T) {
	p := vector.Lower([]*graph.Node{sampler()}, true)
	if !slices.ContainsFunc(p.Repeat, isGuarded) {
		t.Error("it skips nothing")
	}
	var values []vector.Value
	for _, s := range slices.Concat(p.Once, p.Repeat) {
		values = append(values, s.Values...)
	}
	for op := vector.Carry; op <= vector.Select; op++ {
		if !slices.ContainsFunc(values, func(v vector.Value) bool { return p.Instrs[v].Op == op }) {
			t.Errorf("operation %d is missing", op)
		}
	}
}
