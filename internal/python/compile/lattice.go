package compile

import (
	"maps"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/number"
)

const (
	maxCells      = 1 << 17 // of a table that is padded to a box
	maxCoordinate = 1 << 24 // up to which even a float32 compares exactly
)

// A lattice lays out keys that are whole numbers, or sequences of them, in the box that bounds them.
// Finding one then takes the same few operations however many there are.
type lattice struct {
	places map[int]int // of a key in its collection, by cell
	cells  int
	cell   num         // of the key that is sought
	found  *graph.Node // that key is one of them
}

// coordinates returns the numbers that make up a key, and its form. Keys of one form are equal if their numbers are.
func (m *machine) coordinates(key value) (xs []num, form string) {
	if x, ok := whole(key); ok {
		return []num{x}, "number"
	}
	parts, ok := contents(plain(key))
	if !ok {
		return nil, ""
	}
	for _, part := range parts {
		x, ok := whole(part)
		if !ok {
			return nil, ""
		}
		xs = append(xs, x)
	}
	return xs, typeName(plain(key))
}

// points returns the coordinates of keys, or nil unless all are whole constants of one form and size.
func (m *machine) points(keys tuple, form string, size int) (points [][]num) {
	isOff := func(x num) bool {
		v, known := x.Const()
		return !known || x.Kind == number.Float32 || v != math.Floor(v) || math.Abs(v) > maxCoordinate
	}
	for _, key := range keys {
		xs, own := m.coordinates(key)
		if own != form || len(xs) != size || slices.ContainsFunc(xs, isOff) {
			return nil
		}
		points = append(points, xs)
	}
	m.Spend(len(keys) * size / 2)
	return points
}

// locate looks for a key among items, by the key of each. It returns nil if they make no lattice, or need none.
func (m *machine) locate(items tuple, keyOf func(item value) value, key value) *lattice {
	if len(items) < minLarge {
		return nil
	}
	if _, isNumber := whole(key); !isNumber {
		key = m.snapshot(key)
	}
	xs, form := m.coordinates(key)
	if !slices.ContainsFunc(xs, func(x num) bool { return !x.Node.IsConst() }) {
		return nil
	}
	points := m.points(tupleOf(items, keyOf), form, len(xs))
	if points == nil {
		return nil
	}
	l := &lattice{places: map[int]int{}, cells: 1, cell: m.float(0), found: m.Graph.Bool(true)}
	cellOfKey := make([]int, len(points))
	for axis, x := range xs {
		low, high := maxCoordinate, -maxCoordinate
		for _, p := range points {
			low, high = min(low, int(p[axis].Lo)), max(high, int(p[axis].Lo))
		}
		width := high - low + 1
		if width > maxCells/l.cells {
			return nil
		}
		for i, p := range points {
			cellOfKey[i] = cellOfKey[i]*width + int(p[axis].Lo) - low
		}
		at := m.real(x)
		l.found = m.And(l.found, m.LessEq(m.int(low), at), m.LessEq(at, m.int(high)))
		if x.Kind.IsFloat() {
			l.found = m.And(l.found, m.Equal(at, m.Apply(graph.Floor, at)))
		}
		l.cell = m.Apply(graph.Add, m.Apply(graph.Mul, l.cell, m.int(width)), m.Apply(graph.Sub, at, m.int(low)))
		l.cells *= width
	}
	for place, cell := range cellOfKey {
		l.places[cell] = place
	}
	marks := slices.Repeat(tuple{m.bool(false)}, l.cells)
	for cell := range l.places {
		marks[cell] = m.bool(true)
	}
	m.Spend(l.cells / 8)
	l.found = m.And(l.found, m.lookUpNumber(l.cell, marks).Node)
	return l
}

// latticeEntry looks up a key in a dict whose keys make a lattice, or returns nil if it is no table.
func (m *machine) latticeEntry(d *dict, key value, missing func() value) value {
	entries, _ := d.cell.Get().(tuple)
	if len(entries) < minLarge {
		return nil
	}
	return m.split(func() value {
		l := m.locate(entries, entryKey, key)
		if l == nil {
			return m.searchValue(d, key, missing)
		}
		// The values go in the order of the cells, so that a range of keys means a range of values.
		cells := slices.Sorted(maps.Keys(l.places))
		values := tupleOf(cells, func(cell int) value { return entries[l.places[cell]].(tuple)[1] })
		if !m.isLargeTable(values) {
			return m.searchValue(d, key, missing)
		}
		ranks := tupleOf(counting(l.cells), func(cell int) num {
			rank, _ := slices.BinarySearch(cells[:len(cells)-1], cell)
			return m.int(rank)
		})
		return m.flow.Branch(l.found, func() value { return m.entry(m.lookUpNumber(l.cell, ranks), values) }, missing)
	})
}

func entryKey(entry value) value { return entry.(tuple)[0] }

// contents returns the items of a tuple or a list, if their number does not depend on the input.
func contents(v value) (tuple, bool) {
	if l, ok := v.(*list); ok {
		v = l.cell.Get()
	}
	items, ok := v.(tuple)
	return items, ok
}
