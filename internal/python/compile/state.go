package compile

import (
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/flow"
)

// The eras in which a cell may be made. Writing to one from an earlier era would outlast the transition.
const (
	cached = iota - 1 // of a result that a cache would hand out again
	importing
	stepping
)

const keepsState = "the model keeps state between calls"

// A firstRun notes what the first transition leaves behind, such as a table that it builds on demand.
type firstRun struct {
	written []*flow.Cell
	line    int // of the first write
}

// newCell returns a cell that exists from here on along the current path.
func (m *machine) newCell(v value) *flow.Cell {
	c := &flow.Cell{Era: m.era}
	m.flow.Set(c, v)
	return c
}

func (m *machine) set(c *flow.Cell, v value) {
	switch {
	case c.Era >= m.era:
	case m.era > stepping:
		m.Refuse("a loop over a set that changes something")
	case m.first == nil || c.Era == cached:
		m.Refuse(keepsState)
	default:
		if m.first.written = append(m.first.written, c); m.first.line == 0 {
			m.first.line = m.line
		}
	}
	m.flow.Set(c, v)
}

// redate moves all that a value holds to an era.
func (m *machine) redate(v value, era int) {
	defer m.descend()()
	move := func(c *flow.Cell) {
		if c.Era != era && c.Era != cached {
			c.Era = era
			m.redate(c.Value, era)
		}
	}
	switch v := plain(v).(type) {
	case *choice:
		for _, o := range v.options {
			m.redate(o.value, era)
		}
	case tuple:
		for _, item := range v {
			m.redate(item, era)
		}
	case *list:
		move(v.cell)
	case *dict:
		move(v.cell)
	case *array:
		move(v.cell)
	case *iterator:
		if era == cached {
			move(v.taken)
		}
	case *function:
		for s := v.closure; s != nil && era == cached; s = s.parent {
			m.redate(&object{attributes: s.namespace}, era)
		}
	case *object:
		if v.attributes.era != era && v.attributes.era != cached {
			v.attributes.era = era
			for _, c := range v.attributes.cells {
				move(c)
			}
		}
	}
}

// stateless returns the outcome of a transition. The first may leave constants behind, if the next
// then writes nothing and computes the very same graph, as all later ones will.
func (m *machine) stateless(run func() tuple) tuple {
	line := m.line
	outcome, first := run(), m.first
	if m.first = nil; first == nil || first.written == nil {
		return outcome
	}
	m.line = first.line
	for _, c := range first.written {
		if c.Era == importing && !m.isConstant(c.Value) {
			m.Refuse(keepsState)
		}
		m.redate(&list{c}, cached)
	}
	raises := m.flow.Restart()
	m.line = line
	again := run()
	if m.line = first.line; !slices.Equal(nodesOf(outcome), nodesOf(again)) || !slices.Equal(raises, m.flow.Raises) {
		m.Refuse(keepsState)
	}
	return again
}

func nodesOf(outcome tuple) (nodes []*graph.Node) {
	for _, v := range slices.Concat(outcome[0].(tuple), outcome[1:]) {
		x, _ := whole(v)
		nodes = append(nodes, x.Node)
	}
	return nodes
}

// isConstant reports whether v is plain data that does not depend on the input.
func (m *machine) isConstant(v value) bool {
	defer m.descend()()
	switch v := plain(v).(type) {
	case num:
		return v.Node.IsConst()
	case string, none, unbound, *member:
		return true
	case tuple:
		return !slices.ContainsFunc(v, func(item value) bool { return !m.isConstant(item) })
	case *list:
		return m.isConstant(v.cell.Value)
	case *dict:
		return m.isConstant(v.cell.Value)
	case *array:
		return m.isConstant(v.cell.Value)
	case *object:
		constant := true
		for _, c := range v.attributes.cells {
			constant = m.isConstant(c.Value) && constant
		}
		return constant
	}
	return false
}
