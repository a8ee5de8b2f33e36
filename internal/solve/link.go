package solve

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/graph"
	"github.com/ringfence/ringfence/internal/interval"
	"github.com/ringfence/ringfence/internal/poly"
)

// Boxes alone cannot tell that a step of length 1 does not cross a band of 1.5: in three
// dimensions its box is 1.73 across. Links add the triangle inequality. If the vector w is
// M·u + r, then its length is that of M·u, give or take the length of r. This holds for every
// matrix M, so the choice of M need not be trusted.

// A measure ties a vector of polynomials to what is known of its size.
type measure struct {
	kind   kind
	vector []poly.Poly
	place  int
	also   int             // a second place that has to be finite
	varies []poly.Monomial // those of the vector that matter
}

type kind int

const (
	signed  kind = iota // the node is the vector's one component
	length              // the node is its length
	squared             // the node is the square of its length
	circle              // the node is a sine, and the vector is that with its cosine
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
	case ray:
		size, known = interval.Of(0, 1), known && size.Lo > 0
	}
	return size, known
}

// A link bounds one measure by others. The first part may be taken as it is; each further part
// only moves the result, by at most its length.
type link struct {
	target *measure
	parts  []part
}

type part struct {
	from    *measure          // nil for a first part of nothing
	stretch interval.Interval // of the size, by the matrix
	rest    []poly.Poly       // the target, less this part and those before it
}

// bound may only be asked when the target is finite.
func (l link) bound(v *View, b box) interval.Interval {
	of := func(id int) interval.Interval { return b[v.tape.Place(id)] }
	best, taken := interval.Any, interval.Point(0)
	for i, p := range l.parts {
		if p.from != nil {
			size, known := p.from.size(b)
			if !known {
				break
			}
			if size = size.Mul(p.stretch); i > 0 {
				size = interval.Around(size.Mag())
			}
			taken = taken.Add(size)
		}
		rest := interval.Point(0)
		for _, component := range p.rest {
			v.solver.Used += 3 * len(component)
			if r := component.Range(of); l.target.kind == signed {
				rest = r
			} else {
				rest = rest.Add(r.Square())
			}
		}
		if l.target.kind != signed {
			rest = interval.Around(rest.Sqrt().Hi)
		}
		best = best.Meet(taken.Add(rest))
	}
	if l.target.kind == squared && !best.NaN {
		if best = best.Meet(interval.Of(0, math.Inf(1))); !best.IsEmpty() {
			return best.Square()
		}
	}
	return best
}

// maxMeasures keeps the pairing of measures from taking over.
const maxMeasures = 300

// link finds the links of the nodes that the goal and the values depend on.
func (v *View) link() {
	before := v.solver.polys.Terms
	measures := v.measures()
	v.solver.Used += 4 * (v.solver.polys.Terms - before)
	slices.SortStableFunc(measures, func(a, b *measure) int { return len(b.varies) - len(a.varies) })
	measures = measures[:min(len(measures), maxMeasures)]
	wanted := make([]bool, len(v.box))
	for _, root := range v.Roots()[1:] {
		wanted[v.tape.Place(root.ID)] = true
	}
	for i, args := range slices.Backward(v.tape.Args) {
		for _, j := range args {
			wanted[j] = wanted[j] || wanted[i]
		}
	}
	for _, target := range measures {
		if target.kind >= circle || !wanted[target.place] || v.solver.Spent() {
			continue
		}
		firsts := []part{{rest: target.vector}}
		for _, from := range measures {
			if from != target && from.kind < circle && (from.kind == signed) == (target.kind == signed) && from.isWithin(target) {
				if first, ok := v.remove(target.vector, from); ok {
					firsts = append(firsts, first)
				}
			}
		}
		v.solver.Used += len(measures)
		for _, first := range firsts {
			v.links[target.place] = append(v.links[target.place], v.extend(link{target, []part{first}}, measures))
		}
	}
}

// extend takes out of the rest each vector of known length that fits.
func (v *View) extend(l link, measures []*measure) link {
	for _, from := range measures {
		if from.kind != signed && from != l.target && from != l.parts[0].from {
			if next, ok := v.remove(l.parts[len(l.parts)-1].rest, from); ok {
				l.parts = append(l.parts, next)
			}
		}
	}
	return l
}

func (m *measure) isWithin(other *measure) bool {
	return !slices.ContainsFunc(m.varies, func(x poly.Monomial) bool { return !slices.Contains(other.varies, x) })
}

// measures returns those of the nodes that something other than a sum or a scaling looks at.
func (v *View) measures() (all []*measure) {
	add := func(k kind, vector []poly.Poly, n, also *graph.Node) {
		m := &measure{kind: k, vector: vector, place: v.tape.Place(n.ID), also: v.tape.Place(also.ID)}
		for _, t := range slices.Concat(vector...) {
			if t.Matters() && !slices.Contains(m.varies, t.Monomial) {
				m.varies = append(m.varies, t.Monomial)
			}
		}
		all = append(all, m)
	}
	polys, watched := &v.solver.polys, v.watched()
	for i, n := range v.tape.Nodes {
		switch {
		case n.Op == graph.Hypot:
			add(length, polys.Norm(n), n, n)
		case n.Op == graph.Sin:
			if cos := v.solver.Apply(graph.Cos, n.Args[0]); v.tape.Place(cos.ID) >= 0 {
				add(circle, []poly.Poly{poly.Atom(cos), poly.Atom(n)}, n, n)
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

// direction returns a vector divided by divisor, where that is at least the vector's norm.
func (v *View) direction(divisor *graph.Node) (norm *graph.Node, vector []poly.Poly) {
	norms := []*graph.Node{divisor}
	if divisor.Op == graph.Max {
		norms = divisor.Args
	} else if divisor.Op == graph.Add && divisor.Args[1].IsConst() && divisor.Args[1].Value >= 0 {
		norms = divisor.Args[:1]
	}
	for _, norm := range norms {
		for _, component := range v.solver.polys.Norm(norm) {
			if scaled, ok := component.Times(poly.Reciprocal(divisor)); ok {
				vector = append(vector, scaled) // leaving a component out only shortens the vector
			}
		}
		if vector != nil {
			return norm, vector
		}
	}
	return nil, nil
}
