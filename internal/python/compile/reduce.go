package compile

import (
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/number"
)

// reduce applies a function to all the elements of an array, or to each line along an axis.
func (m *machine) reduce(v, along value, f func(*machine, []num) num) value {
	t := m.tensorOf(v, nil)
	m.Spend(2 * len(t.items))
	if len(t.items) == 0 {
		m.Refuse("reducing an empty array")
	} else if !given(along) {
		return f(m, t.items)
	}
	axis := m.axis(along, len(t.shape))
	n, stride := t.shape[axis], sizeOf(t.shape[axis+1:])
	out := tensor{shape: slices.Delete(slices.Clone(t.shape), axis, axis+1)}
	for _, start := range offsets([][]int{scaled(counting(sizeOf(t.shape[:axis])), n*stride), counting(stride)}) {
		out.items = append(out.items, f(m, gathered(t.items[start:], scaled(counting(n), stride))))
	}
	out.kind = out.items[0].Kind
	return m.result(out)
}

// widened returns a number in the kind in which NumPy accumulates it.
func (m *machine) widened(x num) num {
	if x.Kind.IsFloat() {
		return x
	}
	return m.Cast(x, number.Int64)
}

// foldNumbers combines each number in turn into a total.
func foldNumbers(total num, xs []num, step func(total, x num) num) num {
	for _, x := range xs {
		total = step(total, x)
	}
	return total
}

func (m *machine) accumulate(op string, xs []num) num {
	return foldNumbers(m.widened(xs[0]), xs[1:], func(total, x num) num { return m.Binary(op, total, x) })
}

func (m *machine) mean(sum adder, xs []num) num {
	return m.Binary("/", sum(m.inexact(xs)), m.int(len(xs)))
}

func (m *machine) variance(sum adder, xs []num) num {
	mean, squares := m.mean(sum, xs), m.inexact(xs)
	for i, x := range squares {
		x = m.Binary("-", x, mean)
		squares[i] = m.Binary("*", x, x)
	}
	return m.mean(sum, squares)
}

func (m *machine) inner(xs, ys []num) num {
	m.Spend(2 * len(xs))
	products := make([]num, len(xs))
	for i := range xs {
		products[i] = m.Binary("*", xs[i], ys[i])
	}
	if len(xs) == 0 || products[0].Kind.IsBool() {
		m.Refuse("a product of empty or boolean arrays")
	}
	return m.Cast(m.accumulate("+", products), products[0].Kind)
}

func (m *machine) anyOf(v value) *graph.Node { return m.truth(m.invoke(library["numpy.any"], v)) }
func (m *machine) allOf(v value) *graph.Node { return m.truth(m.invoke(library["numpy.all"], v)) }

func extremeOf(op graph.Op) func(*machine, []num) num {
	return func(m *machine, xs []num) num {
		return foldNumbers(xs[0], xs[1:], func(best, x num) num { return m.Extreme(op, best, x) })
	}
}

// positionOf is "argmin" or "argmax": the first extreme, or the first NaN.
func positionOf(beats string) func(*machine, []num) num {
	return func(m *machine, xs []num) num {
		best, at := m.real(xs[0]), m.Const(number.Int64, 0)
		for i, x := range xs[1:] {
			x = m.real(x)
			better := m.Or(m.Compare(beats, x, best).Node, m.And(m.IsNaN(x), m.Not(m.IsNaN(best))))
			best, at = m.Select(better, x, best), m.Select(better, m.Const(number.Int64, float64(i+1)), at)
		}
		return at
	}
}

// truthsBy combines the truth of each number into a start.
func truthsBy(op string, kind number.Kind, start float64) func(*machine, []num) num {
	return func(m *machine, xs []num) num {
		return foldNumbers(m.Const(kind, start), xs, func(total, x num) num { return m.Binary(op, total, numpyBool(m.Truth(x))) })
	}
}

// inexact returns numbers as floats of their own precision, or as float64.
func (m *machine) inexact(xs []num) []num {
	out := slices.Clone(xs)
	for i, x := range xs {
		if !x.Kind.IsFloat() {
			out[i] = m.Cast(x, number.Float64)
		}
	}
	return out
}

func defineReductions() {
	for name, f := range map[string]func(*machine, adder, []num) num{
		"sum":  func(_ *machine, sum adder, xs []num) num { return sum(xs) },
		"mean": (*machine).mean,
		"var":  (*machine).variance,
		"std":  func(m *machine, sum adder, xs []num) num { return m.Numpy(graph.Sqrt, m.variance(sum, xs)) },
	} {
		define("numpy."+name, "a axis?", func(m *machine, a []value) value {
			sum := m.adderFor(a[0], a[1])
			return m.reduce(a[0], a[1], func(m *machine, xs []num) num { return f(m, sum, xs) })
		})
	}
	for names, f := range map[string]func(*machine, []num) num{
		"prod":          func(m *machine, xs []num) num { return m.accumulate("*", xs) },
		"count_nonzero": truthsBy("+", number.Int64, 0),
		"min amin":      extremeOf(graph.Min), "max amax": extremeOf(graph.Max),
		"argmin": positionOf("<"), "argmax": positionOf(">"),
		"any": truthsBy("|", number.NumpyBool, 0), "all": truthsBy("&", number.NumpyBool, 1),
	} {
		for name := range strings.FieldsSeq(names) {
			define("numpy."+name, "a axis?", func(m *machine, a []value) value { return m.reduce(a[0], a[1], f) })
		}
	}
	define("numpy.cumsum", "_", func(m *machine, a []value) value {
		var sums tuple
		for i, x := range m.tensorOf(a[0], nil).items {
			sums = append(sums, m.widened(x))
			if i > 0 {
				sums[i] = m.binary("+", sums[i-1], x)
			}
		}
		return m.copyArray(sums, nil)
	})
}
