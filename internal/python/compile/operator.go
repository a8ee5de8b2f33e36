package compile

import (
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/python/compile/number"
)

// specialNames gives the methods behind the operators that a model's classes may define.
var specialNames = map[string]string{
	"+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod", "**": "pow", "@": "matmul",
}

var unaryNames = map[string]string{"-": "__neg__", "+": "__pos__", "~": "__invert__", "abs": "__abs__"}

func isPython(k number.Kind) bool { return !k.IsNumpy() }

func (m *machine) unary(op string, v value) value {
	return m.split(func() value {
		switch x := plain(m.snapshot(v)).(type) {
		case num:
			return m.Unary(op, x)
		case complexNumber:
			return m.complexUnary(op, x)
		case *array:
			return m.elementwise(func(x []num) num { return m.Unary(op, x[0]) }, x)
		case *object:
			return m.invoke(m.special(x, unaryNames[op]))
		case none, tuple, *list:
			return m.fail("TypeError", "bad operand type for unary %s: '%s'", op, typeName(x))
		default:
			panic(m.refusal("%s of a %s", op, typeName(x)))
		}
	})
}

func (m *machine) binary(op string, x, y value) value {
	a, okA := whole(x)
	b, okB := whole(y)
	isFloat := func(k number.Kind) bool { return k == number.Float }
	// Beside a Python float, it makes no difference whether the other number is an int.
	if okA && okB && op != "@" && (is[num](x) && is[num](y) ||
		everyKind(x, isFloat) && everyKind(y, isPython) || everyKind(y, isFloat) && everyKind(x, isPython)) {
		return m.Binary(op, a, b)
	}
	return m.split(func() value {
		if some(x, is[*object]) || some(y, is[*object]) {
			return m.overloaded(op, m.pick(x), m.pick(y))
		}
		return m.operate(op, plain(m.snapshot(x)), plain(m.snapshot(y)))
	})
}

func (m *machine) overloaded(op string, x, y value) value {
	if o, ok := x.(*object); ok {
		return m.invoke(m.special(o, "__"+specialNames[op]+"__"), y)
	}
	if o, ok := y.(*object); ok && everyKind(x, isPython) {
		return m.invoke(m.special(o, "__r"+specialNames[op]+"__"), x)
	}
	panic(m.refusal("%s between a %s and a %s", op, typeName(x), typeName(y)))
}

// isNumpy reports whether v takes over an operator, and makes an array of the other operand.
func isNumpy(v value) bool {
	x, ok := v.(num)
	return ok && x.Kind.IsNumpy() || is[*array](v)
}

func isSequence(v value) bool { return is[tuple](v) || is[*list](v) }

func (m *machine) operate(op string, x, y value) value {
	switch {
	case op == "@":
		if is[*array](x) || is[*array](y) {
			return m.matmul(m.tensor(x), m.tensor(y))
		}
	case is[num](x) && is[num](y):
		return m.Binary(op, x.(num), y.(num))
	case is[complexNumber](x) || is[complexNumber](y):
		return m.complexBinary(op, m.complex(x), m.complex(y))
	case op == "*" && is[num](y) && (isSequence(x) || is[string](x)):
		return m.repeated(x, y.(num))
	case op == "*" && is[num](x) && (isSequence(y) || is[string](y)):
		return m.repeated(y, x.(num))
	case op == "%" && typeName(x) == "str":
		return m.percentFormat(x, y)
	case isNumpy(x) || isNumpy(y):
		return m.elementwise(func(x []num) num { return m.Binary(op, x[0], x[1]) }, x, y)
	case op == "+" && is[tuple](x) && is[tuple](y):
		return m.joined(x, y)
	case op == "+" && is[*list](x) && is[*list](y):
		return m.newList(m.joined(x.(*list).cell.Get(), y.(*list).cell.Get()))
	case op == "+" && typeName(x) == "str" && typeName(y) == "str":
		return m.concatenate(tuple{x, y})
	case is[*dict](x) && is[*dict](y):
		return m.combine(op, x.(*dict), y.(*dict))
	case op == "|" && (isType(x) && (isType(y) || is[none](y)) || is[none](x) && isType(y)):
		return &hint{tuple{typeOrNone(x), typeOrNone(y)}}
	case isBasic(x) && isBasic(y):
		return m.fail("TypeError", "unsupported operand type(s) for %s: '%s' and '%s'", op, typeName(x), typeName(y))
	}
	panic(m.refusal("%s between a %s and a %s", op, typeName(x), typeName(y)))
}

// isBasic reports whether v is of a type whose operators are all known here.
func isBasic(v value) bool {
	return everyKind(v, isPython) || is[none](v) || is[string](v) || isSequence(v)
}

func (m *machine) repeated(v value, times num) value {
	if times.Kind.IsNumpy() && !times.Kind.IsInt() {
		m.Refuse("a sequence times a %s", times.Kind)
	} else if times.Kind.IsFloat() {
		m.fail("TypeError", "can't multiply sequence by non-int of type 'float'")
	}
	n := min(max(m.count(times), 0), maxItems+1)
	if s, ok := v.(string); ok {
		m.allot(len(s) * n)
		return strings.Repeat(s, n)
	}
	items := m.items(v)
	m.allot(len(items) * n)
	return m.like(v, slices.Repeat(items, n))
}

// like returns items as a list if v is one, and as a tuple otherwise.
func (m *machine) like(v value, items tuple) value {
	if isDeque(v) {
		m.Refuse("this use of a deque")
	} else if is[*list](v) {
		return m.newList(items)
	}
	return items
}

// inPlace is an operator such as "+=", which changes a mutable operand.
func (m *machine) inPlace(op string, x, y value) value {
	if !some(x, func(v value) bool { return cellOf(v) != nil }) {
		return m.binary(op, x, y)
	}
	return m.split(func() value {
		switch x := m.pick(x).(type) {
		case *list:
			if some(y, isNumpy) {
				m.Refuse("%s= between a list and a NumPy value", op)
			} else if op == "+" {
				m.extend(x, y)
			} else {
				m.set(x.cell, m.collect(m.binary(op, x, y)))
			}
			return x
		case *array:
			m.updateArray(op, x, y)
			return x
		case *dict:
			result, ok := m.binary(op, x, m.pick(y)).(*dict)
			if !ok {
				m.Refuse("%s= on a %s", op, x.kind)
			} else if x.kind == "frozenset" {
				return result
			}
			m.set(x.cell, result.cell.Get())
			return x
		default:
			return m.binary(op, x, y)
		}
	})
}
