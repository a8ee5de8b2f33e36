package compile

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/number"
)

// twoSum returns x + y and its exact error, by Knuth's method. That is not finite after an overflow.
func (m *machine) twoSum(x, y num) (sum, lost num) {
	sum = m.Binary("+", x, y)
	part := m.Binary("-", sum, x)
	return sum, m.Binary("+", m.Binary("-", x, m.Binary("-", sum, part)), m.Binary("-", y, part))
}

// exactSum is "math.fsum". It carries each rounding error along, and escapes in the rare case that
// the errors do not add up exactly; otherwise the last addition is the only rounding.
func (m *machine) exactSum(a []value) value {
	sum, errors := m.float(0), m.float(0)
	for _, x := range m.reals(a[0]) {
		var lost num
		m.Spend(8)
		sum, lost = m.twoSum(sum, x)
		errors, lost = m.twoSum(errors, lost)
		m.Escape(m.Truth(lost), "a math.fsum that is not finite, or spans too many digits")
	}
	return m.Binary("+", sum, errors)
}

// A compensation is the state of "sum" in CPython 3.12. While that meets only Python's own numbers,
// it gathers the error of each addition of a float to a float (Neumaier 1974), and adds that in when
// they end. Anything else, such as a NumPy scalar or a bool to start from, makes the rest plain addition.
type compensation struct {
	*machine
	fromZero bool                        // so the total is never a negative zero
	positive bool                        // no term so far can be negative
	errorOf  map[*graph.Node]*graph.Node // of each addition
	terms    int                         // so far, on any path
}

// A partialSum is what the additions carry along a path, as a tuple.
type partialSum struct {
	total     value
	lost      num // by rounding
	largest   num // size of a total that was rounded
	gathering num
}

func (p partialSum) tuple() tuple { return tuple{p.total, p.lost, p.largest, p.gathering} }

func partialSumOf(v value) partialSum {
	t := v.(tuple)
	return partialSum{t[0], t[1].(num), t[2].(num), t[3].(num)}
}

func (m *machine) builtinSum(items, start value) value {
	if is[string](start) {
		m.Refuse("a sum of strings")
	}
	c := &compensation{machine: m, fromZero: same(start, m.int(0)), positive: true, errorOf: map[*graph.Node]*graph.Node{}}
	initial := partialSum{start, m.float(0), m.float(0), boolean(m.hasKind(start, number.Int, number.Float))}
	return c.result(partialSumOf(m.fold(m.over(items), initial.tuple(), func(p, item value) value {
		return c.plus(partialSumOf(p), item).tuple()
	})))
}

func (m *machine) hasKind(v value, kinds ...number.Kind) *graph.Node {
	return m.where(v, func(v value) bool { return is[num](plain(v)) && slices.Contains(kinds, plain(v).(num).Kind) })
}

func (c *compensation) plus(p partialSum, item value) partialSum {
	zero := c.float(0)
	c.terms++
	c.positive = c.positive && every(p.total, isNotNegative) && every(item, isNotNegative)
	if native := c.hasKind(item, number.Bool, number.Int, number.Float); native != c.Graph.Bool(true) {
		p.total = c.choose(native, p.total, c.result(p))
		p.lost = c.Select(native, p.lost, zero)
		p.gathering = boolean(c.And(p.gathering.Node, native))
	}
	floats := c.And(p.gathering.Node, c.hasKind(p.total, number.Float), c.hasKind(item, number.Float))
	if floats != c.Graph.Bool(false) {
		sum, lost := c.twoSum(c.floatOption(p.total), c.floatOption(item))
		c.errorOf[sum.Node] = lost.Node
		if p.lost.Node != zero.Node {
			lost = c.Binary("+", p.lost, lost)
		}
		p.lost = c.Select(floats, lost, p.lost)
		p.largest = c.Apply(graph.Max, p.largest, c.Apply(graph.Abs, sum))
	}
	p.total = c.binary("+", p.total, item)
	return p
}

