package check

import (
	"errors"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
	"github.com/ringfence/ringfence/internal/prove/poly"
	"github.com/ringfence/ringfence/internal/prove/solve"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A precision says what counts as rounding.
type precision struct {
	// slack is how far apart, relatively, two coefficients may be and still count as one number
	// written in two ways, like 0.09 and 0.3**2. What they differ by is charged as error.
	slack float64
	// band is how far from its threshold a test may go either way.
	band float64
}

var (
	double = precision{slack: 1e-14, band: Tolerance}
	single = precision{slack: 2 * sim.Epsilon32, band: 1e-5}
)

// AllowsRounding reports whether a tolerance accepts every error that a proof over the reals allows.
func AllowsRounding(t sim.Tolerance, spec sim.Spec) bool {
	for j := range spec.State.Size() + 1 {
		if abs, _ := t.At(j); abs < Tolerance {
			return false
		}
	}
	return true
}

// Rounds reports whether a proof within the tolerance is open: a program rounds to float32, and the
// tolerance is at least that of a proof over the reals.
func (s *System) Rounds() bool { return s.rounds }

// Excuses reports whether the model may be given the numbers behind the observation, and there are such.
func (s *System) Excuses() bool { return s.excuses }

// CompareWithin shows that the programs agree within the tolerance wherever an invariant holds. Every
// action must keep it. If unrounded, the model is given the numbers behind the observation, and no
// tie is set aside.
func (s *System) CompareWithin(invariant *graph.Node, unrounded bool) (Agreement, error) {
	model := s.Model
	if unrounded {
		model = s.unrounded
	}
	if wrong, err := s.follows(invariant, model); err != nil {
		return Agreement{Wrong: wrong}, err
	}
	a := comparer{System: s, ties: &ties{precision: single}}
	if !unrounded {
		a.ties.carriers = s.carriers(invariant)
	}
	if !a.holds(s.withoutAbs(s.comparison(invariant, model))) {
		return Agreement{Wrong: a.wrong}, a.failure()
	}
	return Agreement{Equality: results.WithinTolerance, Ties: a.ties.setAside, Unrounded: unrounded}, nil
}

var errLattice = errors.New("rounding may part them at a threshold, and states on a lattice or at a clamp might sit on it")

// withoutAbs writes each test of a size against a constant as two tests, with the same truth.
func (s *System) withoutAbs(c solve.Case) solve.Case {
	return s.Rewrite(c, func(n *graph.Node) *graph.Node {
		if n.Op != graph.Less && n.Op != graph.LessEq {
			return nil
		}
		switch a, b := n.Args[0], n.Args[1]; {
		case a.Op == graph.Abs && b.IsConst() && poly.Radicand(a) == nil:
			return s.All(s.Apply(n.Op, a.Args[0], b), s.Apply(n.Op, s.Const(-b.Value), a.Args[0]))
		case b.Op == graph.Abs && a.IsConst() && poly.Radicand(b) == nil:
			return s.Any(s.Apply(n.Op, a, b.Args[0]), s.Apply(n.Op, b.Args[0], s.Const(-a.Value)))
		}
		return nil
	})
}

// areClose reports whether the k-th pair of a comparison is one formula, with results that are close enough.
func (m *matcher) areClose(k int) bool {
	want, got, s := m.Values[2*k], m.Values[2*k+1], m.system
	isNumber := k > 0 && k <= len(s.State)+1
	if m.ties.precision == double || !isNumber {
		return m.gap(want, got) <= Tolerance
	}
	abs, rel := s.tolerance.At(min(k-1, s.Observed()))
	const margin = 1 - 1e-12 // for the rounding of the gate's own test
	abs, rel = abs*margin, rel*margin
	gap := m.gap(want, got)
	return gap <= abs || !isNotFinite(gap) && m.isRelativelyClose(m.polys.Of(want), m.polys.Of(got), abs, rel)
}

// isRelativelyClose reports whether |p − q| ≤ abs + rel·|p|. It looks for a term that is off by a
// share of at most rel: that term is no larger than p and the rest of p together.
func (m *matcher) isRelativelyClose(p, q poly.Poly, abs, rel float64) bool {
	d := p.Minus(1, q)
	return slices.ContainsFunc(p, func(t poly.Term) bool {
		share := interval.Around(d.Coef(t.Monomial).Mul(t.Coef.Inverse()).Mag())
		if t.Coef.Contains(0) || share.Hi > rel {
			return false
		}
		m.system.Used += len(p) + len(d)
		rest := func(p poly.Poly) interval.Interval {
			isTerm := func(other poly.Term) bool { return other.Monomial == t.Monomial }
			return slices.DeleteFunc(slices.Clone(p), isTerm).Range(m.RangeOf)
		}
		return rest(d).Add(rest(p).Mul(share)).Mag() <= abs
	})
}
