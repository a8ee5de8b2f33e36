package plan

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/sim"
)

// An axis maps [−1, 1], where CEM and MPPI search, onto one component of the action.
type axis struct {
	sim.Range
	middle, half float64
	whole        bool
}

func axes(spec sim.Spec) []axis {
	all := make([]axis, len(spec.Actions))
	for j, r := range spec.Actions {
		all[j] = axis{r, r.Middle(), r.Radius(), spec.Action.Kinds[j] == sim.Integer}
		if all[j].whole {
			all[j].half += 0.5 // every choice gets an equal share
		}
	}
	return all
}

func (a *axis) action(unit float64) float64 {
	v := a.middle + float64(a.half*unit)
	if a.whole {
		v = math.Floor(v + 0.5)
	}
	return clamp(v, a.Low, a.High)
}

func (a *axis) unit(action float64) float64 {
	if a.half == 0 {
		return 0
	}
	return (action - a.middle) / a.half
}

func (a *axis) isUnit() bool { return a.Low == -1 && a.High == 1 && !a.whole }

func clamp(v, low, high float64) float64 { return min(max(v, low), high) }

// AllActions returns every action in order, or nil unless they are discrete and no more than so many.
func AllActions(spec sim.Spec, most int) [][]float64 {
	var choices [][]float64
	count := 1.0
	for j, r := range spec.Actions {
		if count *= r.High - r.Low + 1; spec.Action.Kinds[j] != sim.Integer || count > float64(most) {
			return nil
		}
		choices = append(choices, lists.Range(r.Low, int(r.High-r.Low)+1))
	}
	return lists.Product(choices)
}

// maxChoices is the most constant candidates that one discrete component contributes.
const maxChoices = 64

// Constants returns the actions worth holding throughout, without repeats: all components low,
// high and central; with axial, each component alone at either end; every discrete choice; and
// doing nothing, where that is allowed.
func Constants(spec sim.Spec, axial bool) [][]float64 {
	all := axes(spec)
	var constants [][]float64
	add := func(value func(j int, a *axis) float64) {
		action := make([]float64, len(all))
		for j := range all {
			action[j] = value(j, &all[j])
		}
		if !slices.ContainsFunc(constants, func(known []float64) bool { return slices.Equal(known, action) }) {
			constants = append(constants, action)
		}
	}
	alone := func(component int, value float64) {
		add(func(j int, a *axis) float64 {
			if j == component {
				return value
			}
			return a.action(0)
		})
	}
	add(func(_ int, a *axis) float64 { return a.Low })
	add(func(_ int, a *axis) float64 { return a.High })
	add(func(_ int, a *axis) float64 { return a.action(0) })
	for j, a := range all {
		if axial {
			alone(j, a.High)
			alone(j, a.Low)
		}
		for choice := 1.0; a.whole && choice < min(a.High-a.Low, maxChoices); choice++ {
			alone(j, a.Low+choice)
		}
	}
	add(func(_ int, a *axis) float64 { return clamp(0, a.Low, a.High) })
	return constants
}
