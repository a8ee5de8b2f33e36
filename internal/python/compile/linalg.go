package compile

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/number"
)

func defineLinearAlgebra() {
	define("numpy.linalg.solve", "a b", func(m *machine, a []value) value {
		return m.solve(m.tensorOf(a[0], nil), m.tensorOf(a[1], nil))
	})
	define("numpy.linalg.inv", "a", func(m *machine, a []value) value {
		t := m.tensorOf(a[0], nil)
		return m.solve(t, m.tensor(m.invoke(library["numpy.eye"], m.int(atLeast(1)(t.shape)[0]))))
	})
	define("numpy.linalg.norm", "x ord? axis?", (*machine).norm)
	define("numpy.matmul", "_ _", func(m *machine, a []value) value { return m.matmul(m.tensor(a[0]), m.tensor(a[1])) })
	define("numpy.dot", "_ _", func(m *machine, a []value) value {
		x, y := m.tensorOf(a[0], nil), m.tensorOf(a[1], nil)
		if len(x.shape) == 0 || len(y.shape) == 0 {
			return m.binary("*", m.result(x), m.result(y))
		}
		return m.matmul(x, y)
	})
	define("numpy.outer", "_ _", func(m *machine, a []value) value {
		return m.binary("*", m.reshape(m.flatten(a[0]), []int{-1, 1}), m.flatten(a[1]))
	})
	define("numpy.cross", "_ _", func(m *machine, a []value) value {
		x, y := m.tensorOf(a[0], nil), m.tensorOf(a[1], nil)
		if !slices.Equal(x.shape, []int{3}) || !slices.Equal(y.shape, []int{3}) {
			m.Refuse("numpy.cross of anything but two vectors of length 3")
		}
		minor := func(i, j int) value {
			return m.Binary("-", m.Binary("*", x.items[i], y.items[j]), m.Binary("*", x.items[j], y.items[i]))
		}
		return m.copyArray(tuple{minor(1, 2), minor(2, 0), minor(0, 1)}, nil)
	})
}

func (m *machine) norm(a []value) value {
	order := 2.0
	if given(a[1]) {
		x, known := m.real(a[1]).Const()
		if !known || !given(a[2]) && len(m.tensor(a[0]).shape) != 1 || x != 1 && x != 2 && !math.IsInf(x, 1) {
			m.Refuse("this norm")
		}
		order = x
	}
	sum := m.adderFor(a[0], a[2])
	return m.reduce(a[0], a[2], func(m *machine, xs []num) num {
		xs = m.inexact(xs)
		if order == 2 && !given(a[2]) { // NumPy takes a dot product here, and a sum along an axis
			return m.Numpy(graph.Sqrt, m.inner(xs, xs))
		}
		for i, x := range xs {
			if order == 2 {
				xs[i] = m.Binary("*", x, x)
			} else {
				xs[i] = m.Unary("abs", x)
			}
		}
		switch order {
		case 1:
			return sum(xs)
		case 2:
			return m.Numpy(graph.Sqrt, sum(xs))
		}
		return extremeOf(graph.Max)(m, xs)
	})
}

// matmul multiplies vectors and matrices.
func (m *machine) matmul(x, y tensor) value {
	if min(len(x.shape), len(y.shape)) == 0 || max(len(x.shape), len(y.shape)) > 2 || len(x.items) == 0 || len(y.items) == 0 {
		m.Refuse("a matrix product in these dimensions")
	}
	n := y.shape[0]
	if x.shape[len(x.shape)-1] != n {
		m.fail("ValueError", "shapes %v and %v are not aligned", x.shape, y.shape)
	}
	out, columns := tensor{shape: slices.Concat(x.shape[:len(x.shape)-1], y.shape[1:])}, len(y.items)/n
	for row := range slices.Chunk(x.items, n) {
		for j := range columns {
			out.items = append(out.items, m.inner(row, gathered(y.items[j:], scaled(counting(n), columns))))
		}
	}
	out.kind = out.items[0].Kind
	return m.result(out)
}

// solve is Gaussian elimination with partial pivoting. It escapes where a pivot is so small that
// LAPACK's own rounding would decide the result.
func (m *machine) solve(a, b tensor) value {
	if len(a.shape) != 2 || a.shape[0] != a.shape[1] || len(b.shape) == 0 || len(b.shape) > 2 || b.shape[0] != a.shape[0] ||
		len(b.items) == 0 || a.kind == number.Float32 || b.kind == number.Float32 {
		m.Refuse("solving for these arrays")
	}
	n, width := a.shape[0], len(b.items)/a.shape[0]
	rows := make([][]num, n)
	for i := range rows {
		rows[i] = m.inexact(slices.Concat(a.items[i*n:(i+1)*n], b.items[i*width:(i+1)*width]))
	}
	entries, sides := m.inexact(a.items), m.inexact(b.items)
	m.Escape(m.Not(m.IsFinite(m.inner(sides, sides))), "solving for numbers that are huge or not finite")
	least := m.Binary("*", m.Numpy(graph.Sqrt, m.inner(entries, entries)), m.float(1e-6))
	for i := range rows {
		m.raisePivot(rows[i:], i)
		m.Escape(m.Not(m.Less(least, m.Unary("abs", rows[i][i]))), "a matrix that is nearly singular")
		for _, row := range rows[i+1:] {
			m.subtractMultiple(row, m.Binary("/", row[i], rows[i][i]), rows[i])
		}
	}
	for i, row := range slices.Backward(rows) {
		for j := n; j < len(row); j++ {
			row[j] = m.Binary("/", row[j], row[i])
		}
		for _, above := range rows[:i] {
			m.subtractMultiple(above[n:], above[i], row[n:])
		}
	}
	out := tensor{nil, b.shape, number.Float64}
	for _, row := range rows {
		out.items = append(out.items, row[n:]...)
	}
	return m.newArray(out)
}

// raisePivot swaps rows until the first has the largest number in a column.
func (m *machine) raisePivot(rows [][]num, column int) {
	top := rows[0]
	for _, row := range rows[1:] {
		m.Spend(2 * len(row))
		larger := m.Less(m.Unary("abs", top[column]), m.Unary("abs", row[column]))
		for j := range row {
			top[j], row[j] = m.Select(larger, row[j], top[j]), m.Select(larger, top[j], row[j])
		}
	}
}

func (m *machine) subtractMultiple(row []num, factor num, other []num) {
	m.Spend(2 * len(row))
	for j := range row {
		row[j] = m.Binary("-", row[j], m.Binary("*", factor, other[j]))
	}
}
