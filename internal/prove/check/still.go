package check

import (
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
	"github.com/ringfence/ringfence/internal/prove/poly"
)

// A pinch is a value that a case holds within rounding of a limit. So it is where only one
// program's clamp acts: that one's value is past the limit, and the other's is not.
type pinch struct {
	node *graph.Node
	at   interval.Interval
}

// stills returns matchers that take ever more of what the case holds still for constants: the inputs
// that it fixes, the values at a pinch, and any value that varies by no more than rounding.
func (m *matcher) stills() (fixed, pinched, still *matcher) {
	isFixed := func(n *graph.Node) (interval.Interval, bool) {
		return m.Range(n), n.Op == graph.Input && m.Range(n).IsPoint()
	}
	fixed = m.knowing(isFixed)
	pinches := fixed.pinches()
	isPinched := func(n *graph.Node) (interval.Interval, bool) {
		for _, p := range pinches {
			if gap := fixed.gap(n, p.node); gap <= m.ties.band {
				return p.at.Add(interval.Around(gap)), true
			}
		}
		return isFixed(n)
	}
	isStill := func(n *graph.Node) (interval.Interval, bool) {
		if r := m.Range(n); r.Hi-r.Lo <= m.ties.slack*max(1, r.Mag()) {
			return r, true
		}
		return isPinched(n)
	}
	return fixed, m.knowing(isPinched), m.knowing(isStill)
}

func (m *matcher) knowing(narrow func(*graph.Node) (interval.Interval, bool)) *matcher {
	other := newMatcher(m.system, m.View, m.ties)
	other.polys.Known = func(n *graph.Node) poly.Poly {
		if r, known := narrow(n); known && r.IsFinite() {
			return poly.Constant(r)
		}
		return other.squaredAngle(n)
	}
	return other
}

// pinches looks among the values that the case compares with constants.
func (m *matcher) pinches() (pinches []pinch) {
	var tested []*graph.Node
	for _, n := range graph.Sorted(m.Given, m.Goal) {
		if (n.Op == graph.Less || n.Op == graph.LessEq) && n.Args[0].IsConst() != n.Args[1].IsConst() {
			tested = append(tested, slices.DeleteFunc(slices.Clone(n.Args), (*graph.Node).IsConst)...)
		}
	}
	for i, a := range tested {
		m.system.Used += i
		within := func(gap float64, b *graph.Node) interval.Interval {
			return m.Range(b).Add(interval.Around(gap)).Clamp(m.Range(a))
		}
		for _, b := range tested[:i] {
			if r := within(m.ties.band, b); a == b || !(r.Hi-r.Lo <= 3*m.ties.band) {
				continue
			}
			if gap := m.gap(a, b); gap <= m.ties.band {
				pinches = append(pinches, pinch{a, within(gap, b)})
				break
			}
		}
	}
	return pinches
}
