package compile

import (
	"math"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/python/compile/number"
)

// kindNamed returns the kind of number that a type's full name means.
func kindNamed(name string) (number.Kind, bool) {
	for k := range number.Float64 + 1 {
		if k.String() == name {
			return k, true
		}
	}
	return 0, false
}

// kindOf reads a "dtype" argument.
func (m *machine) kindOf(v value) number.Kind {
	name := ""
	switch v := m.pick(v).(type) {
	case dtype:
		return number.Kind(v)
	case *builtin:
		name = v.name
	case string:
		name = v
		if strings.ContainsAny(v, "368") {
			name = "numpy." + v
		}
	}
	k, ok := kindNamed(name)
	if !ok {
		m.Refuse("this dtype")
	}
	return k.Numpy()
}

// strictCount reads a length or an axis. NumPy's functions differ on what else they take for one.
func (m *machine) strictCount(v value) int {
	if x, ok := m.number(v); !ok || !x.Kind.IsInt() {
		m.Refuse("a %s as a length or an axis", typeName(m.pick(v)))
	}
	return m.count(v)
}

func (m *machine) shapeOf(v value) (shape []int) {
	if _, ok := m.number(v); ok {
		v = tuple{v}
	}
	for _, n := range m.items(v) {
		shape = append(shape, m.strictCount(n))
	}
	if len(shape) > maxDimensions || slices.ContainsFunc(shape, func(n int) bool { return n > maxItems }) {
		m.Refuse("an array of this shape")
	}
	return shape
}

func (m *machine) ints(ns []int) tuple { return tupleOf(ns, m.int) }

// asArray is "numpy.asarray": the array itself, if it has the right kind.
func (m *machine) asArray(v, kind value) *array {
	if some(v, is[*array]) {
		if a, ok := m.pick(v).(*array); ok && (!given(kind) || m.kindOf(kind) == a.kind) {
			return a
		}
	}
	return m.copyArray(v, kind)
}

func (m *machine) filled(size, x, kind value) value {
	shape, t := m.shapeOf(size), m.tensorOf(x, kind)
	if len(t.shape) > 0 || slices.ContainsFunc(shape, func(n int) bool { return n < 0 }) {
		m.Refuse("filling an array in this way")
	}
	m.allot(sizeOf(shape))
	return m.newArray(tensor{slices.Repeat(t.items, sizeOf(shape)), shape, t.kind})
}

// arrayAttribute serves NumPy's scalars too.
func (m *machine) arrayAttribute(v value, name string) value {
	switch name {
	case "shape":
		return m.ints(m.asArray(v, nil).shape)
	case "ndim":
		return m.int(len(m.asArray(v, nil).shape))
	case "size":
		return m.int(len(m.asArray(v, nil).at))
	case "dtype":
		return dtype(m.asArray(v, nil).kind)
	case "T":
		if a, ok := v.(*array); ok {
			return m.transpose(a)
		}
		return v
	}
	b := library["numpy.ndarray."+name]
	if oneOf(name, "sum prod mean min max any all argmin argmax round ravel clip std var") ||
		is[*array](v) && oneOf(name, "dot copy squeeze transpose cumsum diagonal trace nonzero") {
		b = library["numpy."+name]
	}
	if x, ok := v.(num); ok && name == "copy" {
		return &builtin{name, "", func(*machine, []value) value { return x }}
	} else if b == nil {
		return nil
	}
	return &method{v, b}
}

func defineArrays() {
	for k := number.NumpyBool; k <= number.Float64; k++ {
		define(k.String(), "_", func(m *machine, a []value) value {
			if x := m.asArray(a[0], dtype(k)); len(x.shape) > 0 {
				return x
			}
			return m.result(m.tensorOf(a[0], dtype(k)))
		})
	}
	for alias, name := range map[string]string{"bool_": "bool", "double": "float64", "single": "float32", "int_": "int64"} {
		library["numpy."+alias] = library["numpy."+name]
	}
	library["numpy.newaxis"] = none{}
	define("numpy.ndarray", "", nil)
	define("numpy.dtype", "_", func(m *machine, a []value) value { return dtype(m.kindOf(a[0])) })
	define("numpy.can_cast", "_ _", func(m *machine, a []value) value {
		return m.bool(number.Promote(m.kindOf(a[0]), m.kindOf(a[1])) == m.kindOf(a[1]))
	})
	define("numpy.issubdtype", "_ _", func(m *machine, a []value) value {
		if b, ok := a[1].(*builtin); ok && strings.HasPrefix(b.name, "numpy.") && abstractTypes[b.name] != nil {
			return m.bool(abstractTypes[b.name](m.kindOf(a[0])))
		}
		return m.bool(m.kindOf(a[0]) == m.kindOf(a[1]))
	})
	define("numpy.finfo", "_", func(m *machine, a []value) value { return module("numpy.finfo(" + m.kindOf(a[0]).String() + ")") })
	for _, eps := range []constant{{number.Float32, 0x1p-23}, {number.Float64, 0x1p-52}} {
		library["numpy.finfo("+eps.kind.String()+").eps"] = eps
	}
	for _, most := range []constant{{number.Float32, math.MaxFloat32}, {number.Float64, math.MaxFloat64}} {
		library["numpy.finfo("+most.kind.String()+").max"] = most
		library["numpy.finfo("+most.kind.String()+").min"] = constant{most.kind, -most.value}
	}
	define("numpy.isscalar", "_", func(m *machine, a []value) value {
		v := plain(m.pick(a[0]))
		return m.bool(is[num](v) || is[complexNumber](v) || typeName(v) == "str")
	})
	for _, name := range []string{"shape", "ndim", "size"} {
		define("numpy."+name, "_", func(m *machine, a []value) value { return m.arrayAttribute(m.asArray(a[0], nil), name) })
	}
	defineConstructors()
	defineShapes()
	defineGrids()
	define("numpy.ndarray.astype", "_ dtype copy=", func(m *machine, a []value) value {
		if is[num](a[0]) {
			return m.result(m.tensorOf(a[0], a[1]))
		} else if a[2] != nil && !m.flag(a[2]) {
			return m.asArray(a[0], a[1])
		}
		return m.copyArray(a[0], a[1])
	})
	define("numpy.ndarray.fill", "_ _", func(m *machine, a []value) value {
		m.setIndex(a[0], &slice{none{}, none{}, none{}}, m.scalar(a[1]))
		return none{}
	})
	define("numpy.argwhere", "_", func(m *machine, a []value) value {
		rows, _ := m.nonzero(a[0])
		return rows
	})
	define("numpy.nonzero", "_", of1((*machine).nonzeroByAxis))
	define("numpy.flatnonzero", "_", func(m *machine, a []value) value { return m.nonzeroByAxis(m.flatten(a[0]))[0] })
	define("numpy.ndarray.tolist", "_", func(m *machine, a []value) value {
		nested := func(v value) value { return m.nested(m.tensor(v)) }
		if p, ok := a[0].(*places); ok {
			return m.asList(p.each(nested))
		}
		return nested(a[0])
	})
	define("numpy.ndarray.item", "_", func(m *machine, a []value) value {
		t := m.tensor(a[0])
		if len(t.items) != 1 {
			m.fail("ValueError", "can only convert an array of size 1 to a Python scalar")
		}
		return t.items[0].As(t.kind.Python())
	})
}

