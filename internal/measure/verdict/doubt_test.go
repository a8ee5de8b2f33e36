package verdict

import (
	"cmp"
	"testing"

	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/results"
)

// A scene is play in which the truth returns 10 and the floor 0, unless it says otherwise.
type scene struct {
	episodes       int
	lost, wobble   float64 // by the model's arm
	idle, optimal  bool    // the truth gains nothing; and nothing could
	reduced        bool
	full           *results.FullSize
	questions      *results.Questions
	standsInForOwn bool
}

func (s scene) play() results.Play {
	episodes := make([]results.Episode, cmp.Or(s.episodes, MostEpisodes))
	for i := range episodes {
		e := &episodes[i]
		if e.Optimal = s.optimal; !s.idle {
			e.Truth = 10
		}
		e.Model = e.Truth - s.lost + s.wobble*float64(i%2*2-1)
		if s.full != nil {
			e.Full = s.full.Return
		}
	}
	p := play.Summarise(results.PlannerSize{Reduced: s.reduced}, episodes)
	p.FullSize, p.Questions = s.full, s.questions
	if s.standsInForOwn {
		p.StandIn = &results.PlannerSize{}
	}
	return p
}

func fullSizeOn(side results.Basis, mean float64, contacts int) *results.FullSize {
	return &results.FullSize{Side: side, Return: mean, Contacts: contacts}
}

func TestUnequalArmsAndOptimalFloors(t *testing.T) {
	for name, c := range map[string]struct {
		scene
		want results.Standing
	}{
		"only the full planner exploits the model":    {scene{full: fullSizeOn(results.OnModel, 2, 5)}, results.Over},
		"it does worse, but through no error":         {scene{full: fullSizeOn(results.OnModel, 2, 0)}, results.Under},
		"its size would hide a loss":                  {scene{lost: 3, full: fullSizeOn(results.OnModel, 11, 5)}, results.Over},
		"a slow model is not blamed for being shrunk": {scene{full: fullSizeOn(results.OnTruth, 12, 5)}, results.Under},
		"the floor is optimal, and nothing is lost":   {scene{idle: true, optimal: true}, results.Under},
	} {
		if got := Judge(c.play(), 1, limit); got.Standing != c.want {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}

func TestDoubts(t *testing.T) {
	for want, s := range map[results.Doubt]scene{
		{Reason: results.FewEpisodes, Flag: "--episodes 256"}:  {episodes: 16},
		{Reason: results.AtTheLimit, Flag: "--max-cost 0.08"}:  {lost: 0.5, wobble: 3},
		{Reason: results.WeakPlanner, Flag: "--planner FILE"}:  {idle: true, episodes: 16},
		{Reason: results.Shrunk, Flag: "--candidates 200"}:     {reduced: true, full: fullSizeOn(results.OnTruth, 30, 0)},
		{Reason: results.WeakStandIn, Flag: "--planner FILE"}:  {lost: -20, standsInForOwn: true},
		{Reason: results.IgnoresModel, Flag: "--planner FILE"}: {questions: &results.Questions{}},
		{Reason: results.FloorIsBest}:                          {idle: true, optimal: true, lost: 1},
	} {
		p := s.play()
		f := Judge(p, 1, limit)
		if got := Explain(p, f, limit); got != want || f.Standing == results.Under || f.Standing == results.Over {
			t.Errorf("got %+v from %+v, want %+v", got, f, want)
		}
	}
}
