package compile

import (
	"math"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/flow"
)

// A cursor gives item i of an iterable, or nil at its end. It is asked in order, inside a split.
type cursor func(i int) value

// An iterator is lazy, as in Python. If it has a cursor it can be pulled from, item by item. One
// whose items depend on tests can only push them all to a consumer, once.
type iterator struct {
	at    cursor
	run   func(yield func(value))
	taken *flow.Cell // the number of items pulled, or -1 once it has pushed
}

// An interval is a "range".
type interval struct {
	start, stop num
	step        int
}

// A view is the "keys", "values" or "items" of a dict.
type view struct {
	*dict
	part string
}

func (r *interval) isConst() bool { return r.start.Node.IsConst() && r.stop.Node.IsConst() }

func (m *machine) intervalLength(r *interval) num {
	distance := m.Binary("-", r.start, r.stop)
	return m.Apply(graph.Max, m.int(0), m.Unary("-", m.Binary("//", distance, m.int(r.step))))
}

func (m *machine) intervalItem(r *interval, i num) num {
	return m.Binary("+", r.start, m.Binary("*", i, m.int(r.step)))
}

func (m *machine) inInterval(r *interval, x num) *graph.Node {
	cond := m.And(m.LessEq(r.start, x), m.Less(x, r.stop))
	if r.step < 0 {
		cond = m.And(m.Less(r.stop, x), m.LessEq(x, r.start))
	}
	if math.Abs(float64(r.step)) == 1 {
		return cond
	}
	return m.And(cond, m.Not(m.Truth(m.Binary("%", m.Binary("-", x, r.start), m.int(r.step)))))
}

func (m *machine) pulling(at cursor) *iterator { return &iterator{at: at, taken: m.newCell(m.int(0))} }

func (m *machine) pushing(run func(yield func(value))) *iterator {
	return &iterator{run: run, taken: m.newCell(m.int(0))}
}

// mapping returns an iterator over a function of each item.
func (m *machine) mapping(source value, f func(value) value) value {
	return m.split(func() value {
		source := m.iterable(source)
		at := m.cursor(source)
		if at == nil || sparseOf(source) != nil {
			return m.pushing(func(yield func(value)) { m.iterate(source, func(item value) { yield(f(item)) }) })
		}
		return m.pulling(func(i int) value {
			if item := at(i); item != nil {
				return f(item)
			}
			return nil
		})
	})
}

// iterable returns the iterator of an object, and any other value as it is.
func (m *machine) iterable(v value) value {
	if !every(v, is[*object]) {
		return v
	}
	it := m.invoke(m.special(m.pick(v).(*object), "__iter__"))
	if !is[*iterator](it) {
		m.Refuse("an __iter__ that gives a %s", typeName(it))
	}
	return it
}

func itemAt(items indexed, i int) value {
	if i < items.size() {
		return items.at(i)
	}
	return nil
}

// cursor returns a cursor that sees changes made during the loop, or nil if v can only push.
func (m *machine) cursor(v value) cursor {
	isVector := func(v value) bool { a, ok := v.(*array); return ok && len(a.shape) == 1 }
	if every(v, is[*list]) || is[*choice](v) && every(v, isVector) {
		return func(i int) value { return itemAt(m.peek(v), i) }
	}
	switch v := plain(m.pick(v)).(type) {
	case *list:
		return m.cursor(v)
	case tuple:
		return func(i int) value { return itemAt(v, i) }
	case string:
		return m.cursor(m.characters(v))
	case *array:
		return m.rows(v)
	case *interval:
		if !v.isConst() {
			return nil
		}
		n := int(m.intervalLength(v).Lo)
		return func(i int) value {
			if i >= n {
				return nil
			}
			return m.int(int(v.start.Lo) + i*v.step)
		}
	case *dict:
		return m.viewCursor(&view{v, "keys"})
	case *view:
		return m.viewCursor(v)
	case *iterator:
		return m.resume(v)
	case *places:
		return nil
	case *class:
		if v.kind == enumClass {
			return m.cursor(v.members)
		}
	case num, none:
		m.fail("TypeError", "'%s' object is not iterable", typeName(v))
	}
	panic(m.refusal("a loop over a %s", typeName(v)))
}

