package compile

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ringfence/ringfence/internal/compile/flow"
	"github.com/ringfence/ringfence/internal/compile/number"
	"github.com/ringfence/ringfence/internal/graph"
)

func defineBuiltins() {
	define("abs", "_", func(m *machine, a []value) value { return m.unary("abs", a[0]) })
	define("len", "_", func(m *machine, a []value) value { return m.length(a[0]) })
	define("pow", "base exp", func(m *machine, a []value) value { return m.binary("**", a[0], a[1]) })
	define("divmod", "_ _", func(m *machine, a []value) value {
		return tuple{m.binary("//", a[0], a[1]), m.binary("%", a[0], a[1])}
	})
	define("round", "number ndigits?", (*machine).round)
	define("min", "* key= default=", func(m *machine, a []value) value { return m.extreme("<", a[0].(tuple), a[1], a[2]) })
	define("max", "* key= default=", func(m *machine, a []value) value { return m.extreme(">", a[0].(tuple), a[1], a[2]) })
	define("sum", "_ start?", func(m *machine, a []value) value { return m.total("+", a[0], orElse(a[1], m.int(0))) })
	define("any", "_", func(m *machine, a []value) value { return boolean(m.exists(a[0], m.truth)) })
	define("all", "_", func(m *machine, a []value) value {
		return boolean(m.Not(m.exists(a[0], func(item value) *graph.Node { return m.Not(m.truth(item)) })))
	})
	define("sorted", "_ key= reverse=", func(m *machine, a []value) value { return m.newList(m.sorted(a[0], a[1], a[2])) })
	define("print", "* sep= end= flush=", func(m *machine, a []value) value {
		for _, v := range a[0].(tuple) {
			m.str(v)
		}
		return none{}
	})
	define("repr", "_", func(m *machine, a []value) value { return m.format(a[0], "r", none{}) })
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
		m.Refuse("a name that is not a constant string")
	}
	return s
}

// total adds or multiplies in order. CPython compensates a sum of floats since 3.12, and this does not.
func (m *machine) total(op string, items, start value) value {
	if is[string](start) {
		m.Refuse("a sum of strings")
	}
	return m.fold(m.over(items), start, func(total, item value) value {
		if x, ok := item.(num); ok && op == "+" && x.Kind.IsFloat() && same(total, m.int(0)) && x.Node.Op == graph.Mul && x.Node.Args[0] == x.Node.Args[1] {
			return x // adding a square to zero changes no bit
		}
		return m.binary(op, total, item)
	})
}

