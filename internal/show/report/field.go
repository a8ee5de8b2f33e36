package report

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/measure/alias"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/shape"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A field is what the world and the model do on a grid of states.
type field struct {
	shape.Slice
	reward []float64      // NaN where the step fails, or none was taken
	errors []results.Kind // "" where the model is right
	walls  []bool         // the world treats it specially
}

// Along an axis of no more whole numbers than this, each is a cell. Of no more actions, each is tried.
const maxWholeCells, maxTriedActions = 100, 16

// canProbe reports whether the world can be put in any state. One with hidden state cannot.
func (s *section) canProbe() bool { return !alias.CanHide(s.Request.World.Truth()) }

// isCounted reports whether axis k, over a range, has a cell for each whole number.
func (s *section) isCounted(k int, r sim.Range) bool {
	j := s.Request.Axes[k]
	return (j == timeAxis || s.Request.World.Spec.State.Kinds[j] == sim.Integer) && r.High-r.Low <= maxWholeCells
}

// grid returns about so many points over a window.
func (s *section) grid(window [2]sim.Range, points float64) shape.Slice {
	side := max(8, int(math.Sqrt(points*mapHeight/mapWidth)))
	size := [2]int{side * mapWidth / mapHeight, side}
	for k, r := range window {
		if s.isCounted(k, r) {
			size[k] = int(math.Ceil(r.High-r.Low)) + 1
		}
	}
	return shape.Slice{Axes: s.Request.Axes, Window: window, Size: size, Rest: shape.AtRest(s.Request.World.Spec)}
}

// slice returns a grid over a window, as fine as the engines and the page can afford.
func (s *section) slice(window [2]sim.Range, share float64) shape.Slice {
	w := s.Request.World
	cost := time.Duration(len(s.triedActions())) * (sim.StepCost(s.model.Sim) + 3*sim.StepCost(w.Sim))
	cost += time.Duration(w.Spec.State.Size()) * 100 * time.Nanosecond
	return s.grid(window, share*min(60_000/float64(s.room), float64(250*time.Millisecond/cost)))
}

// triedActions returns a typical action and then, if there are few, each of them: a wall on a grid stops only one.
func (s *section) triedActions() [][]float64 {
	spec := s.Request.World.Spec
	actions := [][]float64{shape.Nudge(spec)}
	if len(spec.Actions) == 1 {
		actions = append(actions, plan.AllActions(spec, maxTriedActions)...)
	}
	return actions
}

// survey steps the grid. The reward and the walls are those under the first action, and the errors under any.
func (s *section) survey(ctx context.Context, slice shape.Slice, plain sim.Model) (*field, error) {
	w := s.Request.World.Truth()
	f := &field{Slice: slice, errors: make([]results.Kind, slice.Size[0]*slice.Size[1])}
	checker := gate.NewChecker(w.Spec, s.model.Sim, s.Gate.Tolerance)
	for _, action := range s.triedActions() {
		b := slice.Batch(w.Spec, action)
		walls, _, err := shape.Special(ctx, w.Spec, w.Model, plain, b)
		if err != nil {
			return nil, err
		}
		wrong, err := checker.Check(ctx, b)
		if err != nil {
			return nil, err
		}
		if f.reward == nil {
			f.reward, f.walls = b.Reward, walls
			for i := range f.reward {
				if b.Crash(i) != nil {
					f.reward[i] = math.NaN()
				}
			}
		}
		for i := range wrong {
			if !wrong[i] || f.errors[i] != "" {
				continue
			}
			f.errors[i] = checker.Kind(i)
			if f.errors[i] == results.Omission { // what lies behind the wall is what draws a planner to it
				f.reward[i] = checker.Got.Reward[i]
			}
		}
	}
	return f, nil
}

// rewardAbove marks where the reward is over a share of the way from its least to its most.
func (f *field) rewardAbove(share float64) []bool {
	low, high := math.Inf(1), math.Inf(-1)
	for _, r := range f.reward {
		if !math.IsNaN(r) {
			low, high = min(low, r), max(high, r)
		}
	}
	return lists.Map(f.reward, func(reward float64) bool { return reward > low+share*(high-low) })
}

func (f *field) errorsOf(kinds ...results.Kind) []bool {
	return lists.Map(f.errors, func(kind results.Kind) bool { return slices.Contains(kinds, kind) })
}

// widen stretches a window to take in whatever stands out near it: the errors, the walls and the
// best reward. A feature that runs off the wider view on some side has no end to show there.
func (s *section) widen(ctx context.Context, window [2]sim.Range, plain sim.Model) ([2]sim.Range, error) {
	f, err := s.survey(ctx, s.slice([2]sim.Range{pad(window[0], 2), pad(window[1], 2)}, 0.25), plain)
	if err != nil {
		return window, err
	}
	for _, marks := range [][]bool{f.errorsOf(results.Kinds...), f.walls, f.rewardAbove(0.5)} {
		box, found := f.Bounds(marks)
		for k := 0; found && k < 2; k++ {
			if box[k].Low > f.At(0, k) {
				window[k] = include(window[k], box[k].Low)
			}
			if box[k].High < f.At(len(marks)-1, k) {
				window[k] = include(window[k], box[k].High)
			}
		}
	}
	return window, nil
}

func include(r sim.Range, v float64) sim.Range {
	return sim.Range{Low: min(r.Low, v), High: max(r.High, v)}
}

// pad adds a share of a range's width at each end.
func pad(r sim.Range, share float64) sim.Range {
	width := r.High - r.Low
	if width <= 1e-9*math.Abs(r.High) {
		width, share = max(1, math.Abs(r.High)/10), max(share, 0.5)
	}
	return sim.Range{Low: r.Low - share*width, High: r.High + share*width}
}
