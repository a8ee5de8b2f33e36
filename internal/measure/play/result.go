package play

import (
	"cmp"

	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"

	"github.com/ringfence/ringfence/internal/base/stats"
	"github.com/ringfence/ringfence/internal/measure/plan"
)

// Tail is the chance that one side of a 95% interval fails.
const Tail = 0.025

// A Result says what planning with a model cost one planner.
type Result struct {
	Planner string      `json:"planner"`
	Size    plan.Config `json:"planner_size"`
	// Cost is (truth − model)/(truth − random) over the mean returns: 0 is as good as planning on
	// the truth, and 1 as bad as random play. It is nil when the truth does not beat random play.
	Cost    *results.Estimate `json:"play_cost"`
	Returns Returns           `json:"returns"` // the means
	// Competent means that the interval of truth − random lies above 0.
	Competent bool `json:"competent"`
	Episodes  int  `json:"episodes"`

	Contacts     int           `json:"contacts"` // these three are sums over PerEpisode
	Imagined     int           `json:"imagined"`
	Crashes      int           `json:"crashes"`
	ContactRate  float64       `json:"contact_rate"` // the share of episodes with a contact
	FirstContact *results.Case `json:"first_contact,omitempty"`
	// FirstCrash is a step that the planner imagined, so it has no expected outcome, and its Step
	// counts from the start of the candidate.
	FirstCrash *results.Case `json:"first_crash,omitempty"`

	PerEpisode []Episode `json:"per_episode"`
}

// Summarise returns the result of these episodes.
func Summarise(planner plan.Config, episodes []Episode) Result {
	r := Result{Planner: planner.Name, Size: planner, Episodes: len(episodes), PerEpisode: episodes}
	touched := 0
	for _, e := range episodes {
		r.Returns = Returns{r.Returns.Truth + e.Truth, r.Returns.Model + e.Model, r.Returns.Random + e.Random}
		r.Contacts, r.Imagined, r.Crashes = r.Contacts+e.Contacts, r.Imagined+e.Imagined, r.Crashes+e.Crashes
		r.FirstContact, r.FirstCrash = cmp.Or(r.FirstContact, e.contact), cmp.Or(r.FirstCrash, e.crash)
		touched += min(1, e.Contacts)
	}
	n := float64(len(episodes))
	r.Returns = Returns{r.Returns.Truth / n, r.Returns.Model / n, r.Returns.Random / n}
	r.ContactRate = float64(touched) / n

	loss, gain := Differences(episodes)
	advantage := stats.Mean(gain, Tail)
	if r.Competent = advantage.Low > 0; advantage.Value > 0 {
		r.Cost = new(stats.Ratio(loss, gain, Tail))
	}
	return r
}

// Differences returns, per episode, truth − model and truth − random.
func Differences(episodes []Episode) (loss, gain []float64) {
	for _, e := range episodes {
		loss, gain = append(loss, e.Truth-e.Model), append(gain, e.Truth-e.Random)
	}
	return loss, gain
}

// Leads returns routes that end in an error, from the episodes that met one.
func Leads(episodes []Episode) (leads []sim.Route) {
	for _, e := range episodes {
		if e.lead != nil {
			leads = append(leads, *e.lead)
		}
	}
	return leads
}
