package compile

import (
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/flow"
)

// appended returns a tuple, or a choice of tuples, with one more item.
func (m *machine) appended(items, item value) value { return m.joined(items, tuple{item}) }

// isOvertaken reports whether another tuple has the slot after the last of t.
func isOvertaken(t tuple) bool { return len(t) < cap(t) && t[:len(t)+1][len(t)] != nil }

// extended returns a tuple with more items, in the same memory if there is room.
func (m *machine) extended(t, more tuple) tuple {
	if size := len(t) + len(more); size > min(cap(t), maxItems) || len(more) > 0 && isOvertaken(t) {
		m.allot(size)
		t = slices.Clip(t)
	}
	m.Spend(len(more) / 2)
	return append(t, more...)
}

// joined concatenates tuples, or choices of tuples.
func (m *machine) joined(x, y value) value {
	if is[*sparse](x) || is[*sparse](y) {
		return &sparse{parts: m.concat(partsOf(x), partsOf(y))}
	}
	if c, ok := x.(*choice); ok {
		return m.blend(c, func(v value) value { return m.joined(v, y) })
	} else if c, ok := y.(*choice); ok {
		return m.blend(c, func(v value) value { return m.joined(x, v) })
	}
	return m.extended(x.(tuple), y.(tuple))
}

func (m *machine) concat(parts ...tuple) tuple {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	m.allot(size)
	return slices.Concat(parts...)
}

func (m *machine) extend(l *list, more value) {
	if isDeque(l) {
		m.Refuse("+= on a deque")
	}
	items := m.listed(more)
	if t, ok := items.(tuple); ok {
		m.push(l.cell, t)
	} else {
		m.add(l.cell, func() value { return m.joined(l.cell.Get(), items) })
	}
}

func (m *machine) length(v value) num {
	return m.split(func() value {
		switch v := plain(m.snapshot(v)).(type) {
		case indexed:
			return m.int(v.size())
		case string:
			return m.int(len(m.characters(v)))
		case *list, *dict:
			return m.length(cellOf(v).Peek())
		case *sparse:
			return m.sparseLength(v.parts)
		case *places:
			return m.length(m.asList(v))
		case *labels:
			return m.int(v.shape[0])
		case *view:
			return m.length(v.dict)
		case *interval:
			return m.intervalLength(v)
		case *array:
			if len(v.shape) == 0 {
				m.fail("TypeError", "len() of unsized object")
			}
			return m.int(v.shape[0])
		case *class:
			if v.kind == enumClass {
				return m.length(v.members)
			}
		case *object:
			n := m.integer(m.invoke(m.special(v, "__len__")))
			m.Raise(m.Less(n, m.int(0)), "ValueError", "__len__() should return >= 0")
			return n
		case num, none:
			m.fail("TypeError", "object of type '%s' has no len()", typeName(v))
		}
		panic(m.refusal("the length of a %s", typeName(v)))
	}).(num)
}

// position decides which of n items an index means, or raises.
func (m *machine) position(key value, n int, outside string) int {
	i := m.integer(key)
	if m.flow.Decide(m.Or(m.Less(i, m.int(-n)), m.LessEq(m.int(n), i))) || n == 0 {
		m.fail("IndexError", "%s", outside)
	}
	if i.Lo < 0 {
		i = m.Select(m.Less(i, m.int(0)), m.Apply(graph.Add, i, m.int(n)), i)
	}
	return m.bisect(i, max(int(i.Lo), 0), min(int(i.Hi), n-1))
}

// positions decides which of n items a slice means. It also returns where an empty slice lies.
func (m *machine) positions(s *slice, n int) (at []int, start int) {
	step := 1
	if given(s[2]) {
		step = m.count(s[2])
		if step == 0 {
			m.fail("ValueError", "slice step cannot be zero")
		}
	}
	lo, hi := 0, n
	if step < 0 {
		lo, hi = -1, n-1
	}
	bound := func(v value, otherwise int) int {
		if !given(m.pick(v)) {
			return otherwise
		}
		i := m.integer(v)
		i = m.Select(m.Less(i, m.int(0)), m.Apply(graph.Add, i, m.int(n)), i)
		return m.bisect(i, min(max(int(i.Lo), lo), hi), max(min(int(i.Hi), hi), lo))
	}
	start, stop := lo, hi
	if step < 0 {
		start, stop = hi, lo
	}
	start, stop = bound(s[0], start), bound(s[1], stop)
	for i := start; step > 0 && i < stop || step < 0 && i > stop; i += step {
		at = append(at, i)
	}
	m.allot(len(at))
	return at, start
}

func gathered[S ~[]E, E any](items S, at []int) S {
	out := make(S, len(at))
	for i, j := range at {
		out[i] = items[j]
	}
	return out
}

// itemsAt is gathered for what may be paged.
func itemsAt(items indexed, at []int) tuple { return tupleOf(at, items.at) }

func (m *machine) index(v, key value) value {
	item := m.split(func() value {
		if found := m.gridItem(v, key); found != nil {
			return found
		}
		if !every(v, is[*list]) { // a part of an array is a view, so it needs the array itself
			return m.indexOne(plain(m.pick(v)), key)
		}
		return m.indexOne(m.snapshot(v), key)
	})
	m.noteRow(item, v, key)
	return item
}

