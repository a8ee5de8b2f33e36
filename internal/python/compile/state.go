package compile

import "github.com/ringfence/ringfence/internal/python/compile/flow"

// The phases in which a cell may be made. A write to one from before stepping outlasts the transition.
const (
	frozen = iota - 1 // of a result that a cache would hand out again
	importing
	constructing
	stepping
)

// newCell returns a cell that exists from here on along the current path.
func (m *machine) newCell(v value) *flow.Cell {
	c := &flow.Cell{Phase: m.phase}
	m.flow.Set(c, v)
	return c
}

// set replaces what a cell holds.
func (m *machine) set(c *flow.Cell, v value) {
	m.write(c, v)
	if fresh := m.fresh[c]; fresh != nil {
		m.flow.Set(fresh, m.bool(true))
	}
}

// add puts more in a container. That shows nothing of what it held, so it does not count as a read.
func (m *machine) add(c *flow.Cell, contents func() value) {
	defer func(onRead func()) { c.OnRead = onRead }(c.OnRead)
	c.OnRead = nil
	m.write(c, contents())
}

func (m *machine) write(c *flow.Cell, v value) {
	switch {
	case c.Phase >= m.phase:
	case m.phase > stepping:
		m.Refuse("a loop over a set that changes something")
	case c.Phase == frozen:
		m.wroteFrozen = true
		if m.tabling != noTables {
			m.Refuse("a change to an object that two places keep between steps")
		}
		m.Refuse("the model keeps state between calls, in a cached result")
	case m.phase == stepping && m.lasting[c] == 0:
		m.lasting[c] = m.line
	}
	m.flow.Set(c, v)
}

// watch calls stale whenever a cell is read on a path that has not replaced its contents.
func (m *machine) watch(c *flow.Cell, stale func()) {
	fresh := m.newCell(m.bool(false))
	m.fresh[c] = fresh
	c.OnRead = func() {
		if m.flow.Simplify(fresh.Get().(num).Node) != m.Graph.Bool(true) {
			stale()
		}
	}
}

// freeze forbids changes to all that a value holds.
func (m *machine) freeze(v value) {
	defer m.descend()()
	switch v := plain(m.dense(v)).(type) {
	case *choice:
		for _, o := range v.options {
			m.freeze(o.value)
		}
	case tuple:
		for _, item := range v {
			m.freeze(item)
		}
	case *iterator:
		m.freezeCell(v.taken)
	case *function:
		for s := v.closure; s != nil && s.fill == nil; s = s.parent {
			m.freezeAll(s.namespace)
		}
	case *object:
		m.freezeAll(v.attributes)
	default:
		if c := cellOf(v); c != nil {
			m.freezeCell(c)
		}
	}
}

func (m *machine) freezeCell(c *flow.Cell) {
	if c.Phase != frozen {
		c.Phase = frozen
		m.freeze(c.Get())
	}
}

func (m *machine) freezeAll(n *namespace) {
	n.phase = frozen
	for _, name := range n.names() {
		m.freezeCell(n.cell(name))
	}
}

// cellOf returns the cell that holds the contents of a list, dict or array, or else nil.
func cellOf(v value) *flow.Cell {
	switch v := v.(type) {
	case *list:
		return v.cell
	case *dict:
		return v.cell
	case *array:
		return v.cell
	}
	return nil
}

// isConstant reports whether v is plain data that does not depend on the input.
func (m *machine) isConstant(v value) bool {
	defer m.descend()()
	constant := true
	switch v := plain(v).(type) {
	case num:
		return v.Node.IsConst()
	case string, none, unbound, *member:
	case tuple:
		for _, item := range v {
			constant = constant && m.isConstant(item)
		}
	case *object:
		for _, name := range v.attributes.names() {
			constant = constant && m.isConstant(v.attributes.get(name))
		}
	default:
		return cellOf(v) != nil && m.isConstant(cellOf(v).Get())
	}
	return constant
}
