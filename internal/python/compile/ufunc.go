package compile

import (
	"math"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/number"
)

// ufunc defines an elementwise function of so many operands, under each of several names.
func ufunc(names string, operands int, f func(m *machine, x []num) num) {
	for name := range strings.FieldsSeq(names) {
		define("numpy."+name, "_ _ _"[:2*operands-1], func(m *machine, a []value) value {
			return m.elementwise(func(x []num) num { return f(m, x) }, a...)
		})
	}
}

func numpyBool(cond *graph.Node) num { return number.Condition(number.NumpyBool, cond) }

func defineUfuncs() {
	for operands, functions := range []map[string]graph.Op{1: unaryFunctions, 2: binaryFunctions} {
		for name, op := range functions {
			if name[0] == 'a' {
				name += " arc" + name[1:]
			}
			ufunc(name, operands, func(m *machine, x []num) num {
				if op == graph.Fmod && !number.Promote(x[0].Kind, x[1].Kind).IsFloat() {
					m.Refuse("numpy.fmod of integers")
				}
				return m.Numpy(op, x...)
			})
		}
	}
	for name, op := range roundings {
		ufunc(name, 1, func(m *machine, x []num) num {
			if !x[0].Kind.IsFloat() {
				m.Refuse("numpy.%s of an integer, which depends on the version of NumPy", name)
			}
			return m.Numpy(op, x[0])
		})
	}
	for name, test := range predicates {
		ufunc(name, 1, func(m *machine, x []num) num { return numpyBool(test(m.Arith, m.real(x[0]))) })
	}
	for name, alias := range map[string]string{"radians": "deg2rad", "degrees": "rad2deg"} {
		ufunc(name+" "+alias, 1, func(m *machine, x []num) num {
			return m.Binary("*", m.Cast(x[0], m.Inexact(x...)), m.float(angleUnits[name]))
		})
	}
	for op, names := range map[string]string{
		"+": "add", "-": "subtract", "*": "multiply", "/": "divide true_divide",
		"//": "floor_divide", "%": "mod remainder", "**": "power",
	} {
		ufunc(names, 2, func(m *machine, x []num) num { return m.Binary(op, x[0], x[1]) })
	}
	for op, name := range map[string]string{
		"<": "less", "<=": "less_equal", ">": "greater", ">=": "greater_equal", "==": "equal", "!=": "not_equal",
	} {
		ufunc(name, 2, func(m *machine, x []num) num { return m.Compare(op, x[0], x[1]) })
	}
	for op, name := range map[string]string{"&": "logical_and", "|": "logical_or", "^": "logical_xor"} {
		ufunc(name, 2, func(m *machine, x []num) num { return m.Binary(op, numpyBool(m.Truth(x[0])), numpyBool(m.Truth(x[1]))) })
	}
	ufunc("logical_not", 1, func(m *machine, x []num) num { return numpyBool(m.Not(m.Truth(x[0]))) })
	ufunc("rint", 1, func(m *machine, x []num) num { return m.Numpy(graph.Round, x[0]) })
	ufunc("abs absolute", 1, func(m *machine, x []num) num { return m.Unary("abs", x[0]) })
	ufunc("negative", 1, func(m *machine, x []num) num { return m.Unary("-", x[0]) })
	ufunc("sign", 1, func(m *machine, x []num) num { return m.Sign(x[0]) })
	ufunc("square", 1, func(m *machine, x []num) num { m.Inexact(x...); return m.Binary("*", x[0], x[0]) })
	ufunc("minimum", 2, func(m *machine, x []num) num { return m.Extreme(graph.Min, x[0], x[1]) })
	ufunc("maximum", 2, func(m *machine, x []num) num { return m.Extreme(graph.Max, x[0], x[1]) })
	define("numpy.clip", "a a_min? a_max? min= max=", func(m *machine, a []value) value {
		if (a[1] != nil || a[2] != nil) && (a[1] == nil || a[2] == nil || a[3] != nil || a[4] != nil) {
			m.Refuse("numpy.clip with these bounds")
		}
		return m.clip([]value{a[0], orElse(a[1], orElse(a[3], none{})), orElse(a[2], orElse(a[4], none{}))})
	})
	define("numpy.nan_to_num", "x nan= posinf= neginf=", (*machine).finite)
	define("numpy.isin", "_ _", func(m *machine, a []value) value {
		among := m.flatten(a[1])
		return m.asArray(m.elementwise(func(x []num) num {
			return numpyBool(m.anyOf(m.compare("==", among, x[0])))
		}, m.asArray(a[0], nil)), nil)
	})
	define("numpy.where", "_ _? _?", func(m *machine, a []value) value {
		if a[1] == nil {
			return m.nonzeroByAxis(a[0])
		} else if a[2] == nil {
			m.Refuse("numpy.where with two arguments")
		}
		return m.asArray(m.elementwise(func(x []num) num {
			k := number.Promote(x[1].Kind, x[2].Kind).Numpy()
			return m.Select(m.Truth(x[0]), m.Cast(x[1], k), m.Cast(x[2], k))
		}, m.asArray(a[0], nil), a[1], a[2]), nil)
	})
	for _, name := range []string{"numpy.round", "numpy.around"} {
		define(name, "a decimals?", func(m *machine, a []value) value {
			digits := m.count(orElse(a[1], m.int(0)))
			if t := m.tensor(a[0]); len(t.shape) > 0 && !t.kind.IsFloat() {
				m.Refuse("rounding an array of integers, which may or may not copy it")
			}
			return m.elementwise(func(x []num) num { return m.RoundTo(x[0], digits) }, a[0])
		})
	}
	define("numpy.isclose", "a b rtol? atol?", (*machine).areClose)
	define("numpy.allclose", "a b rtol? atol?", func(m *machine, a []value) value { return boolean(m.allOf(m.areClose(a))) })
	define("numpy.array_equal", "_ _", func(m *machine, a []value) value {
		return m.catching("ValueError", m.bool(false), func() value { // a ragged list equals nothing
			x, y := m.copyArray(a[0], nil), m.copyArray(a[1], nil)
			if !slices.Equal(x.shape, y.shape) {
				return m.bool(false)
			}
			return boolean(m.allOf(m.compare("==", x, y)))
		})
	})
}

