package compile

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/flow"
	"github.com/ringfence/ringfence/internal/python/compile/number"
)

// The lengths from which a constant collection is read by [graph.Lookup], and not by branches.
const (
	minTable = 16  // in an environment
	minLarge = 128 // anywhere; below it, branches cost little and tell proofs and diagnoses more
	// minRounded holds for an index that is rounded from a float. A proof cannot list such states,
	// and takes its walls from the tests of the branches, while there are few enough.
	minRounded = 1000
)

const outsideAxis = "index is out of bounds for its axis"

// A tabling says which constant collections may be read as tables.
type tabling int

const (
	noTables     tabling = iota // but large flat ones
	flatTables                  // of numbers, strings and tuples
	nestedTables                // also of lists, dicts and arrays, which must then never change
)

// labels is a NumPy array of strings. It can only be read.
type labels struct {
	items tuple
	shape []int
}

func (m *machine) isTable(items indexed, index num) bool {
	if items.size() < minTable || index.Node.IsConst() {
		return false
	} else if m.tabling == noTables {
		return m.isLarge(items.size(), index) && m.isLargeTable(flow.Whole(items).(tuple))
	}
	return m.isEntry(flow.Whole(items))
}

// isLarge reports whether a collection of some size is better read as a table, by these keys.
func (m *machine) isLarge(size int, keys ...value) bool {
	if size < minLarge || size >= minRounded {
		return size >= minLarge
	}
	return !slices.ContainsFunc(keys, func(key value) bool {
		i, ok := whole(key)
		if !ok {
			return false
		}
		nodes := graph.Sorted(i.Node)
		m.Spend(len(nodes) / 8)
		return slices.ContainsFunc(nodes, func(n *graph.Node) bool { return n.Op >= graph.Floor && n.Op <= graph.Round })
	})
}

// isLargeTable reports whether items are many constants with few different strings, since each of those takes a branch.
func (m *machine) isLargeTable(items tuple) bool {
	const maxStrings = 32
	if len(items) < minLarge || !m.isEntry(items) {
		return false
	}
	seen := map[string]bool{}
	var visit func(v value)
	visit = func(v value) {
		if s, ok := v.(string); ok {
			seen[s] = true
		} else if parts, ok := v.(tuple); ok {
			for _, part := range parts {
				visit(part)
			}
		}
	}
	visit(items)
	return len(seen) <= maxStrings
}

func (m *machine) isEntry(v value) bool {
	defer m.descend()()
	switch v := v.(type) {
	case num:
		return v.Node.IsConst()
	case tuple:
		return !slices.ContainsFunc(v, func(v value) bool { return !m.isEntry(v) })
	case *list, *dict, *array:
		d, isDict := v.(*dict)
		return m.tabling == nestedTables && !isDeque(v) && (!isDict || d.factory == nil) && m.isEntry(cellOf(v).Get())
	}
	return isScalar(v)
}

// within returns the place that an index means among n items, or raises.
func (m *machine) within(key value, n num, outside string) num {
	i := m.integer(key)
	m.Raise(m.Or(m.Less(i, m.Apply(graph.Sub, m.int(0), n)), m.LessEq(n, i)), "IndexError", outside)
	return m.fromStart(i, n)
}

// fromStart returns the place that a valid index means among n items.
func (m *machine) fromStart(i, n num) num {
	if i.Lo < 0 {
		i = m.Select(m.Less(i, m.int(0)), m.Apply(graph.Add, i, n), i)
	}
	i.Range = i.Clamp(number.Range{Hi: n.Hi - 1})
	return i
}

// item returns the item that an integer key means, or raises.
func (m *machine) item(items indexed, key value, outside string) value {
	if i, moves := movingIndex(key); moves && m.isTable(items, i) {
		return m.entry(m.within(i, m.int(items.size()), outside), flow.Whole(items).(tuple))
	}
	return items.at(m.position(key, items.size(), outside))
}

// element indexes the leading axes of a constant array by integers, or returns nil if it is no table.
func (m *machine) element(items tuple, shape []int, key value, row func(items tuple, shape []int) value) value {
	keys, ok := plain(m.snapshot(key)).(tuple)
	if !ok {
		keys = tuple{key}
	}
	isInt := func(key value) bool { return everyKind(key, number.Kind.IsInt) }
	if len(keys) > len(shape) || len(items) == 0 || slices.ContainsFunc(keys, func(key value) bool { return !isInt(key) }) {
		return nil
	}
	index, rest := m.int(0), shape[len(keys):]
	for axis, key := range keys {
		i, _ := whole(key)
		i = m.within(i.As(number.Int), m.int(shape[axis]), outsideAxis)
		index = m.Binary("+", m.Binary("*", index, m.int(shape[axis])), i)
	}
	rows := tupleOf(slices.Collect(slices.Chunk(items, sizeOf(rest))), func(row tuple) tuple { return row })
	found := m.entry(index, rows).(tuple)
	if len(rest) == 0 {
		return found[0]
	}
	return row(found, rest)
}

// tableElement is [machine.element] for an array of numbers.
func (m *machine) tableElement(a *array, key value) value {
	keys, ok := key.(tuple)
	if !ok {
		keys = tuple{key}
	}
	moves := func(key value) bool { i, ok := whole(key); return ok && !i.Node.IsConst() }
	isView := len(keys) < len(a.shape)
	size := sizeOf(a.shape[:min(len(keys), len(a.shape))])
	if size < minTable || isView && m.tabling != nestedTables || !slices.ContainsFunc(keys, moves) ||
		m.tabling == noTables && !m.isLarge(size, keys...) || !m.isEntry(a.cell.Get()) {
		return nil
	}
	return m.element(m.elements(a), a.shape, key, func(items tuple, shape []int) value {
		a.cell.Phase = frozen
		return &array{m.frozenCell(items), counting(len(items)), shape, a.kind}
	})
}

