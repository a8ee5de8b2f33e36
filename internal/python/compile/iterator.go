package compile

import (
	"slices"

	"github.com/ringfence/ringfence/internal/python/compile/flow"
)

func defineIterators() {
	define("range", "_ _? _?", func(m *machine, a []value) value {
		if a[1] == nil {
			return &interval{m.int(0), m.integer(a[0]), 1}
		}
		r := &interval{m.integer(a[0]), m.integer(a[1]), m.count(orElse(a[2], m.int(1)))}
		if r.step == 0 {
			m.fail("ValueError", "range() arg 3 must not be zero")
		}
		return r
	})
	define("iter", "_", func(m *machine, a []value) value { return m.mapping(a[0], itself) })
	define("next", "_ _?", (*machine).next)
	define("enumerate", "iterable start?", func(m *machine, a []value) value {
		counter := m.newCell(m.integer(orElse(a[1], m.int(0))))
		return m.mapping(a[0], func(item value) value {
			i := counter.Get()
			m.set(counter, m.binary("+", i, m.int(1)))
			return tuple{i, item}
		})
	})
	define("zip", "* strict=", func(m *machine, a []value) value { return m.zip(a[0].(tuple), m.flag(a[1])) })
	define("map", "_ _ *", func(m *machine, a []value) value {
		if more := a[2].(tuple); len(more) > 0 {
			return m.mapping(m.zip(m.concat(a[1:2], more), false), func(args value) value { return m.call(a[0], args.(tuple), nil) })
		}
		return m.mapping(a[1], func(item value) value { return m.invoke(a[0], item) })
	})
	define("filter", "_ _", func(m *machine, a []value) value {
		return m.pushing(func(yield func(value)) {
			m.iterate(a[1], func(item value) { m.flow.When(m.truth(m.keyOf(a[0], item)), func() { yield(item) }) })
		})
	})
	define("reversed", "_", func(m *machine, a []value) value {
		if v := m.pick(a[0]); is[*iterator](v) || is[*dict](v) {
			m.Refuse("reversing a %s", typeName(v))
		}
		n := len(m.items(a[0]))
		return m.pulling(func(i int) value {
			if i >= n {
				return nil
			} else if v := m.pick(a[0]); is[*interval](v) {
				return m.intervalItem(v.(*interval), m.int(n-1-i))
			}
			return itemAt(m.items(a[0]), n-1-i)
		})
	})
}

func (m *machine) next(a []value) value {
	it, ok := m.pick(a[0]).(*iterator)
	if !ok {
		m.Refuse("next of a %s", typeName(m.pick(a[0])))
	}
	return m.flow.Block(func(found *flow.Join) value {
		m.iterate(it, func(item value) { m.flow.Leave(found, item) })
		if a[1] == nil { // inside a generator or "map", StopIteration does not act as an exception
			m.Escape(m.Graph.Bool(true), "an iterator that runs out")
		}
		return a[1]
	})
}

func (m *machine) zip(sources tuple, strict bool) value {
	if rows := m.zipPlaces(sources); rows != nil {
		return rows
	}
	cursors := make([]cursor, len(sources))
	for i, source := range sources {
		cursors[i] = m.pullable(source)
	}
	return m.pulling(func(i int) value {
		var row tuple
		for j, at := range cursors {
			item := at(i)
			if item == nil && strict && (j > 0 || slices.ContainsFunc(cursors[1:], func(at cursor) bool { return at(i) != nil })) {
				m.fail("ValueError", "zip() arguments have different lengths")
			} else if item == nil {
				return nil
			}
			row = append(row, item)
		}
		m.Spend(len(row))
		if row == nil {
			return nil
		}
		return row
	})
}
