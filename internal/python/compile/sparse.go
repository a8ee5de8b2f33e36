package compile

import (
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
)

// A sparse is the contents of a list in which each item has a condition of its own. Only a game or a
// listing of legal actions makes one: there hundreds of constants are appended, each behind its tests, and
// a choice of tuples by length would grow with the square of their number.
//
// It lives only in the cell of a list. Whatever needs positions reads it through [machine.dense].
type sparse struct {
	parts tuple // items, and *guarded runs of parts

	dense    value
	nonempty *graph.Node
}

// A guarded stands for some parts where a condition holds, and for others elsewhere.
type guarded struct {
	when    *graph.Node
	yes, no tuple
}

func (s *sparse) hasGuards() bool { return slices.ContainsFunc(s.parts, is[*guarded]) }

// partsOf takes a sparse, a tuple or a choice of tuples.
func partsOf(contents value) tuple {
	switch v := contents.(type) {
	case *sparse:
		return v.parts
	case *choice:
		last := len(v.options) - 1
		parts := v.options[last].value.(tuple)
		for _, o := range slices.Backward(v.options[:last]) {
			parts = tuple{&guarded{o.when, o.value.(tuple), parts}}
		}
		return parts
	}
	return contents.(tuple)
}

// grown is [machine.appended] for the contents of a list.
func (m *machine) grown(contents, item value) value {
	if !m.listing {
		return m.appended(m.dense(contents), item)
	}
	return &sparse{parts: m.concat(partsOf(contents), tuple{item})}
}

func (m *machine) mergeSparse(cond *graph.Node, yes, no value) value {
	x, y, shared := partsOf(yes), partsOf(no), 0
	for shared < min(len(x), len(y)) && same(x[shared], y[shared]) {
		shared++
	}
	parts := m.concat(x[:shared])
	x, y = x[shared:], y[shared:]
	if len(x) == 1 && len(y) == 1 && !is[*guarded](x[0]) && !is[*guarded](y[0]) { // the length is still known
		return &sparse{parts: append(parts, m.Merge(cond, x[0], y[0]))}
	}
	if len(x)+len(y) > 0 {
		parts = append(parts, &guarded{cond, x, y})
	}
	return &sparse{parts: parts}
}

// dense returns a sparse as a tuple or a choice of tuples, and any other value as it is.
func (m *machine) dense(v value) value {
	s, ok := v.(*sparse)
	if !ok {
		return v
	}
	var add func(items value, parts tuple) value
	add = func(items value, parts tuple) value {
		for _, part := range parts {
			if g, ok := part.(*guarded); ok {
				items = m.Merge(g.when, add(items, g.yes), add(items, g.no))
			} else {
				items = m.appended(items, part)
			}
		}
		return items
	}
	if s.dense == nil {
		s.dense = add(tuple{}, s.parts)
	}
	return s.dense
}

// unfold returns each item with its whole condition. Neighbours share the first terms of theirs.
func (m *machine) unfold(when *graph.Node, parts tuple) (items []option) {
	defer m.descend()()
	m.Spend(len(parts))
	for _, part := range parts {
		if g, ok := part.(*guarded); ok {
			items = append(items, m.unfold(m.And(when, g.when), g.yes)...)
			items = append(items, m.unfold(m.And(when, m.Not(g.when)), g.no)...)
		} else {
			items = append(items, option{when, part})
		}
	}
	return items
}

func (m *machine) nonempty(s *sparse) *graph.Node {
	if s.nonempty == nil {
		s.nonempty = m.Graph.Bool(false)
		for _, item := range m.unfold(m.Graph.Bool(true), s.parts) {
			s.nonempty = m.Or(s.nonempty, item.when)
		}
	}
	return s.nonempty
}

func (m *machine) sparseLength(parts tuple) num {
	defer m.descend()()
	n := m.int(0)
	for _, part := range parts {
		more := m.int(1)
		if g, ok := part.(*guarded); ok {
			more = m.Select(g.when, m.sparseLength(g.yes), m.sparseLength(g.no))
		}
		n = m.Binary("+", n, more)
	}
	return n
}

// sparseOf returns the contents of a list if some of its items are conditional, or else nil.
func sparseOf(v value) *sparse {
	if l, ok := v.(*list); ok {
		if s, ok := l.cell.Peek().(*sparse); ok && s.hasGuards() {
			return s
		}
	}
	return nil
}

// listed is [machine.collect] for items that go into a list.
func (m *machine) listed(v value) value {
	if !m.listing || is[tuple](v) {
		return m.collect(v)
	}
	if l, ok := v.(*list); ok {
		return l.cell.Get()
	}
	return m.fold(m.over(v), tuple{}, m.grown)
}

// iterateSparse yields each item where its condition holds.
func (m *machine) iterateSparse(l *list, s *sparse, parts tuple, yield func(value)) {
	defer m.descend()()
	for _, part := range parts {
		if g, ok := part.(*guarded); ok {
			side := func(parts tuple) func() value {
				return func() value { m.iterateSparse(l, s, parts, yield); return nil }
			}
			m.flow.Branch(g.when, side(g.yes), side(g.no))
			continue
		}
		yield(part)
		if sparseOf(l) != s {
			m.Refuse("a list of unknown length that changes during a loop over it")
		}
	}
}

// sortSparse sorts conditional constants, or returns nil.
func (m *machine) sortSparse(s *sparse, op string) value {
	items := m.unfold(m.Graph.Bool(true), s.parts)
	if slices.ContainsFunc(items, func(item option) bool { return !m.isConstant(item.value) }) {
		return nil
	}
	precedes := func(x, y option) int { return int(m.truth(m.compare(op, x.value, y.value)).Value) }
	slices.SortStableFunc(items, func(x, y option) int { return precedes(y, x) - precedes(x, y) })
	guard := func(item option) value { return &guarded{when: item.when, yes: tuple{item.value}} }
	return &sparse{parts: tupleOf(items, guard), nonempty: m.nonempty(s)}
}

// settled decides, in a number or a tuple, each selection among constants. A loop over a piece's
// jumps then indexes the board by constants.
func (m *machine) settled(v value) value {
	defer m.descend()()
	switch v := v.(type) {
	case tuple:
		return tupleOf(v, m.settled)
	case num:
		n := v.Node
		if n.IsConst() || !m.selectsConstants(n) {
			return v
		}
		for n.Op == graph.Select {
			if m.flow.Decide(n.Args[0]) {
				n = n.Args[1]
			} else {
				n = n.Args[2]
			}
		}
		if n.Op == graph.Lookup {
			n = n.Args[1+m.bisect(tableIndex(n), 0, len(n.Args)-2)]
		}
		return m.Const(v.Kind, n.Value)
	}
	return v
}

func (m *machine) selectsConstants(n *graph.Node) bool {
	defer m.descend()()
	if n.Op == graph.Select {
		return m.selectsConstants(n.Args[1]) && m.selectsConstants(n.Args[2])
	}
	return n.IsConst() || n.Op == graph.Lookup
}