func defineConstructors() {
	define("numpy.array", "object dtype? copy=", func(m *machine, a []value) value {
		if a[2] != nil && !m.flag(a[2]) {
			m.Refuse("numpy.array that may not copy")
		}
		return m.copyArray(a[0], a[1])
	})
	define("numpy.copy", "_", func(m *machine, a []value) value { return m.copyArray(a[0], nil) })
	define("numpy.asarray", "a dtype?", of2((*machine).asArray))
	like := func(m *machine, model, x, kind value) value {
		t := m.tensorOf(model, kind)
		return m.filled(m.ints(t.shape), x, dtype(t.kind))
	}
	for name, x := range map[string]float64{"zeros": 0, "ones": 1} {
		define("numpy."+name, "shape dtype?", func(m *machine, a []value) value { return m.filled(a[0], m.float(x), a[1]) })
		define("numpy."+name+"_like", "a dtype?", func(m *machine, a []value) value { return like(m, a[0], m.float(x), a[1]) })
	}
	define("numpy.empty", "shape dtype?", func(m *machine, a []value) value {
		t := m.tensor(m.filled(a[0], m.float(0), a[1]))
		for i := range t.items { // whatever was in memory is as good as a draw
			t.items[i] = m.draw(t.kind, number.Anything())
		}
		if t.kind != number.Float64 && t.kind != number.Float32 {
			m.Refuse("numpy.empty of anything but floats")
		}
		return m.newArray(t)
	})
	define("numpy.full", "shape fill_value dtype?", func(m *machine, a []value) value { return m.filled(a[0], a[1], a[2]) })
	define("numpy.full_like", "a fill_value dtype?", func(m *machine, a []value) value { return like(m, a[0], a[1], a[2]) })
	define("numpy.diag", "_", func(m *machine, a []value) value {
		if x := m.asArray(a[0], nil); len(x.shape) == 2 {
			return m.diagonalOf(x)
		}
		return m.diagonal(m.tensorOf(a[0], nil))
	})
	for _, name := range []string{"numpy.eye", "numpy.identity"} {
		define(name, "_ dtype=", func(m *machine, a []value) value { return m.diagonal(m.tensor(m.filled(a[0], m.float(1), a[1]))) })
	}
	define("numpy.arange", "* dtype=", func(m *machine, a []value) value {
		args := a[0].(tuple)
		if slices.ContainsFunc(args, func(v value) bool { return !everyKind(v, func(k number.Kind) bool { return k == number.Int }) }) {
			m.Refuse("numpy.arange of anything but ints")
		}
		return m.copyArray(m.call(library["range"], args, nil), orElse(a[1], dtype(number.Int64)))
	})
	define("numpy.linspace", "start stop num", func(m *machine, a []value) value {
		n := m.count(a[2])
		m.allot(max(n, 0))
		if n < 2 || !everyKind(a[0], isPython) || !everyKind(a[1], isPython) {
			m.Refuse("numpy.linspace with these arguments")
		}
		start, stop, items := m.real(a[0]), m.real(a[1]), tuple{}
		step := m.Binary("/", m.Binary("-", stop, start), m.int(n-1))
		for i := range n - 1 {
			items = append(items, m.Binary("+", m.Binary("*", m.int(i), step), start))
		}
		return m.copyArray(append(items, stop), nil)
	})
}

func (m *machine) diagonal(t tensor) value {
	if len(t.shape) != 1 {
		m.Refuse("a diagonal that is not a vector")
	}
	n := len(t.items)
	m.allot(n * n)
	items := slices.Repeat([]num{m.Const(t.kind, 0)}, n*n)
	for i, x := range t.items {
		items[i*n+i] = x
	}
	return m.newArray(tensor{items, []int{n, n}, t.kind})
}
