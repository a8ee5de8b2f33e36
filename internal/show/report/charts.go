package report

import (
	"slices"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/internal/base/stats"
	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/internal/show/web"
	"github.com/ringfence/ringfence/results"
)

var arms = []struct {
	name string
	of   func(results.Returns) float64
}{
	{"planning on the truth", func(r results.Returns) float64 { return r.Truth }},
	{"planning on the model", func(r results.Returns) float64 { return r.Model }},
	{"the floor", func(r results.Returns) float64 { return r.Floor }},
	{"random play", func(r results.Returns) float64 { return r.Random }},
}

func (s *section) drawCharts() {
	s.Charts = []web.Chart{s.meanReturns()}
	for _, p := range s.Planners {
		s.Charts = append(s.Charts, episodeReturns(p, 256/s.room))
	}
	// By a proof every gate passes, however large, and a model that never strays has no drift to draw.
	if s.Reach.Proof == nil {
		s.Charts = append(s.Charts, s.missChance())
	}
	strays := func(d results.Drift) bool { return d.Distance.Value > 0 }
	if slices.ContainsFunc(slices.Concat(s.Gate.Drift, s.PlannedGate.Drift), strays) {
		s.Charts = append(s.Charts, s.drift())
	}
}

func (s *section) meanReturns() web.Chart {
	chart := web.NewChart("Mean return by planner", "planner", "true return", "Bars are 95% intervals.")
	for _, p := range s.Planners {
		chart.X.Categories = append(chart.X.Categories, string(p.Planner))
	}
	for _, arm := range arms {
		series := web.Series{Name: arm.name, Style: web.Dots}
		for i, p := range s.Planners {
			var returns []float64
			for _, e := range p.PerEpisode {
				returns = append(returns, arm.of(e.Returns))
			}
			series.Points = append(series.Points, web.Point{X: float64(i), Y: stats.Mean(returns, play.Tail)})
		}
		chart.Series = append(chart.Series, series)
	}
	return chart
}

func episodeReturns(p *ringfence.PlannerResult, most int) web.Chart {
	episodes := p.PerEpisode[:min(len(p.PerEpisode), most)]
	chart := web.NewChart("Returns per episode: "+string(p.Planner), "episode", "true return",
		phrase.Number(len(episodes))+" of "+phrase.Count(p.Episodes, "episode")+
			". Where two arms play alike, one marker hides the other.")
	for _, arm := range arms {
		series := web.Series{Name: arm.name, Style: web.Dots}
		for i, e := range episodes {
			series.Points = append(series.Points, web.Exactly(float64(i), arm.of(e.Returns)))
		}
		chart.Series = append(chart.Series, series)
	}
	return chart
}

func (s *section) missChance() web.Chart {
	var series web.Series
	for _, n := range []int{1, 2, 5, 10, 20, 40, 100, 200, 400, 1000, 2000, 4000, 10_000, 20_000, 40_000, 100_000} {
		series.Points = append(series.Points, web.Point{X: float64(n), Y: stats.Missed(s.Gate.Rarity, n)})
	}
	chart := web.NewChart("The chance that a gate passes this model", "rollouts in the gate, N", "chance of a pass",
		"(1 − rarity) to the power N, with the rarity's 95% interval.", series)
	chart.X.Log = true
	return chart
}

// drift shows how far the model strays when it is fed its own predictions, as a planner feeds it.
func (s *section) drift() web.Chart {
	chart := web.NewChart("Drift over several steps", "steps imagined", "distance from the true state",
		"The model replays true actions from several points of each path, on its own predictions. "+
			"Bars are 95% intervals over paths.")
	for i, drift := range [][]results.Drift{s.Gate.Drift, s.PlannedGate.Drift} {
		series := web.Series{Name: []string{"along random rollouts", "along the paths of the best play"}[i]}
		for _, d := range drift {
			series.Points = append(series.Points, web.Point{X: float64(d.Steps), Y: d.Distance})
		}
		chart.Series = append(chart.Series, series)
	}
	return chart
}
