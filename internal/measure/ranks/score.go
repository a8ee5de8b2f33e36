package ranks

import (
	"math"
	"slices"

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

// maxTerm bounds a score less its pool's mean.
const maxTerm = 2.0

// doubled scales the first degree, whose mean is always 0, to that bound. This tightens its inequality.
var doubled = [2 * PoolSize]float64(slices.Repeat([]float64{maxTerm}, 2*PoolSize))

// A sum adds up the real outcomes' scores, each less its pool's mean. The tolerance makes it a range.
type sum struct{ low, high, variance float64 }

func (s *sum) add(other sum) {
	s.low, s.high, s.variance = s.low+other.low, s.high+other.high, s.variance+other.variance
}

// excuse widens one step's term to any that it could have had.
func (s *sum) excuse() { s.low, s.high = -maxTerm, maxTerm }

// of returns one step's term of the sum.
func (f score) of(s *step) sum {
	return f.term(&s.columns[f.column].ranking, &s.columns[f.other].ranking)
}

func (f score) term(a, b *ranking) sum {
	if a.distinct == 1 || b.distinct == 1 {
		return sum{}
	}
	p, q := f.factors(a.size)
	pool := untied[a.size][f.degree]
	if f.degree == 0 || a.distinct < a.size {
		pool = f.ofPool(a, b)
	}
	low := float64(p[a.low] * q[b.low])
	high := low
	for rank := a.low; rank <= a.high && (a.low < a.high || b.low < b.high); rank++ {
		x, y := float64(p[rank]*q[b.low]), float64(p[rank]*q[b.high])
		low, high = min(low, x, y), max(high, x, y)
	}
	return sum{low - pool.mean, high - pool.mean, pool.variance}
}

// factors returns the functions of a member's two ranks whose product is the score.
func (f score) factors(size uint8) (p, q *[2 * PoolSize]float64) {
	switch polynomials := &legendre[size]; f.degree {
	case 0:
		return &polynomials[1], &polynomials[1]
	case 1:
		return &polynomials[1], &doubled
	default:
		return &polynomials[f.degree], &polynomials[0]
	}
}

// A poolScore describes a score over the members of a pool.
type poolScore struct{ mean, variance float64 }

func (f score) ofPool(a, b *ranking) poolScore {
	p, q := f.factors(a.size)
	var total, squares float64
	for i, rank := range a.ranks[:a.size] {
		v := float64(p[rank] * q[b.ranks[i]])
		total, squares = total+v, squares+float64(v*v)
	}
	mean := total / float64(a.size)
	return poolScore{mean, max(0, squares/float64(a.size)-float64(mean*mean))}
}

// untied holds what every pool without ties scores in one column, by its size and the degree.
var untied = func() (table [PoolSize + 1][maxDegree + 1]poolScore) {
	var r ranking
	for r.size < PoolSize {
		r.ranks[r.size] = 2 * r.size
		r.size++
		for degree := 1; degree <= maxDegree; degree++ {
			table[r.size][degree] = score{degree: degree}.ofPool(&r, &r)
		}
	}
	return table
}()

// excess returns how far the sum is from 0, at the least.
func (s sum) excess() float64 {
	switch {
	case s.low > 0:
		return s.low
	case s.high < 0:
		return -s.high
	}
	return 0
}

// rates is how many rates λ the evidence tries, each of them with either sign.
const rates = 16

// penalties holds each λ, and Bennett's (e^λb - 1 - λb) / b² for terms of at most b = maxTerm.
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

// beats reports whether the evidence is above a level. It is at most excess²/2V, which is quicker to compute.
func (s sum) beats(level float64) bool {
	excess := s.excess()
	return excess*excess > 2*level*s.variance && s.evidence() > level
}

// mayBeat reports whether the evidence of any sum of these parts could be above a level. By the
// Cauchy-Schwarz inequality, its excess²/V is at most the total of those of its parts that lean its way.
func mayBeat(parts []sum, level float64) bool {
	var up, down float64
	for _, s := range parts {
		if s.low > 0 {
			up += s.low * s.low / s.variance
		} else if s.high < 0 {
			down += s.high * s.high / s.variance
		}
	}
	return max(up, down) > 2*level
}

// threshold returns the evidence that is needed when so many sums share an error rate.
func threshold(errorRate float64, sums int) float64 {
	return maths.Log(2 * rates * float64(max(1, sums)) / errorRate)
}

// deviations returns how many standard errors a sum's mean must be from 0, to pass a threshold 19 times in 20.
func deviations(threshold float64) float64 { return math.Sqrt(2*threshold) + 1.645 }
