package compile

import (
	"github.com/ringfence/ringfence/internal/python/compile/flow"
)

// A copier is "copy.deepcopy". It remembers what it has copied, so that sharing and cycles carry over.
type copier struct {
	*machine
	copies map[value]value
}

func (m *machine) deepCopy(v value) value { return copier{m, map[value]value{}}.copy(v) }

func (c copier) copy(v value) value {
	defer c.descend()()
	switch v := c.dense(v).(type) {
	case tuple:
		c.allot(len(v))
		return tupleOf(v, c.copy)
	case *record:
		return &record{v.class, c.copy(v.items).(tuple)}
	case *method:
		if is[*builtin](v.callee) {
			return v
		}
		return &method{c.copy(v.self), v.callee}
	case *choice:
		return c.blend(v, c.copy)
	case *list, *dict, *array, *object:
		if c.copies[v] == nil {
			c.duplicate(v, c.copy, func(made value) { c.copies[v] = made })
		}
		return c.copies[v]
	case generator:
		return c.lost(v)
	case *iterator, *view, module, *slice, *places:
		if v != module(logger) {
			c.Refuse("copying a %s", typeName(v))
		}
	}
	return v
}

// duplicate copies a mutable object, announcing the copy before it passes the contents through inner.
func (m *machine) duplicate(v value, inner func(value) value, made func(value)) {
	cell := &flow.Cell{Phase: m.phase}
	switch v := v.(type) {
	case *list:
		made(v.like(cell))
		m.set(cell, inner(v.cell.Get()))
	case *dict:
		made(v.like(cell))
		m.set(cell, inner(v.cell.Get()))
	case *array:
		made(m.newArray(m.tensor(v)))
	case *object:
		o := &object{v.class, m.newNamespace()}
		made(o)
		for _, name := range v.attributes.names() {
			o.attributes.cell(name).Init(inner(v.attributes.get(name)))
		}
	default:
		made(v)
	}
}

func defineCopies() {
	define("copy.deepcopy", "_", of1((*machine).deepCopy))
	define("copy.copy", "_", func(m *machine, a []value) (result value) {
		if v := m.pick(a[0]); is[*iterator](v) || is[*view](v) || is[module](v) || is[*places](v) {
			m.Refuse("copying a %s", typeName(v))
		}
		m.duplicate(m.pick(a[0]), itself, func(made value) { result = made })
		return result
	})
}
