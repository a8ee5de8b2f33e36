package compile

import (
	"slices"

	"github.com/ringfence/ringfence/internal/python/compile/flow"
)

const (
	dequeType = "collections.deque"
	unlimited = -1
)

// like returns a container of the same type as l, which is a list or a deque.
func (l *list) like(cell *flow.Cell) *list { return &list{cell, l.maxLength} }

// like returns a container of the same type as d.
func (d *dict) like(cell *flow.Cell) *dict { return &dict{cell, d.kind, d.factory} }

func isDeque(v value) bool {
	l, ok := v.(*list)
	return ok && l.maxLength != nil
}

// pushed returns the items of a deque after more have joined them at one end.
func (m *machine) pushed(l *list, more tuple, left bool) value {
	return m.split(func() value {
		items := m.pick(l.cell.Get()).(tuple)
		keep := len(items) + len(more)
		if *l.maxLength != unlimited {
			keep = min(keep, *l.maxLength)
		}
		if left {
			return slices.Clip(m.concat(more, items)[:keep])
		}
		return m.concat(items, more)[len(items)+len(more)-keep:]
	})
}

// forEnvironments refuses a type in a model, whose analysis of state takes it for a list or a dict.
func (m *machine) forEnvironments(name string) {
	if m.tabling == noTables {
		m.Refuse("%s", name)
	}
}

func defineCollections() {
	define(dequeType, "iterable? maxlen?", func(m *machine, a []value) value {
		m.forEnvironments(dequeType)
		l := &list{m.newCell(tuple{}), new(unlimited)}
		if given(a[1]) {
			*l.maxLength = max(m.count(a[1]), 0)
		}
		m.set(l.cell, m.pushed(l, m.items(orElse(a[0], tuple{})), false))
		return l
	})
	for _, name := range []string{"append", "appendleft", "extend"} {
		define(dequeType+"."+name, "_ _", func(m *machine, a []value) value {
			l, more := a[0].(*list), tuple{a[1]}
			if name == "extend" {
				more = m.items(a[1])
			}
			m.add(l.cell, func() value { return m.pushed(l, more, name == "appendleft") })
			return none{}
		})
	}
	define(dequeType+".popleft", "_", func(m *machine, a []value) value { return m.pop(a[0].(*list), m.int(0)) })
	for _, name := range []string{"pop", "clear", "count", "index", "remove"} {
		library[dequeType+"."+name] = library["list."+name]
	}
	define("collections.defaultdict", "_", func(m *machine, a []value) value {
		m.forEnvironments("collections.defaultdict")
		if !is[*builtin](a[0]) {
			m.Refuse("a defaultdict whose factory is not a built-in type")
		}
		return &dict{m.newCell(tuple{}), "dict", a[0]}
	})
	for _, name := range []string{"dict.clear", "set.clear"} {
		define(name, "_", func(m *machine, a []value) value {
			m.set(cellOf(a[0]), tuple{})
			return none{}
		})
	}
}

// missingKey is what indexing a dict does with a key that it lacks.
func (m *machine) missingKey(d *dict, key value) value {
	if d.factory == nil {
		return m.fail("KeyError", "%s", m.describe(key))
	}
	made := m.invoke(d.factory)
	m.insert(d, key, made)
	return made
}
