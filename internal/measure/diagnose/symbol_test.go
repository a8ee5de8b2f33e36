package diagnose

import (
	"math"
	"testing"

	"github.com/ringfence/ringfence/sim"
)

func TestConditionsSpellOutSymbols(t *testing.T) {
	inf := math.Inf(1)
	marks := sim.Layout{Coding: sim.Symbolic, Symbols: []any{".", "O", "X", "Y"}}
	winner := sim.Layout{Coding: sim.Mixed, Symbols: []any{nil}}
	for _, c := range []struct {
		leaf      sim.Layout
		low, high float64
		want      string
	}{
		{marks, 2, 2, `x == "X"`},
		{marks, -inf, 1, `x in (".", "O")`},
		{marks, 1, inf, `x != "."`},
		{winner, -inf, sim.FirstSymbol, "x == None"},
		{winner, 1, 1, "x == 1"},
		{winner, 1, inf, "(x != None and x >= 1)"},
		{winner, -inf, 0, "(x == None or x <= 0)"},
	} {
		if got := symbolTest(c.leaf, "x", c.low, c.high); got != c.want {
			t.Errorf("%v from %v to %v: %s, want %s", c.leaf.Symbols, c.low, c.high, got, c.want)
		}
	}
}
