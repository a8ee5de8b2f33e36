package proof

import (
	"slices"

	"github.com/ringfence/ringfence/internal/graph"
	"github.com/ringfence/ringfence/internal/interval"
	"github.com/ringfence/ringfence/internal/poly"
	"github.com/ringfence/ringfence/internal/solve"
)

// Twin tests, such as hypot(x, y) < 3 and x*x + y*y < 9, are one test of real numbers. In floats
// they part only at a tie, within rounding of the threshold. A proof over the reals sets ties
// aside, so it takes twins only on quantities that vary continuously: on a grid or at a clamp a
// tie is no accident. A strict test is never the twin of one that is not.

// twinTests maps comparisons to earlier conditions that they equal except at ties.
func (m *matcher) twinTests() map[*graph.Node]*graph.Node {
	twins := map[*graph.Node]*graph.Node{}
	var tests []comparison
	for _, n := range graph.Sorted(m.Roots()...) {
		if n.Op != graph.Less && n.Op != graph.LessEq && n.Op != graph.Equal || m.system.Spent() ||
			!m.Range(n.Args[0]).IsFinite() || !m.Range(n.Args[1]).IsFinite() {
			continue
		}
		test := comparison{n, m.margins(n)}
		for i := 0; i < len(tests) && twins[n] == nil; i++ {
			if twin := m.twin(test, tests[i]); twin != nil {
				twins[n] = twin
			}
		}
		if twins[n] == nil {
			tests = append(tests, test)
		}
	}
	m.system.Used += 4 * m.polys.Terms
	return twins
}

// A comparison has margins: polynomials that compare with 0 as its left side does with its right.
type comparison struct {
	*graph.Node
	margins []poly.Poly
}

func (m *matcher) margins(test *graph.Node) []poly.Poly {
	a, b := test.Args[0], test.Args[1]
	margins := []poly.Poly{m.polys.Of(a).Minus(1, m.polys.Of(b))}
	if p, q := m.square(a), m.square(b); p != nil && q != nil {
		margins = append(margins, p.Minus(1, q))
	}
	return margins
}

// square returns the square of a length or of a constant that is not negative, or else nil.
func (m *matcher) square(n *graph.Node) (sum poly.Poly) {
	if n.IsConst() && n.Value >= 0 {
		return poly.Constant(interval.Point(n.Value).Square())
	}
	if radicand := poly.Radicand(n); radicand != nil && m.Range(radicand).IsFinite() {
		return m.polys.Of(radicand).Rounded(twice)
	}
	for _, component := range m.polys.Norm(n) {
		square, ok := component.Times(component)
		if !ok {
			return nil
		}
		sum = sum.Plus(square)
	}
	return sum
}

// twin returns the earlier test or its negation, whichever is the twin of test, or else nil.
func (m *matcher) twin(test, earlier comparison) *graph.Node {
	for _, p := range test.margins {
		for _, q := range earlier.margins {
			k, d := m.proportion(p, q)
			twin, equal := earlier.Node, test.Op == graph.Equal
			if k < 0 && !equal {
				twin = m.system.Not(twin)
			}
			if d == nil || equal != (earlier.Op == graph.Equal) || !equal && (test.Op == earlier.Op) != (k > 0) {
				continue
			}
			if !slices.ContainsFunc(test.Args, m.drifts) || !slices.ContainsFunc(earlier.Args, m.drifts) {
				if choice := solve.Outermost(test.Node, earlier.Node); choice != nil && m.Range(test.Node) == interval.Of(0, 1) {
					m.blocker = choice
				}
			} else if m.isNarrow(d, Tolerance*leading(p).Coef.Mig(), test.Node, twin) {
				return twin
			}
		}
	}
	return nil
}

// isNarrow reports whether |d| is within a limit wherever the two conditions differ.
func (m *matcher) isNarrow(d poly.Poly, limit float64, a, b *graph.Node) bool {
	if d.Range(m.RangeOf).Mag() <= limit {
		return true
	}
	s := m.system
	for _, differ := range []*graph.Node{s.All(a, s.Not(b)), s.All(b, s.Not(a))} {
		near := s.Look(solve.Case{Given: m.Given, Goal: s.All(m.Goal, differ)})
		if near != nil && !(d.Range(func(id int) interval.Interval { return near.RangeOf(id).Meet(m.RangeOf(id)) }).Mag() <= limit) {
			return false
		}
	}
	return true
}

// drifts reports whether n varies continuously, whichever way its choices go.
func (m *matcher) drifts(n *graph.Node) bool {
	nodes := graph.Sorted(n)
	m.system.Used += 10 * len(nodes)
	return !m.Range(n).IsPoint() && continuous(nodes, m.drifting, true)[n]
}

// drifting tells for each input whether it can vary continuously.
func (s *System) drifting() []bool {
	drifting := make([]bool, len(s.Inputs))
	for i, input := range s.Inputs {
		if drifting[i] = !input.Whole && !input.Range.IsPoint(); i < len(s.State) {
			drifting[i] = !s.Start(i).IsPoint()
		}
	}
	for changed := true; changed && !s.Spent(); {
		varies := continuous(s.tape.Nodes, drifting, false)
		s.Used += len(s.tape.Nodes)
		changed = false
		for i, next := range s.World.Next {
			if varies[next] && !drifting[i] {
				drifting[i], changed = true, true
			}
		}
	}
	return drifting
}

// continuous tells which of the sorted nodes follow a drifting input: on every branch of their
// choices, or on some.
func continuous(nodes []*graph.Node, drifting []bool, everyBranch bool) map[*graph.Node]bool {
	varies := map[*graph.Node]bool{}
	for _, n := range nodes {
		switch {
		case n.Op == graph.Input:
			varies[n] = drifting[int(n.Value)]
		case n.Op.IsCondition() || n.Op >= graph.Floor && n.Op <= graph.Round || n.Op == graph.FloorDiv:
		case n.Op == graph.CopySign:
			varies[n] = varies[n.Args[0]]
		case solve.IsChoice(n) && everyBranch:
			yes, no := solve.Branches(n)
			varies[n] = varies[yes] && varies[no]
		default:
			varies[n] = slices.ContainsFunc(n.Args, func(arg *graph.Node) bool { return varies[arg] })
		}
	}
	return varies
}
