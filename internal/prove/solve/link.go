package solve

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/interval"
	"github.com/ringfence/ringfence/internal/prove/poly"
)

// Boxes alone cannot tell that a step of length 1 does not cross a band of 1.5: in three
// dimensions its box is 1.73 across. Links add the triangle inequality. If the vector w is
// M·u + r, then its length is that of M·u, give or take the length of r. This holds for every
// matrix M, so the choice of M need not be trusted.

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
			size = size.Mul(p.stretch)
			if i > 0 {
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
		best = best.Meet(interval.Of(0, math.Inf(1)))
		if !best.IsEmpty() {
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
			if from != target && (from.kind == signed) == (target.kind == signed) && from.isWithin(target) {
				if first, ok := v.remove(target.vector, from); ok {
					firsts = append(firsts, first)
				} else if first, ok := shifted(target, from); ok {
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

// shifted writes a vector as another plus a rest, if some monomial is gone from the rest. That is
// how two points along one step relate.
func shifted(target, from *measure) (part, bool) {
	if len(target.vector) != len(from.vector) || from.kind == signed {
		return part{}, false
	}
	rest := make([]poly.Poly, len(from.vector))
	for i, component := range from.vector {
		rest[i] = target.vector[i].Minus(1, component)
	}
	isGone := func(m poly.Monomial) bool { return largest(rest, []poly.Monomial{m}) == 0 }
	return part{from, interval.Point(1), rest}, slices.ContainsFunc(from.varies, isGone)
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