func (m *machine) round(a []value) value {
	x, ok := m.number(a[0])
	switch {
	case !ok || x.Kind == number.NumpyBool:
		return m.refuse("rounding a %s", typeName(m.pick(a[0])))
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

func defineTypes() {
	define("float", "_?", func(m *machine, a []value) value {
		if s, ok := a[0].(string); ok {
			return m.parseFloat(s)
		}
		return m.real(orElse(a[0], m.int(0)))
	})
	define("int", "_?", func(m *machine, a []value) value { return m.Cast(m.scalar(orElse(a[0], m.int(0))), number.Int) })
	define("bool", "_?", func(m *machine, a []value) value { return boolean(m.truth(orNone(a[0]))) })
	define("str", "_?", func(m *machine, a []value) value { return m.str(orElse(a[0], "")) })
	define("tuple", "_?", func(m *machine, a []value) value { return m.collect(orElse(a[0], tuple{})) })
	define("list", "_?", func(m *machine, a []value) value { return m.newList(m.collect(orElse(a[0], tuple{}))) })
	for _, kind := range []string{"set", "frozenset"} {
		define(kind, "_?", func(m *machine, a []value) value { return m.newSet(kind, orElse(a[0], tuple{})) })
	}
	define("dict", "_? **", func(m *machine, a []value) value {
		d := m.newDict(m.pairsOf(orElse(a[0], tuple{})))
		for _, k := range a[1].([]keyword) {
			m.insert(d, k.name, k.value)
		}
		return d
	})
	define("float.is_integer", "_", func(m *machine, a []value) value {
		x := m.real(a[0])
		return boolean(m.And(m.IsFinite(x), m.Equal(x, m.Apply(graph.Trunc, x))))
	})
	define("isinstance", "_ _", func(m *machine, a []value) value {
		return boolean(m.where(a[0], func(v value) bool { return m.isInstance(v, m.pick(a[1])) }))
	})
	define("type", "_", func(m *machine, a []value) value {
		v := m.pick(a[0])
		if c := classOf(v); c != nil {
			return c
		} else if t := library[typeName(v)]; isType(t) {
			return t
		} else if is[none](v) {
			return noneType
		}
		return m.refuse("the type of a %s", typeName(v))
	})
	for name := range abstractTypes {
		if library[name] == nil {
			define(name, "", nil)
		}
	}
}

func (m *machine) parseFloat(s string) value {
	s = strings.ToLower(strings.TrimSpace(s))
	x, err := strconv.ParseFloat(s, 64)
	if err != nil && !math.IsInf(x, 0) || strings.ContainsAny(s, "x_") {
		m.Refuse("this string as a float")
	}
	return m.float(x)
}

var noneType = &builtin{name: "NoneType"}

// abstractTypes gives, for a type that has subtypes, the kinds of number that are instances of it.
var abstractTypes = map[string]func(number.Kind) bool{
	"int":              func(k number.Kind) bool { return k <= number.Int },
	"float":            func(k number.Kind) bool { return k == number.Float || k == number.Float64 },
	"numbers.Number":   func(k number.Kind) bool { return k != number.NumpyBool },
	"numbers.Real":     func(k number.Kind) bool { return k != number.NumpyBool },
	"numbers.Integral": func(k number.Kind) bool { return k == number.Bool || k.IsInt() },
	"numpy.generic":    number.Kind.IsNumpy,
	"numpy.number":     func(k number.Kind) bool { return k > number.NumpyBool },
	"numpy.integer":    func(k number.Kind) bool { return k.IsNumpy() && k.IsInt() },
	"numpy.floating":   func(k number.Kind) bool { return k.IsNumpy() && k.IsFloat() },
}

func isType(v value) bool {
	b, ok := v.(*builtin)
	if !ok {
		return is[*class](v) || is[*hint](v)
	}
	_, isKind := kindNamed(b.name)
	return isKind || b == noneType || abstractTypes[b.name] != nil ||
		slices.Contains([]string{"str", "tuple", "list", "dict", "set", "frozenset", "range", "numpy.ndarray"}, b.name)
}

func (m *machine) isInstance(v, t value) bool {
	defer m.descend()()
	switch t := t.(type) {
	case tuple:
		return slices.ContainsFunc(t, func(t value) bool { return m.isInstance(v, t) })
	case *hint:
		if t.union != nil {
			return slices.ContainsFunc(t.union, func(t value) bool { return is[none](t) && is[none](v) || !is[none](t) && m.isInstance(v, t) })
		}
	case *class:
		if t != namedTupleClass {
			return t == objectClass || classOf(v).inherits(t)
		}
	case *builtin:
		if x, ok := plain(v).(num); ok && abstractTypes[t.name] != nil {
			return abstractTypes[t.name](x.Kind)
		} else if isType(t) {
			return typeName(plain(v)) == t.name
		}
	}
	m.Refuse("isinstance with this type")
	return false
}

func defineIterators() {
	define("range", "_ _? _?", func(m *machine, a []value) value {
		if a[1] == nil {
			return &interval{m.int(0), m.integer(a[0]), 1}
		}
		r := &interval{m.integer(a[0]), m.integer(a[1]), m.count(orElse(a[2], m.int(1)))}
		if r.step == 0 {
			m.fail("ValueError", "range() arg 3 must not be zero")
		}
		return r
	})
	define("iter", "_", func(m *machine, a []value) value { return m.mapping(a[0], itself) })
	define("next", "_ _?", (*machine).next)
	define("enumerate", "iterable start?", func(m *machine, a []value) value {
		counter := m.newCell(m.integer(orElse(a[1], m.int(0))))
		return m.mapping(a[0], func(item value) value {
			i := counter.Value
			m.set(counter, m.binary("+", i, m.int(1)))
			return tuple{i, item}
		})
	})
	define("zip", "* strict=", func(m *machine, a []value) value { return m.zip(a[0].(tuple), m.flag(a[1])) })
	define("map", "_ _ *", func(m *machine, a []value) value {
		if more := a[2].(tuple); len(more) > 0 {
			return m.mapping(m.zip(m.concat(a[1:2], more), false), func(args value) value { return m.call(a[0], args.(tuple), nil) })
		}
		return m.mapping(a[1], func(item value) value { return m.invoke(a[0], item) })
	})
	define("filter", "_ _", func(m *machine, a []value) value {
		return m.pushing(func(yield func(value)) {
			m.iterate(a[1], func(item value) { m.flow.When(m.truth(m.keyOf(a[0], item)), func() { yield(item) }) })
		})
	})
	define("reversed", "_", func(m *machine, a []value) value {
		if v := m.pick(a[0]); is[*iterator](v) || is[*dict](v) {
			m.Refuse("reversing a %s", typeName(v))
		}
		n := len(m.items(a[0]))
		return m.pulling(func(i int) value {
			if i >= n {
				return nil
			} else if v := m.pick(a[0]); is[*interval](v) {
				return m.intervalItem(v.(*interval), m.int(n-1-i))
			}
			return itemAt(m.items(a[0]), n-1-i)
		})
	})
	define("itertools.product", "* repeat=", (*machine).product)
	define("functools.reduce", "_ _ _?", func(m *machine, a []value) value {
		total := m.fold(m.over(a[1]), orUnbound(a[2]), func(total, item value) value {
			return m.ifBound(total, func(total value) value { return m.invoke(a[0], total, item) }, func() value { return item })
		})
		return m.ifBound(total, itself, func() value { return m.fail("TypeError", "reduce() of empty iterable with no initial value") })
	})
}

func (m *machine) next(a []value) value {
	it, ok := m.pick(a[0]).(*iterator)
	if !ok {
		m.Refuse("next of a %s", typeName(m.pick(a[0])))
	}
	return m.flow.Block(func(found *flow.Join) value {
		m.iterate(it, func(item value) { m.flow.Leave(found, item) })
		if a[1] == nil { // inside a generator or "map", StopIteration does not act as an exception
			m.Escape(m.Graph.Bool(true), "an iterator that runs out")
		}
		return a[1]
	})
}

func (m *machine) zip(sources tuple, strict bool) value {
	cursors := make([]cursor, len(sources))
	for i, source := range sources {
		cursors[i] = m.pullable(source)
	}
	return m.pulling(func(i int) value {
		var row tuple
		for j, at := range cursors {
			item := at(i)
			if item == nil && strict && (j > 0 || slices.ContainsFunc(cursors[1:], func(at cursor) bool { return at(i) != nil })) {
				m.fail("ValueError", "zip() arguments have different lengths")
			} else if item == nil {
				return nil
			}
			row = append(row, item)
		}
		if m.Spend(len(row)); row == nil {
			return nil
		}
		return row
	})
}

func (m *machine) product(a []value) value {
	var pools []tuple
	for _, source := range a[0].(tuple) {
		pools = append(pools, m.items(source))
	}
	repeat := m.count(orElse(a[1], m.int(1)))
	if repeat < 0 || repeat > maxTurns {
		m.Refuse("a product repeated %d times", repeat)
	}
	rows := tuple{tuple{}}
	for _, pool := range slices.Repeat(pools, repeat) {
		m.allot(len(rows) * len(pool))
		var longer tuple
		for _, row := range rows {
			for _, item := range pool {
				longer = append(longer, m.concat(row.(tuple), tuple{item}))
			}
		}
		rows = longer
	}
	return m.mapping(rows, itself)
}
