package compile

import (
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/number"
)

// A generator is one of NumPy's or Python's, or the seed sequence or bit generator on the way to one.
type generator struct {
	class string // under which the library has its methods
	// stream counts NumPy's default generators that began from an episode's seed. Any other has 0.
	stream int
}

const (
	numpyGenerator  = "numpy.random.Generator"
	legacyGenerator = "numpy.random.RandomState"
	pythonGenerator = "random.Random"
	seedSequence    = "numpy.random.SeedSequence"
	bitGenerator    = "numpy.random.PCG64"
)

// A draw is a random number, and the file that asked for it.
type draw struct {
	graph.Draw
	file    string
	law     graph.Law // as it is, whatever the generator
	isNoise bool      // it has a known law, and is made in a step
}

// draw returns a random number that only Python could repeat.
func (m *machine) draw(kind number.Kind, r number.Range) num {
	return m.drawFrom(generator{}, graph.Other, kind, r, m.int(0))
}

// drawFrom returns a random number, as an input with a negative index. See [machine.numberNoise].
func (m *machine) drawFrom(g generator, law graph.Law, kind number.Kind, r number.Range, count num) num {
	made := draw{file: m.file, law: law, isNoise: m.inStep() && law != graph.Other}
	if law == graph.Masked {
		made.law = graph.Below
	}
	if g.stream == 0 || law == graph.Other || law == graph.Normal {
		law = graph.Other
		if kind.IsInt() {
			law = graph.OtherWhole
		}
	}
	made.Draw = graph.Draw{Law: law, Low: r.Lo, High: r.Hi, When: m.flow.Path(), Count: count.Node, Line: m.line, Stream: g.stream}
	m.flow.Effects = append(m.flow.Effects, len(m.draws))
	m.draws = append(m.draws, made)
	return num{Node: m.Graph.Input(-len(m.draws)), Kind: kind, Range: r}
}

func (m *machine) unit(g generator) num {
	return m.drawFrom(g, graph.Unit, number.Float, number.Range{Hi: 1 - 0x1p-53}, m.int(0))
}

func (m *machine) uniform(g generator, low, high num) num {
	low, high = m.real(low), m.real(high)
	width := m.Binary("-", high, low)
	m.Escape(m.Not(m.And(m.LessEq(m.float(0), width), m.IsFinite(width))), "a random draw between these bounds")
	return m.Binary("+", low, m.Binary("*", width, m.unit(g)))
}

// maxNormal bounds a standard normal draw: no generator makes a larger one from 53 random bits.
const maxNormal = 14

func (m *machine) normal(g generator, mean, deviation num) num {
	m.Escape(m.Less(deviation, m.float(0)), "a random draw whose deviation is negative")
	z := m.drawFrom(g, graph.Normal, number.Float, number.Range{Lo: -maxNormal, Hi: maxNormal}, m.int(0))
	return m.Binary("+", m.real(mean), m.Binary("*", m.real(deviation), z))
}

// below returns a whole number from 0 up to count.
func (m *machine) below(g generator, law graph.Law, count num) num {
	m.Escape(m.Less(count, m.int(1)), "a random draw from nothing")
	var x num
	if m.inStep() && !count.IsPoint() {
		x = m.Whole(graph.Floor, m.Binary("*", m.unit(g), m.real(count)), number.Int)
	} else {
		x = m.drawFrom(g, law, number.Int, number.Range{Hi: max(count.Hi-1, 0)}, count)
	}
	if !count.IsPoint() { // so that every value in the draw's range gives a possible result
		x = m.Apply(graph.Min, x, m.Apply(graph.Max, m.Binary("-", count, m.int(1)), m.int(0)))
	}
	return x
}

func (m *machine) between(g generator, low, high value, beyond int) num {
	first := m.integer(low)
	return m.Binary("+", first, m.below(g, graph.Below, m.Binary("+", m.Binary("-", m.integer(high), first), m.int(beyond))))
}

// drawn is a NumPy draw: an array of the given size, or else of the shape of its parameters.
func (m *machine) drawn(size value, one func(x []num) num, params ...value) value {
	if given(m.pick(size)) {
		params = append(params, m.filled(size, m.int(0), nil))
	}
	return m.elementwise(func(x []num) num { y := one(x); return y.As(y.Kind.Numpy()) }, append(params, m.int(0))...)
}

