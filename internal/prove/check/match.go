package check

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
	"github.com/ringfence/ringfence/internal/prove/poly"
	"github.com/ringfence/ringfence/internal/prove/solve"
)

// A matcher finds values that are the same formula up to algebra, and bounds how far rounding
// takes them apart over one view.
//
// It writes each value as a polynomial. A function of arguments that match those of an earlier
// call becomes that call plus a bounded error, so matching values end up in the same atoms.
type matcher struct {
	*solve.View
	system *System
	ties   *ties
	polys  poly.Expander

	calls, divisors []*graph.Node        // those that later ones may stand for
	merged          map[*graph.Node]bool // calls that have a match
	blocker         *graph.Node          // a choice to split on before a tie can be set aside
	wrappings       []wrapping
	squares         []*graph.Node // of values that may be angles
}

func newMatcher(s *System, v *solve.View, ties *ties) *matcher {
	m := &matcher{View: v, system: s, ties: ties, merged: map[*graph.Node]bool{}}
	m.polys = poly.Expander{Known: m.squaredAngle, Atom: m.atom, Reciprocal: m.reciprocal}
	return m
}

// difference returns p − q, or nil if they are different formulas.
func (m *matcher) difference(p, q poly.Poly) poly.Poly {
	m.system.Used += 2 * (len(p) + len(q))
	d := p.Minus(1, q)
	for _, t := range d {
		if !(t.Coef.Mig() <= m.ties.slack*p.Coef(t.Monomial).Mag()) {
			return nil
		}
	}
	return d
}

// distance bounds |p − q|, and is infinite for different formulas.
func (m *matcher) distance(p, q poly.Poly) float64 {
	if d := m.difference(p, q); d != nil {
		if r := d.Range(m.RangeOf); r.IsFinite() {
			return r.Mag()
		}
	}
	return math.Inf(1)
}

// gap bounds |a − b|, and is infinite for different formulas.
func (m *matcher) gap(a, b *graph.Node) float64 {
	switch {
	case a == b:
		return 0
	case !m.Range(a).IsFinite() || !m.Range(b).IsFinite():
		return math.Inf(1)
	}
	return m.distance(m.polys.Of(a), m.polys.Of(b))
}

func (m *matcher) atom(n *graph.Node) poly.Poly {
	if len(n.Args) == 0 || !m.Range(n).IsFinite() || m.system.Spent() {
		return poly.Atom(n)
	}
	for _, arg := range n.Args {
		if !arg.Op.IsCondition() {
			m.polys.Of(arg) // so that inner calls are listed first
		}
	}
	for _, earlier := range m.calls {
		if p := m.relate(n, earlier); p != nil {
			m.merged[n], m.merged[earlier] = true, true
			return p
		}
	}
	m.calls = append(m.calls, n)
	m.noteWrapping(n)
	return poly.Atom(n)
}

// twice covers the errors of two calls of a maths function.
var twice = poly.Library.Square()

// relate writes the call n in terms of another, or returns nil. Both are finite.
func (m *matcher) relate(n, other *graph.Node) poly.Poly {
	m.system.Used++
	gap, a, b := math.Inf(1), n.Args[0], other.Args[0]
	switch {
	case n.Op == graph.Exp && other.Op == graph.Exp:
		if gap := m.gap(a, b); gap < 1 { // relative, since exp gets large
			return poly.Atom(other).Rounded(interval.Function(graph.Exp, interval.Around(gap)).Mul(twice))
		}
		return nil
	case m.polys.Norm(n) != nil && m.polys.Norm(other) != nil:
		gap = m.vectorGap(m.polys.Norm(n), m.polys.Norm(other))
	case n.Op != other.Op:
	case n.Op == graph.Select:
		if a == b {
			gap = max(m.gap(n.Args[1], other.Args[1]), m.gap(n.Args[2], other.Args[2]))
		}
	case n.Op == graph.Min || n.Op == graph.Max:
		if m.Range(n.Args[1]).IsFinite() && m.Range(other.Args[1]).IsFinite() {
			straight := max(m.gap(a, b), m.gap(n.Args[1], other.Args[1]))
			crossed := max(m.gap(a, other.Args[1]), m.gap(n.Args[1], b))
			gap = min(straight, crossed)
		}
	case n.Op == graph.Sin || n.Op == graph.Cos:
		gap = m.angleGap(a, b)
	case slices.Equal(n.Args[1:], other.Args[1:]):
		gap = m.callGap(n, other)
	}
	if isNotFinite(gap) {
		return nil
	}
	return poly.Atom(other).Plus(poly.Constant(interval.Around(gap))).Rounded(twice)
}

