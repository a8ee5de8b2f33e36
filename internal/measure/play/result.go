package play

import (
	"cmp"

	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"

	"github.com/ringfence/ringfence/internal/base/stats"
)

// Tail is the chance that one side of a 95% interval fails.
const Tail = 0.025

// Summarise returns the result of these episodes.
func Summarise(planner results.PlannerSize, episodes []results.Episode) results.Play {
	r := results.Play{Planner: planner.Name, Size: planner, Episodes: len(episodes), PerEpisode: episodes}
	touched := 0
	for _, e := range episodes {
		r.Returns.Truth += e.Truth
		r.Returns.Model += e.Model
		r.Returns.Random += e.Random
		r.Contacts, r.Imagined, r.Crashes = r.Contacts+e.Contacts, r.Imagined+e.Imagined, r.Crashes+e.Crashes
		r.FirstContact, r.FirstCrash = cmp.Or(r.FirstContact, e.FirstContact), cmp.Or(r.FirstCrash, e.FirstCrash)
		touched += min(1, e.Contacts)
	}
	n := float64(len(episodes))
	r.Returns = results.Returns{Truth: r.Returns.Truth / n, Model: r.Returns.Model / n, Random: r.Returns.Random / n}
	r.ContactRate = float64(touched) / n

	loss, gain := Differences(episodes)
	advantage := stats.Mean(gain, Tail)
	if r.Competent = advantage.Low > 0; advantage.Value > 0 {
		r.Cost = new(stats.Ratio(loss, gain, Tail))
	}
	return r
}

// Differences returns, per episode, truth − model and truth − random.
func Differences(episodes []results.Episode) (loss, gain []float64) {
	for _, e := range episodes {
		loss, gain = append(loss, e.Truth-e.Model), append(gain, e.Truth-e.Random)
	}
	return loss, gain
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
