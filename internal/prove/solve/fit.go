package solve

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/ir/interval"
	"github.com/ringfence/ringfence/internal/prove/poly"
)

// remove writes w as M·u + rest, where u is the vector of a measure. It fails unless that takes
// something away and leaves none of u's monomials behind.
func (v *View) remove(w []poly.Poly, from *measure) (part, bool) {
	v.solver.Used += 2 * len(w)
	scale := largest(w, from.sorted)
	if scale < 1e-12 || len(w) == 1 && !from.mayGive(w[0]) {
		return part{}, false
	}
	v.solver.Used += 20 + 2*len(w)*len(from.vector)*len(from.varies)
	if from.rows == nil {
		from.rows = coefficients(from.vector, from.varies)
	}
	matrix, rest := fit(coefficients(w, from.varies), from.rows), slices.Clone(w)
	for i, row := range matrix {
		for j, k := range row {
			if !(math.Abs(k) < 1e100) {
				return part{}, false
			}
			if k != 0 {
				rest[i] = rest[i].Minus(k, from.vector[j])
			}
		}
	}
	if largest(rest, from.sorted) > 1e-9*scale {
		return part{}, false
	}
	if from.kind == signed {
		return part{from, interval.Point(matrix[0][0]), rest}, true
	}
	key := shaped{len(matrix), lists.Key(matrix...)}
	bound, known := v.solver.stretches[key]
	if !known { // the same few matrices come up in case after case
		bound = stretch(matrix)
		v.solver.stretches[key] = bound
	}
	return part{from, bound, rest}, true
}

// A shaped is a matrix, as the key of a map.
type shaped struct {
	rows    int
	entries string
}

// mayGive reports whether a component has no monomial that p lacks. Unless several cancel, p needs that.
func (m *measure) mayGive(p poly.Poly) bool {
	return len(m.varies) <= 2 || slices.ContainsFunc(m.vector, func(component poly.Poly) bool {
		return !slices.ContainsFunc(component, func(t poly.Term) bool { return t.Matters() && p.Coef(t.Monomial).Contains(0) })
	})
}

// largest returns the size of the largest coefficient of these sorted monomials.
func largest(vector []poly.Poly, monomials []poly.Monomial) (size float64) {
	for _, p := range vector {
		for rest := monomials; len(p) > 0 && len(rest) > 0; {
			order := poly.Compare(p[0].Monomial, rest[0])
			if order == 0 && p[0].Matters() {
				size = max(size, p[0].Coef.Mag())
			}
			if order <= 0 {
				p = p[1:]
			} else {
				rest = rest[1:]
			}
		}
	}
	return size
}

func coefficients(vector []poly.Poly, monomials []poly.Monomial) [][]float64 {
	rows := make([][]float64, len(vector))
	for i, p := range vector {
		rows[i] = make([]float64, len(monomials))
		for j, m := range monomials {
			rows[i][j] = p.Coef(m).Mid()
		}
	}
	return rows
}

// fit returns M for which M·have is nearest to want, by Gram-Schmidt. A library's kernels would
// round differently from one CPU to the next, and with them the work that a proof takes.
func fit(want, have [][]float64) [][]float64 {
	width := len(have[0])
	var basis [][]float64 // each row ends with how it is made from the rows of have
	project := func(row []float64) []float64 {
		for _, b := range basis {
			k := dot(row[:width], b) / dot(b[:width], b)
			for i := range row {
				row[i] -= float64(k * b[i])
			}
		}
		return row
	}
	for j, h := range have {
		row := slices.Concat(h, make([]float64, len(have)))
		row[width+j] = -1
		project(row)
		if dot(row[:width], row) > 1e-20*dot(h, h) {
			basis = append(basis, row)
		}
	}
	matrix := make([][]float64, len(want))
	for i, w := range want {
		matrix[i] = project(slices.Concat(w, make([]float64, len(have))))[width:]
	}
	return matrix
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += float64(a[i] * b[i])
	}
	return sum
}

// stretch bounds ‖M·u‖ / ‖u‖. Its square lies among the eigenvalues of MᵀM, and those of MMᵀ
// are the same but for zeros.
func stretch(m [][]float64) interval.Interval {
	rows, columns := len(m), len(m[0])
	inner := eigenvalues(columns, rows, func(i, k int) float64 { return m[k][i] })
	outer := eigenvalues(rows, columns, func(i, k int) float64 { return m[i][k] })
	if rows != columns {
		outer.Lo = 0
	}
	return inner.Meet(outer).Sqrt()
}

// eigenvalues bounds those of A·Aᵀ: by their formula in the plane, or else by Gershgorin's discs.
func eigenvalues(rows, columns int, a func(i, k int) float64) (all interval.Interval) {
	entry := func(i, j int) (sum interval.Interval) {
		for k := range columns {
			sum = sum.Add(interval.Point(a(i, k)).Mul(interval.Point(a(j, k))))
		}
		return sum
	}
	if half := interval.Point(0.5); rows == 2 {
		p, q := entry(0, 0).Mul(half), entry(1, 1).Mul(half)
		return p.Add(q).Add(interval.Around(p.Add(q.Neg()).Square().Add(entry(0, 1).Square()).Sqrt().Hi))
	}
	for i := range rows {
		disc := entry(i, i)
		for j := range rows {
			if j != i {
				disc = disc.Add(interval.Around(entry(i, j).Mag()))
			}
		}
		if i == 0 {
			all = disc
		}
		all = all.Join(disc)
	}
	return all
}
