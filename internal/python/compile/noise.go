package compile

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/maths"
	"github.com/ringfence/ringfence/internal/ir/graph"
)

// inStep reports whether a draw made now is the noise of a transition, and not part of a start.
func (m *machine) inStep() bool { return m.phase == stepping && m.seed.Node == nil }

// noise returns the draws of the transition that has just run. Until [machine.numberNoise], the
// Stream of each is its place among all the machine's draws.
func (m *machine) noise() (draws []graph.Draw) {
	for _, i := range m.flow.Effects {
		if d := m.draws[i]; d.isNoise {
			draws = append(draws, graph.Draw{Law: d.law, Low: d.Low, High: d.High, When: d.When, Line: d.Line, Stream: i})
		}
	}
	return draws
}

// numberNoise makes inputs of the draws up to the last that the outcome reads. It refuses an outcome
// that reads any other random number, and drops the branches that read one.
func (m *machine) numberNoise(p *graph.Program) {
	if len(m.draws) == 0 {
		return
	}
	*p = *m.Graph.Substitute(p, m.silenced())
	read := map[*draw]bool{}
	for _, n := range graph.Sorted(p.Outputs()...) {
		read[m.drawOf(n)] = true
	}
	for len(p.Draws) > 0 && !read[&m.draws[p.Draws[len(p.Draws)-1].Stream]] {
		p.Draws = p.Draws[:len(p.Draws)-1]
	}
	inputs := map[*draw]*graph.Node{}
	for k, d := range p.Draws {
		inputs[&m.draws[d.Stream]], p.Draws[k].Stream = m.Graph.Input(p.FirstDraw()+k), 0
	}
	for i := range slices.Backward(m.draws) {
		if d := &m.draws[i]; read[d] && (inputs[d] == nil || m.seedsInStep) {
			m.file, m.line = d.file, d.Line
			m.Refuse("the result reads a draw that is not made afresh in each step, the time, or an element of numpy.empty")
		}
	}
	stray := map[*graph.Node]bool{}
	for _, b := range p.Branches {
		stray[b.Cond], stray[b.Path] = false, false
	}
	for _, n := range graph.Sorted(slices.Collect(maps.Keys(stray))...) {
		d := m.drawOf(n)
		stray[n] = d != nil && inputs[d] == nil || slices.ContainsFunc(n.Args, func(arg *graph.Node) bool { return stray[arg] })
	}
	p.Branches = slices.DeleteFunc(p.Branches, func(b graph.Branch) bool { return stray[b.Cond] || stray[b.Path] })
	*p = *m.Graph.Substitute(p, func(n *graph.Node) *graph.Node {
		if d := m.drawOf(n); d != nil {
			return cmp.Or(inputs[d], m.Graph.Const(0))
		}
		return nil
	})
}

// silenced returns the rewrite by which noise on a scale of 0 is 0. All that is lost is the sign of that zero.
func (m *machine) silenced() func(*graph.Node) *graph.Node {
	isBounded := map[*graph.Node]bool{}
	return func(n *graph.Node) *graph.Node {
		switch n.Op {
		case graph.Input:
			isBounded[n] = m.drawOf(n) != nil && m.drawOf(n).isNoise
		case graph.Const:
			isBounded[n] = math.Abs(n.Value) < 1e9
		case graph.Add, graph.Sub, graph.Mul, graph.Neg, graph.Float32:
			isBounded[n] = !slices.ContainsFunc(n.Args, func(arg *graph.Node) bool { return !isBounded[arg] })
		}
		if n.Op == graph.Mul && isBounded[n] && n.Args[1].IsConst() && n.Args[1].Value == 0 {
			return m.Graph.Const(0)
		}
		return nil
	}
}

// defineNoise defines the draws that compile only in a step, where they need not be the library's own numbers.
func defineNoise() {
	for signature, law := range map[string]func(m *machine, g generator, x []num) num{
		"exponential scale?": func(m *machine, g generator, x []num) num {
			m.Escape(m.Less(x[0], m.float(0)), "a random draw whose scale is negative")
			return m.Binary("*", m.real(x[0]), m.exponential(g))
		},
		"lognormal mean sigma": func(m *machine, g generator, x []num) num { return m.Numpy(graph.Exp, m.normal(g, x[0], x[1])) },
		"binomial n p":         (*machine).binomial,
		"poisson lam?":         (*machine).poisson,
	} {
		name, params, _ := strings.Cut(signature, " ")
		defineDraw(name, params+" size?", func(m *machine, g generator, a []value) value {
			if !m.inStep() {
				m.Refuse("%s outside a step", name)
			}
			a[0] = orElse(a[0], m.float(1))
			return unboxed(m.drawn(a[len(a)-1], func(x []num) num { return law(m, g, x) }, slices.Clip(a[:len(a)-1])...))
		}, numpyGenerator, legacyGenerator)
	}
	defineDraw("expovariate", "lambd", func(m *machine, g generator, a []value) value {
		return m.Binary("/", m.exponential(g), m.real(a[0]))
	}, pythonGenerator)
	defineDraw("choices", "population weights? k?", (*machine).choices, pythonGenerator)
}

func (m *machine) exponential(g generator) num {
	return m.Unary("-", m.Apply(graph.Log, m.Binary("-", m.float(1), m.unit(g))))
}

// binomial counts successes, one draw for each trial.
func (m *machine) binomial(g generator, x []num) num {
	n, p := m.integer(x[0]), m.real(x[1])
	if n.Lo > maxTurns {
		m.Refuse("a binomial draw of more than %d trials", maxTurns)
	}
	fits := m.And(m.LessEq(m.int(0), n), m.LessEq(n, m.int(maxTurns)), m.LessEq(m.float(0), p), m.LessEq(p, m.float(1)))
	m.Escape(m.Not(fits), "a binomial draw of so many trials, or with such odds")
	count := m.int(0)
	for trial := range int(max(0, min(n.Hi, maxTurns))) {
		m.flow.When(m.Less(m.int(trial), n), func() {
			succeeds := m.And(m.Less(m.int(trial), n), m.Less(m.unit(g), p))
			count = m.Binary("+", count, boolean(succeeds))
		})
	}
	return count
}

// poisson inverts the distribution function, as far as a float64 tells it from 1.
func (m *machine) poisson(g generator, x []num) num {
	const largest = 200
	mean, known := x[0].Const()
	if !known || !(mean >= 0 && mean <= largest) {
		m.Refuse("a Poisson draw whose mean is not a constant up to %d", largest)
	}
	u, count := m.unit(g), m.int(0)
	for k, term, sum := 1.0, maths.Exp(-mean), 0.0; k <= mean || sum+term > sum; k++ {
		sum += term
		count = m.Binary("+", count, boolean(m.LessEq(m.float(sum), u)))
		term = float64(term * mean / k)
	}
	return count
}

// choices takes the population, the weights, and how many to draw.
func (m *machine) choices(g generator, a []value) value {
	size, chosen := m.length(a[0]), make(tuple, m.count(orElse(a[2], m.int(1))))
	if given(m.pick(a[1])) {
		m.Escape(m.Not(m.Equal(size, m.length(a[1]))), "weights of another length than the population")
	}
	for i := range chosen {
		if given(m.pick(a[1])) {
			chosen[i] = m.index(a[0], m.weighted(g, a[1], math.Inf(1)))
		} else {
			chosen[i] = m.index(a[0], m.below(g, graph.Below, size))
		}
	}
	return m.newList(chosen)
}
