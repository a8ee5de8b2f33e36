package compile

import (
	"github.com/ringfence/ringfence/internal/ir/graph"
)

// A complexNumber is Python's "complex". Both parts are floats.
type complexNumber struct{ re, im num }

// complex reads a complex number, or a Python number that stands for one.
func (m *machine) complex(v value) complexNumber {
	v = plain(m.pick(v))
	if z, ok := v.(complexNumber); ok {
		return z
	} else if !everyKind(v, isPython) {
		m.Refuse("a %s as a complex number", typeName(v))
	}
	return complexNumber{m.real(v), m.float(0)}
}

// bounded escapes where a complex number is so large that CPython's special cases may apply.
func (m *machine) bounded(z complexNumber) complexNumber {
	small := func(x num) *graph.Node { return m.Less(m.Unary("abs", x), m.float(1e150)) }
	m.Escape(m.Not(m.And(small(z.re), small(z.im))), "a complex number that is huge or not finite")
	return z
}

func (m *machine) complexBinary(op string, x, y complexNumber) value {
	// mix is p*q + r*s, or their difference.
	mix := func(p, q num, op string, r, s num) num { return m.Binary(op, m.Binary("*", p, q), m.Binary("*", r, s)) }
	switch op {
	case "+", "-":
		return complexNumber{m.Binary(op, x.re, y.re), m.Binary(op, x.im, y.im)}
	case "*":
		return complexNumber{mix(x.re, y.re, "-", x.im, y.im), mix(x.re, y.im, "+", x.im, y.re)}
	case "/":
		return m.complexQuotient(m.bounded(x), m.bounded(y))
	}
	panic(m.refusal("%s of a complex number", op))
}

// complexQuotient is Smith's division, which scales by the larger part of the divisor.
func (m *machine) complexQuotient(x, y complexNumber) value {
	m.Raise(m.Not(m.Or(m.Truth(y.re), m.Truth(y.im))), "ZeroDivisionError", "complex division by zero")
	wide := m.LessEq(m.Unary("abs", y.im), m.Unary("abs", y.re))
	large, small := m.Select(wide, y.re, y.im), m.Select(wide, y.im, y.re)
	ratio := m.Apply(graph.Div, small, large)
	scaled := func(x num) num { return m.Binary("*", x, ratio) }
	re := m.Select(wide, m.Binary("+", x.re, scaled(x.im)), m.Binary("+", scaled(x.re), x.im))
	im := m.Select(wide, m.Binary("-", x.im, scaled(x.re)), m.Binary("-", scaled(x.im), x.re))
	size := m.Binary("+", large, scaled(small))
	return complexNumber{m.Apply(graph.Div, re, size), m.Apply(graph.Div, im, size)}
}

func (m *machine) complexUnary(op string, z complexNumber) value {
	if op == "abs" {
		z = m.bounded(z)
		return m.hypot([]num{z.re, z.im})
	}
	return complexNumber{m.Unary(op, z.re), m.Unary(op, z.im)}
}

func (m *machine) fromPolar(length, angle num) value {
	return complexNumber{m.Binary("*", length, m.Apply(graph.Cos, angle)), m.Binary("*", length, m.Apply(graph.Sin, angle))}
}

func defineComplex() {
	library["cmath.pi"] = library["math.pi"]
	define("complex", "real imag?", func(m *machine, a []value) value {
		if a[1] == nil {
			return m.complex(a[0])
		}
		return complexNumber{m.real(a[0]), m.real(a[1])}
	})
	define("complex.conjugate", "_", func(m *machine, a []value) value {
		z := m.complex(a[0])
		return complexNumber{z.re, m.Unary("-", z.im)}
	})
	define("cmath.phase", "_", func(m *machine, a []value) value {
		z := m.bounded(m.complex(a[0]))
		angle := m.Apply(graph.Atan2, z.im, z.re)
		m.Escape(m.And(m.Truth(z.im), m.Less(m.Unary("abs", angle), m.float(1e-300))), "a phase that underflows")
		return angle
	})
	define("cmath.rect", "_ _", func(m *machine, a []value) value {
		polar := m.bounded(complexNumber{m.real(a[0]), m.real(a[1])})
		return m.fromPolar(polar.re, polar.im)
	})
	define("cmath.exp", "_", func(m *machine, a []value) value {
		z := m.bounded(m.complex(a[0]))
		m.Escape(m.Less(m.float(700), z.re), "a complex power that may overflow")
		return m.fromPolar(m.Apply(graph.Exp, z.re), z.im)
	})
}
