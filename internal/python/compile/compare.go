package compile

import (
	"cmp"
	"strings"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/number"
	"github.com/ringfence/ringfence/internal/python/syntax"
)

func (m *machine) truth(v value) *graph.Node {
	if x, ok := whole(v); ok {
		return m.Truth(x)
	}
	return m.condition(func() *graph.Node {
		switch v := plain(m.snapshot(v)).(type) {
		case num:
			return m.Truth(v)
		case none:
			return m.Graph.Bool(false)
		case string, tuple, *list, *dict, *view, *interval:
			if s := sparseOf(v); s != nil {
				return m.nonempty(s)
			}
			return m.Truth(m.length(v))
		case *array:
			if len(v.at) > 1 {
				m.fail("ValueError", "The truth value of an array with more than one element is ambiguous. Use a.any() or a.all()")
			} else if len(v.at) == 1 {
				return m.Truth(m.tensor(v).items[0])
			}
		case *object:
			if v.class.find("__bool__") != nil {
				return m.truth(m.invoke(m.special(v, "__bool__")))
			} else if v.class.find("__len__") != nil {
				return m.Truth(m.length(v))
			}
			return m.Graph.Bool(true)
		case *function, *method, *builtin, *iterator, *exception, *member, module, generator:
			return m.Graph.Bool(true)
		}
		panic(m.refusal("the truth of a %s", typeName(v)))
	})
}

func (m *machine) compare(op string, x, y value) value {
	switch op {
	case "is":
		return boolean(m.identical(x, y))
	case "is not":
		return boolean(m.Not(m.identical(x, y)))
	case "in":
		return boolean(m.contains(y, x))
	case "not in":
		return boolean(m.Not(m.contains(y, x)))
	}
	a, okA := whole(x)
	b, okB := whole(y)
	if okA && okB && (is[num](x) && is[num](y) || everyKind(x, isPython) && everyKind(y, isPython)) {
		return m.Compare(op, a, b)
	}
	return m.split(func() value {
		switch x, y := plain(m.snapshot(x)), plain(m.snapshot(y)); {
		case is[num](x) && is[num](y):
			return m.Compare(op, x.(num), y.(num))
		case is[*array](x) || is[*array](y) || isNumpy(x) && isArrayLike(y) || isNumpy(y) && isArrayLike(x):
			return m.elementwise(func(x []num) num { return m.Compare(op, x[0], x[1]) }, x, y)
		case op == "==":
			return boolean(m.equal(x, y))
		case op == "!=":
			return boolean(m.Not(m.equal(x, y)))
		default:
			return m.order(op, x, y)
		}
	})
}

func isArrayLike(v value) bool { return isSequence(v) || is[*interval](v) }

// identical is "is", for the objects whose identity Python defines.
func (m *machine) identical(x, y value) *graph.Node {
	if is[none](y) {
		return m.where(x, is[none])
	}
	return m.condition(func() *graph.Node {
		x, y := m.pick(x), m.pick(y)
		if typeName(x) != typeName(y) {
			return m.Graph.Bool(false)
		} else if m.tabling != noTables && isFrozen(x) && isFrozen(y) && !same(x, y) {
			m.Refuse("'is' between objects that two places keep between steps") // one may be a copy of the other
		}
		switch x := x.(type) {
		case num:
			if x.Kind.IsBool() {
				return m.Compare("==", x, y.(num)).Node
			}
		case none, *list, *dict, *object, *member, *class, *function, *builtin:
			return m.Graph.Bool(same(x, y))
		}
		panic(m.refusal("'is' between two values of type %s", typeName(x)))
	})
}

// equal is "==" for anything but two numbers and NumPy's values.
func (m *machine) equal(x, y value) *graph.Node {
	switch {
	case is[text](x) || is[text](y) || is[*hint](x) || is[*hint](y) || is[*view](x) || is[*view](y):
	case is[complexNumber](x) || is[complexNumber](y), is[*labels](x) || is[*labels](y), is[opaque](x) || is[opaque](y):
	case is[*places](x) || is[*places](y):
	case classOf(x).find("__eq__") != nil || classOf(y).find("__eq__") != nil:
	case is[dtype](x) || is[dtype](y):
		return m.Graph.Bool(m.kindOf(x) == m.kindOf(y))
	case is[*dict](x) && is[*dict](y):
		return m.dictsEqual(x.(*dict), y.(*dict))
	case typeName(x) != typeName(y):
		return m.Graph.Bool(false)
	case sparseOf(x) != nil && m.length(y).Hi == 0:
		return m.Not(m.truth(x))
	case isSequence(x):
		return m.allEqual(m.items(x), m.items(y))
	case is[*object](x) && is[*object](y) && !same(x, y):
		return m.objectsEqual(x.(*object), y.(*object))
	case is[string](x), is[syntax.Bytes](x), is[none](x), is[*member](x), is[*class](x), is[*builtin](x), is[*function](x):
		return m.Graph.Bool(same(x, y))
	case is[*object](x) && x.(*object).class.kind == plainClass:
		return m.Graph.Bool(same(x, y))
	}
	panic(m.refusal("== between a %s and a %s", typeName(x), typeName(y)))
}