func (m *machine) label(l *labels, key value) value {
	found := m.element(l.items, l.shape, key, func(items tuple, shape []int) value { return &labels{items, shape} })
	if found == nil {
		m.Refuse("this index into an array of strings")
	}
	return found
}

// tableEntry looks up a key in a dict whose keys are a run of integers, or returns nil if it is no table.
func (m *machine) tableEntry(d *dict, key value, missing func() value) value {
	i, _ := whole(key)
	entries, ok := d.cell.Get().(tuple)
	if !ok || !everyKind(key, number.Kind.IsInt) || !m.isTable(entries, i) {
		return nil
	}
	first := math.Inf(1)
	for _, entry := range entries {
		k, ok := entry.(tuple)[0].(num)
		if !ok || !k.Kind.IsInt() {
			return nil
		}
		first = min(first, k.Lo)
	}
	values := make(tuple, len(entries))
	for _, entry := range entries {
		at := entry.(tuple)[0].(num).Lo - first
		if at >= float64(len(values)) || values[int(at)] != nil {
			return nil
		}
		values[int(at)] = entry.(tuple)[1]
	}
	if i = i.As(number.Int); first != 0 {
		i = m.Binary("-", i, m.Const(number.Int, first))
	}
	outside := m.Or(m.Less(i, m.int(0)), m.LessEq(m.int(len(values)), i))
	return m.flow.Branch(outside, missing, func() value { return m.entry(i, values) })
}

// entry returns items[index], for an index within range. It sorts the items into kinds that can
// share their look-ups, and chooses among those.
func (m *machine) entry(index num, items tuple) (gathered value) {
	defer m.descend()()
	m.Spend(len(items))
	if i, known := index.Const(); known {
		return items[graph.Entry(i, len(items))]
	}
	var examples tuple
	kinds := tupleOf(items, func(item value) num {
		k := slices.IndexFunc(examples, func(example value) bool { return m.sameLayout(example, item) })
		if k < 0 {
			k, examples = len(examples), append(examples, item)
			m.Spend(len(items))
		}
		return m.int(k)
	})
	kind := m.lookUpNumber(index, kinds)
	for k, example := range examples {
		similar := slices.Clone(items)
		for i := range similar {
			if kinds[i].(num).Lo != float64(k) {
				similar[i] = example
			}
		}
		v := m.similarEntry(index, similar)
		gathered = m.Merge(m.Equal(kind, m.int(k)), v, orElse(gathered, v))
	}
	return gathered
}

func (m *machine) sameLayout(x, y value) bool {
	switch x := x.(type) {
	case *list:
		return is[*list](y)
	case *dict:
		y, ok := y.(*dict)
		return ok && x.kind == y.kind
	case *array:
		y, ok := y.(*array)
		return ok && x.kind == y.kind && slices.Equal(x.shape, y.shape)
	}
	return same(x, y) || alike(x, y)
}

func (m *machine) similarEntry(index num, items tuple) value {
	parts := func(part func(value) value) value { return m.entry(index, tupleOf(items, part)) }
	copied := func(v value) value {
		cellOf(v).Phase = frozen // the result is a copy, which a change to either would part from it
		if a, ok := v.(*array); ok {
			return m.elements(a)
		}
		return cellOf(v).Get()
	}
	switch first := items[0].(type) {
	case num:
		return m.lookUpNumber(index, items)
	case tuple:
		return tupleOf(counting(len(first)), func(j int) value { return parts(func(v value) value { return v.(tuple)[j] }) })
	case *list:
		return &list{cell: m.frozenCell(parts(copied))}
	case *dict:
		return &dict{cell: m.frozenCell(parts(copied)), kind: first.kind}
	case *array:
		return &array{m.frozenCell(parts(copied)), counting(len(first.at)), first.shape, first.kind}
	}
	return items[0]
}

func (m *machine) frozenCell(v value) *flow.Cell {
	c := &flow.Cell{Phase: frozen}
	c.Init(v)
	return c
}

func tableIndex(lookUp *graph.Node) num {
	return num{Node: lookUp.Args[0], Kind: number.Float, Range: number.Anything()}
}

// lookUpNumber gathers constants of one kind.
func (m *machine) lookUpNumber(index num, items tuple) num {
	first := items[0].(num)
	if !slices.ContainsFunc(items, func(v value) bool { return v.(num).Node != first.Node }) {
		return first
	}
	if inner := index.Node; inner.Op == graph.Lookup { // one table does for both, and leaves a proof fewer constants
		m.Spend(len(inner.Args) / 8)
		chosen := tupleOf(inner.Args[1:], func(place *graph.Node) value { return items[graph.Entry(place.Value, len(items))] })
		return m.lookUpNumber(tableIndex(inner), chosen)
	}
	args := []num{index}
	for _, item := range items {
		args = append(args, m.real(item))
	}
	found := m.Apply(graph.Lookup, args...)
	if first.Kind.IsBool() {
		return number.Condition(first.Kind, m.Less(m.float(0), found))
	}
	return found.As(first.Kind)
}
