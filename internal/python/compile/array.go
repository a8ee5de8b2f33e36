package compile

import (
	"slices"

	"github.com/ringfence/ringfence/internal/python/compile/flow"
	"github.com/ringfence/ringfence/internal/python/compile/number"
)

// An array is a NumPy array: a view of a buffer that others may share.
type array struct {
	cell  *flow.Cell // a tuple of numbers of the array's kind
	at    []int      // where each element lies in the buffer, in row-major order
	shape []int
	kind  number.Kind
}

// A tensor is the content of an array, or of anything that NumPy would take for one.
// That of a Python scalar keeps its Python kind.
type tensor struct {
	items []num
	shape []int
	kind  number.Kind
}

// A dtype is the "dtype" attribute of an array.
type dtype number.Kind

// A layout says how NumPy holds a buffer, which decides whether reshaping gives a view or a copy.
type layout int

const (
	rowMajor layout = iota
	unknownLayout
	maybeCopied // it has been reshaped, or has a view that is read-only, so it must not be written
)

const maxDimensions = 8

func counting(n int) []int {
	at := make([]int, n)
	for i := range at {
		at[i] = i
	}
	return at
}

// sizeOf returns the number of elements in a shape, or just over the limit.
func sizeOf(shape []int) int {
	size := 1
	for _, n := range shape {
		size = min(size*min(n, maxItems+1), maxItems+1)
	}
	return size
}

func (m *machine) newArray(t tensor) *array {
	m.allot(len(t.items))
	if len(t.shape) > maxDimensions {
		m.Refuse("an array of more than %d dimensions", maxDimensions)
	}
	buffer := tupleOf(t.items, func(x num) num { return m.Cast(x, t.kind.Numpy()) })
	cell := m.newCell(buffer)
	if m.byColumns && len(t.shape) > 1 {
		m.layouts[cell] = unknownLayout
	}
	return &array{cell, counting(len(buffer)), t.shape, t.kind.Numpy()}
}

// result is what a NumPy function returns: a scalar when there are no dimensions.
func (m *machine) result(t tensor) value {
	if len(t.shape) == 0 {
		return t.items[0].As(t.kind.Numpy())
	}
	return m.newArray(t)
}

func (m *machine) elements(a *array) tuple {
	m.allot(len(a.at))
	return itemsAt(a.cell.Peek().(indexed), a.at)
}

func (m *machine) tensor(v value) tensor {
	if x, ok := v.(num); ok {
		return tensor{[]num{x}, nil, x.Kind}
	}
	if _, ok := whole(v); ok {
		return m.tensor(m.pick(v))
	}
	return m.tensorOf(v, nil)
}

// tensorOf is "numpy.array": it finds the kind that holds every element, unless it is given one.
func (m *machine) tensorOf(v, kind value) tensor {
	leaves, shape, found := m.leaves(v, 0, given(kind) && m.kindOf(kind).IsFloat())
	t := tensor{make([]num, len(leaves)), shape, number.Float64}
	if given(kind) {
		t.kind = m.kindOf(kind)
	} else if found != nil {
		t.kind = *found
	}
	for i, leaf := range leaves {
		x, _ := whole(leaf)
		if !t.kind.IsFloat() {
			x = m.pick(leaf).(num)
		}
		t.items[i] = m.Cast(x, t.kind)
	}
	return t
}

// leaves returns the numbers in nested sequences, their shape, and their common kind if there are any.
// If they are to be floats anyway, their own kinds need not be decided.
func (m *machine) leaves(v value, depth int, floats bool) (leaves tuple, shape []int, kind *number.Kind) {
	if everyKind(v, func(k number.Kind) bool { return k.Numpy() == number.Float64 }) {
		return tuple{v}, nil, new(number.Float64)
	}
	switch v := plain(m.snapshot(v)).(type) {
	case num:
		return tuple{v}, nil, new(v.Kind.Numpy())
	case *array:
		return m.elements(v), v.shape, &v.kind
	case tuple, *list, *interval:
		if depth < maxDimensions {
			return m.stackedLeaves(m.items(v), depth, floats)
		}
	}
	panic(m.refusal("an array made from a %s", typeName(m.pick(v))))
}

