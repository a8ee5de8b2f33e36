// Package poly writes the value of a node as a polynomial in the values of other nodes.
//
// Plain intervals forget that the two v in v − 0.03·v are the same number; a polynomial does not.
// Each coefficient is an interval that takes in the rounding of every operation. The promise is
// that wherever the node's value is finite, some choice of coefficients gives exactly that value.
package poly

import (
	"cmp"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
)

// A Poly is a sum of terms, sorted by monomial. It is immutable.
type Poly []Term

// A Term is a coefficient times a monomial.
type Term struct {
	Monomial
	Coef interval.Interval
}

// A Monomial is a product of atoms: ID+1 for a node's value, and −(ID+1) for its exact
// reciprocal. They are sorted, and padded with zeros at the end.
type Monomial [maxDegree]int32

const maxDegree = 6

// IsConstant reports whether the product has no factor.
func (m *Monomial) IsConstant() bool { return m[0] == 0 }

// Degree returns the number of factors.
func (m *Monomial) Degree() int { return len(m.factors()) }

func (m *Monomial) factors() []int32 {
	if end := slices.Index(m[:], 0); end >= 0 {
		return m[:end]
	}
	return m[:]
}

// Ranges gives the range of the node with an ID.
type Ranges func(id int) interval.Interval

// Range bounds the product.
func (m *Monomial) Range(of Ranges) interval.Interval {
	product := interval.Point(1)
	for i := 0; i < len(m) && m[i] != 0; i++ {
		factor, first := of(int(max(m[i], -m[i]))-1), i == 0
		if factor.Lo > factor.Hi { // only NaN is left, so the promise does not apply
			factor = interval.Finite
		}
		if m[i] < 0 {
			factor = factor.Inverse()
		}
		if i+1 < len(m) && m[i+1] == m[i] {
			factor = factor.Square()
			i++
		}
		if !first {
			factor = product.Mul(factor)
		}
		product = factor
	}
	return product
}

// Constant returns a polynomial without atoms.
func Constant(c interval.Interval) Poly { return Poly{{Coef: c}} }

// Atom returns the value of n, not looked into.
func Atom(n *graph.Node) Poly { return Poly{{Monomial{int32(n.ID + 1)}, interval.Point(1)}} }

// Reciprocal returns 1 over the value of n.
func Reciprocal(n *graph.Node) Poly { return Poly{{Monomial{-int32(n.ID + 1)}, interval.Point(1)}} }

// Compare gives the order of the terms of a polynomial.
func Compare(a, b Monomial) int {
	for i := range a {
		if a[i] != b[i] {
			return cmp.Compare(a[i], b[i])
		}
	}
	return 0
}

func byMonomial(a, b Term) int { return Compare(a.Monomial, b.Monomial) }

// Coef returns the coefficient of a monomial.
func (p Poly) Coef(m Monomial) interval.Interval {
	if i, found := slices.BinarySearchFunc(p, Term{Monomial: m}, byMonomial); found {
		return p[i].Coef
	}
	return interval.Point(0)
}

// Has reports whether the value of n, or its reciprocal, is a factor of some term.
func (p Poly) Has(n *graph.Node) bool {
	atom := int32(n.ID + 1)
	return slices.ContainsFunc(p, func(t Term) bool {
		return slices.Contains(t.factors(), atom) || slices.Contains(t.factors(), -atom)
	})
}

// Leading reads p as a polynomial in the value of n, and returns its degree and its leading
// coefficient. The degree is 0 if it is no such polynomial, or if that coefficient is not a constant.
func (p Poly) Leading(n *graph.Node) (degree int, coef interval.Interval) {
	atom, isConstant := int32(n.ID+1), false
	for _, t := range p {
		power := 0
		for _, factor := range t.factors() {
			switch factor {
			case atom:
				power++
			case -atom:
				return 0, coef
			}
		}
		if power >= degree {
			isConstant = power > degree && power == t.Degree()
			degree, coef = power, t.Coef
		}
	}
	if !isConstant {
		return 0, coef
	}
	return degree, coef
}

// Plus returns p + q.
func (p Poly) Plus(q Poly) Poly {
	sum := make(Poly, 0, len(p)+len(q))
	for len(p) > 0 && len(q) > 0 {
		switch order := byMonomial(p[0], q[0]); {
		case order < 0:
			sum, p = append(sum, p[0]), p[1:]
		case order > 0:
			sum, q = append(sum, q[0]), q[1:]
		default:
			sum, p, q = append(sum, Term{p[0].Monomial, p[0].Coef.Add(q[0].Coef)}), p[1:], q[1:]
		}
	}
	return append(append(sum, p...), q...)
}

// Minus returns p − k·q.
func (p Poly) Minus(k float64, q Poly) Poly { return p.Plus(q.Scale(interval.Point(-k))) }

// Scale returns k·p.
func (p Poly) Scale(k interval.Interval) Poly {
	scaled := make(Poly, len(p))
	for i, t := range p {
		scaled[i] = Term{t.Monomial, k.Mul(t.Coef)}
	}
	return scaled
}

// Times returns p·q, unless that is too large.
func (p Poly) Times(q Poly) (Poly, bool) {
	if len(p)*len(q) > maxTerms {
		return nil, false
	}
	var product Poly
	for _, s := range p {
		row := make(Poly, len(q))
		for i, t := range q {
			n := copy(row[i].Monomial[:], s.factors())
			more := t.factors()
			if copy(row[i].Monomial[n:], more) < len(more) {
				return nil, false
			}
			slices.Sort(row[i].Monomial[:n+len(more)])
			row[i].Coef = s.Coef.Mul(t.Coef)
		}
		slices.SortFunc(row, byMonomial)
		product = product.Plus(row)
	}
	return product, true
}

// Range bounds the polynomial.
func (p Poly) Range(of Ranges) interval.Interval {
	var lo, hi, size float64
	for i := range p {
		r := p[i].Coef
		if !p[i].IsConstant() {
			r = interval.Product(r, p[i].Range(of))
		}
		lo, hi, size = lo+r.Lo, hi+r.Hi, size+math.Abs(r.Lo)+math.Abs(r.Hi)
	}
	if !(size < 1e300) {
		return interval.Of(math.Inf(-1), math.Inf(1))
	}
	// Each product and each sum was rounded once, by at most 2⁻⁵³ of size, or underflowed.
	slack := float64(size*float64(len(p)+1)*0x1p-52) + 1e-300
	return interval.Of(lo-slack, hi+slack)
}

// Matters reports whether the term varies and is more than rounding error.
func (t Term) Matters() bool { return !t.IsConstant() && !t.Coef.Contains(0) }
