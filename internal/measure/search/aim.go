package search

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/engine/lanes"
	"github.com/ringfence/ringfence/internal/ir/graph"
)

// An aim steers at outcomes of the graphs' tests, by branch distance: how far the compared numbers
// are from making a test come out that way. The measure comes from search-based software testing.
type aim struct {
	targets []target
	kernel  *lanes.Func // every target's distance, from a state, an action and the draws
	draws   []draw      // of all the guides
}

// A target keeps its nearest miss for each length of route. One best miss would soon be a short
// route tuned to its limit, and no rough long one, with a run-up say, could ever displace it.
type target struct {
	distance *graph.Node
	misses   [lengths]miss
	widest   float64 // the largest finite distance seen
	reached  bool
}

const lengths = 6

type miss struct {
	end   *node
	gap   float64
	stale int // nudges since it last came much closer
}

// maxTargets bounds the cost of a step, in a model with very many tests.
const maxTargets = 192

// newAim steers at the guides' tests. Their draws are the inputs from firstDraw on.
func newAim(guides []*graph.Program, firstDraw int) *aim {
	m := &measurer{known: map[outcome]*graph.Node{}, firstDraw: firstDraw}
	var decisions [][]*graph.Node
	for _, p := range guides {
		if p != nil {
			decisions = append(decisions, m.decisions(p))
		}
	}
	a := &aim{draws: m.draws}
	distances := slices.DeleteFunc(lists.Distinct(m.targets(decisions)), (*graph.Node).IsConst)
	none := [lengths]miss(slices.Repeat([]miss{{gap: math.Inf(1)}}, lengths))
	for _, distance := range distances[:min(len(distances), maxTargets)] {
		a.targets = append(a.targets, target{distance: distance, misses: none})
	}
	a.compile()
	return a
}

func (a *aim) compile() {
	a.kernel = lanes.New(lists.Map(a.targets, func(t target) *graph.Node { return t.distance })...)
}

// forgetReached drops the outcomes that came up without trying.
func (a *aim) forgetReached() {
	a.targets = slices.DeleteFunc(a.targets, func(t target) bool { return t.reached })
	a.compile()
}

// learn takes in what a runner's copy of the target has seen.
func (t *target) learn(seen *target) {
	t.widest = max(t.widest, seen.widest)
	for i, closer := range seen.misses {
		if m := &t.misses[i]; closer.gap < m.gap {
			if closer.gap < 0.98*m.gap && closer.gap > 1e-7*t.widest { // below that, it only creeps along an edge
				m.stale = 0
			}
			m.end, m.gap = closer.end, closer.gap
			t.reached = t.reached || closer.gap == 0
		}
	}
}

// pick returns a miss to improve on, favouring those that are yielding and those that are close.
func (a *aim) pick(rng *rand.Rand) *node {
	var chosen *miss
	least := math.Inf(1)
	for i := 0; i < 12 && len(a.targets) > 0; i++ {
		t := &a.targets[rng.IntN(len(a.targets))]
		m := &t.misses[rng.IntN(lengths)]
		if cost := float64(float64(m.stale+4) * (0.05 + m.gap/t.widest)); !t.reached && m.end != nil && cost < least {
			chosen, least = m, cost
		}
	}
	if chosen == nil {
		return nil
	}
	chosen.stale++
	return chosen.end
}

// A measurer builds branch distances, for several programs in one graph.
type measurer struct {
	graph.Builder
	known     map[outcome]*graph.Node
	firstDraw int
	draws     []draw
}

type outcome struct {
	test  *graph.Node
	holds bool
}

// decisions returns the conditions on which a program's results turn.
func (m *measurer) decisions(p *graph.Program) []*graph.Node {
	roots := m.Inline(p, m.inputs(p)).Outputs()
	var tests []*graph.Node
	for _, n := range graph.Sorted(roots...) {
		switch n.Op {
		case graph.Select:
			tests = append(tests, n.Args[0])
		case graph.Min, graph.Max:
			tests = append(tests, m.Apply(graph.Less, n.Args...))
		}
	}
	tests = append(tests, roots[len(p.Next)+len(p.Hidden)+1:]...)
	return slices.DeleteFunc(lists.Distinct(tests), (*graph.Node).IsConst)
}

// targets lists the distances worth closing, the most telling first: each decision either way;
// two programs deciding differently; and every way for the two halves of a test to come out.
func (m *measurer) targets(decisions [][]*graph.Node) (distances []*graph.Node) {
	both := func(x, y *graph.Node, xHolds, yHolds bool) {
		distances = append(distances, m.Apply(graph.Add, m.distance(x, xHolds), m.distance(y, yHolds)))
	}
	all := slices.Concat(decisions...)
	all = all[:min(len(all), maxTargets)]
	for _, test := range all {
		distances = append(distances, m.distance(test, true), m.distance(test, false))
	}
	if len(decisions) == 2 {
		for _, x := range own(decisions[0], decisions[1]) {
			for _, y := range own(decisions[1], decisions[0]) {
				both(x, y, true, false)
				both(x, y, false, true)
			}
		}
	}
	for _, n := range graph.Sorted(all...) {
		if n.Op == graph.And || n.Op == graph.Or {
			for way := range 4 {
				both(n.Args[0], n.Args[1], way&1 == 0, way&2 == 0)
			}
		}
	}
	return distances
}

// own returns the first few tests that the other program does not have.
func own(tests, others []*graph.Node) (found []*graph.Node) {
	for _, test := range tests {
		if len(found) < 6 && !slices.Contains(others, test) {
			found = append(found, test)
		}
	}
	return found
}

// distance is 0 exactly where the test comes out as wanted.
func (m *measurer) distance(test *graph.Node, holds bool) *graph.Node {
	d := m.known[outcome{test, holds}]
	if d != nil {
		return d
	}
	switch test.Op {
	case graph.Not:
		d = m.distance(test.Args[0], !holds)
	case graph.And, graph.Or:
		combine := graph.Min
		if (test.Op == graph.And) == holds {
			combine = graph.Add
		}
		d = m.Apply(combine, m.distance(test.Args[0], holds), m.distance(test.Args[1], holds))
	default:
		yes := m.Const(0)
		no := m.Apply(graph.Add, m.Apply(graph.Abs, m.Apply(graph.Sub, test.Args...)), m.Const(0x1p-100))
		if !holds {
			yes, no = no, yes
		}
		d = m.Apply(graph.Select, test, yes, no)
	}
	m.known[outcome{test, holds}] = d
	return d
}
