package compile

import (
	"math"
	"strings"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/number"
)

// The functions that "math" and NumPy share, by their names in "math".
var (
	unaryFunctions = map[string]graph.Op{
		"sqrt": graph.Sqrt, "fabs": graph.Abs, "exp": graph.Exp, "expm1": graph.Expm1,
		"log": graph.Log, "log1p": graph.Log1p, "log2": graph.Log2, "log10": graph.Log10,
		"sin": graph.Sin, "cos": graph.Cos, "tan": graph.Tan, "asin": graph.Asin, "acos": graph.Acos, "atan": graph.Atan,
		"sinh": graph.Sinh, "cosh": graph.Cosh, "tanh": graph.Tanh,
	}
	binaryFunctions = map[string]graph.Op{"atan2": graph.Atan2, "copysign": graph.CopySign, "fmod": graph.Fmod, "hypot": graph.Hypot}
	roundings       = map[string]graph.Op{"floor": graph.Floor, "ceil": graph.Ceil, "trunc": graph.Trunc}
	predicates      = map[string]func(number.Arith, num) *graph.Node{
		"isnan": number.Arith.IsNaN, "isinf": number.Arith.IsInf, "isfinite": number.Arith.IsFinite,
	}
	angleUnits = map[string]float64{"radians": math.Pi / 180, "degrees": 180 / math.Pi}
)

func defineMath() {
	for name, x := range map[string]float64{"pi": math.Pi, "e": math.E, "inf": math.Inf(1), "nan": math.NaN()} {
		library["math."+name], library["numpy."+name] = constant{number.Float, x}, constant{number.Float, x}
	}
	library["math.tau"] = constant{number.Float, 2 * math.Pi}
	for name, op := range unaryFunctions {
		define("math."+name, "_", func(m *machine, a []value) value { return m.Math(op, m.real(a[0])) })
	}
	for name, op := range binaryFunctions {
		define("math."+name, "_ _", func(m *machine, a []value) value { return m.Math(op, m.real(a[0]), m.real(a[1])) })
	}
	for name, op := range roundings {
		define("math."+name, "_", func(m *machine, a []value) value {
			x := m.scalar(a[0])
			if op == graph.Trunc && x.Kind.IsNumpy() && x.Kind != number.Float64 {
				m.Refuse("math.trunc of a %s", x.Kind)
			} else if x.Kind.IsFloat() {
				return m.Whole(op, x, number.Int)
			}
			return m.Cast(x, number.Int)
		})
	}
	for name, test := range predicates {
		define("math."+name, "_", func(m *machine, a []value) value { return boolean(test(m.Arith, m.real(a[0]))) })
	}
	for name, factor := range angleUnits {
		define("math."+name, "_", func(m *machine, a []value) value { return m.Binary("*", m.real(a[0]), m.float(factor)) })
	}
	define("math.pow", "_ _", func(m *machine, a []value) value { return m.Math(graph.Pow, m.real(a[0]), m.real(a[1])) })
	define("math.log", "_ _?", func(m *machine, a []value) value {
		if a[1] == nil {
			return m.Math(graph.Log, m.real(a[0]))
		}
		return m.Binary("/", m.Math(graph.Log, m.real(a[0])), m.Math(graph.Log, m.real(a[1])))
	})
	define("math.hypot", "*", func(m *machine, a []value) value { return m.hypot(m.reals(a[0])) })
	define("math.dist", "_ _", func(m *machine, a []value) value {
		from, to := m.items(a[0]), m.items(a[1])
		if len(from) != len(to) {
			m.fail("ValueError", "both points must have the same number of dimensions")
		}
		p, q := m.reals(from), m.reals(to)
		for i := range p {
			p[i] = m.Binary("-", p[i], q[i])
		}
		return m.hypot(p)
	})
	define("math.prod", "_ start=", func(m *machine, a []value) value { return m.multiplied(a[0], orElse(a[1], m.int(1))) })
	define("math.fsum", "_", (*machine).exactSum)
	define("math.modf", "_", func(m *machine, a []value) value {
		x := m.real(a[0])
		whole := m.Apply(graph.Trunc, x)
		fraction := m.Select(m.IsInf(x), m.float(0), m.Binary("-", x, whole))
		return tuple{m.Apply(graph.CopySign, fraction, x), whole}
	})
	define("math.remainder", "_ _", (*machine).remainder)
	define("math.factorial", "_", func(m *machine, a []value) value {
		n := m.count(a[0])
		if n < 0 {
			m.fail("ValueError", "factorial() not defined for negative values")
		}
		return m.multiplied(&interval{m.int(1), m.int(n + 1), 1}, m.int(1))
	})
	library["sys.float_info"] = module("sys.float_info")
	for name, x := range map[string]float64{"epsilon": 0x1p-52, "max": math.MaxFloat64, "min": 0x1p-1022} {
		library["sys.float_info."+name] = constant{number.Float, x}
	}
	define("math.isclose", "a b rel_tol= abs_tol=", (*machine).isClose)
}

