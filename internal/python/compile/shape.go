package compile

import (
	"slices"

	"github.com/ringfence/ringfence/internal/python/compile/number"
)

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
	m.allot(len(a.at))
	if len(a.at) == 0 || slices.ContainsFunc(shape, func(n int) bool { return n < 0 }) {
		m.Refuse("reshaping this array")
	} else if sizeOf(shape) != len(a.at) {
		m.fail("ValueError", "cannot reshape array of size %d into shape %v", len(a.at), shape)
	}
	if len(a.shape) > 1 && (m.layouts[a.cell] != rowMajor || !a.isContiguous()) {
		m.layouts[a.cell] = maybeCopied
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
	m.byColumns = m.byColumns || len(shape) > 1
	slices.Reverse(axes)
	slices.Reverse(shape)
	return &array{a.cell, gathered(a.at, offsets(axes)), shape, a.kind}
}

func (m *machine) matrix(v value) *array {
	a := m.asArray(v, nil)
	if len(a.shape) != 2 {
		m.Refuse("an array of %d dimensions in place of a matrix", len(a.shape))
	}
	return a
}

// diagonalOf returns a view, which NumPy does not let anything write to.
func (m *machine) diagonalOf(v value) *array {
	a := m.matrix(v)
	n := slices.Min(a.shape)
	m.layouts[a.cell] = maybeCopied
	return &array{a.cell, gathered(a.at, scaled(counting(n), a.shape[1]+1)), []int{n}, a.kind}
}

// flipped returns the view of a matrix with one axis reversed.
func (m *machine) flipped(v value, axis int) value {
	keys := tuple{&slice{none{}, none{}, none{}}, &slice{none{}, none{}, none{}}}
	keys[axis] = &slice{none{}, none{}, m.int(-1)}
	return m.indexArray(m.matrix(v), keys)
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
		if len(t.shape) != len(out.shape) || !slices.Equal(t.shape[:axis], out.shape[:axis]) ||
			!slices.Equal(t.shape[axis+1:], out.shape[axis+1:]) {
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

// A rowJoiner is "numpy.r_".
type rowJoiner struct{}

func (m *machine) joinRow(key value) value {
	parts, ok := m.pick(key).(tuple)
	if !ok {
		parts = tuple{key}
	}
	joined := m.concatenateArrays(parts, nil, atLeast(1))
	for _, part := range parts {
		if kind := m.tensor(part).kind; kind == number.Float32 || kind.IsInt() && kind.Numpy() != number.Int64 {
			m.Refuse("numpy.r_ of 32-bit numbers")
		}
	}
	return joined
}

// atLeast pads a shape with leading ones.
func atLeast(dimensions int) func([]int) []int {
	return func(shape []int) []int {
		return append(slices.Repeat([]int{1}, max(dimensions-len(shape), 0)), shape...)
	}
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
	define("numpy.ndarray.flatten", "_", of1((*machine).flatten))
	define("numpy.ravel", "_", func(m *machine, a []value) value {
		if x := m.asArray(a[0], nil); x.isContiguous() || len(x.shape) > 1 {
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
	define("numpy.flipud", "_", func(m *machine, a []value) value { return m.flipped(a[0], 0) })
	define("numpy.fliplr", "_", func(m *machine, a []value) value { return m.flipped(a[0], 1) })
	define("numpy.rot90", "_", func(m *machine, a []value) value { return m.transpose(m.flipped(a[0], 1).(*array)) })
	define("numpy.diagonal", "_", of1((*machine).diagonalOf))
	define("numpy.trace", "_", func(m *machine, a []value) value { return m.invoke(library["numpy.sum"], m.diagonalOf(a[0])) })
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
	define("numpy.expand_dims", "a axis", func(m *machine, a []value) value {
		x := m.asArray(a[0], nil)
		return &array{x.cell, x.at, slices.Insert(slices.Clone(x.shape), m.axis(a[1], len(x.shape)+1), 1), x.kind}
	})
	define("numpy.stack", "_ axis? out?", func(m *machine, a []value) value {
		stacked := m.concatenateArrays(a[0], a[1], func(shape []int) []int {
			return slices.Insert(slices.Clone(shape), m.axis(orElse(a[1], m.int(0)), len(shape)+1), 1)
		})
		if !given(a[2]) {
			return stacked
		}
		out, ok := m.pick(a[2]).(*array)
		if t := m.tensor(stacked); !ok || !slices.Equal(out.shape, t.shape) || t.kind.Python() > out.kind.Python() {
			m.Refuse("numpy.stack into this output")
		}
		m.fill(out, stacked)
		return out
	})
	library["numpy.r_"] = rowJoiner{}
	define("numpy.roll", "a shift", func(m *machine, a []value) value {
		t, shift := m.tensorOf(a[0], nil), m.strictCount(a[1])
		if n := len(t.items); n > 0 {
			cut := (n - shift%n) % n
			t.items = slices.Concat(t.items[cut:], t.items[:cut])
		}
		return m.newArray(t)
	})
	define("numpy.diff", "a", func(m *machine, a []value) value {
		t := m.tensorOf(a[0], nil)
		if len(t.shape) != 1 || t.shape[0] < 2 {
			m.Refuse("the differences of this array")
		}
		shape := []int{t.shape[0] - 1}
		return m.binary("-", m.newArray(tensor{t.items[1:], shape, t.kind}), m.newArray(tensor{t.items[:shape[0]], shape, t.kind}))
	})
	define("numpy.tile", "A reps", func(m *machine, a []value) value {
		t, n := m.tensorOf(a[0], nil), m.strictCount(a[1])
		if len(t.shape) > 1 || n < 0 || n > maxItems {
			m.Refuse("tiling this array")
		}
		m.allot(n * len(t.items))
		return m.newArray(tensor{slices.Repeat(t.items, n), []int{n * len(t.items)}, t.kind})
	})
	define("numpy.append", "arr values", func(m *machine, a []value) value {
		return m.concatenateArrays(tuple{m.flatten(a[0]), m.flatten(a[1])}, nil, atLeast(0))
	})
}
