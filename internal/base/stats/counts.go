package stats

import (
	"math"
	"math/big"

	"github.com/ringfence/ringfence/results"

	"github.com/ringfence/ringfence/internal/base/maths"
)

// Wilson estimates a share from k of n.
func Wilson(k, n int) results.Estimate {
	if n == 0 {
		return results.Estimate{Value: 0, Low: 0, High: 1}
	}
	const z = 1.96
	total := float64(n)
	p, shrink := float64(k)/total, 1+z*z/total
	centre := (p + z*z/(2*total)) / shrink
	half := z * math.Sqrt(p*(1-p)/total+z*z/(4*total*total)) / shrink
	// Rounding must not push a bound past the share itself when k is 0 or n.
	return results.Estimate{Value: p, Low: min(p, max(0, centre-half)), High: max(p, min(1, centre+half))}
}

// ClopperPearson estimates a share from k of n with the exact interval.
func ClopperPearson(k, n int) results.Estimate {
	e := results.Estimate{Value: float64(k) / float64(max(n, 1)), Low: 0, High: 1}
	if k > 0 {
		e.Low = betaQuantile(float64(k), float64(n-k+1), 0.025)
	}
	if k < n {
		e.High = betaQuantile(float64(k+1), float64(n-k), 0.975)
	}
	return e
}

// SignTest returns the exact two-sided chance that n fair coins fall at least as unevenly as k.
func SignTest(k, n int) float64 {
	tail, term := new(big.Int), big.NewInt(1)
	for j := range min(k, n-k) + 1 {
		tail.Add(tail, term)
		term.Mul(term, big.NewInt(int64(n-j))).Quo(term, big.NewInt(int64(j+1)))
	}
	p, _ := new(big.Float).SetMantExp(new(big.Float).SetInt(tail), 1-n).Float64()
	return min(1, p)
}

// Missed is the danger law: the chance that so many rollouts all miss an error of this rarity.
func Missed(rarity results.Estimate, rollouts int) results.Estimate {
	miss := func(r float64) float64 { return maths.Pow(1-r, float64(rollouts)) }
	return results.Estimate{Value: miss(rarity.Value), Low: miss(rarity.High), High: miss(rarity.Low)}
}