func (m *machine) reals(v value) (xs []num) {
	for _, item := range m.items(v) {
		xs = append(xs, m.real(item))
	}
	return xs
}

func (m *machine) multiplied(items, start value) value {
	return m.fold(m.over(items), start, func(total, item value) value { return m.binary("*", total, item) })
}

// remainder is "math.remainder". Each step is exact.
func (m *machine) remainder(a []value) value {
	x, y := m.real(a[0]), m.Unary("abs", m.real(a[1]))
	twice := m.Binary("+", y, y)
	m.Escape(m.Not(m.IsFinite(twice)), "a math.remainder by a number that is not finite")
	rest := m.Math(graph.Fmod, m.Unary("abs", x), twice)
	less := m.Binary("-", rest, y)
	past := m.Select(m.LessEq(y, m.Binary("+", less, less)), m.Binary("-", less, y), less)
	rest = m.Select(m.Less(y, m.Binary("+", rest, rest)), past, rest)
	return m.Binary("*", m.Apply(graph.CopySign, m.float(1), x), rest)
}

func (m *machine) hypot(xs []num) num {
	const most = 1000
	switch {
	case len(xs) == 0:
		return m.float(0)
	case len(xs) == 1:
		return m.Unary("abs", xs[0])
	case len(xs) > most:
		m.Refuse("a norm of more than %d numbers", most)
	}
	m.Spend(len(xs) * len(xs) / 8)
	return m.Apply(graph.Hypot, xs...)
}

func (m *machine) isClose(a []value) value {
	x, y := m.real(a[0]), m.real(a[1])
	relative, absolute := m.real(orElse(a[2], m.float(1e-9))), m.real(orElse(a[3], m.float(0)))
	m.Raise(m.Or(m.Less(relative, m.float(0)), m.Less(absolute, m.float(0))), "ValueError", "tolerances must be non-negative")
	distance := m.Unary("abs", m.Binary("-", y, x))
	within := func(of num) *graph.Node { return m.LessEq(distance, m.Unary("abs", m.Binary("*", relative, of))) }
	near := m.Or(m.Or(within(x), within(y)), m.LessEq(distance, absolute))
	return boolean(m.Or(m.Equal(x, y), m.And(m.IsFinite(x), m.IsFinite(y), near)))
}

// importMath is "from math import *". A function that the library lacks is refused when it is called.
func (f *frame) importMath() {
	for name := range strings.FieldsSeq(`acos acosh asin asinh atan atan2 atanh cbrt ceil comb copysign cos cosh degrees dist e
		erf erfc exp exp2 expm1 fabs factorial floor fma fmod frexp fsum gamma gcd hypot inf isclose isfinite isinf isnan isqrt
		lcm ldexp lgamma log log10 log1p log2 modf nan nextafter perm pi pow prod radians remainder sin sinh sqrt sumprod
		tan tanh tau trunc ulp`) {
		f.store(name, orElse(f.builtinNamed("math."+name), &builtin{name: "math." + name}))
	}
}
