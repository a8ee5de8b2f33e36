// Package effect explains how a world's next state departs from a model's: it freezes a
// component, clamps it to a constant or a wall, scales, shifts or mirrors it.
//
// It says what happens, and nothing about where.
package effect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/literal"
	"github.com/ringfence/ringfence/sim"
)

// A Step is one transition: the state, the action, the model's next state, and the world's.
// Those two may have one more component, such as the reward.
type Step struct{ Before, Action, Landing, After []float64 }

func (s Step) before(j int) float64 {
	if j < len(s.Before) {
		return s.Before[j]
	}
	return 0
}

// A Law gives a component's next value.
type Law int

// The laws, the simplest first.
const (
	Zero    Law = iota
	Keep        // the value before the step
	Set         // the constant
	Scale       // the landing, times the constant
	Rebound     // the value before the step, times the constant
	Shift       // the landing, plus the constant
	Mirror      // the constant, less the landing
	Project     // the nearest point of a wall, in several components at once
	laws
)

// A Change applies a law to one component.
type Change struct {
	Component int
	Law       Law
	Constant  float64
	wall      *wall
}

func (c Change) apply(s Step) float64 {
	if c.Law == Project {
		return c.wall.nearest(s.Landing, c.Component)
	}
	before, landing := s.before(c.Component), s.Landing[c.Component]
	return [laws]float64{
		0, before, c.Constant,
		float64(c.Constant * landing), float64(c.Constant * before),
		landing + c.Constant, c.Constant - landing,
	}[c.Law]
}

// solve returns the change under a law that would explain one step, if any does.
func solve(law Law, j int, s Step) Change {
	before, landing, after := s.before(j), s.Landing[j], s.After[j]
	constants := [laws]float64{0, 0, after, after / landing, after / before, after - landing, after + landing}
	return Change{Component: j, Law: law, Constant: constants[law]}
}

// Python returns the component's new value, from Python for the state before and for the landing.
func (c Change) Python(state, landings []string, kind sim.Kind) string {
	if c.Law == Project {
		return c.wall.python(landings, c.Component)
	}
	before, landing, constant := state[c.Component], landings[c.Component], literal.Float(c.Constant)
	text := [laws]string{
		"0.0", before, constant, constant + " * " + landing, constant + " * " + before,
		landing + literal.Plus(c.Constant), constant + " - " + landing,
	}[c.Law]
	if kind == sim.Integer {
		return strings.TrimSuffix(strings.ReplaceAll(text, ".0 ", " "), ".0")
	}
	return text
}

func (c Change) holds(s Step, t sim.Tolerance) bool {
	return t.Accepts(c.Component, s.After[c.Component], c.apply(s))
}

// Level returns the level at which a change would stop or mirror its component, if it has one.
func (c Change) Level() (float64, bool) {
	if c.Law == Mirror {
		return c.Constant / 2, true
	}
	return c.Constant, c.Law == Set || c.Law == Zero
}

// An Effect is the changes that happen together.
type Effect []Change

// Holds reports whether the world did what the effect says.
func (e Effect) Holds(s Step, t sim.Tolerance) bool {
	return !slices.ContainsFunc(e, func(c Change) bool { return !c.holds(s, t) })
}

// Components returns those that the effect changes by a law.
func (e Effect) Components(law Law) (components []int) {
	for _, c := range e {
		if c.Law == law {
			components = append(components, c.Component)
		}
	}
	return components
}

// Halts reports whether the effect only freezes components or holds them to constants or walls.
func (e Effect) Halts() bool {
	return !slices.ContainsFunc(e, func(c Change) bool { return c.Law > Set && c.Law != Project })
}

// Name is "freeze", "clamp", "stop", "bounce" or "push".
func (e Effect) Name() string {
	has := func(law Law) bool { return e.Components(law) != nil }
	reverses := func(c Change) bool { return (c.Law == Scale || c.Law == Rebound) && c.Constant < 0 }
	switch {
	case has(Mirror) || slices.ContainsFunc(e, reverses):
		return "bounce"
	case !e.Halts():
		return "push"
	case has(Set) || has(Project):
		return "clamp"
	case has(Keep):
		return "freeze"
	}
	return "stop"
}

// Describe says in words what happens to the components with these names.
func (e Effect) Describe(names []string) string {
	var order []string
	subjects := map[string][]string{}
	for _, c := range e {
		k := literal.Float(c.Constant)
		what := [laws]string{
			"set to 0", "left as before", "set to " + k, "scaled by " + k, "set to " + k + " times the old value",
			"shifted by " + k, "mirrored at " + literal.Float(c.Constant/2), "moved to the nearest point of a wall",
		}[c.Law]
		if subjects[what] == nil {
			order = append(order, what)
		}
		subjects[what] = append(subjects[what], names[c.Component])
	}
	for i, what := range order {
		order[i] = fmt.Sprintf("%s %s", strings.Join(subjects[what], ", "), what)
	}
	return strings.Join(order, "; ")
}

// Explain reports whether the effects that hold in a step account for all that the model gets
// wrong in it. Several may act at once, as two walls do in a corner.
func Explain(effects []Effect, s Step, t sim.Tolerance) bool {
	for j, after := range s.After {
		mends := func(e Effect) bool {
			return slices.ContainsFunc(e, func(c Change) bool { return c.Component == j }) && e.Holds(s, t)
		}
		if !t.Accepts(j, after, s.Landing[j]) && !slices.ContainsFunc(effects, mends) {
			return false
		}
	}
	return true
}
