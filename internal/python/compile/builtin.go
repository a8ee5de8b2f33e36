package compile

import (
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/number"
)

func defineBuiltins() {
	define("abs", "_", func(m *machine, a []value) value { return m.unary("abs", a[0]) })
	define("len", "_", of1((*machine).length))
	define("pow", "base exp", func(m *machine, a []value) value { return m.binary("**", a[0], a[1]) })
	define("divmod", "_ _", func(m *machine, a []value) value {
		if is[*object](m.snapshot(a[0])) || is[*object](m.snapshot(a[1])) {
			m.Refuse("divmod of an object")
		}
		return tuple{m.binary("//", a[0], a[1]), m.binary("%", a[0], a[1])}
	})
	define("round", "number ndigits?", (*machine).round)
	define("min", "* key= default=", func(m *machine, a []value) value { return m.extreme("<", a[0].(tuple), a[1], a[2]) })
	define("max", "* key= default=", func(m *machine, a []value) value { return m.extreme(">", a[0].(tuple), a[1], a[2]) })
	define("sum", "_ start?", func(m *machine, a []value) value { return m.builtinSum(a[0], orElse(a[1], m.int(0))) })
	define("any", "_", func(m *machine, a []value) value { return boolean(m.exists(a[0], m.truth)) })
	define("all", "_", func(m *machine, a []value) value {
		return boolean(m.Not(m.exists(a[0], func(item value) *graph.Node { return m.Not(m.truth(item)) })))
	})
	define("sorted", "_ key= reverse=", func(m *machine, a []value) value { return m.newList(m.sorted(a[0], a[1], a[2])) })
	define("repr", "_", func(m *machine, a []value) value { return m.format(a[0], "r", none{}) })
	define("setattr", "_ _ _", func(m *machine, a []value) value {
		m.setAttribute(a[0], m.string(a[1]), a[2])
		return none{}
	})
	define("slice", "_ _? _?", func(_ *machine, a []value) value {
		if a[1] == nil {
			return &slice{none{}, a[0], none{}}
		}
		return &slice{a[0], a[1], orElse(a[2], none{})}
	})
	define("hasattr", "_ _", func(m *machine, a []value) value { return m.hasAttribute(m.pick(a[0]), m.string(a[1])) })
	define("getattr", "_ _ _?", func(m *machine, a []value) value {
		if a[2] == nil {
			return m.attribute(a[0], m.string(a[1]))
		}
		return m.attributeOr(a[0], m.string(a[1]), itself, a[2])
	})
}

func orElse(v, otherwise value) value {
	if v == nil {
		return otherwise
	}
	return v
}

func (m *machine) string(v value) string {
	s, ok := m.pick(v).(string)
	if !ok {
		m.Refuse("a %s in place of a constant string", typeName(m.pick(v)))
	}
	return s
}

func (m *machine) round(a []value) value {
	x, ok := m.number(a[0])
	switch {
	case !ok || x.Kind == number.NumpyBool:
		panic(m.refusal("rounding a %s", typeName(m.pick(a[0]))))
	case given(a[1]):
		return m.RoundTo(x, m.count(a[1]))
	case x.Kind.IsFloat():
		return m.Whole(graph.Round, x, number.Int)
	}
	return m.Cast(x, number.Int)
}

// extreme is "min" or "max": the first item that no later one beats.
func (m *machine) extreme(beats string, args tuple, key, otherwise value) value {
	var items value = args
	if len(args) == 1 {
		items = m.unordered(args[0], key)
	} else if len(args) == 0 || otherwise != nil {
		m.Refuse("min or max with these arguments")
	}
	best := m.fold(m.over(items), unbound{}, func(best, item value) value {
		next := tuple{m.keyOf(key, item), item}
		return m.ifBound(best, func(best value) value {
			return m.choose(m.truth(m.compare(beats, next[0], best.(tuple)[0])), next, best)
		}, func() value { return next })
	})
	return m.ifBound(best, func(best value) value { return best.(tuple)[1] }, func() value {
		if otherwise == nil {
			m.fail("ValueError", "the iterable argument of min() or max() is empty")
		}
		return otherwise
	})
}
