package check

import (
	"math"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
	"github.com/ringfence/ringfence/internal/prove/poly"
)

// A world may keep an angle and show its cosine and sine. A model gets it back by atan2, but for
// whole turns. Those matter neither to a sine or cosine, nor to the size of an angle within ±π.

// angleError covers the rounding of an angle of up to a turn, of π itself, and of a sine with its cosine.
const angleError = 0x1p-46

// A wrapping is a node whose value is an angle, plus some whole turns.
type wrapping struct {
	node  *graph.Node
	angle poly.Poly
}

// noteWrapping records n if it is the atan2 of a sine and its cosine, or a remainder by a turn.
func (m *matcher) noteWrapping(n *graph.Node) {
	note := func(angle *graph.Node, gap float64) {
		m.wrappings = append(m.wrappings, wrapping{n, m.unwrapped(angle).Plus(poly.Constant(interval.Around(gap)))})
	}
	switch n.Op {
	case graph.Atan2:
		sin, sinGap := m.callNear(graph.Sin, n.Args[0])
		cos, cosGap := m.callNear(graph.Cos, n.Args[1])
		if sin == nil || cos == nil {
			return
		}
		// A point within a gap of the unit circle is turned by at most the arcsine of that.
		if gap := sinGap + cosGap + m.angleGap(sin.Args[0], cos.Args[0]) + angleError; gap < 0.1 {
			note(sin.Args[0], float64(1.01*gap)+angleError)
		}
	case graph.Mod, graph.Fmod:
		excess := math.Abs(n.Args[1].Value - 2*math.Pi)
		if n.Args[1].IsConst() && excess <= 2*math.Pi*m.ties.slack && m.Range(n.Args[0]).IsFinite() {
			turns := m.Range(n.Args[0]).Mag()/6 + 1
			note(n.Args[0], turns*(excess+angleError))
		}
	}
}

// callNear returns an earlier call of a function that n is the same formula as, and their distance.
func (m *matcher) callNear(op graph.Op, n *graph.Node) (call *graph.Node, gap float64) {
	for _, call := range m.calls {
		if call.Op == op {
			if gap := m.gap(n, call); !isNotFinite(gap) {
				return call, gap
			}
		}
	}
	return nil, 0
}

// unwrapped returns a polynomial that is n, plus some whole turns.
func (m *matcher) unwrapped(n *graph.Node) poly.Poly {
	p := m.polys.Of(n)
	for _, w := range m.wrappings {
		atom := poly.Atom(w.node)
		if k := math.Round(p.Coef(atom[0].Monomial).Mid()); k != 0 {
			p = p.Minus(k, atom).Minus(-k, w.angle)
		}
	}
	return p
}

// angleGap bounds how far a − b is from a whole number of turns.
func (m *matcher) angleGap(a, b *graph.Node) float64 {
	gap := m.gap(a, b)
	if isNotFinite(gap) && m.wrappings != nil && m.Range(a).IsFinite() && m.Range(b).IsFinite() {
		return m.distance(m.unwrapped(a), m.unwrapped(b))
	}
	return gap
}

// squaredAngle writes the square of an angle within ±π in terms of an earlier one, or returns nil.
// The two angles may be π and −π, but their sizes are as close as they are on the circle.
func (m *matcher) squaredAngle(n *graph.Node) poly.Poly {
	if n.Op != graph.Mul || n.Args[0] != n.Args[1] {
		return nil
	}
	const largest = math.Pi + 1e-5
	a := n.Args[0]
	if r := m.Range(a); !r.IsFinite() || r.Mag() > largest {
		return nil
	}
	for _, square := range m.squares {
		b := square.Args[0]
		if gap := m.angleGap(a, b); !isNotFinite(gap) && isNotFinite(m.gap(a, b)) {
			excess := max(math.Pi, m.Range(a).Mag(), m.Range(b).Mag()) - math.Pi + angleError
			return m.polys.Of(square).Plus(poly.Constant(interval.Around(2 * largest * (gap + 2*excess + angleError))))
		}
	}
	m.squares = append(m.squares, n)
	return nil
}
