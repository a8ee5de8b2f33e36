package compile

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/python/compile/number"
	"github.com/ringfence/ringfence/sim"
)

// symbol returns the Python value of a symbol; see [sim.Literal].
func (m *machine) symbol(s any) value {
	switch s := s.(type) {
	case []any:
		return tupleOf(s, m.symbol)
	case float64:
		if s == math.Trunc(s) {
			return m.Integer(int64(s))
		}
	}
	return m.literal(s)
}

// decode is [sim.Layout.Decode].
func (t *transition) decode(l sim.Layout, x num) (v value) {
	switch l.Coding {
	case sim.Plain:
		return x
	case sim.Boolean:
		return boolean(t.Truth(x))
	case sim.Mixed:
		v = x
	}
	symbols := tupleOf(l.Symbols, t.symbol)
	if l.Coding == sim.Symbolic && is[tuple](symbols[0]) {
		return t.entry(x, symbols)
	}
	for k, symbol := range slices.Backward(symbols) {
		v = t.Merge(t.Equal(x, t.int(l.Code(k))), symbol, orElse(v, symbol))
	}
	return v
}

// cells returns the values of the components of a leaf that is not plain.
func (t *transition) cells(l sim.Layout, v value, what string) tuple {
	if l.Form == sim.Scalar {
		return tuple{v}
	}
	return t.split(func() value {
		if v := t.snapshot(v); !isSequence(plain(v)) {
			t.Refuse("%s is a %s", what, typeName(v))
		}
		items := t.items(v)
		if len(items) != l.Size() {
			t.fail("ValueError", "%s has %d items, and should have %d", what, len(items), l.Size())
		}
		return items
	}).(tuple)
}

// encode returns the component that stands for a value, and raises where none does.
func (t *transition) encode(l sim.Layout, v value, what string) value {
	return t.split(func() value {
		v := plain(t.pick(v))
		if x, ok := v.(num); ok && l.Coding == sim.Mixed {
			t.Raise(t.LessEq(t.real(x), t.int(sim.FirstSymbol)), "ValueError", what+" holds a value that the world's never does")
			if x.Kind.IsFloat() {
				return t.real(x)
			}
			return t.Cast(x, number.Int)
		}
		if is[tuple](v) && isMove(v) {
			return t.encodeMove(l, v, what)
		}
		if !is[num](v) && !is[string](v) && !is[none](v) {
			t.Refuse("%s holds a %s", what, typeName(v))
		}
		if k := slices.IndexFunc(l.Symbols, func(s any) bool { return same(t.symbol(s), v) }); k >= 0 {
			return t.int(l.Code(k))
		}
		return t.fail("ValueError", "%s holds a value that the world's never does", what)
	})
}

// encodeMove is encode for a tuple, whose numbers may depend on the input.
func (t *transition) encodeMove(l sim.Layout, move value, what string) num {
	code, found := t.int(l.Code(0)), t.Graph.Bool(false)
	for k, symbol := range l.Symbols {
		equal := t.keysEqual(move, t.symbol(symbol))
		code, found = t.Select(equal, t.int(l.Code(k)), code), t.Or(found, equal)
	}
	t.Raise(t.Not(found), "ValueError", what+" holds a value that the world's never does")
	return code
}
