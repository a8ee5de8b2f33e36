package report

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/maths"
	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/internal/base/stats"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/internal/show/web"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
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

func (s *section) drawCharts(ctx context.Context) error {
	drift, err := s.drift(ctx)
	s.Charts = []web.Chart{s.meanReturns()}
	for _, p := range s.Planners {
		s.Charts = append(s.Charts, episodeReturns(p, 256/s.room))
	}
	s.Charts = append(s.Charts, s.missChance(), drift)
	return err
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
	if s.Reach.Proof != nil && s.Reach.Equality == ringfence.Bits {
		for i, p := range series.Points {
			series.Points[i] = web.Exactly(p.X, 1)
		}
		chart.Caption = "By the proof, every gate passes, however large."
	}
	return chart
}

// drift shows how far the model strays when it is fed its own predictions, as a planner feeds it.
func (s *section) drift(ctx context.Context) (web.Chart, error) {
	chart := web.NewChart("Drift over several steps", "steps imagined", "distance from the true state",
		"The model replays true actions from several points of each path, on its own predictions. "+
			"Bars are 95% intervals over paths.")
	for i, paths := range [][]sim.Path{s.random, s.recordedOwns} {
		series := web.Series{Name: []string{"along random rollouts", "along the model planner's paths"}[i]}
		byStep := make([][]float64, plan.Lookahead)
		for _, path := range paths[:min(len(paths), ringfence.DefaultEpisodes)] {
			means, err := s.meanDrift(ctx, &path)
			if err != nil {
				return chart, err
			}
			for k, mean := range means {
				byStep[k] = append(byStep[k], mean)
			}
		}
		for k, sample := range byStep {
			if len(sample) > 0 && (k == 0 || k%4 == 3) {
				e := stats.Mean(sample, play.Tail)
				e.Low = max(e.Low, 0)
				series.Points = append(series.Points, web.Point{X: float64(k + 1), Y: e})
			}
		}
		chart.Series = append(chart.Series, series)
	}
	return chart, nil
}

// meanDrift returns the model's mean distance from one path after each number of imagined steps.
func (s *section) meanDrift(ctx context.Context, path *sim.Path) (means []float64, err error) {
	var origins []int
	for t, last := 0, max(0, len(path.Actions)-plan.Lookahead); t <= last; t += 1 + last/4 {
		origins = append(origins, t)
	}
	b := s.Request.World.Spec.NewBatch(len(origins))
	for lane, t := range origins {
		b.SetState(lane, path.Before(t))
	}
	for k := 0; k < min(plan.Lookahead, len(path.Actions)) && b.N > 0; k++ {
		for lane, t := range origins {
			b.Action.SetRow(lane, path.Actions[t+k])
		}
		if err := s.model.Sim.Step(ctx, b); err != nil {
			return nil, err
		}
		stop, distances := make([]bool, b.N), []float64{}
		for lane, t := range origins {
			gap := linear.Minus(b.Next.Row(lane), path.Next[t+k].X)
			distance := maths.Hypot(append(gap, 0)...)
			stop[lane] = b.Crash(lane) != nil || math.IsInf(distance, 0)
			if !stop[lane] {
				distances = append(distances, distance)
			}
		}
		if slices.Contains(stop, false) {
			means = append(means, stats.Mean(distances, play.Tail).Value)
		}
		origins = rollout.Continue(b, origins, stop)
	}
	return means, nil
}
