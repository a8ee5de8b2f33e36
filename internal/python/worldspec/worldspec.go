// Package worldspec reads the constants that make a model a world, whichever engine computed them.
package worldspec

import (
	"fmt"
	"math"

	"github.com/ringfence/ringfence/sim"
)

// Names lists the constants. The first three are required.
var Names = []string{"HORIZON", "ACTIONS", "START", "STATE", "POSITION", "LANDMARK"}

// GameNames lists those that a game may have.
var GameNames = Names[:2]

// A parser stores a constant in a spec, and reports whether it has the form that is described.
type parser struct {
	parse func(*sim.Spec, any) bool
	form  string
}

var parsers = []parser{
	{parseHorizon, fmt.Sprintf("a whole number of steps, up to %d", sim.MaxHorizon)},
	{parseActions, "a list with one (low, high) per component, such as [(-1.0, 1.0)], or a positive int"},
	{parseStart, "a list with a (low, high) or a number per component, or a dictionary or tuple of those"},
	{parseNames, "a list of names"},
	{parsePosition, "a list of component indices, such as [0, 1]"},
	{parseLandmark, ""},
}

// Parse reads a world file's constants. A component that starts as an int is taken to be an Integer.
// lists says that the file has legal actions.
func Parse(file string, constants map[string]any, lists bool) (sim.Spec, error) {
	var w sim.World
	for i, name := range Names {
		switch value := constants[name]; {
		case value == nil && i < 3:
			return w.Spec, fmt.Errorf("%s: a world needs the constant %s; `ringfence init ring` shows an example", file, name)
		case value != nil && !parsers[i].parse(&w.Spec, value):
			return w.Spec, fmt.Errorf("%s: %s must be %s", file, name, parsers[i].form)
		}
	}
	err := w.Complete()
	if err == nil && lists {
		err = w.CountChoices()
	}
	if err != nil {
		return w.Spec, fmt.Errorf("%s: %w", file, err)
	}
	return w.Spec, nil
}

func parseHorizon(s *sim.Spec, value any) bool {
	steps, ok := number(value)
	s.Horizon = int(steps)
	return ok && steps == math.Trunc(steps) && math.Abs(steps) <= math.MaxInt32
}

func parseActions(s *sim.Spec, value any) (ok bool) {
	if choices, ok := value.(int64); ok && choices > 0 {
		s.Actions = []sim.Range{{High: float64(choices - 1)}}
		s.Action = sim.Layout{Form: sim.Scalar, Kinds: []sim.Kind{sim.Integer}}
		return true
	}
	s.Actions, ok = each(value, bounds)
	return ok
}

func parseNames(s *sim.Spec, value any) (ok bool) {
	s.Names, ok = each(value, func(item any) (string, bool) { name, ok := item.(string); return name, ok })
	return ok
}

func parsePosition(s *sim.Spec, value any) (ok bool) {
	s.Position, ok = each(value, func(item any) (int, bool) { j, ok := item.(int64); return int(j), ok })
	return ok
}

// parseLandmark passes over any other form, since a world may well have a landmark in another sense.
func parseLandmark(s *sim.Spec, value any) bool {
	if v, ok := each(value, number); ok && len(v) == 4 && 0 <= v[2] && v[2] <= v[3] && v[3] > 0 {
		s.Landmark = &sim.Landmark{X: v[0], Y: v[1], Inner: v[2], Outer: v[3]}
	}
	return true
}

func each[T any](value any, convert func(any) (T, bool)) ([]T, bool) {
	values, ok := items(value)
	all := make([]T, len(values))
	for i := 0; ok && i < len(values); i++ {
		all[i], ok = convert(values[i])
	}
	return all, ok
}

func bounds(value any) (sim.Range, bool) {
	ends, ok := each(value, number)
	if !ok || len(ends) != 2 {
		return sim.Range{}, false
	}
	return sim.Range{Low: ends[0], High: ends[1]}, true
}

func number(value any) (float64, bool) {
	switch v := value.(type) {
	case int64:
		return float64(v), true
	case float64:
		return v, true
	case bool:
		if v {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}
