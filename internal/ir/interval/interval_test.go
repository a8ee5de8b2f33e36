package interval

import (
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/ringfence/ringfence/internal/engine/lanes/lanestest"
	"github.com/ringfence/ringfence/internal/ir/graph"
)

// around returns an interval that holds v: v alone, a few floats, a little or a lot.
func around(s *lanestest.Source, v float64) Interval {
	r := Point(v)
	for range s.IntN(3) {
		switch s.IntN(4) {
		case 0:
			r = r.Join(Point(math.Nextafter(v, s.Argument())))
		case 1:
			r = r.Join(Point(v + s.NormFloat64()/10))
		default:
			r = r.Join(Point(s.Argument()))
		}
	}
	return r
}

// call draws a node of an operation, with values and ranges for its arguments.
func call(s *lanestest.Source, op graph.Op) (n *graph.Node, values []float64, ranges []Interval) {
	n = &graph.Node{Op: op}
	for i := 0; i < lanestest.Arity(op) || op == graph.Hypot && s.IntN(2) == 0; i++ {
		arg, v := &graph.Node{}, s.Argument()
		if s.IntN(8) == 0 {
			v = math.Nextafter(v, s.Argument())
		} else if i == 1 && s.IntN(8) == 0 {
			v = values[0]
		}
		r := around(s, v)
		if op >= graph.And || op == graph.Select && i == 0 {
			v = float64(s.IntN(2))
			r = Point(v).Join(Point(float64(s.IntN(2))))
		}
		if i == 1 && op != graph.Select && s.IntN(8) == 0 {
			arg, v, r = n.Args[0], values[0], ranges[0]
		}
		n.Args, values, ranges = append(n.Args, arg), append(values, v), append(ranges, r)
	}
	return n, values, ranges
}

func TestBoundsContainWhatIsComputed(t *testing.T) {
	s := lanestest.New(1, 1, 0)
	for op := graph.Add; op <= graph.Not; op++ {
		for try := 0; try < 20_000 && op != graph.Bool; try++ {
			n, values, ranges := call(s, op)
			result := op.Eval(values...)
			if bound := Forward(n, ranges); !bound.Contains(result) || math.IsNaN(bound.Lo) || math.IsNaN(bound.Hi) {
				t.Fatalf("%s%v is %v, outside the bound %v for %v", op, values, result, bound, ranges)
			}
			z, narrowed := around(s, result), slices.Clone(ranges)
			if op.IsCondition() {
				z = Point(result)
			}
			Backward(n, z, narrowed)
			for i, r := range narrowed {
				if !r.Contains(values[i]) || math.IsNaN(r.Lo) || math.IsNaN(r.Hi) {
					t.Fatalf("%s%v is in %v, but %v was narrowed to %v", op, values, z, ranges, narrowed)
				}
			}
		}
	}
}

func TestBoundsAreTightAtAPoint(t *testing.T) {
	for op := graph.Add; op <= graph.Tanh; op++ {
		values := []float64{0.7, 1.3}[:min(2, lanestest.Arity(op))]
		if op == graph.Select {
			continue
		}
		n, ranges := &graph.Node{Op: op, Args: []*graph.Node{{}, {}}}, []Interval{Point(0.7), Point(1.3)}[:len(values)]
		if bound := Forward(n, ranges); bound.NaN || bound.Hi-bound.Lo > 1e-13 {
			t.Errorf("%s%v is only bounded by %v", op, values, bound)
		}
	}
}

func TestRealArithmeticContainsExactResults(t *testing.T) {
	s := lanestest.New(2, 1, 0)
	exact := func(v float64) *big.Float { return new(big.Float).SetPrec(4400).SetFloat64(v) }
	for range 10_000 {
		x, y := s.Argument(), s.Argument()
		if !Point(x).IsFinite() || !Point(y).IsFinite() || x == 0 {
			continue
		}
		a, b := around(s, x).Meet(Finite), around(s, y).Meet(Finite)
		for _, c := range []struct {
			name  string
			bound Interval
			want  *big.Float
		}{
			{"sum", a.Add(b), exact(0).Add(exact(x), exact(y))},
			{"product", a.Mul(b), exact(0).Mul(exact(x), exact(y))},
			{"square", a.Square(), exact(0).Mul(exact(x), exact(x))},
			{"inverse", a.Inverse(), exact(0).Quo(exact(1), exact(x))},
			{"root", a.Abs().Sqrt(), exact(0).Sqrt(exact(math.Abs(x)))},
		} {
			if exact(c.bound.Lo).Cmp(c.want) > 0 || exact(c.bound.Hi).Cmp(c.want) < 0 {
				t.Fatalf("the %s of %v in %v and %v in %v is outside %v", c.name, x, a, y, b, c.bound)
			}
		}
	}
}
