package compile

import (
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/number"
)

func defineGrids() {
	define("numpy.ravel_multi_index", "multi_index dims", (*machine).ravelIndex)
	define("numpy.unravel_index", "indices shape", (*machine).unravelIndex)
	define("numpy.interp", "x xp fp", (*machine).interpolate)
	define("numpy.searchsorted", "a v side?", func(m *machine, a []value) value {
		return m.rank(a[0], a[1], m.string(orElse(a[2], "left")))
	})
	define("numpy.digitize", "x bins", func(m *machine, a []value) value { return m.rank(a[1], a[0], "right") })
	for name, side := range map[string]string{"bisect": "right", "bisect_right": "right", "bisect_left": "left"} {
		define("bisect."+name, "a x", func(m *machine, a []value) value {
			return m.integer(m.rank(a[0], m.scalar(a[1]), side))
		})
	}
}

// knots reads a vector that is known to ascend.
func (m *machine) knots(v value) []num {
	t := m.tensorOf(v, nil)
	for i, x := range t.items {
		if len(t.shape) != 1 || t.kind == number.Float32 || x.NaN || i > 0 && t.items[i-1].Hi >= x.Lo {
			m.Refuse("a search in numbers that may not ascend")
		}
	}
	return m.inexact(t.items)
}

// lookedUp reads a number that is searched for among knots. The libraries differ on NaN and float32.
func (m *machine) lookedUp(x num, knots []num) num {
	m.Spend(4 * len(knots))
	if x.Kind == number.Float32 || len(knots) == 0 {
		m.Refuse("a search for a float32, or among no numbers")
	}
	x = m.Cast(x, number.Float64)
	m.Escape(m.IsNaN(x), "a search for a NaN")
	return x
}

// rank counts the knots below each number, and on the right side those equal to it.
func (m *machine) rank(sorted, v value, side string) value {
	knots, below := m.knots(sorted), "<"
	if side == "right" {
		below = "<="
	} else if side != "left" {
		m.Refuse("this side")
	}
	return m.elementwise(func(xs []num) num {
		x, n := m.lookedUp(xs[0], knots), m.Const(number.Int64, 0)
		for i, knot := range knots {
			n = m.Select(m.Compare(below, knot, x).Node, m.Const(number.Int64, float64(i+1)), n)
		}
		return n
	}, v)
}

func (m *machine) interpolate(a []value) value {
	knots, heights := m.knots(a[1]), m.tensorOf(a[2], dtype(number.Float64))
	ys := heights.items
	if !slices.Equal(heights.shape, []int{len(knots)}) ||
		slices.ContainsFunc(slices.Concat(knots, ys), func(x num) bool { return m.IsFinite(x) != m.Graph.Bool(true) }) {
		m.Refuse("interpolating in this table")
	}
	return m.elementwise(func(xs []num) num {
		x := m.lookedUp(xs[0], knots)
		y := ys[0]
		for i, knot := range knots[:len(knots)-1] {
			slope := m.Binary("/", m.Binary("-", ys[i+1], ys[i]), m.Binary("-", knots[i+1], knot))
			y = m.Select(m.LessEq(knot, x), m.Apply(graph.Add, m.Binary("*", slope, m.Binary("-", x, knot)), ys[i]), y)
		}
		return m.Select(m.LessEq(knots[len(knots)-1], x), ys[len(ys)-1], y)
	}, a[0])
}

// gridIndex reads one index for ravelIndex or unravelIndex.
func (m *machine) gridIndex(v value, n int) num {
	i, ok := m.number(v)
	if !ok || !i.Kind.IsInt() || n <= 0 || n > maxItems {
		m.Refuse("this index into a grid")
	}
	m.Raise(m.Or(m.Less(i, m.int(0)), m.LessEq(m.int(n), i)), "ValueError", "index is out of bounds for the shape")
	i.Range = i.Clamp(number.Range{Hi: float64(n - 1)})
	return i.As(number.Int64)
}

func (m *machine) ravelIndex(a []value) value {
	indices, shape := m.items(a[0]), m.shapeOf(a[1])
	if len(indices) != len(shape) || len(shape) == 0 {
		m.Refuse("this index into a grid")
	}
	flat := m.Const(number.Int64, 0)
	for i, n := range shape {
		flat = m.Binary("+", m.Binary("*", flat, m.int(n)), m.gridIndex(indices[i], n))
	}
	return flat
}

func (m *machine) unravelIndex(a []value) value {
	shape := m.shapeOf(a[1])
	if len(shape) == 0 || slices.Min(shape) <= 0 {
		m.Refuse("this index into a grid")
	}
	flat, indices := m.gridIndex(a[0], sizeOf(shape)), make(tuple, len(shape))
	for i, n := range slices.Backward(shape) {
		indices[i], flat = m.Binary("%", flat, m.int(n)), m.Binary("//", flat, m.int(n))
	}
	return indices
}
