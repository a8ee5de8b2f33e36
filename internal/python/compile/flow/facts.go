package flow

import (
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
)

// facts index a path by what its literals are about, so that a question costs no more on a long one.
type facts struct {
	path  []*literal
	about map[*graph.Node][]*literal
}

// maxThresholds is how many comparisons of one number are looked through. The latest are apt to be the tightest.
const maxThresholds = 64

// settled returns the truth of a condition, if one literal of the path implies it.
func (m *Machine) settled(cond *graph.Node) (truth, known bool) {
	m.indexPath()
	x, _ := threshold(cond)
	for _, about := range [...][]*literal{m.facts.about[x], m.facts.about[cond]} {
		about = about[max(0, len(about)-maxThresholds):]
		m.language.Spend(len(about) / 4)
		for _, l := range slices.Backward(about) {
			if truth, known = implies(l.cond, true, cond, lookInto); known {
				return truth, true
			}
		}
	}
	return false, false
}

// indexPath moves the facts to the current path.
func (m *Machine) indexPath() {
	f := &m.facts
	var missing []*literal
	shared := m.path
	for shared.length > 0 && (shared.length > len(f.path) || f.path[shared.length-1] != shared) {
		missing, shared = append(missing, shared), shared.parent
	}
	m.language.Spend(len(missing) / 2)
	for _, l := range f.path[shared.length:] {
		subjects(l.cond, true, lookInto, func(n *graph.Node) { f.about[n] = f.about[n][:len(f.about[n])-1] })
	}
	f.path = f.path[:shared.length]
	for _, l := range slices.Backward(missing) {
		f.path = append(f.path, l)
		subjects(l.cond, true, lookInto, func(n *graph.Node) { f.about[n] = append(f.about[n], l) })
	}
}

// subjects visits each part of a fact that [implies] looks at, and each number that one compares with a constant.
func subjects(fact *graph.Node, holds bool, depth int, visit func(*graph.Node)) {
	if fact.Op == graph.Not {
		subjects(fact.Args[0], !holds, depth, visit)
		return
	}
	visit(fact)
	if x, _ := threshold(fact); x != nil {
		visit(x)
	}
	if depth > 0 && isConjunction(fact, holds) {
		subjects(fact.Args[0], holds, depth-1, visit)
		subjects(fact.Args[1], holds, depth-1, visit)
	}
}

// isConjunction reports whether both arguments of a fact share its truth.
func isConjunction(fact *graph.Node, holds bool) bool {
	return fact.Op == graph.And && holds || fact.Op == graph.Or && !holds
}
