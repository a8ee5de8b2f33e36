package diagnose

import (
	"math"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/measure/diagnose/region"
	"github.com/ringfence/ringfence/sim"
)

// leaves returns, for each component, the leaf of a layout that it is in.
func leaves(l sim.Layout) []sim.Layout {
	repeat := func(leaf sim.Layout, kinds []sim.Kind) []sim.Layout {
		return slices.Repeat([]sim.Layout{leaf}, len(kinds))
	}
	return sim.Fold(l, l.Kinds, repeat, func(_ sim.Layout, parts [][]sim.Layout) []sim.Layout { return slices.Concat(parts...) })
}

// coded returns the tests of those coordinates of a point that hold symbols.
func (d *diagnoser) coded(names []string) map[string]func(low, high float64) string {
	tests, state := map[string]func(low, high float64) string{}, leaves(d.World.State)
	for j, leaf := range slices.Concat(state, state, leaves(d.World.Action)) {
		if len(leaf.Symbols) > 0 {
			tests[names[j]] = func(low, high float64) string { return symbolTest(leaf, names[j], low, high) }
		}
	}
	return tests
}

// holdsSymbols reports whether a component of the state does, so that arithmetic on it means nothing.
func (d *diagnoser) holdsSymbols(j int) bool {
	return j < d.World.State.Size() && len(leaves(d.World.State)[j].Symbols) > 0
}

// symbolTest returns Python for the codes from low to high in a leaf that holds symbols.
func symbolTest(leaf sim.Layout, name string, low, high float64) string {
	var inside, outside []string
	for k, symbol := range leaf.Symbols {
		if code := float64(leaf.Code(k)); low <= code && code <= high {
			inside = append(inside, sim.Literal(symbol))
		} else {
			outside = append(outside, sim.Literal(symbol))
		}
	}
	among := func(symbols []string, one, several string) string {
		if len(symbols) == 1 {
			return name + one + symbols[0]
		}
		return name + several + "(" + strings.Join(symbols, ", ") + ")"
	}
	is, isNot := among(inside, " == ", " in "), among(outside, " != ", " not in ")
	switch {
	case leaf.Coding == sim.Symbolic && len(outside) > 0 && len(outside) < len(inside):
		return isNot
	case leaf.Coding == sim.Symbolic || high <= sim.FirstSymbol:
		return is
	case low == high:
		return region.Between(name, low, high, true)
	case low <= sim.FirstSymbol && math.IsInf(high, 1):
		return isNot
	case low <= sim.FirstSymbol:
		low = math.Inf(-1)
	}
	test := region.Between(name, low, high, true)
	if outside != nil { // a symbol cannot be compared with a number
		test = "(" + isNot + " and " + test + ")"
	}
	if inside != nil {
		test = "(" + is + " or " + test + ")"
	}
	return test
}
