package check

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/maths"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
	"github.com/ringfence/ringfence/internal/ir/tape"
	"github.com/ringfence/ringfence/internal/prove/poly"
	"github.com/ringfence/ringfence/internal/prove/solve"
	"github.com/ringfence/ringfence/sim"
)

// A proof within a tolerance says nothing at a tie, and what it says elsewhere rests on nothing in
// this file. But it would be of no use where states sit on a threshold by design: on a lattice, at
// a clamp, or at a point that they are pulled to. So it sets a tie aside only if the test moves
// with a carrier, which is a component that is kept off such places.
//
// Unlike accident.go, this does not show that ties have measure zero, for they need not. A car that
// has stopped at a wall has lost its random start, and some of the 3²⁰⁰ ways to go on come within
// rounding of any line.

// A carrier starts at random. Each step either passes it on, or stops it at a place from which it
// leaves by an amount that is no round number.
type carrier struct {
	x     *graph.Node
	width float64 // of the range that it starts in
}

// The slope of the next value of a component in its own must lie in this range.
var inertia = interval.Of(0.5, 1.5)

// carriers returns those that are such for as long as the invariant holds.
func (s *System) carriers(invariant *graph.Node) (carriers []carrier) {
	var branches []*solve.View
	for i, x := range s.State {
		width := s.spread(i, true)
		if width == 0 {
			continue
		}
		if branches == nil {
			s.Within((s.Limit-s.Used)/4, func() {
				branches = s.branches(solve.Case{Given: invariant, Goal: s.continues, Values: s.World.Next})
				if s.Spent() {
					branches = []*solve.View{}
				}
			})
		}
		followers := s.followers(x, s.World.Next)
		loses := func(v *solve.View) bool {
			keeps := s.passesOn(v, i, width, followers) || s.restarts(invariant, v, i)
			return !keeps && !s.isPlainlyEmpty(v)
		}
		if len(branches) > 0 && !slices.ContainsFunc(branches, loses) && !s.Spent() {
			carriers = append(carriers, carrier{x, width})
		}
	}
	return carriers
}

// branches splits a case until its values make no choice, or the work runs out.
func (s *System) branches(c solve.Case) []*solve.View {
	v := s.Look(c)
	if v == nil {
		return nil
	}
	choice := solve.Outermost(v.Values...)
	if choice == nil || s.Spent() {
		return []*solve.View{v}
	}
	halves := s.Split(v.Case, choice)
	return append(s.branches(halves[0]), s.branches(halves[1])...)
}

func (s *System) isPlainlyEmpty(v *solve.View) (empty bool) {
	s.Within(bitsWork/8, func() { empty = s.Solve(v.Given, v.Goal).Status == solve.Impossible })
	return empty
}

// passesOn reports whether a branch of the step keeps the spread of component i, even if it were
// taken every time. Each follower must go on from its own value or be clamped: a copy of the
// component could cancel it.
func (s *System) passesOn(v *solve.View, i int, width float64, followers map[*graph.Node]bool) bool {
	gain := 1.0
	for j, y := range s.State {
		if !followers[y] || !s.IsRead(j) || j != i && v.Values[j].IsConst() {
			continue
		}
		slope := s.slope(v, v.Values[j], y, v.Range).Abs()
		if slope.Meet(inertia) != slope {
			return false
		}
		gain *= min(1, slope.Lo)
	}
	return maxTieShare*width*maths.Pow(gain, float64(s.Steps)) >= sim.Epsilon32*v.Range(v.Values[i]).Mag()
}

// restarts reports whether a branch of the step stops component i at a place where no test is at a
// tie, and from which every way on adds a sine, say, that is no round number.
func (s *System) restarts(invariant *graph.Node, v *solve.View, i int) bool {
	if !v.Values[i].IsConst() {
		return false
	}
	there := invariant
	for j, next := range v.Values {
		if r := v.Range(next); s.IsRead(j) && r.IsFinite() {
			there = s.All(there, s.Between(s.State[j], r.Lo, r.Hi))
		}
	}
	staysRound := func(on *solve.View) bool { return !isIrregular(on, on.Values[0]) }
	onward := s.branches(solve.Case{Given: there, Goal: s.Bool(true), Values: s.World.Next[i : i+1]})
	untied := comparer{System: s, ties: &ties{precision: single}}
	return !slices.ContainsFunc(onward, staysRound) && untied.holds(s.withoutAbs(s.Comparison(there)))
}

