package flow

import (
	"math"

	"github.com/ringfence/ringfence/internal/ir/graph"
)

// A literal is one condition of a path, and stands for the path up to itself.
type literal struct {
	cond   *graph.Node
	given  bool // a transition on which it is false has raised already, so no condition need repeat it
	parent *literal
	length int
	all    *graph.Node // the conjunction of the whole path, once it has been asked for
}

func (l *literal) and(cond *graph.Node, given bool) *literal {
	return &literal{cond: cond, given: given, parent: l, length: l.length + 1}
}

// Path returns the condition for having come this way, unless an earlier raise holds.
func (m *Machine) Path() *graph.Node { return m.conjunction(nil, m.path) }

// conjunction joins the literals that follow from, up to and including to.
func (m *Machine) conjunction(from, to *literal) *graph.Node {
	if to == from || to.parent == nil {
		return m.Graph.Bool(true)
	}
	if from == nil && to.all != nil {
		return to.all
	}
	m.language.Spend(1)
	all := m.conjunction(from, to.parent)
	if !to.given {
		all = m.Graph.Apply(graph.And, all, to.cond)
	}
	if from == nil {
		to.all = all
	}
	return all
}

// selectors returns for each arm a condition that tells it from the later ones, and the path that all share.
func (m *Machine) selectors(arms []arm) (conds []*graph.Node, common *literal) {
	conds, common = make([]*graph.Node, len(arms)), arms[len(arms)-1].path
	for i := len(arms) - 2; i >= 0; i-- {
		for other := arms[i].path; other != common; {
			if other.length > common.length {
				other = other.parent
			} else {
				common = common.parent
			}
		}
		conds[i] = m.conjunction(common, arms[i].path)
	}
	return conds, common
}

// pathAfter returns the path on which a join continues, when some paths have gone past it.
func (m *Machine) pathAfter(j *Join, common *literal, gone []departure) *literal {
	switch {
	case len(gone) == 0:
		return m.given(j.entry, common)
	case len(j.arms) == 1:
		return common
	}
	elsewhere := m.Graph.Bool(false)
	for _, d := range gone {
		elsewhere = m.Graph.Apply(graph.Or, elsewhere, m.conjunction(j.entry, d.path))
	}
	return j.entry.and(m.Graph.Apply(graph.Not, elsewhere), false)
}

func (m *Machine) given(from, to *literal) *literal {
	if to == from {
		return from
	}
	m.language.Spend(1)
	return m.given(from, to.parent).and(to.cond, true)
}

// lookInto bounds how far into "and", "or" and "not" the machine looks for what it knows.
const lookInto = 3

// Simplify returns cond, or a constant if the path settles it.
func (m *Machine) Simplify(cond *graph.Node) *graph.Node {
	if cond.IsConst() || m.path.length == 0 {
		return cond
	}
	if truth, known := m.known(cond, lookInto); known {
		return m.Graph.Bool(truth)
	}
	return cond
}

func (m *Machine) known(cond *graph.Node, depth int) (truth, known bool) {
	if cond.Op == graph.Not {
		truth, known = m.known(cond.Args[0], depth)
		return !truth, known
	}
	if truth, known = m.settled(cond); known {
		return truth, true
	}
	if depth == 0 || cond.Op != graph.And && cond.Op != graph.Or {
		return false, false
	}
	decisive := cond.Op == graph.Or
	x, knownX := m.known(cond.Args[0], depth-1)
	y, knownY := m.known(cond.Args[1], depth-1)
	if knownX && x == decisive || knownY && y == decisive {
		return decisive, true
	}
	return !decisive, knownX && knownY
}

// implies returns what follows for cond when fact has the given truth.
func implies(fact *graph.Node, holds bool, cond *graph.Node, depth int) (truth, known bool) {
	switch {
	case fact == cond:
		return holds, true
	case fact.Op == graph.Not:
		return implies(fact.Args[0], !holds, cond, depth)
	case depth > 0 && isConjunction(fact, holds):
		if truth, known = implies(fact.Args[0], holds, cond, depth-1); known {
			return truth, true
		}
		return implies(fact.Args[1], holds, cond, depth-1)
	}
	x, a := threshold(fact)
	y, b := threshold(cond)
	if x == nil || x != y {
		return false, false
	}
	// Both change only at their thresholds, so a point in each region between them tells all.
	var seen [2]bool
	for _, edge := range [...]float64{a, -a, b, -b, math.NaN()} {
		for _, at := range [...]float64{math.Nextafter(edge, math.Inf(-1)), edge, math.Nextafter(edge, math.Inf(1))} {
			if compareAt(fact, at) == holds {
				seen[0], seen[1] = seen[0] || !compareAt(cond, at), seen[1] || compareAt(cond, at)
			}
		}
		if seen[0] && seen[1] {
			break
		}
	}
	return seen[1], seen[0] != seen[1]
}

// threshold takes apart a comparison of x, or of its absolute value, with a constant.
func threshold(cond *graph.Node) (x *graph.Node, constant float64) {
	if cond.Op != graph.Less && cond.Op != graph.LessEq && cond.Op != graph.Equal {
		return nil, 0
	}
	x, c := cond.Args[0], cond.Args[1]
	if x.IsConst() {
		x, c = c, x
	}
	if !c.IsConst() {
		return nil, 0
	}
	if x.Op == graph.Abs {
		x = x.Args[0]
	}
	return x, c.Value
}

func compareAt(cond *graph.Node, x float64) bool {
	side := func(n *graph.Node) float64 {
		if n.IsConst() {
			return n.Value
		} else if n.Op == graph.Abs {
			return math.Abs(x)
		}
		return x
	}
	a, b := side(cond.Args[0]), side(cond.Args[1])
	return a < b && cond.Op != graph.Equal || a == b && cond.Op != graph.Less
}