// vectorGap bounds the difference of two lengths, whatever the order and signs of the components.
func (m *matcher) vectorGap(u, w []poly.Poly) float64 {
	if len(u) != len(w) {
		return math.Inf(1)
	}
	total, left := interval.Point(0), slices.Clone(w)
	for _, p := range u {
		gap := math.Inf(1)
		i := slices.IndexFunc(left, func(q poly.Poly) bool {
			gap = min(m.distance(p, q), m.distance(p, q.Scale(interval.Point(-1))))
			return gap < math.Inf(1)
		})
		if i < 0 {
			return gap
		}
		total, left = total.Add(interval.Point(gap)), slices.Delete(left, i, i+1)
	}
	return total.Hi
}

// callGap bounds the difference of two calls that differ only in their first argument.
func (m *matcher) callGap(n, other *graph.Node) float64 {
	gap, over := interval.Point(m.gap(n.Args[0], other.Args[0])), m.Range(n.Args[0]).Join(m.Range(other.Args[0]))
	if !gap.IsFinite() {
		return gap.Hi
	}
	slope := interval.Any
	switch n.Op {
	case graph.Atan, graph.Tanh:
		slope = interval.Point(1)
	case graph.Sqrt:
		return min(gap.Sqrt().Hi, gap.Mul(over.Sqrt().Inverse()).Hi)
	case graph.Log, graph.Log2, graph.Log10:
		slope = over.Inverse().Mul(interval.Point(2))
	case graph.Log1p:
		slope = over.Add(interval.Point(1)).Inverse()
	case graph.Expm1:
		slope = interval.Function(graph.Exp, over)
	case graph.Sinh, graph.Cosh:
		slope = interval.Function(graph.Cosh, over)
	case graph.Tan:
		slope = interval.Function(graph.Tan, over).Square().Add(interval.Point(1))
	case graph.Asin, graph.Acos:
		slope = over.Square().Neg().Add(interval.Point(1)).Sqrt().Inverse()
	case graph.Mod, graph.Fmod:
		// Where only one of them has wrapped, the argument is at a tie.
		period := n.Args[1]
		if period.IsConst() && gap.Hi <= m.ties.band*min(1, math.Abs(period.Value)) && m.jumpsByAccident(n) {
			return gap.Add(interval.Point(math.Abs(period.Value) * 0x1p-50)).Hi
		}
	case graph.Floor, graph.Ceil, graph.Trunc, graph.Round:
		if gap.Hi <= m.ties.band && m.jumpsByAccident(n) {
			return 0
		}
	}
	return gap.Mul(slope).Mag()
}

func (m *matcher) reciprocal(n *graph.Node) poly.Poly {
	if !m.Range(n).IsFinite() || m.Range(n).Contains(0) || m.system.Spent() {
		return poly.Reciprocal(n)
	}
	p := m.polys.Of(n)
	for _, earlier := range m.divisors {
		if earlier == n {
			return poly.Reciprocal(n)
		}
		// If earlier = k·n + d, then 1/n = (k + d/n) / earlier.
		if k, d := m.proportion(m.polys.Of(earlier), p); d != nil {
			return poly.Reciprocal(earlier).Scale(interval.Point(k).Add(interval.Around(m.relative(d, p, m.Range(n)))))
		}
	}
	m.divisors = append(m.divisors, n)
	return poly.Reciprocal(n)
}

// proportion returns k and p − k·q, which is nil unless those are the same formula.
func (m *matcher) proportion(p, q poly.Poly) (k float64, d poly.Poly) {
	lead := leading(p)
	k = lead.Coef.Mid() / q.Coef(lead.Monomial).Mid()
	if !lead.Matters() || k == 0 || isNotFinite(k) {
		return 0, nil
	}
	return k, m.difference(p, q.Scale(interval.Point(k)))
}

// leading returns the largest term of the highest degree.
func leading(p poly.Poly) (lead poly.Term) {
	for _, t := range p {
		if t.Matters() && (t.Degree() > lead.Degree() || t.Degree() == lead.Degree() && t.Coef.Mag() > lead.Coef.Mag()) {
			lead = t
		}
	}
	return lead
}

// relative bounds |d / p|, where p lies in a range without zero. When no term of p is negative,
// as in 1 + exp(x), none is larger than p, however large they get.
func (m *matcher) relative(d, p poly.Poly, r interval.Interval) float64 {
	positive := !slices.ContainsFunc(p, func(t poly.Term) bool { return t.Coef.Lo <= 0 || t.Range(m.RangeOf).Lo < 0 })
	total := interval.Point(0)
	for _, t := range d {
		share := t.Range(m.RangeOf).Mul(r.Inverse()).Mag()
		if positive {
			share = min(share, p.Coef(t.Monomial).Inverse().Mag())
		}
		total = total.Add(t.Coef.Mul(interval.Around(share)))
	}
	return total.Mag()
}