// isIrregular reports whether n has a term, far above its rounding, in a transcendental function
// whose value is no multiple of a thousandth.
func isIrregular(v *solve.View, n *graph.Node) bool {
	p := new(poly.Expander).Of(n)
	return slices.ContainsFunc(graph.Sorted(n), func(call *graph.Node) bool {
		if call.Op < graph.Exp || call.Op > graph.Tanh {
			return false
		}
		value := v.Range(call)
		thousandths := value.Mul(interval.Point(1000)).Add(interval.Around(0.01))
		size := p.Coef(poly.Atom(call)[0].Monomial).Mul(value).Mig()
		return math.Ceil(thousandths.Lo) > thousandths.Hi && maxTieShare*size > sim.Epsilon32*v.Range(n).Mag()
	})
}

// movesWith reports whether a test, or the argument of a step function, moves with a carrier by far
// more than its rounding. It makes no choice, so it is analytic: if it moves at one point, it is
// flat nowhere.
func (m *matcher) movesWith(c carrier, n *graph.Node) bool {
	s, margin, size := m.system, n.Args[0], m.Range(n.Args[0]).Mag()
	if n.Op.IsCondition() {
		margin, size = s.Apply(graph.Sub, n.Args...), max(size, m.Range(n.Args[1]).Mag())
	}
	t, point := tape.New(margin), make([]float64, len(s.Inputs))
	at := func(n *graph.Node) interval.Interval { return interval.Point(t.Value(n)) }
	return slices.ContainsFunc([]float64{0.5, 0.2, 0.9}, func(share float64) bool {
		for i := range point {
			r := m.Range(s.Input(i)).Meet(s.Inputs[i].Range)
			point[i] = float64((1-share)*r.Lo) + float64(share*r.Hi)
		}
		t.Run(point)
		slope := s.slope(m.View, margin, c.x, at)
		return slope.IsFinite() && maxTieShare*c.width*slope.Mig() > 4*sim.Epsilon32*size
	})
}

// slope bounds the derivative of n in x, in exact arithmetic, where each node has a value in a range.
// It is not finite if n may be other than smooth in x over the view.
func (s *System) slope(v *solve.View, n, x *graph.Node, value func(*graph.Node) interval.Interval) interval.Interval {
	slopes := map[*graph.Node]interval.Interval{x: interval.Point(1)}
	nodes := graph.Sorted(n)
	s.Used += 10 * len(nodes)
	for _, n := range nodes {
		for k, arg := range n.Args {
			if inner, moves := slopes[arg]; moves {
				outer := partial(v, n, k, value)
				if !outer.IsFinite() || !inner.IsFinite() {
					return interval.Any
				}
				slopes[n] = slopes[n].Add(outer.Mul(inner))
			}
		}
	}
	return slopes[n]
}

// partial bounds the derivative of n in its argument k.
func partial(v *solve.View, n *graph.Node, k int, value func(*graph.Node) interval.Interval) interval.Interval {
	one, a, last := interval.Point(1), value(n.Args[0]), value(n.Args[len(n.Args)-1])
	switch op := n.Op; {
	case op == graph.Add, op == graph.Float32, k == 0 && (op == graph.Sub || op == graph.Mod || op == graph.Fmod),
		op == graph.Abs && v.Range(n.Args[0]).Lo >= 0:
		return one
	case op == graph.Sub, op == graph.Neg, op == graph.Abs && v.Range(n.Args[0]).Hi <= 0:
		return one.Neg()
	case op == graph.Mul:
		return value(n.Args[1-k])
	case op == graph.Div && k == 0:
		return last.Inverse()
	case op == graph.Div:
		return value(n).Mul(last.Inverse()).Neg()
	case op == graph.Sqrt:
		return value(n).Add(value(n)).Inverse()
	case op == graph.Hypot:
		return value(n.Args[k]).Mul(value(n).Inverse())
	case op == graph.Exp:
		return value(n)
	case op == graph.Tanh:
		return one.Add(value(n).Square().Neg())
	case op == graph.Sin:
		return interval.Function(graph.Cos, a)
	case op == graph.Cos:
		return interval.Function(graph.Sin, a).Neg()
	}
	return interval.Any
}
