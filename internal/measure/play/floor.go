package play

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// The floor is the best that can be done with no model: random play, or one action held throughout.
// Random play alone is a poor yardstick. Where mistakes are fined it does so badly that doing
// nothing looks like skill.

const (
	maxGrid       = 128              // constant actions on the grid
	maxLevels     = 17               // of one continuous component
	gridCostLimit = time.Microsecond // a slower world plays only the planners' own constants
)

// constantPolicies returns the actions to hold for a whole episode: those that shooting tries,
// and a grid over the others.
func constantPolicies(w sim.World) *sim.Plans {
	actions := plan.Constants(w.Spec, true)
	if sim.StepCost(w.Model) <= gridCostLimit {
		actions = append(actions, grid(w.Spec)...)
	}
	policies := sim.NewPlans(len(actions), 1, w.Horizon, w.Action.Size())
	for i, action := range actions {
		policies.Action.SetRow(i, action)
	}
	return policies
}

// grid returns the finest even grid over the actions that is within the limits, or none.
func grid(spec sim.Spec) [][]float64 {
	for levels := maxLevels; levels >= 2; levels-- {
		actions := [][]float64{nil}
		for j := 0; j < len(spec.Actions) && len(actions) <= maxGrid; j++ {
			var longer [][]float64
			for _, value := range spread(spec.Actions[j], spec.Action.Kinds[j], levels) {
				for _, action := range actions {
					longer = append(longer, append(slices.Clip(action), value))
				}
			}
			actions = longer
		}
		if len(actions) <= maxGrid {
			return actions
		}
	}
	return nil
}

// spread returns up to so many values, evenly spaced from one end of a range to the other.
func spread(r sim.Range, kind sim.Kind, levels int) (values []float64) {
	for level := range levels {
		value := min(r.High, r.Low+float64((r.High-r.Low)/float64(levels-1)*float64(level)))
		if kind == sim.Integer {
			value = math.Round(value)
		}
		values = append(values, value)
	}
	return slices.Compact(values)
}

// A policy needs no model. It gives its return in an episode.
type policy func(*results.Episode) float64

// bestPolicy returns the policy with the best total over the episodes. One that ever crashes the
// world has a total of NaN, and never wins.
func bestPolicy(episodes []results.Episode) policy {
	var random float64
	totals := make([]float64, len(episodes[0].Constants))
	for i := range episodes {
		random += episodes[i].Random
		floats.Add(totals, episodes[i].Constants)
	}
	best, top := func(e *results.Episode) float64 { return e.Random }, random
	for i, total := range totals {
		if total > top {
			best, top = func(e *results.Episode) float64 { return e.Constants[i] }, total
		}
	}
	return best
}

// HeldOutGaps returns truth − floor per episode, where each half of the episodes plays the policy
// that did best in the other. The best of many policies is flattered by luck, and this one is not.
func HeldOutGaps(episodes []results.Episode) (gaps []float64) {
	half := (len(episodes) + 1) / 2
	policies := []policy{bestPolicy(episodes[min(half, len(episodes)-1):]), bestPolicy(episodes[:half])}
	for i := range episodes {
		e := &episodes[i]
		floor := policies[i/half](e)
		if math.IsNaN(floor) {
			floor = e.Random
		}
		gaps = append(gaps, e.Truth-floor)
	}
	return gaps
}