func (m *machine) allEqual(xs, ys tuple) *graph.Node {
	cond := m.Graph.Bool(len(xs) == len(ys))
	for i := 0; i < len(xs) && cond != m.Graph.Bool(false); i++ {
		cond = m.both(cond, func() *graph.Node { return m.itemsEqual(xs[i], ys[i]) })
	}
	return cond
}

// itemsEqual is how containers compare: an object equals itself, even a NaN or an array.
func (m *machine) itemsEqual(x, y value) *graph.Node {
	defer m.descend()()
	a, okA := whole(x)
	b, okB := whole(y)
	switch {
	case okA && okB && a.NaN && b.NaN:
		m.Escape(m.And(m.IsNaN(a), m.IsNaN(b)), "two NaNs compared in a container")
	case is[string](x) && is[string](y):
		return m.Graph.Bool(x == y)
	case is[tuple](x) && is[tuple](y):
		return m.allEqual(x.(tuple), y.(tuple))
	case !okA && !okB:
		return m.condition(func() *graph.Node {
			if x, y := m.pick(x), m.pick(y); is[num](x) && is[num](y) {
				return m.itemsEqual(x, y)
			} else if !same(x, y) || is[text](x) || is[complexNumber](x) {
				return m.truth(m.compare("==", x, y))
			}
			return m.Graph.Bool(true)
		})
	}
	return m.truth(m.compare("==", x, y))
}

// order is "<", "<=", ">" or ">=" for anything but numbers and arrays.
func (m *machine) order(op string, x, y value) value {
	byDifference := func(d int) value { return m.Compare(op, m.int(d), m.int(0)) }
	switch {
	case is[string](x) && is[string](y):
		return byDifference(cmp.Compare(x.(string), y.(string)))
	case isSequence(x) && typeName(x) == typeName(y):
		xs, ys := m.items(x), m.items(y)
		var from func(i int) value
		from = func(i int) value {
			defer m.descend()()
			if i == min(len(xs), len(ys)) {
				return byDifference(len(xs) - len(ys))
			}
			return m.flow.Branch(m.itemsEqual(xs[i], ys[i]),
				func() value { return from(i + 1) }, func() value { return m.compare(op, xs[i], ys[i]) })
		}
		return from(0)
	case isBasic(x) && isBasic(y):
		return m.fail("TypeError", "'%s' not supported between instances of '%s' and '%s'", op, typeName(x), typeName(y))
	}
	panic(m.refusal("%s between a %s and a %s", op, typeName(x), typeName(y)))
}

func (m *machine) contains(container, item value) *graph.Node {
	return m.condition(func() *graph.Node {
		c := plain(m.snapshot(container))
		if v, ok := c.(*view); ok && v.part == "keys" {
			c = v.dict
		}
		switch c := c.(type) {
		case *dict:
			entries, _ := c.cell.Get().(tuple)
			if l := m.locate(entries, entryKey, item); l != nil {
				return l.found
			}
			return m.hasKey(c, item)
		case tuple, *list:
			items, _ := contents(c)
			if l := m.locate(items, itself, item); l != nil {
				return l.found
			}
		case *interval:
			if x, ok := m.number(item); ok && !x.Kind.IsFloat() {
				return m.inInterval(c, m.Cast(x, number.Int))
			}
		case *places:
			if _, isNumber := whole(item); !isNumber || is[*array](c.items[0]) {
				m.Refuse("looking in an array whose length depends on the input")
			}
		case *array:
			return m.anyOf(m.compare("==", c, item))
		case string:
			if part, ok := plain(m.pick(item)).(string); ok {
				m.Spend(len(c) / 8)
				return m.Graph.Bool(strings.Contains(c, part))
			}
			m.Refuse("looking for a %s in a string", typeName(item))
		case *object:
			if c.class.find("__contains__") != nil {
				return m.truth(m.invoke(m.special(c, "__contains__"), item))
			}
		case syntax.Bytes:
			if part, ok := m.pick(item).(syntax.Bytes); ok {
				return m.Graph.Bool(strings.Contains(string(c), string(part)))
			}
		}
		return m.exists(container, func(other value) *graph.Node { return m.itemsEqual(other, item) })
	})
}
