package compile

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/number"
)

func defineTypes() {
	define("float", "_?", func(m *machine, a []value) value {
		if s, ok := a[0].(string); ok {
			return m.parseFloat(s)
		}
		return m.real(orElse(a[0], m.int(0)))
	})
	define("int", "_?", func(m *machine, a []value) value {
		if some(a[0], is[string]) {
			if s, ok := m.pick(a[0]).(string); ok {
				return m.parseInt(s)
			}
		}
		return m.Cast(m.scalar(orElse(a[0], m.int(0))), number.Int)
	})
	define("bool", "_?", func(m *machine, a []value) value { return boolean(m.truth(orElse(a[0], none{}))) })
	define("str", "_?", func(m *machine, a []value) value { return m.str(orElse(a[0], "")) })
	define("tuple", "_?", func(m *machine, a []value) value { return m.collect(orElse(a[0], tuple{})) })
	define("list", "_?", func(m *machine, a []value) value { return m.newList(m.listed(orElse(a[0], tuple{}))) })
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
		panic(m.refusal("the type of a %s", typeName(v)))
	})
	for name := range abstractTypes {
		if library[name] == nil {
			define(name, "", nil)
		}
	}
}

func (m *machine) parseInt(s string) value {
	n, err := strconv.ParseInt(strings.Trim(s, " "), 10, 32)
	if err != nil {
		m.Escape(m.Graph.Bool(true), "int of this string")
	}
	return m.Integer(n)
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

// typeOrNone reads a member of a union, where None stands for its type.
func typeOrNone(v value) value {
	if is[none](v) {
		return noneType
	}
	return v
}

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
		oneOf(b.name, "str tuple list dict set frozenset range complex numpy.ndarray")
}

func (m *machine) isInstance(v, t value) bool {
	defer m.descend()()
	switch t := t.(type) {
	case tuple:
		return slices.ContainsFunc(t, func(t value) bool { return m.isInstance(v, t) })
	case *hint:
		if kinds := containers[t]; kinds != "" && (isBasic(v) || isNumpy(v)) {
			return oneOf(typeName(v), kinds)
		} else if t.union != nil {
			return m.isInstance(v, t.union)
		}
	case *class:
		if t != namedTupleClass {
			return t == objectClass || classOf(v).inherits(t)
		}
	case *builtin:
		if x, ok := plain(v).(num); ok && abstractTypes[t.name] != nil {
			return abstractTypes[t.name](x.Kind)
		} else if is[complexNumber](v) && t.name == "numbers.Number" {
			return true
		} else if isType(t) {
			return typeName(plain(v)) == t.name
		}
	}
	panic(m.refusal("isinstance with this type"))
}