func (m *machine) indexOne(v, key value) value {
	if s, ok := key.(*slice); ok && sparseOf(v) != nil && !slices.ContainsFunc(s[:], given) {
		return m.newList(m.listed(v))
	}
	switch v := v.(type) {
	case tuple, *list, string:
		items := m.peek(v)
		s, ok := m.pick(key).(*slice)
		if !ok {
			return m.item(items, key, typeName(v)+" index out of range")
		}
		at, _ := m.positions(s, items.size())
		if is[string](v) {
			return m.concatenate(itemsAt(items, at))
		}
		return m.like(v, itemsAt(items, at))
	case *dict:
		if v.kind == "dict" {
			return m.lookUp(v, key, func() value { return m.missingKey(v, key) })
		}
	case *array:
		return m.indexArray(v, key)
	case *labels:
		return m.label(v, key)
	case *object:
		return m.invoke(m.special(v, "__getitem__"), key)
	case *interval:
		if v.isConst() && !is[*slice](m.pick(key)) {
			return m.intervalItem(v, m.int(m.position(key, int(m.intervalLength(v).Lo), "range object index out of range")))
		}
	case rowJoiner:
		return m.joinRow(key)
	case *hint:
		return &hint{}
	case *builtin:
		if oneOf(v.name, "list tuple dict set frozenset type numpy.ndarray") {
			return &hint{}
		}
	case *class:
		if v.kind == enumClass {
			return m.index(v.byName, key)
		}
	case num, none:
		if !isNumpy(v) {
			m.fail("TypeError", "'%s' object is not subscriptable", typeName(v))
		}
	}
	panic(m.refusal("indexing a %s", typeName(v)))
}

func (m *machine) setIndex(container, key, v value) {
	m.do(func() {
		switch c := plain(m.pick(container)).(type) {
		case *list:
			m.set(c.cell, m.replaced(c, m.pick(key), v))
		case *dict:
			if c.kind != "dict" {
				m.fail("TypeError", "'%s' object does not support item assignment", c.kind)
			}
			m.insert(c, key, v)
		case *array:
			m.setArray(c, key, v)
		case *object:
			m.invoke(m.special(c, "__setitem__"), key, v)
		case tuple, string, none:
			m.fail("TypeError", "'%s' object does not support item assignment", typeName(c))
		default:
			m.Refuse("assigning into a %s", typeName(c))
		}
	})
}

// replaced returns the items of a list after an assignment to an index or slice.
func (m *machine) replaced(l *list, key, v value) value {
	s, ok := key.(*slice)
	if !ok {
		const outside = "list assignment index out of range"
		if items := m.peek(l); !m.boards || items.size() == 0 || m.integer(key).Node.IsConst() {
			return m.with(items, []int{m.position(key, items.size(), outside)}, tuple{v})
		}
		items := m.concat(m.items(l))
		at := m.within(key, m.int(len(items)), outside)
		for i := range items {
			items[i] = m.Merge(m.Equal(at, m.int(i)), v, items[i])
		}
		return items
	}
	if given(s[2]) {
		m.Refuse("assigning to a slice with a step")
	}
	more := m.items(v)
	at, start := m.positions(s, m.peek(l).size())
	if len(at) > 0 && len(at) == len(more) {
		return m.with(m.peek(l), at, more)
	}
	items := m.items(l)
	return m.concat(items[:start], more, items[start+len(at):])
}

// find is the "index" method.
func (m *machine) find(v, item value) value {
	return m.flow.Block(func(found *flow.Join) value {
		for i, other := range m.items(v) {
			m.flow.When(m.itemsEqual(other, item), func() { m.flow.Leave(found, m.int(i)) })
		}
		return m.fail("ValueError", "the item is not in the %s", typeName(v))
	})
}

func (m *machine) pop(l *list, index value) value {
	items := m.items(l)
	if index == nil {
		index = m.int(-1)
	} else if is[*slice](index) {
		m.Refuse("deleting a slice")
	}
	i := m.position(index, len(items), "pop index out of range")
	if i == 0 {
		m.set(l.cell, items[1:])
	} else {
		m.set(l.cell, m.extended(items[:i], items[i+1:]))
	}
	return items[i]
}

func defineSequences() {
	for _, owner := range []string{"list", "tuple"} {
		define(owner+".index", "_ _", of2((*machine).find))
		define(owner+".count", "_ _", func(m *machine, a []value) value {
			return m.fold(m.over(a[0]), m.int(0), func(n, item value) value { return m.binary("+", n, boolean(m.itemsEqual(item, a[1]))) })
		})
	}
	define("list.copy", "_", func(m *machine, a []value) value { return m.newList(m.listed(a[0])) })
	define("list.pop", "_ _?", func(m *machine, a []value) value { return m.pop(a[0].(*list), a[1]) })
	change := func(name, params string, changed func(m *machine, l *list, a []value) value) {
		define("list."+name, "_ "+params, func(m *machine, a []value) value {
			l := a[0].(*list)
			m.set(l.cell, changed(m, l, a[1:]))
			return none{}
		})
	}
	define("list.append", "_ _", func(m *machine, a []value) value {
		if l := a[0].(*list); m.listing {
			m.add(l.cell, func() value { return m.grown(l.cell.Get(), a[1]) })
		} else {
			m.push(l.cell, tuple{a[1]})
		}
		return none{}
	})
	define("list.extend", "_ _", func(m *machine, a []value) value {
		m.extend(a[0].(*list), a[1])
		return none{}
	})
	change("insert", "_ _", func(m *machine, l *list, a []value) value {
		i := m.integer(a[0])
		return m.replaced(l, &slice{i, i, none{}}, tuple{a[1]})
	})
	change("remove", "_", func(m *machine, l *list, a []value) value {
		i := m.find(l, a[0])
		m.split(func() value { return m.pop(l, i) })
		return l.cell.Get()
	})
	change("clear", "", func(*machine, *list, []value) value { return tuple{} })
	change("reverse", "", func(m *machine, l *list, _ []value) value {
		items := m.concat(m.items(l))
		slices.Reverse(items)
		return items
	})
	change("sort", "key= reverse=", func(m *machine, l *list, a []value) value { return m.sorted(l, a[0], a[1]) })
}
