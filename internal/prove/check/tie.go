package check

import (
	"errors"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
	"github.com/ringfence/ringfence/internal/prove/poly"
	"github.com/ringfence/ringfence/internal/prove/solve"
)

// Twin tests, such as hypot(x, y) < 3 and x*x + y*y < 9, are one test of real numbers. In floats
// they part only at a tie, within rounding of the threshold. A proof over the reals takes one for
// the other only where it has shown that a tie is an accident; see accident.go. For a proof within a
// tolerance, see lattice.go.

// ties holds what a comparison by algebra knows of ties, and what it has done about them.
type ties struct {
	precision
	free     []freeComponent
	carriers []carrier
	setAside bool  // some tie was
	refusal  error // why the last one was not
}

var (
	errStrictness = errors.New("one has < where the other has <=, and those differ at the threshold")
	errNoAccident = errors.New("rounding may part them at a threshold, and it is not shown that only chance leads there")
)

// setsAside reports whether the ties of these nodes, which are one formula, may be set aside.
func (m *matcher) setsAside(nodes ...*graph.Node) bool {
	isCarried := func(n *graph.Node) bool {
		return slices.ContainsFunc(m.ties.carriers, func(c carrier) bool { return m.movesWith(c, n) })
	}
	if !slices.ContainsFunc(nodes, m.isAccident) && !slices.ContainsFunc(nodes, isCarried) {
		m.ties.refusal = errNoAccident
		if m.ties.precision == single {
			m.ties.refusal = errLattice
		}
		return false
	}
	m.ties.setAside = true
	return true
}

// jumpsByAccident reports whether the jumps of a step function may be set aside.
func (m *matcher) jumpsByAccident(n *graph.Node) bool {
	if choice := solve.Outermost(n); choice != nil {
		m.blocker = choice
		return false
	}
	return m.setsAside(n)
}

// A pairing is a test and a condition that it equals except at ties.
type pairing struct{ test, twin *graph.Node }

// untied returns the part of a case in which each test equals its twin, and has been replaced by it.
func (s *System) untied(c solve.Case, pairings []pairing) solve.Case {
	given, twins := c.Given, map[*graph.Node]*graph.Node{}
	for _, p := range pairings {
		given = s.All(given, s.Any(p.test, s.Not(p.twin)), s.Any(p.twin, s.Not(p.test)))
		twins[p.test] = p.twin
	}
	c = s.Rewrite(c, func(n *graph.Node) *graph.Node { return twins[n] })
	c.Given = given
	return c
}

// twinTests pairs tests of the goal and the values with earlier ones, or with the truth of one that is given.
func (m *matcher) twinTests() (pairings []pairing) {
	var earlier []comparison
	given := slices.DeleteFunc(m.comparisons(m.Given), func(c comparison) bool { return !m.Range(c.Node).IsPoint() })
	for _, test := range m.comparisons(m.Roots()[1:]...) {
		twin := m.twinAmong(test, earlier)
		if twin == nil {
			if known := m.twinAmong(test, given); known != nil {
				twin = m.system.Bool(m.truth(known) == interval.True)
			}
		}
		if twin == nil {
			earlier = append(earlier, test)
		} else {
			pairings = append(pairings, pairing{test.Node, twin})
		}
	}
	m.system.Used += 4 * m.polys.Terms
	return pairings
}

// truth bounds a test of the view, or its negation.
func (m *matcher) truth(cond *graph.Node) interval.Interval {
	if cond.Op == graph.Not {
		return interval.Apply(graph.Not, false, m.Range(cond.Args[0]))
	}
	return m.Range(cond)
}

func (m *matcher) twinAmong(test comparison, others []comparison) (twin *graph.Node) {
	for i := 0; i < len(others) && twin == nil && !m.system.Spent(); i++ {
		twin = m.twin(test, others[i])
	}
	return twin
}

// A comparison is a test with the ways in which it can be read.
type comparison struct {
	*graph.Node
	readings []reading
}

// A reading is a polynomial whose relation to 0 holds just where a test does.
type reading struct {
	margin   poly.Poly
	relation graph.Op
}

func (m *matcher) comparisons(roots ...*graph.Node) (all []comparison) {
	for _, n := range graph.Sorted(roots...) {
		compares := n.Op == graph.Less || n.Op == graph.LessEq || n.Op == graph.Equal
		if compares && m.Range(n.Args[0]).IsFinite() && m.Range(n.Args[1]).IsFinite() {
			all = append(all, comparison{n, m.readings(n)})
		}
	}
	return all
}

