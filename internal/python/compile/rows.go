package compile

import (
	"slices"

	"github.com/ringfence/ringfence/internal/python/compile/number"
)

// A rowOrigin says that a value is rows[index]. An item of it, as in GRID[y][x], can then be read from
// one table of all the rows, while any other use sees the value itself.
type rowOrigin struct {
	rows  tuple
	index num
}

// mergedIdentity tells apart the values that merging rows can make. It is nil for any other.
func mergedIdentity(v value) any {
	type span struct {
		first  *value
		length int
	}
	if t, ok := v.(tuple); ok && len(t) > 0 {
		return span{&t[0], len(t)}
	} else if is[*choice](v) {
		return v
	}
	return nil
}

// movingIndex returns a key that is an integer and depends on the input.
func movingIndex(key value) (num, bool) {
	i, ok := whole(key)
	return i.As(number.Int), ok && !i.Node.IsConst() && everyKind(key, number.Kind.IsInt)
}

func isRow(v value) bool {
	a, isArray := v.(*array)
	return isArray && len(a.shape) == 1 || is[tuple](v) || is[*list](v) || is[string](v)
}

// noteRow records the origin of grid[key], if it is a merge of rows.
func (m *machine) noteRow(row, grid, key value) {
	index, moves := movingIndex(key)
	if !moves || mergedIdentity(row) == nil {
		return
	}
	rows, _ := contents(grid)
	if a, ok := grid.(*array); ok && len(a.shape) == 2 {
		rows = m.items(a)
	}
	// A value that was there before has other origins too.
	isOff := func(v value) bool { return !isRow(v) || typeName(v) != typeName(rows[0]) || same(v, row) }
	if len(rows) > 0 && !slices.ContainsFunc(rows, isOff) {
		m.rowOrigins[mergedIdentity(row)] = rowOrigin{rows, index}
	}
}

// gridItem returns row[key] from a table of all that the row may be, or nil if that is no large table.
func (m *machine) gridItem(row, key value) value {
	origin, isKnown := m.rowOrigins[mergedIdentity(row)]
	column, moves := movingIndex(key)
	if !isKnown || !moves {
		return nil
	}
	rows, width := make([]tuple, len(origin.rows)), 0
	for i, row := range origin.rows {
		if is[string](row) || is[*array](row) {
			row = m.items(row)
		}
		if rows[i], _ = contents(row); len(rows[i]) == 0 {
			return nil
		}
		width = max(width, len(rows[i]))
	}
	if size := len(rows) * width; size > maxCells || !m.isLarge(size, origin.index, column) {
		return nil
	}
	var cells tuple
	for _, row := range rows {
		cells = append(append(cells, row...), slices.Repeat(row[:1], width-len(row))...)
	}
	if !m.isLargeTable(cells) {
		return nil
	}
	outside := typeName(origin.rows[0]) + " index out of range"
	if is[*array](origin.rows[0]) {
		outside = outsideAxis
	}
	line := m.fromStart(origin.index, m.int(len(rows)))
	length := m.lookUpNumber(line, tupleOf(rows, func(row tuple) num { return m.int(len(row)) }))
	return m.entry(m.Binary("+", m.Binary("*", line, m.int(width)), m.within(column, length, outside)), cells)
}
