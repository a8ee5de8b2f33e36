package worldspec

import (
	"fmt"
	"slices"

	"github.com/ringfence/ringfence/sim"
)

// A Tuple is a constant that was written as one. A list or an array is a []any.
type Tuple []any

// A Dict is a constant's items, in order.
type Dict struct{ Keys, Values []any }

// items returns what a list or a tuple holds.
func items(value any) (all []any, ok bool) {
	if tuple, ok := value.(Tuple); ok {
		return tuple, true
	}
	all, ok = value.([]any)
	return all, ok
}

// parseStart reads a flat list or tuple, in which any pair is a range, as a list; or else a tree.
func parseStart(s *sim.Spec, value any) (ok bool) {
	isFlat := func(item any) (any, bool) {
		_, isNumber := number(item)
		_, isPair := bounds(item)
		return nil, isNumber || isPair
	}
	_, flat := each(value, isFlat)
	if flat {
		value, _ = items(value)
	}
	s.State, ok = readTree(value, &s.Start, flat)
	return ok
}

// readTree returns the layout of a value, and adds how each of its components starts.
func readTree(value any, starts *[]sim.Start, pairsAreRanges bool) (l sim.Layout, ok bool) {
	form, keys, intKeys := sim.List, []string(nil), false
	values, ok := items(value)
	switch value := value.(type) {
	case Tuple:
		form = sim.Tuple
	case Dict:
		form, values = sim.Dict, value.Values
		keys, intKeys, ok = readKeys(value.Keys)
	}
	parts := make([]sim.Layout, len(values))
	for i := 0; ok && i < len(values); i++ {
		if start, kind, isComponent := readComponent(values[i], pairsAreRanges); isComponent {
			parts[i] = sim.Layout{Form: sim.Scalar, Kinds: []sim.Kind{kind}}
			*starts = append(*starts, start)
		} else {
			parts[i], ok = readTree(values[i], starts, false)
		}
	}
	l = sim.Join(form, keys, parts...)
	l.IntKeys = intKeys
	return l, ok
}

// readComponent reads a number or a range. In a tree a range is a rising tuple with a float in it,
// since a pair such as (0, 4) is a place on a grid.
func readComponent(value any, pairsAreRanges bool) (start sim.Start, kind sim.Kind, ok bool) {
	if is[int64](value) {
		kind = sim.Integer
	}
	if v, fixed := number(value); fixed {
		return sim.Start{Range: sim.Range{Low: v, High: v}, Fixed: true}, kind, true
	}
	r, isPair := bounds(value)
	tuple, _ := value.(Tuple)
	isRange := pairsAreRanges || r.Low < r.High && slices.ContainsFunc(tuple, is[float64])
	return sim.Start{Range: r}, kind, isPair && isRange
}

// readKeys takes keys that are all strings, or all ints.
func readKeys(given []any) (keys []string, ints, ok bool) {
	ints = slices.ContainsFunc(given, is[int64])
	keys, ok = each(given, func(key any) (string, bool) {
		return fmt.Sprint(key), is[int64](key) || is[string](key) && !ints
	})
	return keys, ints, ok
}

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}