// unboxed returns the Python number that many of NumPy's draws give in place of a scalar.
func unboxed(v value) value {
	if x, ok := v.(num); ok {
		return x.As(x.Kind.Python())
	}
	return v
}

// shuffled is the Fisher-Yates shuffle, from the end.
func (m *machine) shuffled(g generator, law graph.Law, items tuple) tuple {
	items = m.concat(items)
	for i := len(items) - 1; i > 0; i-- {
		j, last := m.below(g, law, m.int(i+1)), items[i]
		for k := range i {
			swaps := m.Equal(j, m.int(k))
			items[i], items[k] = m.Merge(swaps, items[k], items[i]), m.Merge(swaps, last, items[k])
		}
	}
	return items
}

// distinct returns k different numbers below n in a random order, by Floyd's algorithm.
func (m *machine) distinct(g generator, n, k int) (chosen tuple) {
	const largest = 10_000 // past it, NumPy may choose in another way
	if k > n || n > largest {
		m.Refuse("choosing %d of %d without replacement", k, n)
	}
	for j := n - k; j < n; j++ {
		x, taken := m.below(g, graph.Below, m.int(j+1)), m.Graph.Bool(false)
		for _, earlier := range chosen {
			taken = m.Or(taken, m.Equal(x, earlier.(num)))
		}
		chosen = append(chosen, m.Select(taken, m.int(j), x))
	}
	return m.shuffled(g, graph.Below, chosen)
}

// weighted returns a place, drawn by the weight of each. Their sum must be within a slack of 1.
func (m *machine) weighted(g generator, weights value, slack float64) num {
	sums := m.tensor(m.invoke(library["numpy.cumsum"], m.asArray(weights, dtype(number.Float64)))).items
	if len(sums) == 0 {
		m.Refuse("a random draw from nothing")
	}
	total := sums[len(sums)-1]
	valid := m.And(m.Less(m.float(0), total), m.Less(m.Apply(graph.Abs, m.Binary("-", total, m.float(1))), m.float(slack)))
	for i, before := range slices.Concat([]num{m.float(0)}, sums[:len(sums)-1]) {
		valid = m.And(valid, m.LessEq(before, sums[i]))
	}
	m.Escape(m.Not(valid), "a random draw with these weights")
	u, place := m.unit(g), m.int(0)
	for _, sum := range sums[:len(sums)-1] {
		place = m.Binary("+", place, boolean(m.LessEq(m.Binary("/", sum, total), u)))
	}
	return place
}

// numpyChoice takes the population, the size, whether to replace, and the probabilities.
func (m *machine) numpyChoice(g generator, a []value) value {
	count, isCount := m.number(a[0])
	if !isCount {
		count = m.length(a[0])
	}
	var places value
	if a[2] == nil || m.flag(a[2]) {
		places = m.drawn(a[1], func([]num) num {
			if given(a[3]) {
				m.Escape(m.Not(m.Equal(m.integer(count), m.length(a[3]))), "probabilities of another length than the choices")
				return m.weighted(g, a[3], 1e-8)
			}
			return m.below(g, graph.Below, m.integer(count))
		})
	} else if given(a[1]) && !given(a[3]) {
		places = m.copyArray(m.distinct(g, m.count(count), m.count(a[1])), nil)
	} else {
		m.Refuse("this choice without replacement")
	}
	switch places = m.snapshot(places); {
	case isCount:
		return unboxed(places)
	case is[num](places) && every(m.index(a[0], m.int(0)), is[string]):
		return m.index(a[0], places)
	}
	population := m.copyArray(a[0], nil)
	if is[num](places) {
		return m.index(population, places)
	}
	if len(places.(*array).shape) != 1 {
		m.Refuse("a choice of several dimensions")
	}
	return m.copyArray(tupleOf(m.items(places), func(i value) value { return m.index(population, i) }), nil)
}

// unseeded returns a generator of NumPy's or Python's that does not begin from an episode's seed.
func (m *machine) unseeded(class string) value {
	if !oneOf(class, numpyGenerator+" "+legacyGenerator+" "+pythonGenerator) {
		return opaque("a generator of the class " + class)
	}
	return generator{class: class}
}

