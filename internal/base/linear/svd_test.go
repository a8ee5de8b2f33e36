package linear

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestAgainstGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	random := func(n int) (v []float64) {
		for range n {
			v = append(v, rng.NormFloat64())
		}
		return v
	}
	for trial := range 300 {
		n := 2 + rng.IntN(14)
		rows := n + rng.IntN(20)
		columns, b := slices.Collect(slices.Chunk(random(n*rows), rows)), random(rows)
		if trial%3 == 0 { // it lacks full rank
			columns[0] = Along(columns[1], 0.3, columns[n-1])
		}
		near := func(what string, got, want []float64) {
			if !floats.EqualApprox(got, want, 1e-9) {
				t.Errorf("trial %d: %s are %v, want %v", trial, what, got, want)
			}
		}

		a := mat.NewDense(n, rows, slices.Concat(columns...))
		var svd mat.SVD
		svd.Factorize(a.T(), mat.SVDThin)
		var values []float64
		for _, s := range SVD(columns) {
			values = append(values, s.Value)
		}
		near("the singular values", values, svd.Values(nil))

		var x, fitted mat.VecDense
		svd.SolveVecTo(&x, mat.NewVecDense(rows, b), svd.Rank(1e-9))
		fitted.MulVec(a.T(), &x)
		weights, residual := LeastSquares(columns, b)
		near("the weights and residual", append(weights, residual), append(x.RawVector().Data, Distance(fitted.RawVector().Data, b)))

		symmetric := mat.NewSymDense(n, random(n*n))
		var eigen mat.EigenSym
		eigen.Factorize(symmetric, false)
		var square [][]float64
		for i := range n {
			square = append(square, mat.Row(nil, i, symmetric))
		}
		values, vectors := Eigen(square)
		near("the eigenvalues", values, eigen.Values(nil))
		for i, v := range vectors {
			var image mat.VecDense
			image.MulVec(symmetric, mat.NewVecDense(n, v))
			near("an eigenvector's components", image.RawVector().Data, Scaled(values[i], v))
		}
	}
}
