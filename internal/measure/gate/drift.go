package gate

import (
	"context"
	"math"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/stats"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A replay is the model following a path's actions from one of its states.
type replay struct{ path, from int }

// Drift feeds the model its own predictions, as a planner does, along the actions of true paths and
// from several points of each. It gives the distance after one step, and after every fourth up to
// so many. A replay ends with its path, or where the model ends it or crashes.
func Drift(ctx context.Context, spec sim.Spec, model sim.Model, paths []sim.Path, steps int) ([]results.Drift, error) {
	var live []replay
	for i, p := range paths {
		for t, last := 0, max(0, len(p.Actions)-steps); t <= last && t < len(p.Actions); t += 1 + last/4 {
			live = append(live, replay{i, t})
		}
	}
	b := spec.NewBatch(len(live))
	for lane, r := range live {
		b.SetState(lane, paths[r.path].Before(r.from))
	}
	var drift []results.Drift
	for k := 0; k < steps && b.N > 0; k++ {
		for lane, r := range live {
			b.Action.SetRow(lane, paths[r.path].Actions[r.from+k])
		}
		if err := model.Step(ctx, b); err != nil {
			return nil, err
		}
		stop, distances := make([]bool, b.N), make([][]float64, len(paths))
		for lane, r := range live {
			truth := paths[r.path].Next[r.from+k:]
			distance := linear.Distance(b.Next.Row(lane), truth[0].X)
			usable := b.Crash(lane) == nil && distance < hugeError
			if usable {
				distances[r.path] = append(distances[r.path], distance)
			}
			stop[lane] = !usable || len(truth) == 1
		}
		if k == 0 || k%4 == 3 {
			if distance, ok := meanOverPaths(distances); ok {
				drift = append(drift, results.Drift{Steps: k + 1, Distance: distance})
			}
		}
		live = rollout.Continue(b, live, stop)
	}
	return drift, nil
}

func meanOverPaths(distances [][]float64) (results.Estimate, bool) {
	const tail = 0.025
	var means []float64
	for _, ofPath := range distances {
		if ofPath != nil {
			means = append(means, stats.Average(ofPath))
		}
	}
	if len(means) < 2 {
		return results.Estimate{}, false
	}
	e := stats.Mean(means, tail)
	e.Low = math.Max(e.Low, 0)
	return e, true
}
