package verdict

import (
	"cmp"
	"fmt"
	"math"

	"github.com/ringfence/ringfence/internal/base/stats"
	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/results"
)

const (
	// mostSuggested is the most episodes that are ever put forward as a way to a verdict.
	mostSuggested = 1 << 14
	fullSize      = 200 // candidates
	ownPlanner    = "--planner FILE"
)

// Explain says why the deciding planner left the verdict open, and what would settle it.
func Explain(p results.Play, f results.Finding, limit float64) results.Doubt {
	larger := fmt.Sprintf("--candidates %d", fullSize)
	shrunk := cmp.Or(p.StandIn, &p.Size).Reduced
	switch {
	case p.MetUnknownMoves():
		return results.Doubt{Reason: results.UnknownMoves}
	case ignoresModel(p):
		return results.Doubt{Reason: results.IgnoresModel, Flag: ownPlanner}
	case f.Standing == results.Straddling:
		leeway := LimitOf(f, 1)
		loss := results.Estimate{Value: f.Bounds.Value / leeway, Low: f.Bounds.Low / leeway, High: f.Bounds.High / leeway}
		return explainStraddling(p, loss, limit)
	case isFloorBest(p):
		return results.Doubt{Reason: results.FloorIsBest}
	case isOutplayed(p) && p.StandIn != nil:
		doubt := results.Doubt{Reason: results.WeakStandIn, Flag: ownPlanner}
		if shrunk {
			doubt.Flag = larger
		}
		return doubt
	case isOutplayed(p):
		return results.Doubt{Reason: results.Shrunk, Flag: larger}
	}
	// A gain that is still within its own noise after the usual looks is most likely none.
	gain := stats.Mean(play.GapsOf(p.PerEpisode).Floor, play.Tail)
	if n, ok := needed(p.Episodes, gain.Value-gain.Low, gain.Value); ok && p.Episodes < sizes[2] && n <= MostEpisodes {
		return results.Doubt{Reason: results.FewEpisodes, Flag: fmt.Sprintf("--episodes %d", n)}
	}
	if shrunk {
		return results.Doubt{Reason: results.Shrunk, Flag: larger}
	}
	return results.Doubt{Reason: results.WeakPlanner, Flag: ownPlanner}
}

func explainStraddling(p results.Play, loss results.Estimate, limit float64) results.Doubt {
	width := loss.High - loss.Value
	if loss.Value > limit {
		width = loss.Value - loss.Low
	}
	if n, ok := needed(p.Episodes, width, math.Abs(loss.Value-limit)); ok {
		return results.Doubt{Reason: results.FewEpisodes, Flag: fmt.Sprintf("--episodes %d", n)}
	}
	if p.Episodes < MostEpisodes && limit > 0 { // the estimate is itself too rough to rule that out
		return results.Doubt{Reason: results.FewEpisodes, Flag: fmt.Sprintf("--episodes %d", MostEpisodes)}
	}
	doubt := results.Doubt{Reason: results.AtTheLimit}
	if !math.IsInf(loss.High, 0) {
		doubt.Flag = fmt.Sprintf("--max-cost %g", math.Floor(float64(loss.High*100)+1)/100)
	}
	return doubt
}

// needed returns the episodes, a power of two, at which one side of an interval would shrink from
// its width to a distance. It returns false if there is no such number within reason.
func needed(episodes int, width, distance float64) (int, bool) {
	if !(distance > 0) {
		return 0, false
	}
	if math.IsInf(width, 0) { // too few to bound it at all
		width = 2 * distance
	}
	for n := sizes[1]; n <= mostSuggested; n *= 2 {
		if n > episodes && width*math.Sqrt(float64(episodes)/float64(n)) < distance {
			return n, true
		}
	}
	return 0, false
}