// seeded returns a generator, or a step on the way to one, that is made from a seed or from the step before.
func (m *machine) seeded(class string, seed value) value {
	from, isGenerator := seed.(generator)
	isEpisodes := from.stream > 0
	if isGenerator && from.class != seedSequence && class == numpyGenerator {
		return generator{class, from.stream}
	} else if !isGenerator && given(m.pick(seed)) {
		x := m.integer(seed)
		if x.Lo < 0 {
			m.Refuse("a seed that may be negative")
		}
		isEpisodes = x.Node == m.seed.Node
		m.seedsInStep = m.seedsInStep || m.inStep()
	}
	if isEpisodes && from.class == bitGenerator {
		m.lost(from)
	}
	if !isEpisodes || class == legacyGenerator || class == pythonGenerator {
		return generator{class: class}
	}
	m.streams++
	return generator{class, m.streams}
}

// defineDraw defines a method of some classes of generator. That of an old one is also a function of its module.
func defineDraw(name, params string, run func(m *machine, g generator, a []value) value, classes ...string) {
	for _, class := range classes {
		define(class+"."+name, "_ "+params, func(m *machine, a []value) value { return run(m, a[0].(generator), a[1:]) })
		if module := map[string]string{legacyGenerator: "numpy.random.", pythonGenerator: "random."}[class]; module != "" {
			define(module+name, params, func(m *machine, a []value) value { return run(m, generator{class: class}, a) })
		}
	}
}

func defineRandom() {
	for _, class := range []string{numpyGenerator, legacyGenerator, pythonGenerator, seedSequence, bitGenerator} {
		define(class, "seed?", func(m *machine, a []value) value { return m.seeded(class, a[0]) })
	}
	library["numpy.random.default_rng"] = library[numpyGenerator]
	defineDraw("seed", "_?", func(m *machine, g generator, a []value) value {
		m.seeded(g.class, a[0])
		return none{}
	}, legacyGenerator, pythonGenerator)
	for _, clock := range []string{"time.time", "time.perf_counter", "time.monotonic"} { // as good as a draw
		define(clock, "", func(m *machine, _ []value) value { return m.draw(number.Float, number.Range{Hi: 1 << 40}) })
	}
	defineNumpyDraws()
	definePythonDraws()
	defineNoise()
}

func defineNumpyDraws() {
	both := []string{numpyGenerator, legacyGenerator}
	for name, law := range map[string]func(*machine, generator, num, num) num{
		"uniform low? high?": (*machine).uniform, "normal loc? scale?": (*machine).normal,
	} {
		name, params, _ := strings.Cut(name, " ")
		defineDraw(name, params+" size?", func(m *machine, g generator, a []value) value {
			one := func(x []num) num { return law(m, g, x[0], x[1]) }
			return unboxed(m.drawn(a[2], one, orElse(a[0], m.float(0)), orElse(a[1], m.float(1))))
		}, both...)
	}
	for _, names := range [][2]string{{"random", "rand"}, {"standard_normal", "randn"}} {
		sized := func(m *machine, g generator, size value) value {
			return unboxed(m.drawn(size, func([]num) num {
				if names[0] == "random" {
					return m.unit(g)
				}
				return m.normal(g, m.float(0), m.float(1))
			}))
		}
		defineDraw(names[0], "size?", func(m *machine, g generator, a []value) value { return sized(m, g, a[0]) }, both...)
		defineDraw(names[1], "*", func(m *machine, g generator, a []value) value {
			if len(a[0].(tuple)) == 0 {
				return sized(m, g, nil)
			}
			return sized(m, g, a[0])
		}, legacyGenerator)
	}
	defineDraw("integers", "low high? size? dtype? endpoint?", (*machine).integers, numpyGenerator)
	defineDraw("randint", "low high? size? dtype?", func(m *machine, g generator, a []value) value {
		return unboxed(m.integers(g, append(a, nil)))
	}, legacyGenerator)
	defineDraw("choice", "a size? replace? p?", (*machine).numpyChoice, both...)
	defineDraw("permutation", "_", func(m *machine, g generator, a []value) value {
		if _, ok := m.number(a[0]); ok {
			a[0] = m.invoke(library["range"], a[0])
		}
		return m.copyArray(m.shuffled(g, graph.Masked, m.items(m.nested(m.tensor(a[0])))), dtype(m.tensor(a[0]).kind))
	}, both...)
	defineDraw("shuffle", "_", func(m *machine, g generator, a []value) value {
		m.setIndex(a[0], &slice{none{}, none{}, none{}}, m.shuffled(g, graph.Masked, m.items(a[0])))
		return none{}
	}, numpyGenerator, legacyGenerator, pythonGenerator)
}

