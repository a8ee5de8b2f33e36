package compile

import (
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/compile/number"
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
		if name = v; strings.ContainsAny(v, "36") {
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

func (m *machine) ints(ns []int) tuple {
	out := make(tuple, len(ns))
	for i, n := range ns {
		out[i] = m.int(n)
	}
	return out
}

// asArray is "numpy.asarray": the array itself, if it has the right kind.
func (m *machine) asArray(v, kind value) *array {
	if !every(v, func(v value) bool { return !is[*array](v) }) {
		if a, ok := m.pick(v).(*array); ok && (!given(kind) || m.kindOf(kind) == a.kind) {
			return a
		}
	}
	return m.newArray(m.tensorOf(v, kind))
}

func (m *machine) filled(size, x, kind value) value {
	shape, t := m.shapeOf(size), m.tensorOf(x, kind)
	if len(t.shape) > 0 || slices.ContainsFunc(shape, func(n int) bool { return n < 0 }) {
		m.Refuse("filling an array in this way")
	}
	m.allot(sizeOf(shape))
	return m.newArray(tensor{slices.Repeat(t.items, sizeOf(shape)), shape, t.kind})
}

func (a *array) isContiguous() bool {
	for i, at := range a.at {
		if at != a.at[0]+i {
			return false
		}
	}
	return true
}

func (m *machine) reshape(a *array, shape []int) *array {
	if free := slices.Index(shape, -1); free >= 0 {
		shape[free] = 1
		shape[free] = len(a.at) / max(sizeOf(shape), 1)
	}
	if m.allot(len(a.at)); len(a.at) == 0 || slices.ContainsFunc(shape, func(n int) bool { return n < 0 }) || len(a.shape) > 1 && !a.isContiguous() {
		m.Refuse("reshaping this array")
	} else if sizeOf(shape) != len(a.at) {
		m.fail("ValueError", "cannot reshape array of size %d into shape %v", len(a.at), shape)
	}
	return &array{a.cell, a.at, shape, a.kind}
}

func (m *machine) copyArray(v, kind value) *array {
	return m.newArray(m.tensorOf(v, kind))
}

func (m *machine) flatten(v value) *array {
	t := m.tensorOf(v, nil)
	return m.newArray(tensor{t.items, []int{len(t.items)}, t.kind})
}

func (m *machine) transpose(a *array) *array {
	axes, shape := make([][]int, len(a.shape)), slices.Clone(a.shape)
	for i, n := range shape {
		m.allot(n + len(a.at))
		axes[i] = scaled(counting(n), sizeOf(shape[i+1:]))
	}
	slices.Reverse(axes)
	slices.Reverse(shape)
	return &array{a.cell, gathered(a.at, offsets(axes)), shape, a.kind}
}

func (m *machine) axis(v value, dimensions int) int {
	axis := m.strictCount(v)
	if axis < -dimensions || axis >= dimensions {
		m.Refuse("an axis that the array does not have")
	}
	return (axis + dimensions) % dimensions
}

// concatenateArrays joins arrays along an axis, after giving each the shape that prepare returns.
func (m *machine) concatenateArrays(arrays, along value, prepare func(shape []int) []int) value {
	var parts []tensor
	for _, v := range m.items(arrays) {
		t := m.tensorOf(v, nil)
		t.shape = slices.Clone(prepare(t.shape))
		parts = append(parts, t)
	}
	if len(parts) == 0 || len(parts[0].shape) == 0 || !isSequence(m.pick(arrays)) {
		m.Refuse("joining these arrays")
	}
	out := tensor{nil, slices.Clone(parts[0].shape), parts[0].kind}
	axis := m.axis(orElse(along, m.int(0)), len(out.shape))
	out.shape[axis] = 0
	for _, t := range parts {
		if len(t.shape) != len(out.shape) || !slices.Equal(t.shape[:axis], out.shape[:axis]) || !slices.Equal(t.shape[axis+1:], out.shape[axis+1:]) {
			m.fail("ValueError", "the arrays to join must have the same dimensions")
		}
		out.shape[axis] += t.shape[axis]
		out.kind = number.Promote(out.kind, t.kind)
	}
	m.allot(max(sizeOf(out.shape), sizeOf(out.shape[:axis])*len(parts)))
	for i := range sizeOf(out.shape[:axis]) {
		for _, t := range parts {
			size := sizeOf(t.shape[axis:])
			out.items = append(out.items, t.items[i*size:(i+1)*size]...)
		}
	}
	return m.newArray(out)
}

// atLeast pads a shape with leading ones.
func atLeast(dimensions int) func([]int) []int {
	return func(shape []int) []int {
		return append(slices.Repeat([]int{1}, max(dimensions-len(shape), 0)), shape...)
	}
}

// arrayAttribute serves NumPy's scalars too.
func (m *machine) arrayAttribute(v value, name string) value {
	if slices.Contains([]string{"shape", "ndim", "size", "dtype", "T"}, name) {
		switch a := m.asArray(v, nil); {
		case name == "shape":
			return m.ints(a.shape)
		case name == "ndim":
			return m.int(len(a.shape))
		case name == "size":
			return m.int(len(a.at))
		case name == "dtype":
			return dtype(a.kind)
		case is[*array](v):
			return m.transpose(a)
		}
		return v
	}
	b := library["numpy.ndarray."+name]
	if slices.Contains([]string{"sum", "prod", "mean", "min", "max", "any", "all", "argmin", "argmax", "round", "ravel"}, name) ||
		is[*array](v) && slices.Contains([]string{"dot", "clip", "copy", "squeeze", "transpose", "cumsum"}, name) {
		b = library["numpy."+name]
	}
	if b == nil {
		return nil
	}
	return &method{v, b}
}

func defineArrays() {
	for k := number.NumpyBool; k <= number.Float64; k++ {
		define(k.String(), "_", func(m *machine, a []value) value { return m.result(m.tensorOf(a[0], dtype(k))) })
	}
	for alias, name := range map[string]string{"bool_": "bool", "double": "float64", "single": "float32", "int_": "int64"} {
		library["numpy."+alias] = library["numpy."+name]
	}
	library["numpy.newaxis"] = none{}
	define("numpy.ndarray", "", nil)
	define("numpy.errstate", "all= divide= over= under= invalid=", func(m *machine, a []value) value {
		if slices.ContainsFunc(a, func(v value) bool { return v != nil && !same(v, "ignore") }) {
			m.Refuse("numpy.errstate that does not ignore")
		}
		return quietContext{}
	})
	define("numpy.isscalar", "_", func(m *machine, a []value) value {
		v := plain(m.pick(a[0]))
		return m.bool(is[num](v) || typeName(v) == "str")
	})
	for _, name := range []string{"shape", "ndim", "size"} {
		define("numpy."+name, "_", func(m *machine, a []value) value { return m.arrayAttribute(m.asArray(a[0], nil), name) })
	}
	defineConstructors()
	defineShapes()
	define("numpy.ndarray.astype", "_ dtype", func(m *machine, a []value) value {
		if is[num](a[0]) {
			return m.result(m.tensorOf(a[0], a[1]))
		}
		return m.copyArray(a[0], a[1])
	})
	define("numpy.ndarray.tolist", "_", func(m *machine, a []value) value { return m.nested(m.tensor(a[0])) })
	define("numpy.ndarray.item", "_", func(m *machine, a []value) value {
		t := m.tensor(a[0])
		if len(t.items) != 1 {
			m.fail("ValueError", "can only convert an array of size 1 to a Python scalar")
		}
		return t.items[0].As(t.kind.Python())
	})
}

func defineConstructors() {
	define("numpy.array", "object dtype?", func(m *machine, a []value) value { return m.copyArray(a[0], a[1]) })
	define("numpy.copy", "_", func(m *machine, a []value) value { return m.copyArray(a[0], nil) })
	define("numpy.asarray", "a dtype?", func(m *machine, a []value) value { return m.asArray(a[0], a[1]) })
	like := func(m *machine, model, x, kind value) value {
		t := m.tensorOf(model, kind)
		return m.filled(m.ints(t.shape), x, dtype(t.kind))
	}
	for name, x := range map[string]float64{"zeros": 0, "ones": 1} {
		define("numpy."+name, "shape dtype?", func(m *machine, a []value) value { return m.filled(a[0], m.float(x), a[1]) })
		define("numpy."+name+"_like", "a dtype?", func(m *machine, a []value) value { return like(m, a[0], m.float(x), a[1]) })
	}
	define("numpy.full", "shape fill_value dtype?", func(m *machine, a []value) value { return m.filled(a[0], a[1], a[2]) })
	define("numpy.full_like", "a fill_value dtype?", func(m *machine, a []value) value { return like(m, a[0], a[1], a[2]) })
	define("numpy.diag", "_", func(m *machine, a []value) value { return m.diagonal(m.tensorOf(a[0], nil)) })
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
		if m.allot(max(n, 0)); n < 2 || !everyKind(a[0], isPython) || !everyKind(a[1], isPython) {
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

func defineShapes() {
	define("numpy.reshape", "_ _", func(m *machine, a []value) value { return m.reshape(m.asArray(a[0], nil), m.shapeOf(a[1])) })
	define("numpy.ndarray.reshape", "_ _ *", func(m *machine, a []value) value {
		shape := a[1]
		if more := a[2].(tuple); len(more) > 0 {
			shape = m.concat(a[1:2], more)
		}
		return m.reshape(m.asArray(a[0], nil), m.shapeOf(shape))
	})
	define("numpy.ndarray.flatten", "_", func(m *machine, a []value) value { return m.flatten(a[0]) })
	define("numpy.ravel", "_", func(m *machine, a []value) value {
		if x := m.asArray(a[0], nil); x.isContiguous() {
			return m.reshape(x, []int{-1})
		}
		return m.flatten(a[0])
	})
	define("numpy.squeeze", "_", func(m *machine, a []value) value {
		if x, ok := m.pick(a[0]).(num); ok && x.Kind.IsNumpy() {
			return x
		}
		x := m.asArray(a[0], nil)
		return &array{x.cell, x.at, slices.DeleteFunc(slices.Clone(x.shape), func(n int) bool { return n == 1 }), x.kind}
	})
	define("numpy.atleast_1d", "_", func(m *machine, a []value) value {
		x := m.asArray(a[0], nil)
		return &array{x.cell, x.at, atLeast(1)(x.shape), x.kind}
	})
	define("numpy.transpose", "_", func(m *machine, a []value) value { return m.transpose(m.asArray(a[0], nil)) })
	define("numpy.concatenate", "_ axis?", func(m *machine, a []value) value { return m.concatenateArrays(a[0], a[1], atLeast(0)) })
	define("numpy.vstack", "_", func(m *machine, a []value) value { return m.concatenateArrays(a[0], nil, atLeast(2)) })
	define("numpy.hstack", "_", func(m *machine, a []value) value {
		return m.concatenateArrays(a[0], m.int(-1), func(shape []int) []int {
			if len(shape) > 2 {
				m.Refuse("numpy.hstack in more than two dimensions")
			}
			return atLeast(1)(shape)
		})
	})
	define("numpy.stack", "_ axis?", func(m *machine, a []value) value {
		return m.concatenateArrays(a[0], a[1], func(shape []int) []int {
			return slices.Insert(slices.Clone(shape), m.axis(orElse(a[1], m.int(0)), len(shape)+1), 1)
		})
	})
	define("numpy.append", "arr values", func(m *machine, a []value) value {
		return m.concatenateArrays(tuple{m.flatten(a[0]), m.flatten(a[1])}, nil, atLeast(0))
	})
	define("numpy.ravel_multi_index", "multi_index dims", (*machine).ravelIndex)
	define("numpy.unravel_index", "indices shape", (*machine).unravelIndex)
}

// gridIndex reads one index for ravelIndex or unravelIndex.
func (m *machine) gridIndex(v value, n int) num {
	i, ok := m.number(v)
	if !ok || !i.Kind.IsInt() || n <= 0 || n > maxItems {
		m.Refuse("this index into a grid")
	}
	m.Raise(m.Or(m.Less(i, m.int(0)), m.LessEq(m.int(n), i)), "ValueError", "index is out of bounds for the shape")
	i.Range = i.Intersect(number.Range{Hi: float64(n - 1)})
	return i.As(number.Int64)
}

func (m *machine) ravelIndex(a []value) value {
	indices, shape := m.items(a[0]), m.shapeOf(a[1])
	if len(indices) != len(shape) || len(shape) == 0 {
		m.Refuse("this index into a grid")
	}
	flat := m.Const(number.Int64, 0)
	for i, n := range shape {
		flat = m.Binary("+", m.Binary("*", flat, m.int(n)), m.gridIndex(indices[i], n))
	}
	return flat
}

func (m *machine) unravelIndex(a []value) value {
	shape := m.shapeOf(a[1])
	if len(shape) == 0 || slices.Min(shape) <= 0 {
		m.Refuse("this index into a grid")
	}
	flat, indices := m.gridIndex(a[0], sizeOf(shape)), make(tuple, len(shape))
	for i, n := range slices.Backward(shape) {
		indices[i], flat = m.Binary("%", flat, m.int(n)), m.Binary("//", flat, m.int(n))
	}
	return indices
}