func (m *machine) stackedLeaves(rows tuple, depth int, floats bool) (leaves tuple, shape []int, kind *number.Kind) {
	if floats || slices.ContainsFunc(rows, func(v value) bool {
		return everyKind(v, func(k number.Kind) bool { return k.Numpy() == number.Float64 })
	}) {
		kind = new(number.Float64)
	}
	for i, row := range rows {
		if x, ok := whole(row); ok && kind != nil && *kind == number.Float64 {
			row = m.Cast(x, number.Float64) // so that its own kind need not be decided
		}
		more, inner, k := m.leaves(row, depth+1, floats)
		if i > 0 && !slices.Equal(inner, shape) {
			m.fail("ValueError", "setting an array element with a sequence: the requested array has an inhomogeneous shape")
		}
		if kind != nil && k != nil {
			k = new(number.Promote(*kind, *k))
		}
		if k != nil {
			kind = k
		}
		leaves, shape = append(leaves, more...), inner
		if len(leaves) > maxItems {
			m.allot(len(leaves))
		}
		m.Spend(1 + len(more))
	}
	return leaves, slices.Concat([]int{len(rows)}, shape), kind
}

// nested is "tolist".
func (m *machine) nested(t tensor) value {
	m.Spend(1)
	if len(t.shape) == 0 {
		return t.items[0].As(t.kind.Python())
	}
	m.allot(t.shape[0])
	rows, size := make(tuple, t.shape[0]), sizeOf(t.shape[1:])
	for i := range rows {
		rows[i] = m.nested(tensor{t.items[i*size : (i+1)*size], t.shape[1:], t.kind})
	}
	return m.newList(rows)
}

// spread returns, for each element of a shape, the element of a smaller one that is broadcast to it.
func spread(from, to []int) []int {
	axes, stride := make([][]int, len(to)), 1
	for i := len(to) - 1; i >= 0; i-- {
		axes[i] = make([]int, to[i])
		if j := i - len(to) + len(from); j >= 0 && from[j] != 1 {
			axes[i] = scaled(counting(to[i]), stride)
			stride *= from[j]
		}
	}
	return offsets(axes)
}

func scaled(at []int, stride int) []int {
	for i := range at {
		at[i] *= stride
	}
	return at
}

// offsets returns each sum of one offset per axis, in row-major order.
func offsets(axes [][]int) []int {
	if slices.ContainsFunc(axes, func(axis []int) bool { return len(axis) == 0 }) {
		return nil
	}
	sums := []int{0}
	for _, axis := range axes {
		longer := make([]int, 0, len(sums)*len(axis))
		for _, sum := range sums {
			for _, offset := range axis {
				longer = append(longer, sum+offset)
			}
		}
		sums = longer
	}
	return sums
}

func (m *machine) broadcast(x, y []int) []int {
	if len(x) < len(y) {
		x, y = y, x
	}
	shape := slices.Clone(x)
	for i, n := range y {
		if j := i + len(x) - len(y); shape[j] == 1 {
			shape[j] = n
		} else if n != 1 && n != shape[j] {
			m.fail("ValueError", "operands could not be broadcast together with shapes %v %v", x, y)
		}
	}
	return shape
}

// elementwise applies a function of scalars as NumPy does.
func (m *machine) elementwise(f func([]num) num, operands ...value) value {
	var out tensor
	tensors, strong := make([]tensor, len(operands)), false
	for i, operand := range operands {
		tensors[i] = m.tensor(operand)
		out.shape, strong = m.broadcast(out.shape, tensors[i].shape), strong || tensors[i].kind.IsNumpy()
	}
	size := sizeOf(out.shape)
	m.allot(size)
	if size == 0 {
		m.Refuse("arithmetic on an empty array")
	}
	columns, xs := make([][]num, len(tensors)), make([]num, len(tensors))
	for i, t := range tensors {
		columns[i] = gathered(t.items, spread(t.shape, out.shape))
	}
	for j := range size {
		for i := range xs {
			xs[i] = columns[i][j]
			if !strong {
				xs[i].Kind = xs[i].Kind.Numpy()
			}
		}
		m.Spend(2)
		out.items = append(out.items, f(xs))
	}
	out.kind = out.items[0].Kind
	return m.result(out)
}
