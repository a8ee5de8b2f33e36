package compile

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/number"
)

// generator stands for any "numpy.random.Generator" or "RandomState".
const generator = "numpy.random.Generator()"

// draw returns a random number, as an input with a negative index. A model may make draws, as
// constructors often do, but a program that reads one is refused.
func (m *machine) draw(kind number.Kind, r number.Range) num {
	m.draws = append(m.draws, m.line)
	return num{Node: m.Graph.Input(-len(m.draws)), Kind: kind, Range: r}
}

// drawn is a NumPy draw: an array of the given size, or else of the shape of its parameters.
func (m *machine) drawn(size value, one func(x []num) num, params ...value) value {
	if given(size) {
		params = append(params, m.filled(size, m.float(0), nil))
	}
	result := m.elementwise(func(x []num) num { return one(x).As(number.Float64) }, append(params, m.float(0))...)
	if x, ok := result.(num); ok {
		return x.As(number.Float)
	}
	return result
}

func (m *machine) uniform(low, high num) num {
	r := low.Join(high.Range)
	if r.NaN || math.IsInf(r.Hi-r.Lo, 0) || low.Hi > high.Lo {
		m.Refuse("a random draw between these bounds")
	}
	return m.draw(number.Float, r)
}

func (m *machine) normal(deviation num) num {
	if deviation.Lo < 0 {
		m.Refuse("a random draw whose deviation may be negative")
	}
	return m.draw(number.Float, number.Anything())
}

func defineRandom() {
	for _, owner := range []string{"numpy.random", generator} {
		define(owner+".uniform", "low? high? size?", func(m *machine, a []value) value {
			return m.drawn(a[2], func(x []num) num { return m.uniform(x[0], x[1]) }, orElse(a[0], m.float(0)), orElse(a[1], m.float(1)))
		})
		define(owner+".random", "size?", func(m *machine, a []value) value {
			return m.drawn(a[0], func([]num) num { return m.uniform(m.float(0), m.float(1)) })
		})
		define(owner+".normal", "loc? scale? size?", func(m *machine, a []value) value {
			return m.drawn(a[2], func(x []num) num { return m.normal(x[1]) }, orElse(a[0], m.float(0)), orElse(a[1], m.float(1)))
		})
	}
	checkSeed := func(m *machine, seed value) {
		if given(seed) && m.integer(seed).Lo < 0 {
			m.Refuse("a seed that may be negative")
		}
	}
	for _, name := range []string{"numpy.random.default_rng", "numpy.random.RandomState"} {
		define(name, "seed?", func(m *machine, a []value) value { checkSeed(m, a[0]); return module(generator) })
	}
	for _, name := range []string{"random.seed", "numpy.random.seed"} {
		define(name, "_?", func(m *machine, a []value) value { checkSeed(m, a[0]); return none{} })
	}
	define("random.random", "", func(m *machine, _ []value) value { return m.uniform(m.float(0), m.float(1)) })
	define("random.uniform", "a b", func(m *machine, a []value) value { return m.uniform(m.real(a[0]), m.real(a[1])) })
	define("random.gauss", "mu sigma", func(m *machine, a []value) value { m.real(a[0]); return m.normal(m.real(a[1])) })
	for name, beyond := range map[string]float64{"random.randint": 0, "numpy.random.randint": 1} {
		define(name, "_ _", func(m *machine, a []value) value {
			low, high := m.integer(a[0]), m.integer(a[1])
			if low.Hi > high.Lo-beyond {
				m.Refuse("a random draw between these bounds")
			}
			return m.draw(number.Int, number.Range{Lo: low.Lo, Hi: high.Hi - beyond})
		})
	}
}

// excludeDraws refuses a program whose outcome reads a draw, and drops the branches that read one.
func (m *machine) excludeDraws(p *graph.Program) {
	if len(m.draws) == 0 {
		return
	}
	roots := p.Outputs()
	all := slices.Clone(roots)
	for _, b := range p.Branches {
		all = append(all, b.Cond, b.Path)
	}
	drawLine := map[*graph.Node]int{}
	for _, n := range graph.Sorted(all...) {
		if n.Op == graph.Input && n.Value < 0 {
			drawLine[n] = m.draws[int(-n.Value)-1]
		}
		for _, arg := range n.Args {
			drawLine[n] = max(drawLine[n], drawLine[arg])
		}
	}
	for _, root := range roots {
		m.line = drawLine[root]
		if m.line > 0 {
			m.Refuse("a random draw reaches the result, or an element of numpy.empty does")
		}
	}
	p.Branches = slices.DeleteFunc(p.Branches, func(b graph.Branch) bool { return drawLine[b.Cond]+drawLine[b.Path] > 0 })
}
