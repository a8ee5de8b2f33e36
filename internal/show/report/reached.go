package report

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// stepsPerCell is about how many random steps there are for each cell, so that few are left empty by chance.
const stepsPerCell = 40

// A visit is a true transition: where it starts on the map, its reward, and how the model is wrong, if it is.
type visit struct {
	place  []float64
	reward float64
	kind   results.Kind
}

// surveyReached fills a grid from states that the world was really in: those of the paths that are
// drawn, and of more random rollouts. A cell takes its best reward, and its first error.
func (s *section) surveyReached(ctx context.Context, window [2]sim.Range, drawn []sim.Path) (*field, error) {
	w := s.Request.World.Truth()
	cost := sim.StepCost(w.Model) + sim.StepCost(s.model.Sim)
	steps := min(200_000, int(time.Second/cost)) / s.room
	f := &field{Slice: s.grid(window, float64(steps/stepsPerCell))}
	cells := f.Size[0] * f.Size[1]
	f.reward, f.errors = slices.Repeat([]float64{math.NaN()}, cells), make([]results.Kind, cells)

	for _, path := range drawn {
		visits, err := s.visits(ctx, path.Batch(w.Spec), func(lane int) int { return lane })
		if err != nil {
			return nil, err
		}
		f.enter(visits)
	}
	rollouts := min(s.Gate.Rollouts, 1+steps*s.Gate.Rollouts/max(1, s.Gate.Transitions))
	return f, rollout.Block(ctx, w, s.Seed, rollouts, func(all *[]visit, step rollout.Step) error {
		visits, err := s.visits(ctx, step.Batch, func(int) int { return step.Time })
		*all = append(*all, visits...)
		return err
	}, func(all *[]visit) { f.enter(*all) })
}

// visits checks the model on a batch that the world has stepped.
func (s *section) visits(ctx context.Context, b *sim.Batch, timeOf func(lane int) int) (all []visit, err error) {
	checker := gate.NewChecker(s.Request.World.Spec, s.model.Sim, s.Gate.Tolerance)
	wrong, err := checker.Check(ctx, b)
	for lane := range wrong {
		v := visit{place: s.Request.Axes.project(b.State.Row(lane), timeOf(lane)), reward: b.Reward[lane]}
		if wrong[lane] {
			v.kind = checker.Kind(lane)
		}
		all = append(all, v)
	}
	return all, err
}

func (f *field) enter(visits []visit) {
	for _, v := range visits {
		i, inside := f.cellOf(v.place)
		if inside && !(f.reward[i] >= v.reward) {
			f.reward[i] = v.reward
		}
		if inside && f.errors[i] == "" {
			f.errors[i] = v.kind
		}
	}
}

// cellOf returns the grid point that is nearest to a place.
func (f *field) cellOf(place []float64) (i int, inside bool) {
	var index [2]int
	for k, r := range f.Window {
		at := math.Round((place[k] - r.Low) / (r.High - r.Low) * float64(f.Size[k]-1))
		if !(at >= 0 && at < float64(f.Size[k])) {
			return 0, false
		}
		index[k] = int(at)
	}
	return index[1]*f.Size[0] + index[0], true
}
