package linear

import (
	"cmp"
	"math"
	"slices"
)

// A Singular is a right singular vector V of a matrix A, with its image A·V and that image's length.
type Singular struct {
	V, Image []float64
	Value    float64
}

// SVD decomposes the matrix with these columns, the largest value first. It is the one-sided
// Jacobi method: it rotates pairs of columns until they are all orthogonal.
func SVD(columns [][]float64) []Singular {
	all := make([]Singular, len(columns))
	for i, column := range columns {
		all[i] = Singular{V: make([]float64, len(columns)), Image: slices.Clone(column)}
		all[i].V[i] = 1
	}
	const maxSweeps = 40 // it converges quadratically, in about ten
	for sweep, moved := 0, true; moved && sweep < maxSweeps; sweep++ {
		moved = false
		for i := range all {
			for j := range i {
				moved = orthogonalise(&all[j], &all[i]) || moved
			}
		}
	}
	for i := range all {
		all[i].Value = Norm(all[i].Image)
	}
	slices.SortStableFunc(all, func(a, b Singular) int { return cmp.Compare(b.Value, a.Value) })
	return all
}

// orthogonalise rotates two vectors until their images are orthogonal, and reports whether it had to.
func orthogonalise(a, b *Singular) bool {
	aa, ab, bb := Dot(a.Image, a.Image), Dot(a.Image, b.Image), Dot(b.Image, b.Image)
	if !(math.Abs(ab) > 0x1p-50*math.Sqrt(aa)*math.Sqrt(bb)) {
		return false
	}
	zeta := (bb - aa) / (ab + ab)
	tan := math.Copysign(1, zeta) / (math.Abs(zeta) + math.Sqrt(1+float64(zeta*zeta)))
	cos := 1 / math.Sqrt(1+float64(tan*tan))
	for _, pair := range [][2][]float64{{a.Image, b.Image}, {a.V, b.V}} {
		for k, x := range pair[0] {
			y := pair[1][k]
			pair[0][k] = float64(cos * (x - float64(tan*y)))
			pair[1][k] = float64(cos * (y + float64(tan*x)))
		}
	}
	return tan != 0
}

// LeastSquares returns the smallest weights of the columns that come closest to b, and how close.
func LeastSquares(columns [][]float64, b []float64) (weights []float64, residual float64) {
	weights = make([]float64, len(columns))
	all := SVD(columns)
	for _, s := range all {
		if s.Value > 1e-9*all[0].Value {
			share := Dot(s.Image, b) / s.Value / s.Value
			weights, b = Along(weights, share, s.V), Along(b, -share, s.Image)
		}
	}
	return weights, Norm(b)
}

// Eigen returns the eigenvalues of a symmetric matrix, rising, and their vectors.
func Eigen(a [][]float64) (values []float64, vectors [][]float64) {
	// Once no eigenvalue is negative, the eigenvectors are the singular ones.
	shift, shifted := Norm(slices.Concat(a...)), make([][]float64, len(a))
	for i, row := range a {
		shifted[i] = slices.Clone(row)
		shifted[i][i] += shift
	}
	for _, s := range slices.Backward(SVD(shifted)) {
		value := 0.0
		for i, row := range a {
			value += float64(s.V[i] * Dot(row, s.V))
		}
		values, vectors = append(values, value), append(vectors, s.V)
	}
	return values, vectors
}
