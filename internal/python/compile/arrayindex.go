package compile

import (
	"slices"

	"github.com/ringfence/ringfence/internal/python/compile/number"
	"github.com/ringfence/ringfence/internal/python/syntax"
)

func (m *machine) rows(a *array) cursor {
	if len(a.shape) == 0 {
		m.fail("TypeError", "iteration over a 0-d array")
	}
	return func(i int) value {
		if i >= a.shape[0] {
			return nil
		}
		return m.indexArray(a, m.int(i))
	}
}

func (m *machine) indexArray(a *array, key value) value {
	if found := m.tableElement(a, key); found != nil {
		return found
	}
	switch part, isView := m.part(a, key); {
	case len(part.shape) == 0:
		return part.cell.Peek().(indexed).at(part.at[0])
	case isView:
		return part
	default:
		m.byColumns = m.byColumns || len(part.shape) > 1
		return m.newArray(m.tensor(part))
	}
}

// part returns the elements that an index names, and whether NumPy gives a view of them or a copy.
func (m *machine) part(a *array, key value) (part *array, isView bool) {
	keys, ok := plain(m.pick(key)).(tuple)
	if !ok {
		keys = tuple{key}
	}
	var axes [][]int
	var shape []int
	lists, integers := 0, 0
	for _, key := range m.expandKeys(keys, len(a.shape)) {
		if is[none](key) {
			shape = append(shape, 1)
			continue
		}
		n, stride := a.shape[len(axes)], sizeOf(a.shape[len(axes)+1:])
		at, keepsAxis := m.along(key, n)
		axes = append(axes, scaled(at, stride))
		if !keepsAxis {
			integers++
			continue
		}
		shape = append(shape, len(at))
		if !is[*slice](key) {
			lists++
		}
	}
	if lists > 1 || lists == 1 && integers > 0 && len(shape) > 1 || len(shape) > maxDimensions {
		m.Refuse("this index into an array")
	}
	m.allot(sizeOf(shape))
	return &array{a.cell, gathered(a.at, offsets(axes)), shape, a.kind}, lists == 0
}

// expandKeys decides the keys, and adds whole slices so that there is one key per axis.
func (m *machine) expandKeys(keys tuple, dimensions int) tuple {
	keys = m.concat(keys)
	missing, gap := dimensions, len(keys)
	for i := range keys {
		keys[i] = plain(m.pick(keys[i]))
		if is[syntax.Ellipsis](keys[i]) && gap == len(keys) {
			gap = i
		} else if everyKind(keys[i], number.Kind.IsBool) {
			m.Refuse("a bool as an index into an array")
		} else if !is[none](keys[i]) {
			missing--
		}
	}
	if missing < 0 {
		m.fail("IndexError", "too many indices for array")
	} else if missing == 0 && gap < len(keys) {
		m.Refuse("this index into an array")
	}
	return m.concat(keys[:gap], slices.Repeat(tuple{&slice{none{}, none{}, none{}}}, missing), keys[min(gap+1, len(keys)):])
}

// along returns the positions that one key names on an axis of length n.
func (m *machine) along(key value, n int) (at []int, keepsAxis bool) {
	if s, ok := key.(*slice); ok {
		at, _ = m.positions(s, n)
		return at, true
	}
	t := m.tensor(key)
	if t.kind.IsFloat() && (len(t.items) > 0 || is[*array](key)) {
		m.fail("IndexError", "only integers, slices and integer or boolean arrays are valid indices")
	} else if len(t.shape) > 1 || t.kind.IsBool() && !slices.Equal(t.shape, []int{n}) || is[*array](key) && len(t.shape) == 0 {
		m.Refuse("this index into an array")
	}
	for i, x := range t.items {
		if !t.kind.IsBool() {
			at = append(at, m.position(x, n, outsideAxis))
		} else if m.flow.Decide(x.Node) {
			at = append(at, i)
		}
	}
	return at, len(t.shape) == 1
}

func (m *machine) setArray(a *array, key, v value) {
	mask, isMask := m.snapshot(key).(*array)
	if _, scalar := whole(v); scalar && isMask && mask.kind.IsBool() && slices.Equal(mask.shape, a.shape) {
		x := m.tensorOf(v, dtype(a.kind)).items[0]
		m.fill(a, m.elementwise(func(y []num) num { return m.Select(y[0].Node, x, y[1]) }, mask, a))
		return
	}
	part, _ := m.part(a, key)
	m.fill(part, v)
}

// fill assigns to all the elements of a view.
func (m *machine) fill(a *array, v value) {
	t := m.tensorOf(v, dtype(a.kind))
	if m.layouts[a.cell] == maybeCopied {
		m.Refuse("writing to a reshaped array, which may be a view or a copy, or to one whose diagonal was taken")
	} else if len(t.shape) > len(a.shape) {
		m.Refuse("assigning a sequence to fewer dimensions, which depends on the version of NumPy")
	} else if !slices.Equal(m.broadcast(t.shape, a.shape), a.shape) {
		m.fail("ValueError", "could not broadcast input array from shape %v into shape %v", t.shape, a.shape)
	} else if len(a.at) == 0 {
		return
	}
	items := tupleOf(spread(t.shape, a.shape), func(j int) num { return t.items[j] })
	m.set(a.cell, m.with(a.cell.Peek().(indexed), a.at, items))
}

func (m *machine) updateArray(op string, a *array, y value) {
	result := m.binary(op, a, y)
	m.do(func() {
		switch t := m.tensor(result); {
		case op == "@":
			m.Refuse("@= on an array")
		case t.kind.Python() > a.kind.Python():
			m.fail("TypeError", "cannot cast the result of %s from %s to %s", op, t.kind, a.kind)
		case !slices.Equal(t.shape, a.shape):
			m.fail("ValueError", "non-broadcastable output operand with shape %v", a.shape)
		}
		m.fill(a, result)
	})
}