// integers takes the bounds, the size, the type and whether the high bound is included.
func (m *machine) integers(g generator, a []value) value {
	low, high, beyond := a[0], a[1], 0
	if !given(m.pick(high)) {
		low, high = m.int(0), low
	}
	if m.flag(a[4]) {
		beyond = 1
	}
	kind := m.kindOf(orElse(a[3], dtype(number.Int64)))
	if kind != number.Int32 && kind != number.Int64 {
		g = m.lost(g) // narrow draws share their random bits
	}
	drawn := m.drawn(a[2], func(x []num) num { return m.Cast(m.between(g, x[0], x[1], beyond), kind) }, low, high)
	if same(a[3], library["int"]) {
		return unboxed(drawn)
	}
	return drawn
}

// lost notes that a stream has been drawn from in a way that only Python can repeat.
func (m *machine) lost(g generator) generator {
	m.drawFrom(g, graph.Other, number.Float, number.Range{}, m.int(0))
	return generator{class: g.class}
}

func definePythonDraws() {
	gauss := func(m *machine, g generator, a []value) value { return m.normal(g, m.real(a[0]), m.real(a[1])) }
	for signature, run := range map[string]func(m *machine, g generator, a []value) value{
		"random ":                func(m *machine, g generator, _ []value) value { return m.unit(g) },
		"uniform a b":            func(m *machine, g generator, a []value) value { return m.uniform(g, m.real(a[0]), m.real(a[1])) },
		"gauss mu sigma":         gauss,
		"normalvariate mu sigma": gauss,
		"randint a b":            func(m *machine, g generator, a []value) value { return m.between(g, a[0], a[1], 1) },
		"randrange _ _?": func(m *machine, g generator, a []value) value {
			if a[1] == nil {
				return m.between(g, m.int(0), a[0], 0)
			}
			return m.between(g, a[0], a[1], 0)
		},
		"choice _": func(m *machine, g generator, a []value) value {
			return m.index(a[0], m.below(g, graph.Below, m.length(a[0])))
		},
		"sample _ k": func(m *machine, g generator, a []value) value {
			places := m.distinct(g, m.count(m.length(a[0])), m.count(a[1]))
			return m.newList(tupleOf(places, func(i value) value { return m.index(a[0], i) }))
		},
	} {
		name, params, _ := strings.Cut(signature, " ")
		defineDraw(name, params, run, pythonGenerator)
	}
}

// drawOf returns the draw that a node is, or nil.
func (m *machine) drawOf(n *graph.Node) *draw {
	if n.Op == graph.Input && n.Value < 0 {
		return &m.draws[int(-n.Value)-1]
	}
	return nil
}

// numberDraws returns a start whose inputs are the draws that matter, out of those that were made:
// the ones that it reads, and the earlier ones of their streams.
func (m *machine) numberDraws(s graph.Start, made []int) *graph.Start {
	needed, streams := map[*graph.Node]bool{}, map[int]bool{}
	need := func(roots ...*graph.Node) {
		for _, n := range graph.Sorted(roots...) {
			needed[n] = true
		}
	}
	need(s.Outputs()...)
	var inputs []*graph.Node
	for _, i := range slices.Backward(made) {
		if d, input := m.draws[i], m.Graph.Input(-i-1); needed[input] || streams[d.Stream] {
			need(d.When, d.Count)
			streams[d.Stream] = d.Stream != 0
			inputs, s.Draws = append(inputs, input), append(s.Draws, d.Draw)
		}
	}
	slices.Reverse(inputs)
	slices.Reverse(s.Draws)
	return s.Over(inputs)
}
