package search

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ringfence/ringfence/internal/graph"
	"github.com/ringfence/ringfence/internal/lanes"
)

// An aim steers at outcomes of the graphs' tests, by branch distance: how far the compared numbers
// are from making a test come out that way. The measure comes from search-based software testing.
type aim struct {
	targets []target
	kernel  *lanes.Func // every target's distance, from a state and an action
}

type target struct {
	distance *graph.Node
	nearest  *node // the end of the route that came closest
	gap      float64
	stale    int // nudges since it last came much closer
}

// maxTargets bounds the cost of a step, in a model with very many tests.
const maxTargets = 192

func newAim(guides []*graph.Program) *aim {
	m := &measurer{known: map[outcome]*graph.Node{}}
	var decisions [][]*graph.Node
	for _, p := range guides {
		if p != nil {
			decisions = append(decisions, m.decisions(p))
		}
	}
	a := &aim{}
	for _, distance := range m.targets(decisions) {
		if !distance.IsConst() && !slices.ContainsFunc(a.targets, func(t target) bool { return t.distance == distance }) {
			a.targets = append(a.targets, target{distance: distance, gap: math.Inf(1)})
		}
		if len(a.targets) == maxTargets {
			break
		}
	}
	a.compile()
	return a
}

func (a *aim) compile() {
	roots := make([]*graph.Node, len(a.targets))
	for i, t := range a.targets {
		roots[i] = t.distance
	}
	a.kernel = lanes.New(roots...)
}

// forgetReached drops the outcomes that came up without trying.
func (a *aim) forgetReached() {
	a.targets = slices.DeleteFunc(a.targets, func(t target) bool { return t.gap == 0 })
	a.compile()
}

func (t *target) approach(n *node, gap float64) {
	if gap < t.gap {
		if gap < 0.98*t.gap {
			t.stale = 0
		}
		t.nearest, t.gap = n, gap
	}
}

// pick returns the nearest miss of an outcome still sought, favouring those that are yielding.
func (a *aim) pick(rng *rand.Rand) *node {
	var chosen *target
	for i := 0; i < 8 && len(a.targets) > 0; i++ {
		if t := &a.targets[rng.IntN(len(a.targets))]; t.gap > 0 && t.nearest != nil && (chosen == nil || t.stale < chosen.stale) {
			chosen = t
		}
	}
	if chosen == nil {
		return nil
	}
	chosen.stale++
	return chosen.nearest
}

// A measurer builds branch distances, for several programs in one graph.
type measurer struct {
	graph.Builder
	known map[outcome]*graph.Node
}

type outcome struct {
	test  *graph.Node
	holds bool
}

// decisions returns the conditions on which a program's results turn.
func (m *measurer) decisions(p *graph.Program) []*graph.Node {
	roots := append(slices.Clone(p.Next), p.Reward, p.Done)
	for _, raise := range p.Raises {
		roots = append(roots, raise.When)
	}
	roots = m.Rebuild(roots, nil)
	var tests []*graph.Node
	for _, n := range graph.Sorted(roots...) {
		switch n.Op {
		case graph.Select:
			tests = append(tests, n.Args[0])
		case graph.Min, graph.Max:
			tests = append(tests, m.Apply(graph.Less, n.Args...))
		}
	}
	seen := map[*graph.Node]bool{}
	return slices.DeleteFunc(append(tests, roots[len(p.Next)+1:]...), func(test *graph.Node) bool {
		repeat := seen[test]
		seen[test] = true
		return repeat || test.IsConst()
	})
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
		yes, no := m.Const(0), m.Apply(graph.Add, m.Apply(graph.Abs, m.Apply(graph.Sub, test.Args...)), m.Const(0x1p-100))
		if !holds {
			yes, no = no, yes
		}
		d = m.Apply(graph.Select, test, yes, no)
	}
	m.known[outcome{test, holds}] = d
	return d
}
