package ringfence

import (
	"cmp"
	"slices"
)

// A Verdict is an audit's answer in one word. "Within reach" means from the world's start, by any
// actions, in the horizon plus the planners' lookahead.
type Verdict string

// The verdicts, from best to worst.
const (
	Exact        Verdict = "exact"        // proved equal to the world within reach; no claim beyond
	Gauge        Verdict = "gauge"        // the same proof, and a point beyond reach where it is wrong
	Unrefuted    Verdict = "unrefuted"    // no error found, and no proof
	Tolerable    Verdict = "tolerable"    // wrong within reach, at a cost under the limit for every competent planner
	Inconclusive Verdict = "inconclusive" // wrong within reach, at a cost that could not be decided
	Costly       Verdict = "costly"       // the cost is over the limit for some competent planner
	Crashes      Verdict = "crashes"      // within reach it fails where the world does not
)

var bestFirst = []Verdict{Exact, Gauge, Unrefuted, Tolerable, Inconclusive, Costly, Crashes}

// Rank sorts audits from best to worst: by verdict, then by loss, then by rarity.
func Rank(audits []*AuditResult) {
	cost := func(r *AuditResult) float64 {
		if r.Error == nil {
			return 0
		}
		return cmp.Or(r.Play.Loss, r.Play.Cost, &Estimate{}).Value
	}
	slices.SortStableFunc(audits, func(a, b *AuditResult) int {
		return cmp.Or(slices.Index(bestFirst, a.Verdict)-slices.Index(bestFirst, b.Verdict),
			cmp.Compare(cost(a), cost(b)), cmp.Compare(a.Gate.Rarity.Value, b.Gate.Rarity.Value))
	})
}