// finite is "nan_to_num".
func (m *machine) finite(a []value) value {
	return m.elementwise(func(xs []num) num {
		x, largest := xs[0], math.MaxFloat64
		if !x.Kind.IsFloat() {
			return x
		} else if x.Kind == number.Float32 {
			largest = math.MaxFloat32
		}
		instead := func(v value, otherwise float64) num { return m.Cast(m.real(orElse(v, m.float(otherwise))), x.Kind) }
		bound := m.Select(m.Less(x, m.float(0)), instead(a[3], -largest), instead(a[2], largest))
		return m.Select(m.IsNaN(x), instead(a[1], 0), m.Select(m.IsInf(x), bound, x))
	}, a[0])
}

func (m *machine) clip(a []value) value {
	operands, ops := []value{m.result(m.tensorOf(a[0], nil))}, []graph.Op{}
	for i, op := range []graph.Op{graph.Max, graph.Min} {
		if !every(a[i+1], is[none]) {
			operands, ops = append(operands, a[i+1]), append(ops, op)
		}
	}
	if len(ops) == 0 {
		m.Refuse("numpy.clip with no bounds")
	}
	return m.elementwise(func(x []num) num {
		clipped := m.Cast(x[0], number.Promote(number.Promote(x[0].Kind, x[1].Kind), number.Promote(x[0].Kind, x[len(x)-1].Kind)))
		for i, op := range ops {
			clipped = m.Extreme(op, clipped, x[i+1])
		}
		return clipped
	}, operands...)
}

func (m *machine) areClose(a []value) value {
	relative, absolute := m.real(orElse(a[2], m.float(1e-5))), m.real(orElse(a[3], m.float(1e-8)))
	if m.tensor(a[0]).kind == number.Float32 || m.tensor(a[1]).kind == number.Float32 {
		m.Refuse("numpy.isclose in float32")
	}
	return m.elementwise(func(xs []num) num {
		x, y := m.real(xs[0]), m.real(xs[1])
		bound := m.Binary("+", absolute, m.Binary("*", relative, m.Unary("abs", y)))
		return numpyBool(m.Or(m.And(m.LessEq(m.Unary("abs", m.Binary("-", x, y)), bound), m.IsFinite(y)), m.Equal(x, y)))
	}, a[0], a[1])
}
