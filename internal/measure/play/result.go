package play

import (
	"cmp"
	"slices"

	"github.com/ringfence/ringfence/internal/base/stats"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// Tail is the chance that one side of a 95% interval fails.
const Tail = 0.025

// Summarise returns the result of these episodes.
func Summarise(planner results.PlannerSize, episodes []results.Episode) results.Play {
	r := results.Play{Planner: planner.Name, Size: planner, Episodes: len(episodes), PerEpisode: slices.Clone(episodes)}
	floor := bestPolicy(episodes)
	var total results.Returns
	touched := 0
	r.Optimal = !slices.ContainsFunc(episodes, func(e results.Episode) bool { return !e.Optimal })
	for i := range r.PerEpisode {
		e := &r.PerEpisode[i]
		e.Floor = floor(e)
		total.Truth += e.Truth
		total.Model += e.Model
		total.Random += e.Random
		total.Floor += e.Floor
		r.Contacts += e.Contacts
		r.Imagined += e.Imagined
		r.Crashes += e.Crashes
		r.Simulated += e.Simulated
		if e.Illegal {
			r.IllegalMoves++
		}
		r.FirstContact = cmp.Or(r.FirstContact, e.FirstContact)
		r.FirstCrash = cmp.Or(r.FirstCrash, e.FirstCrash)
		touched += min(1, e.Contacts)
	}
	n := float64(len(episodes))
	r.Returns = results.Returns{Truth: total.Truth / n, Model: total.Model / n, Random: total.Random / n, Floor: total.Floor / n}
	r.ContactRate = float64(touched) / n

	if episodes[0].Side != nil {
		summariseGames(&r)
		return r
	}
	gaps := GapsOf(r.PerEpisode)
	r.Cost = share(gaps.Model, gaps.Random)
	r.Loss = share(gaps.Model, gaps.Floor)
	r.Competent = Beats(gaps.Floor)
	return r
}

// Gaps hold, per episode, how far each way to play falls short of planning on the truth.
type Gaps struct{ Model, Random, Floor, Full []float64 }

// GapsOf returns the gaps of summarised episodes.
func GapsOf(episodes []results.Episode) (gaps Gaps) {
	for _, e := range episodes {
		gaps.Model = append(gaps.Model, e.Truth-e.Model)
		gaps.Random = append(gaps.Random, e.Truth-e.Random)
		gaps.Floor = append(gaps.Floor, e.Truth-e.Floor)
		gaps.Full = append(gaps.Full, e.Truth-e.Full)
	}
	return gaps
}

// Beats reports whether the 95% interval of a gap lies above 0.
func Beats(gap []float64) bool { return stats.Mean(gap, Tail).Low > 0 }

// share returns what is lost as a share of what is gained, or nil if nothing is gained.
func share(lost, gained []float64) *results.Estimate {
	if stats.Mean(gained, Tail).Value <= 0 {
		return nil
	}
	return new(stats.Ratio(lost, gained, Tail))
}

// Leads returns routes that end in an error, from the episodes that met one.
func Leads(episodes []results.Episode) (leads []sim.Route) {
	for _, e := range episodes {
		if e.Lead != nil {
			leads = append(leads, *e.Lead)
		}
	}
	return leads
}