func (m *matcher) readings(test *graph.Node) (all []reading) {
	a, b := m.Range(test.Args[0]), m.Range(test.Args[1])
	for _, margin := range m.margins(test) {
		all = append(all, reading{margin, test.Op})
		switch { // behind a clamp, to be at the limit is to be at or past it
		case test.Op == graph.Equal && a.Lo >= b.Hi:
			all = append(all, reading{margin, graph.LessEq})
		case test.Op == graph.Equal && a.Hi <= b.Lo:
			all = append(all, reading{margin.Scale(interval.Point(-1)), graph.LessEq})
		}
	}
	return all
}

// margins returns polynomials that compare with 0 as the left side of a test does with its right.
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

// twin returns the other test or its negation, whichever is the twin of test, or else nil.
func (m *matcher) twin(test, other comparison) *graph.Node {
	for _, p := range test.readings {
		for _, q := range other.readings {
			equal := p.relation == graph.Equal
			if equal != (q.relation == graph.Equal) {
				continue
			}
			k, d := m.proportion(p.margin, q.margin)
			if d == nil {
				continue
			}
			twin := other.Node
			if k < 0 && !equal {
				twin = m.system.Not(twin)
			}
			if r := m.Range(test.Node); r.IsPoint() && r == m.truth(twin) {
				continue // the case has both go the same way
			}
			if !equal && (p.relation == q.relation) != (k > 0) && !m.isOffThreshold(test.Node, twin, p.relation) {
				m.ties.refusal = errStrictness
				continue
			}
			// On one branch of a choice, the two sides of a test may be held at a tie.
			if choice := solve.Outermost(test.Node, other.Node); choice != nil {
				m.blocker = choice
				continue
			}
			isClose := m.sameBall(test.Node, other.Node) || m.isNarrow(d, m.band(p.margin), test.Node, twin)
			if isClose && m.setsAside(test.Node, other.Node) {
				return twin
			}
		}
	}
	return nil
}

// isOffThreshold reports whether the case leaves out the threshold of two tests, of which one has <
// and the other <=: the first of those holds, or the second fails. The relation is that of test.
func (m *matcher) isOffThreshold(test, twin *graph.Node, relation graph.Op) bool {
	strict, weak := test, twin
	if relation == graph.LessEq {
		strict, weak = twin, test
	}
	return m.truth(strict) == interval.True || m.truth(weak) == interval.False
}

// band returns how far from 0 a margin may be at a tie. A float32 is as coarse as its threshold is large.
func (m *matcher) band(margin poly.Poly) float64 {
	unit := leading(margin).Coef.Mig()
	if m.ties.precision == single {
		unit = max(unit, margin.Coef(poly.Monomial{}).Mig())
	}
	return m.ties.band * unit
}

// sameBall reports whether two tests compare close lengths with close radii. Far from the origin
// this sees what is lost when the squares are multiplied out.
func (m *matcher) sameBall(a, b *graph.Node) bool {
	u, r := m.ball(a)
	w, s := m.ball(b)
	return u != nil && m.vectorGap(u, w)+r.Add(s.Neg()).Mag() <= m.ties.band/2
}

func (m *matcher) ball(test *graph.Node) (vector []poly.Poly, radius interval.Interval) {
	size, limit := test.Args[0], test.Args[1]
	if size.IsConst() {
		size, limit = limit, size
	}
	radius = interval.Point(limit.Value)
	switch {
	case !limit.IsConst() || limit.Value < 0:
		return nil, radius
	case m.polys.Norm(size) != nil:
		return m.polys.Norm(size), radius
	}
	return m.polys.Squares(size), radius.Sqrt()
}

// isNarrow reports whether |d| is within a limit wherever the two conditions differ.
func (m *matcher) isNarrow(d poly.Poly, limit float64, a, b *graph.Node) bool {
	if d.Range(m.RangeOf).Mag() <= limit {
		return true
	}
	s := m.system
	for _, differ := range []*graph.Node{s.All(a, s.Not(b)), s.All(b, s.Not(a))} {
		near := s.Look(solve.Case{Given: m.Given, Goal: s.All(m.Goal, differ)})
		ranges := func(id int) interval.Interval { return near.RangeOf(id).Meet(m.RangeOf(id)) }
		if near != nil && !(d.Range(ranges).Mag() <= limit) {
			return false
		}
	}
	return true
}
