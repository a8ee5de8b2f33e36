// Package verdict decides how many episodes to play, and whether a cost is over a limit.
//
// Losses are rare and heavy, so looking again after every few episodes would call a bad model
// good far too often. The rule looks at a few fixed sizes, splits its error rate over the looks and
// the planners, and allows for bad episodes that it has not yet seen. For a model whose cost is at
// the limit, each of the two wrong answers then comes up about one time in twenty at most.
package verdict

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/results"

	"github.com/ringfence/ringfence/internal/base/stats"
	"github.com/ringfence/ringfence/internal/measure/play"
)

var sizes = []int{16, 64, 256, 1024}

// MostEpisodes is the size of the last look.
const MostEpisodes = 1024

const errorRate = 0.05

// Looks returns the numbers of episodes at which to judge, when at most so many can be played.
func Looks(most int) []int {
	looks := slices.DeleteFunc(slices.Clone(sizes[:len(sizes)-1]), func(n int) bool { return n >= most })
	return append(looks, most)
}

// Judge reads the episodes of one of so many planners.
func Judge(episodes []results.Episode, planners int, limit float64) results.Finding {
	loss, gain := play.Differences(episodes)
	advantage := stats.Mean(gain, play.Tail)
	if advantage.Low <= 0 {
		return results.Finding{Standing: results.Incompetent, Settled: advantage.High <= 0}
	}
	bounds := stats.Ratio(loss, gain, errorRate/float64(len(sizes)*planners))
	// The rule of three: a kind of episode that n have not shown may still be 3/n of them.
	bounds.High += 3 / float64(len(episodes)) * worstLoss(episodes) / advantage.Value
	switch {
	case bounds.Low > limit:
		return results.Finding{Standing: results.Over, Bounds: &bounds, Settled: true}
	case bounds.High < limit:
		return results.Finding{Standing: results.Under, Bounds: &bounds, Settled: true}
	}
	return results.Finding{Standing: results.Straddling, Bounds: &bounds, Settled: false}
}

// worstLoss is what an unseen bad episode is taken to lose: as much as any has, or the fall from
// the truth's mean to the lowest return of any arm.
func worstLoss(episodes []results.Episode) float64 {
	sum, lowest, worst := 0.0, math.Inf(1), 0.0
	for _, e := range episodes {
		sum, lowest, worst = sum+e.Truth, min(lowest, e.Model, e.Random), max(worst, e.Truth-e.Model)
	}
	return max(worst, sum/float64(len(episodes))-lowest)
}

// Worst returns the index of the finding that decides: that of the worst competent planner.
func Worst(findings []results.Finding) int {
	order := []results.Standing{results.Incompetent, results.Under, results.Straddling, results.Over}
	worst := 0
	for i, f := range findings {
		w := findings[worst]
		rise := slices.Index(order, f.Standing) - slices.Index(order, w.Standing)
		if rise > 0 || rise == 0 && f.Bounds != nil && f.Bounds.Value > w.Bounds.Value {
			worst = i
		}
	}
	return worst
}

// Run judges each of so many planners at each look, until the worst is decided. Its extend
// returns a planner's first n episodes. It stops after any look at which enough returns true.
func Run(planners int, looks []int, limit float64, extend func(planner, n int) ([]results.Episode, error), enough func() (bool, error)) ([]results.Finding, error) {
	findings := make([]results.Finding, planners)
	for _, n := range looks {
		for i := range findings {
			if findings[i].Settled {
				continue
			}
			episodes, err := extend(i, n)
			if err != nil {
				return nil, err
			}
			findings[i] = Judge(episodes, planners, limit)
		}
		stop, err := enough()
		if worst := findings[Worst(findings)].Standing; stop || err != nil || worst == results.Over || worst == results.Under {
			return findings, err
		}
	}
	return findings, nil
}
