package ranks

import (
	"math"

	"github.com/ringfence/ringfence/internal/base/maths"
)

// A score is a function of a member's ranks, with values from -1 to 1. It is the Legendre polynomial
// of some degree in one column's rank; or, with degree 0, the product of the ranks in two.
type score struct{ degree, column, other int }

const (
	maxDegree = 4
	// maxGap is how far apart two columns may be for their correlation to be tested.
	maxGap = 7
)

// newScores returns the scores of the columns that vary.
func newScores(varying []int) (scores []score) {
	for i, j := range varying {
		for degree := 1; degree <= maxDegree; degree++ {
			scores = append(scores, score{degree, j, j})
		}
		for _, other := range varying[max(0, i-maxGap):i] {
			scores = append(scores, score{0, other, j})
		}
	}
	return scores
}

// legendre holds the polynomials by size of pool, degree and rank.
var legendre = func() (table [PoolSize + 1][maxDegree + 1][2 * PoolSize]float64) {
	for size := 1; size <= PoolSize; size++ {
		p := &table[size]
		for rank := range 2*size - 1 {
			x := float64(rank+1)/float64(size) - 1
			p[0][rank], p[1][rank] = 1, x
			for k := 1; k < maxDegree; k++ {
				p[k+1][rank] = (float64(float64(2*k+1)*x*p[k][rank]) - float64(float64(k)*p[k-1][rank])) / float64(k+1)
			}
		}
	}
	return table
}()

// A sum adds up the real outcomes' scores, each less its pool's mean. The tolerance makes it a range.
type sum struct{ low, high, variance float64 }

func (s *sum) add(other sum) {
	s.low, s.high, s.variance = s.low+other.low, s.high+other.high, s.variance+other.variance
}

// of returns one step's term of the sum.
func (f score) of(s *step) sum {
	a, b := &s.columns[f.column], &s.columns[f.other]
	if a.distinct == 1 || b.distinct == 1 {
		return sum{}
	}
	p, q := &legendre[s.size][f.degree], &legendre[s.size][0]
	if f.degree == 0 {
		p, q = &legendre[s.size][1], &legendre[s.size][1]
	}
	var total, squares float64
	for i := range s.size {
		v := float64(p[a.ranks[i]] * q[b.ranks[i]])
		total, squares = total+v, squares+float64(v*v)
	}
	low, high := 1.0, -1.0
	for rank := a.low; rank <= a.high; rank++ {
		x, y := float64(p[rank]*q[b.low]), float64(p[rank]*q[b.high])
		low, high = min(low, x, y), max(high, x, y)
	}
	mean := total / float64(s.size)
	return sum{low - mean, high - mean, max(0, squares/float64(s.size)-float64(mean*mean))}
}

// excess returns how far the sum is from 0, at the least.
func (s sum) excess() float64 { return max(0, s.low, -s.high) }

// rates is how many rates λ the evidence tries, each of them with either sign.
const rates = 16

// penalties holds each λ, and Bennett's (e^λb - 1 - λb) / b² for terms of at most b = 2.
var penalties = func() (table [rates]struct{ rate, penalty float64 }) {
	for k := range table {
		rate := maths.Pow(1.6, float64(1-k))
		table[k].rate, table[k].penalty = rate, (maths.Expm1(2*rate)-float64(2*rate))/4
	}
	return table
}()

// evidence returns the greatest exponent among the supermartingales of Freedman (1975). For a right
// model it passes the threshold of some error rate with no more than that chance.
func (s sum) evidence() (best float64) {
	excess := s.excess()
	for k := 0; k < rates && excess > 0; k++ {
		best = max(best, float64(penalties[k].rate*excess)-float64(penalties[k].penalty*s.variance))
	}
	return best
}

// threshold returns the evidence that is needed when so many sums share an error rate.
func threshold(errorRate float64, sums int) float64 {
	return maths.Log(2 * rates * float64(max(1, sums)) / errorRate)
}

// deviations returns how many standard errors a sum's mean must be from 0, to pass a threshold 19 times in 20.
func deviations(threshold float64) float64 { return math.Sqrt(2*threshold) + 1.645 }
