package report

import (
	"slices"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/internal/base/stats"
	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/internal/show/web"
	"github.com/ringfence/ringfence/results"
)

// byArm returns a series of n points for each way to play.
func byArm(n int, point func(i int, of func(results.Returns) float64) web.Point) []web.Series {
	arm := func(name string, of func(results.Returns) float64) web.Series {
		return web.Series{Name: name, Style: web.Dots, Points: lists.Make(n, func(i int) web.Point { return point(i, of) })}
	}
	return []web.Series{
		arm("planning on the truth", func(r results.Returns) float64 { return r.Truth }),
		arm("planning on the model", func(r results.Returns) float64 { return r.Model }),
		arm("the floor", func(r results.Returns) float64 { return r.Floor }),
		arm("random play", func(r results.Returns) float64 { return r.Random }),
	}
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
	chart.X.Categories = lists.Map(s.Planners, func(p *ringfence.PlannerResult) string { return string(p.Planner) })
	chart.Series = byArm(len(s.Planners), func(i int, of func(results.Returns) float64) web.Point {
		returns := lists.Map(s.Planners[i].PerEpisode, func(e results.Episode) float64 { return of(e.Returns) })
		return web.Point{X: float64(i), Y: stats.Mean(returns, play.Tail)}
	})
	return chart
}

func episodeReturns(p *ringfence.PlannerResult, most int) web.Chart {
	episodes := p.PerEpisode[:min(len(p.PerEpisode), most)]
	chart := web.NewChart("Returns per episode: "+string(p.Planner), "episode", "true return",
		phrase.Number(len(episodes))+" of "+phrase.Count(p.Episodes, "episode")+
			". Where two arms play alike, one marker hides the other.")
	chart.Series = byArm(len(episodes), func(i int, of func(results.Returns) float64) web.Point {
		return web.Exactly(float64(i), of(episodes[i].Returns))
	})
	return chart
}

func (s *section) missChance() web.Chart {
	sizes := []int{1, 2, 5, 10, 20, 40, 100, 200, 400, 1000, 2000, 4000, 10_000, 20_000, 40_000, 100_000}
	points := lists.Map(sizes, func(n int) web.Point { return web.Point{X: float64(n), Y: stats.Missed(s.Gate.Rarity, n)} })
	chart := web.NewChart("The chance that a gate passes this model", "rollouts in the gate, N", "chance of a pass",
		"(1 − rarity) to the power N, with the rarity's 95% interval.", web.Series{Points: points})
	chart.X.Log = true
	return chart
}

// drift shows how far the model strays when it is fed its own predictions, as a planner feeds it.
func (s *section) drift() web.Chart {
	point := func(d results.Drift) web.Point { return web.Point{X: float64(d.Steps), Y: d.Distance} }
	return web.NewChart("Drift over several steps", "steps imagined", "distance from the true state",
		"The model replays true actions from several points of each path, on its own predictions. "+
			"Bars are 95% intervals over paths.",
		web.Series{Name: "along random rollouts", Points: lists.Map(s.Gate.Drift, point)},
		web.Series{Name: "along the paths of the best play", Points: lists.Map(s.PlannedGate.Drift, point)})
}
