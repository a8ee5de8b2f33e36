// Package verdict decides how many episodes to play, and whether a cost is over a limit.
//
// Losses are rare and heavy, so looking again after every few episodes would call a bad model
// good far too often. The rule looks at a few fixed sizes, splits its error rate over the looks and
// the planners, and allows for bad episodes that it has not yet seen. For a model whose cost is at
// the limit, each of the two wrong answers then comes up about one time in twenty at most.
package verdict

import (
	"cmp"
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

// fairShare is how much of a different planner's gain the one on the truth must make, to vouch for a model.
const fairShare = 0.75

// weakShare is how much of the best planner's gain another must make, to be judged by its own.
const weakShare = 0.5

// Looks returns the numbers of episodes at which to judge, when at most so many can be played.
func Looks(most int) []int {
	looks := slices.DeleteFunc(slices.Clone(sizes[:len(sizes)-1]), func(n int) bool { return n >= most })
	return append(looks, most)
}

// Judge reads the play of one of so many planners.
func Judge(p results.Play, planners int, limit float64) results.Finding {
	p = play.Paired(p)
	tail := errorRate / float64(len(sizes)*planners)
	if p.FullSize != nil && p.FullSize.Side == results.OnModel {
		tail /= 2 // there are two ways to be over
	}
	f := judgePaired(p, tail, limit)
	if f.Standing == results.Over {
		return f
	}
	// A larger planner may find an error to exploit that the small one misses.
	full := fullSizeLoss(p, tail)
	switch {
	case full != nil && full.Low > limit:
		return results.Finding{Standing: results.Over, Measure: results.FullSizeLoss, Bounds: full, Settled: true}
	case f.Standing == results.Incompetent:
	case f.Bounds.Value > limit:
		f.Suspect = true
	case full != nil && full.Value > limit:
		return results.Finding{Standing: results.Straddling, Measure: results.FullSizeLoss, Bounds: full, Suspect: true}
	case p.MetUnknownMoves():
		f.Standing, f.Settled = results.Unfit, true
	case ignoresModel(p) || isOutplayed(p):
		f.Standing, f.Settled = results.Unfit, ignoresModel(p) || p.Episodes >= sizes[0]
	}
	return f
}

// fullSizeLoss returns what the full planner on the model loses to the small one on the truth, or nil
// if that was not played, or cannot be laid to the model's errors.
func fullSizeLoss(p results.Play, tail float64) *results.Estimate {
	if p.FullSize == nil || p.FullSize.Side != results.OnModel || p.FullSize.Contacts == 0 || !p.Competent {
		return nil
	}
	gaps := play.GapsOf(p.PerEpisode)
	return new(bounds(p, gaps.Full, gaps.Floor, tail))
}

// bounds returns the bounds of a loss. The lower also allows for the luck in the choice of the floor.
func bounds(p results.Play, lost, gained []float64, tail float64) results.Estimate {
	loss := stats.Ratio(lost, gained, tail)
	loss.Low = min(loss.Low, stats.Ratio(lost, play.HeldOutGaps(p.PerEpisode), tail).Low)
	return loss
}

func ignoresModel(p results.Play) bool { return p.Questions != nil && p.Questions.Steps == 0 }

// strength returns the most that was gained over the floor by planning on the truth, or by an arm
// with a different planner.
func strength(p results.Play) float64 {
	best := p.Returns.Truth
	if p.FullSize != nil {
		best = max(best, p.FullSize.Return)
	}
	if p.StandIn != nil {
		best = max(best, p.Returns.Model)
	}
	return best - p.Returns.Floor
}

// isOutplayed reports whether the planner on the truth leaves much of the task undone, as another arm shows.
func isOutplayed(p results.Play) bool {
	return p.Returns.Truth-p.Returns.Floor < fairShare*strength(p) && strength(p) > 0
}

// isFloorBest reports whether optimal play has been shown to gain nothing over the floor.
func isFloorBest(p results.Play) bool {
	return p.Optimal && isNil(p, func(e results.Episode) float64 { return e.Truth - e.Floor })
}

// isNil reports whether a gap is no more than rounding in every episode.
func isNil(p results.Play, gap func(results.Episode) float64) bool {
	return !slices.ContainsFunc(p.PerEpisode, func(e results.Episode) bool { return gap(e) > 1e-9*math.Abs(e.Truth) })
}

// judgePaired reads the model's arm against the truth's.
func judgePaired(p results.Play, tail, limit float64) results.Finding {
	gaps := play.GapsOf(p.PerEpisode)
	gain := stats.Mean(gaps.Floor, play.Tail)
	loss := bounds(p, gaps.Model, gaps.Floor, tail)
	if p.Competent && loss.Low > limit {
		return results.Finding{Standing: results.Over, Measure: results.Loss, Bounds: &loss, Settled: true}
	}
	// The loss is at least the play cost, which is often the sharper of the two.
	if cost := stats.Ratio(gaps.Model, gaps.Random, tail); play.Beats(gaps.Random) && cost.Low > limit {
		return results.Finding{Standing: results.Over, Measure: results.PlayCost, Bounds: &cost, Settled: true}
	}
	if isFloorBest(p) && isNil(p, func(e results.Episode) float64 { return e.Truth - e.Model }) {
		// There is nothing to gain, and nothing was lost. Episodes not yet seen may still be.
		f := results.Finding{Standing: results.Straddling, Measure: results.PlayCost}
		if f.Bounds = (&results.Estimate{High: 3 / float64(p.Episodes)}); f.Bounds.High < limit {
			f.Standing, f.Settled = results.Under, true
		}
		return f
	}
	if !p.Competent {
		return results.Finding{Standing: results.Incompetent, Settled: gain.High <= 0 && !mayCost(gaps, tail, limit)}
	}

	// The rule of three: a kind of episode that n have not shown may still be 3/n of them. Such an
	// episode is taken to go as badly as the floor's worst. While there are looks left, the rule
	// plays on until it could also go as badly as random play's worst.
	unseen := 3 / float64(p.Episodes) / gain.Value
	cautious := loss.High + float64(unseen*worstFall(p, worstBaseline))
	loss.High += float64(unseen * worstFall(p, floor))
	if loss.High < limit {
		return results.Finding{Standing: results.Under, Measure: results.Loss, Bounds: &loss, Settled: cautious < limit}
	}
	return results.Finding{Standing: results.Straddling, Measure: results.Loss, Bounds: &loss}
}

func floor(r results.Returns) float64         { return r.Floor }
func worstBaseline(r results.Returns) float64 { return min(r.Floor, r.Random) }

// passingSize returns after how many episodes the rule of three would pass a planner, if it went on as it
// has. That is 0 unless it has lost next to nothing.
func (j Judged) passingSize(limit float64) int {
	const margin, nextToNothing = 1.05, 0.1 // more episodes may show a worse baseline; a share of the limit
	if j.Measure != results.Loss || j.Games != nil {
		return 0
	}
	limit = LimitOf(j.Finding, limit)
	gain := j.Returns.Truth - j.Returns.Floor
	seen := j.Bounds.High - float64(3/float64(j.Episodes)/gain*worstFall(j.Play, floor))
	if !(seen < nextToNothing*limit) {
		return 0
	}
	needed := 3 * worstFall(j.Play, worstBaseline) / gain / (limit - max(seen, 0))
	return int(min(math.Ceil(margin*needed), MostEpisodes))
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

// severity orders the standings. At 0 a planner says nothing about the model.
var severity = map[results.Standing]int{results.Under: 1, results.Straddling: 2, results.Over: 3}

// Deciding returns the index of the planner that decides the verdict: the worst competent one.
// But a pass also needs the planner that does best on the truth, so where that can give none, and no other
// seems to be over the limit, it decides.
func Deciding(planners []Judged) int {
	worst, strongest := 0, 0
	for i, p := range planners {
		w, s := planners[worst], planners[strongest]
		rise := severity[p.Standing] - severity[w.Standing]
		if rise > 0 || rise == 0 && severity[p.Standing] > 0 && p.Bounds.Value/LimitOf(p.Finding, 1) > w.Bounds.Value/LimitOf(w.Finding, 1) {
			worst = i
		}
		if !s.Optimal && (p.Optimal || strength(p.Play) > strength(s.Play)) {
			strongest = i
		}
	}
	if w := planners[worst]; severity[planners[strongest].Standing] == 0 && w.Standing != results.Over && !w.Suspect {
		return strongest
	}
	return worst
}

// An Entrant is a planner to judge.
type Entrant struct {
	// Extend returns its first n episodes, or as many as it has time for.
	Extend func(n int) (results.Play, error)
	// Slow means that it is not worth playing once another has put the model over the limit.
	Slow bool
	// Unasked means that the user did not name it, so that it may be given [results.Finding.Leeway].
	Unasked bool
}

// LimitOf returns the limit that a finding was held to.
func LimitOf(f results.Finding, limit float64) float64 { return float64(limit * cmp.Or(f.Leeway, 1)) }

// leeway is for a planner that leaves most of the task undone. As a share of the little that it gains, a trifle would
// look like a great loss, so it may lose as much return as the best of the others may.
func (e Entrant) leeway(p results.Play, others []Judged) float64 {
	if !e.Unasked || p.Games != nil {
		return 0
	}
	var best float64
	for _, other := range others {
		if other.Competent && other.Planner != p.Planner {
			best = max(best, stats.Mean(play.GapsOf(other.PerEpisode).Floor, play.Tail).Low)
		}
	}
	// Its own gain is uncertain too. A competent planner can pass a model, and any other can only fail one, by its play cost.
	gaps := play.GapsOf(p.PerEpisode)
	gain := stats.Mean(gaps.Floor, play.Tail).High
	if !p.Competent {
		gain = stats.Mean(gaps.Random, play.Tail).Low
	}
	if gain <= 0 || gain >= best || strength(p) >= weakShare*best {
		return 0
	}
	return best / gain
}

// judge reads a planner's play beside that of all the planners so far.
func (e Entrant) judge(p results.Play, all []Judged, limit float64) Judged {
	leeway := e.leeway(p, all)
	f := Judge(p, len(all), limit*cmp.Or(leeway, 1))
	f.Leeway = leeway
	return Judged{p, f}
}

// IsErratic reports whether luck alone moves a planner's return by more than the limit. It shows
// in the episodes where the model's arm beats the truth's.
func IsErratic(p results.Play, limit float64) bool {
	var luck float64
	for _, e := range p.PerEpisode {
		luck += max(0, e.Model-e.Truth)
	}
	return p.Competent && luck/float64(p.Episodes) > limit*(p.Returns.Truth-p.Returns.Floor)
}

// Run judges each planner at each look, until the verdict is settled, and returns those that played.
// It stops after any look at which enough returns true.
func Run(planners []Entrant, looks []int, limit float64, enough func([]Judged) (bool, error)) (played []Judged, err error) {
	judged := make([]Judged, len(planners))
	for _, n := range looks {
		over := false
		for i, planner := range planners {
			if judged[i].Settled || over && planner.Slow {
				continue
			}
			if judged[i], err = planner.look(judged[i], n, judged, limit); err != nil {
				return nil, err
			}
			over = over || judged[i].Standing == results.Over
		}
		for i, planner := range planners { // a later one may have shown it to be weak
			if j := judged[i]; j.Episodes > 0 && planner.leeway(j.Play, judged) != j.Leeway {
				judged[i] = planner.judge(j.Play, judged, limit)
			}
		}
		played = slices.DeleteFunc(slices.Clone(judged), func(j Judged) bool { return j.Episodes == 0 })
		if stop, err := enough(played); stop || err != nil || isSettled(played) {
			return played, err
		}
	}
	return played, nil
}

// look judges a planner at n episodes. One that has lost next to nothing may pass on the way there: that takes
// a run with no bad episode, which is just what the rule of three bounds the chance of.
func (e Entrant) look(before Judged, n int, all []Judged, limit float64) (Judged, error) {
	early := before.passingSize(limit)
	savesAQuarter := 4*early <= 3*n
	if before.Episodes < early && savesAQuarter {
		p, err := e.Extend(early)
		if err != nil {
			return Judged{}, err
		}
		if j := e.judge(p, all, limit); j.Settled && j.passingSize(limit) > 0 {
			return j, nil
		}
	}
	p, err := e.Extend(n)
	if err != nil {
		return Judged{}, err
	}
	return e.judge(p, all, limit), nil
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
