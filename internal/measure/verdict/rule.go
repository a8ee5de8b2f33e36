// Package verdict decides how many episodes to play, and whether a cost is over a limit.
//
// Losses are rare and heavy, so looking again after every few episodes would call a bad model
// good far too often. The rule looks at a few fixed sizes, splits its error rate over the looks and
// the planners, and allows for bad episodes that it has not yet seen. For a model whose cost is at
// the limit, each of the two wrong answers then comes up about one time in twenty at most.
package verdict

import (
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

// Judge reads the play of one of so many planners.
func Judge(p results.Play, planners int, limit float64) results.Finding {
	gaps := play.GapsOf(p.PerEpisode)
	tail := errorRate / float64(len(sizes)*planners)
	gain := stats.Mean(gaps.Floor, play.Tail)
	loss := stats.Ratio(gaps.Model, gaps.Floor, tail)
	loss.Low = min(loss.Low, stats.Ratio(gaps.Model, play.HeldOutGaps(p.PerEpisode), tail).Low)
	if p.Competent && loss.Low > limit {
		return results.Finding{Standing: results.Over, Measure: results.Loss, Bounds: &loss, Settled: true}
	}
	// The loss is at least the play cost, which is often the sharper of the two.
	if cost := stats.Ratio(gaps.Model, gaps.Random, tail); play.Beats(gaps.Random) && cost.Low > limit {
		return results.Finding{Standing: results.Over, Measure: results.PlayCost, Bounds: &cost, Settled: true}
	}
	if !p.Competent {
		return results.Finding{Standing: results.Incompetent, Settled: gain.High <= 0 && !mayCost(gaps, tail, limit)}
	}

	// The rule of three: a kind of episode that n have not shown may still be 3/n of them. Such an
	// episode is taken to go as badly as the floor's worst. While there are looks left, the rule
	// plays on until it could also go as badly as random play's worst.
	unseen := 3 / float64(p.Episodes) / gain.Value
	cautious := loss.High + float64(unseen*worstFall(p, func(r results.Returns) float64 { return min(r.Floor, r.Random) }))
	loss.High += float64(unseen * worstFall(p, func(r results.Returns) float64 { return r.Floor }))
	if loss.High < limit {
		return results.Finding{Standing: results.Under, Measure: results.Loss, Bounds: &loss, Settled: cautious < limit}
	}
	return results.Finding{Standing: results.Straddling, Measure: results.Loss, Bounds: &loss}
}

// mayCost reports whether more episodes might put the play cost over the limit.
func mayCost(gaps play.Gaps, tail, limit float64) bool {
	return stats.Mean(gaps.Random, play.Tail).High > 0 && stats.Ratio(gaps.Model, gaps.Random, tail).High > limit
}

// worstFall is the most that an episode has lost, or the fall from the truth's mean to the lowest
// return of the model's planner or of a baseline.
func worstFall(p results.Play, baseline func(results.Returns) float64) (worst float64) {
	for _, e := range p.PerEpisode {
		worst = max(worst, e.Truth-e.Model, p.Returns.Truth-min(e.Model, baseline(e.Returns)))
	}
	return worst
}

// A Judged play is one planner's, with the rule's reading of it.
type Judged struct {
	results.Play
	results.Finding
}

// Deciding returns the index of the planner that decides the verdict: the worst competent one.
// But a pass also needs the planner that does best on the truth, so that one decides if it is
// not competent.
func Deciding(planners []Judged) int {
	order := []results.Standing{results.Incompetent, results.Under, results.Straddling, results.Over}
	worst, strongest := 0, 0
	for i, p := range planners {
		w := planners[worst]
		rise := slices.Index(order, p.Standing) - slices.Index(order, w.Standing)
		if rise > 0 || rise == 0 && p.Bounds != nil && p.Bounds.Value > w.Bounds.Value {
			worst = i
		}
		if p.Returns.Truth-p.Returns.Floor > planners[strongest].Returns.Truth-planners[strongest].Returns.Floor {
			strongest = i
		}
	}
	if planners[strongest].Standing == results.Incompetent && slices.Index(order, planners[worst].Standing) <= 1 {
		return strongest
	}
	return worst
}

// Run judges each of so many planners at each look, until the verdict is settled. Its extend
// returns a planner's first n episodes. It stops after any look at which enough returns true.
func Run(planners int, looks []int, limit float64, extend func(planner, n int) (results.Play, error), enough func() (bool, error)) ([]Judged, error) {
	judged := make([]Judged, planners)
	for _, n := range looks {
		for i := range judged {
			if judged[i].Settled {
				continue
			}
			played, err := extend(i, n)
			if err != nil {
				return nil, err
			}
			judged[i] = Judged{played, Judge(played, planners, limit)}
		}
		if stop, err := enough(); stop || err != nil || isSettled(judged) {
			return judged, err
		}
	}
	return judged, nil
}

func isSettled(planners []Judged) bool {
	switch planners[Deciding(planners)].Standing {
	case results.Over:
		return true
	case results.Under:
		return !slices.ContainsFunc(planners, func(p Judged) bool { return p.Standing == results.Under && !p.Settled })
	}
	return false
}