func (m *machine) resume(it *iterator) cursor {
	if it.at == nil {
		return nil
	}
	return func(int) value {
		defer m.descend()()
		i := m.count(it.taken.Get())
		item := it.at(i)
		if item != nil {
			m.set(it.taken, m.int(i+1))
		}
		return item
	}
}

// pullable is cursor for a consumer that cannot be pushed to.
func (m *machine) pullable(v value) cursor {
	at := m.cursor(v)
	if at == nil {
		m.Refuse("stepping through a generator or range whose length depends on the input")
	}
	return at
}

// iterate calls yield with each item. It may do so on several paths, so yield must keep its state in cells.
func (m *machine) iterate(v value, yield func(value)) {
	if take := yield; m.listing {
		yield = func(item value) { m.do(func() { take(m.settled(item)) }) }
	}
	m.split(func() value {
		v := m.iterable(v)
		if m.listing && every(v, is[*list]) {
			v = m.pick(v)
		}
		if p, ok := v.(*places); ok {
			v = m.asList(p)
		}
		if s := sparseOf(v); s != nil {
			m.iterateSparse(v.(*list), s, s.parts, yield)
			return nil
		}
		if at := m.cursor(v); at != nil {
			for i, line, turn := 0, m.line, m.flow.Loop(); ; i++ {
				turn()
				m.line = line
				m.Spend(1)
				item := at(i)
				if item == nil {
					return nil
				}
				yield(item)
			}
		}
		switch v := m.pick(v).(type) {
		case *interval:
			n := m.intervalLength(v)
			m.repeat(func(i int) *graph.Node { return m.Less(m.int(i), n) }, func(i int) { yield(m.intervalItem(v, m.int(i))) })
		case *places:
			m.iterate(v, yield)
		case *iterator:
			if !same(v.taken.Get(), m.int(0)) {
				m.Refuse("a generator that is used twice")
			}
			m.set(v.taken, m.int(-1))
			v.run(yield)
		}
		return nil
	})
}

// fold threads a value through the items that run yields.
func (m *machine) fold(run func(yield func(value)), start value, step func(total, item value) value) value {
	total := m.newCell(start)
	run(func(item value) { m.set(total, step(total.Get(), item)) })
	total.Dead = true
	return total.Get()
}

func (m *machine) over(v value) func(func(value)) {
	return func(yield func(value)) { m.iterate(v, yield) }
}

// gather returns what run yields, as a tuple or a choice of tuples.
func (m *machine) gather(run func(yield func(value))) value { return m.fold(run, tuple{}, m.appended) }

// collect returns the items of an iterable, as a tuple or a choice of tuples.
func (m *machine) collect(v value) value {
	return m.split(func() value {
		if !every(v, is[*array]) {
			v := plain(m.snapshot(v))
			if l, ok := v.(*list); ok {
				return m.dense(l.cell.Get())
			} else if is[tuple](v) {
				return v
			}
		} else if a := m.snapshot(v).(*array); len(a.shape) == 1 {
			return m.elements(a)
		}
		return m.gather(m.over(v))
	})
}

// items is collect, with the length decided.
func (m *machine) items(v value) tuple {
	if l, ok := v.(*list); ok {
		v = l.cell.Get()
	} else if !is[tuple](v) {
		v = m.collect(v)
	}
	return m.pick(v).(tuple)
}

// exists returns the condition that some item passes a test, stopping at the first that does.
func (m *machine) exists(v value, test func(value) *graph.Node) *graph.Node {
	return m.flow.Block(func(found *flow.Join) value {
		m.iterate(v, func(item value) {
			m.flow.When(test(item), func() { m.flow.Leave(found, m.bool(true)) })
		})
		return m.bool(false)
	}).(num).Node
}
