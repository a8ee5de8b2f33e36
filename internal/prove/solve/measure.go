package solve

import (
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
	"github.com/ringfence/ringfence/internal/prove/poly"
)

// A measure ties a vector of polynomials to what is known of its size.
type measure struct {
	kind   kind
	vector []poly.Poly
	place  int
	also   int             // a second place that has to be finite
	varies []poly.Monomial // those of the vector that matter
	sorted []poly.Monomial // the same, to be searched
	rows   [][]float64     // the vector's coefficients of those, once they are needed
}

type kind int

const (
	signed  kind = iota // the node is the vector's one component
	length              // the node is its length
	squared             // the node is the square of its length
	circle              // the vector is the node, a cosine, with its sine
	spoke               // the vector is the node times a cosine and a sine
	ray                 // the vector was divided by the node, which is at least its length
)

// size bounds the vector's length, or its one component if it is signed.
func (m *measure) size(b box) (size interval.Interval, known bool) {
	size = b[m.place]
	known = size.IsFinite() && b[m.also].IsFinite()
	switch m.kind {
	case squared:
		size = size.Sqrt()
	case circle:
		size = poly.Library
	case spoke:
		size = size.Abs().Mul(poly.Library)
	case ray:
		known = known && size.Lo > 0
		size = interval.Of(0, 1)
		if m.place == m.also { // divided by its very length
			size = interval.Point(1)
		}
	}
	return size, known
}

func (m *measure) isWithin(other *measure) bool {
	for _, x := range m.sorted {
		if _, found := slices.BinarySearchFunc(other.sorted, x, poly.Compare); !found {
			return false
		}
	}
	return true
}

// measures returns those of the nodes that something other than a sum or a scaling looks at.
func (v *View) measures() (all []*measure) {
	add := func(k kind, vector []poly.Poly, n, also *graph.Node) {
		m := &measure{kind: k, vector: vector, place: v.tape.Place(n.ID), also: v.tape.Place(also.ID)}
		for _, t := range slices.Concat(vector...) {
			if at, found := slices.BinarySearchFunc(m.sorted, t.Monomial, poly.Compare); !found && t.Matters() {
				m.varies, m.sorted = append(m.varies, t.Monomial), slices.Insert(m.sorted, at, t.Monomial)
			}
		}
		v.solver.Used += len(m.varies) * len(m.varies) / 8
		all = append(all, m)
	}
	polys, watched := &v.solver.polys, v.watched()
	for i, n := range v.tape.Nodes {
		switch {
		case len(all) >= 4*maxMeasures || v.solver.Spent():
			return all
		case n.Op == graph.Hypot:
			add(length, polys.Norm(n), n, n)
		case v.heading(n) != nil:
			add(circle, v.heading(n), n, n)
		case n.Op == graph.Mul && !n.Args[1].IsConst():
			for k, factor := range n.Args {
				if vector := times(v.heading(unscaled(factor)), polys.Of(n.Args[1-k])); vector != nil {
					add(spoke, vector, n.Args[1-k], unscaled(factor))
				}
			}
		case n.Op == graph.Div && n.Args[1].Op != graph.Const:
			if norm, vector := v.direction(n.Args[1]); vector != nil {
				add(ray, vector, n.Args[1], norm)
			}
		}
		if watched[i] && len(n.Args) > 0 && !n.Op.IsCondition() {
			if vector := polys.Squares(n); len(vector) > 1 {
				add(squared, vector, n, n)
			} else if p := polys.Of(n); len(p) > 1 {
				add(signed, []poly.Poly{p}, n, n)
			}
		}
	}
	return all
}

func (v *View) watched() []bool {
	watched := make([]bool, len(v.box))
	for _, n := range v.Values {
		watched[v.tape.Place(n.ID)] = true
	}
	for i, n := range v.tape.Nodes {
		scales := (n.Op == graph.Mul || n.Op == graph.Div) && n.Args[1].IsConst()
		if !scales && n.Op != graph.Add && n.Op != graph.Sub && n.Op != graph.Neg {
			for _, j := range v.tape.Args[i] {
				watched[j] = true
			}
		}
	}
	return watched
}

// heading returns a cosine with its sine, if that is in the view too.
func (v *View) heading(cos *graph.Node) []poly.Poly {
	if cos.Op == graph.Cos {
		if sin := v.solver.Apply(graph.Sin, cos.Args[0]); v.tape.Place(sin.ID) >= 0 {
			return []poly.Poly{poly.Atom(cos), poly.Atom(sin)}
		}
	}
	return nil
}

func unscaled(n *graph.Node) *graph.Node {
	for n.Op == graph.Mul && n.Args[1].IsConst() {
		n = n.Args[0]
	}
	return n
}

// times returns a vector times a factor, or nil if that is too large.
func times(vector []poly.Poly, factor poly.Poly) (scaled []poly.Poly) {
	for _, component := range vector {
		p, ok := component.Times(factor)
		if !ok {
			return nil
		}
		scaled = append(scaled, p)
	}
	return scaled
}

// direction returns a vector divided by divisor, where that is at least the vector's norm.
func (v *View) direction(divisor *graph.Node) (norm *graph.Node, vector []poly.Poly) {
	norms := []*graph.Node{divisor}
	if divisor.Op == graph.Max {
		norms = divisor.Args
	} else if divisor.Op == graph.Add && divisor.Args[1].IsConst() && divisor.Args[1].Value >= 0 {
		norms = divisor.Args[:1]
	}
	for _, norm := range norms {
		if vector := times(v.solver.polys.Norm(norm), poly.Reciprocal(divisor)); vector != nil {
			return norm, vector
		}
	}
	return nil, nil
}