// result adds in what was lost. The clamps change no finite number: they drop an error that is not
// finite, as CPython does, and they show the prover how little the error can be.
func (c *compensation) result(p partialSum) value {
	if p.lost.Node == c.Graph.Const(0) {
		return p.total
	}
	slack := float64(c.terms) * 0x1p-52
	clamp := func(x, scale num, low, high float64) num {
		x = c.Apply(graph.Max, c.Binary("*", scale, c.float(low)), x)
		return c.Apply(graph.Min, c.Binary("*", scale, c.float(high)), x)
	}
	return c.blend(&choice{options: c.options(p.total)}, func(total value) value {
		x, ok := total.(num)
		switch {
		case !ok || x.Kind != number.Float || c.errorOf[x.Node] == p.lost.Node: // a sum plus its own error is itself
			return total
		case c.positive && c.fromZero:
			return clamp(c.Binary("+", x, p.lost), x, 1-slack, 1+slack)
		}
		finite := c.Apply(graph.Min, c.float(math.MaxFloat64), p.largest)
		sum := c.Binary("+", x, clamp(p.lost, finite, -slack, slack))
		if c.fromZero {
			return sum
		}
		return c.Select(c.Truth(p.lost), sum, x)
	})
}

// floatOption returns the Python float that v may be.
func (m *machine) floatOption(v value) num {
	for _, o := range m.options(v) {
		if x, ok := o.value.(num); ok && x.Kind == number.Float {
			return x
		}
	}
	return m.float(0)
}

func isNotNegative(v value) bool { return is[num](v) && v.(num).Lo >= 0 }

// sum is NumPy's sum along the axis that is adjacent in memory: pairwise, over blocks of at most 128
// that each have eight accumulators.
func (m *machine) sum(xs []num) num {
	const lanes, block = 8, 128
	switch n := len(xs); {
	case n < lanes || !xs[0].Kind.IsFloat():
		return m.accumulate("+", xs)
	case n > block:
		half := n / 2 / lanes * lanes
		return m.Binary("+", m.sum(xs[:half]), m.sum(xs[half:]))
	}
	whole := len(xs) / lanes * lanes
	partial := slices.Clone(xs[:lanes])
	for i := lanes; i < whole; i++ {
		partial[i%lanes] = m.Binary("+", partial[i%lanes], xs[i])
	}
	for width := 1; width < lanes; width *= 2 {
		for i := 0; i < lanes; i += 2 * width {
			partial[i] = m.Binary("+", partial[i], partial[i+width])
		}
	}
	return m.accumulate("+", slices.Concat(partial[:1], xs[whole:]))
}

// An adder sums the numbers of one line of an array.
type adder func(xs []num) num

// adderFor returns how NumPy sums an array along an axis, or whole. It goes in the order of memory,
// so where that is unknown and would matter, the model is refused.
func (m *machine) adderFor(v, along value) adder {
	t := m.tensorOf(v, nil)
	long := func(n int) bool { return n > 1 }
	first := slices.IndexFunc(t.shape, long)
	if first < 0 || !slices.ContainsFunc(t.shape[first+1:], long) {
		return m.sum
	}
	byRows, gapless := !m.byColumns, true
	if a, ok := m.snapshot(v).(*array); ok && !is[*choice](m.narrow(v)) {
		byRows, gapless = m.layouts[a.cell] == rowMajor && slices.IsSorted(a.at), a.isContiguous()
	}
	return func(xs []num) num {
		short := len(xs) < 8
		switch {
		case !xs[0].Kind.IsFloat(), short && (given(along) || byRows && gapless):
		case !byRows, !gapless && !given(along):
			m.Refuse("a sum over a transposed or sliced matrix, whose order depends on its layout in memory")
		case !given(along) || !slices.ContainsFunc(t.shape[m.axis(along, len(t.shape))+1:], long):
			return m.sum(xs)
		}
		return m.accumulate("+", xs)
	}
}
