package vector

import (
	"cmp"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
)

// A premise is that a condition holds, or that it does not.
type premise struct {
	cond  *graph.Node
	holds bool
}

const (
	maxPremises = 6  // of one node, which keeps the work linear in a long chain of "elif"
	worthTest   = 32 // the nodes of plain arithmetic that repay a test of their premise
)

// premises returns what is true wherever each node matters: one side of a Select matters only
// where it is chosen, and the costlier half of an And or an Or only where the other leaves it open.
//
// Whatever has a premise also has the premises of that condition. So the conjunction of a node's
// premises is right even where some of them were not computed.
func premises(nodes, roots []*graph.Node, isCostly func(*graph.Node) bool) map[*graph.Node][]premise {
	of := make(map[*graph.Node][]premise, len(nodes))
	for _, n := range roots {
		of[n] = nil
	}
	work, depth := map[premise]int{}, costlyDepths(nodes, isCostly)
	for _, n := range slices.Backward(nodes) {
		for i, arg := range n.Args {
			given := of[n]
			switch {
			case n.Op == graph.Select && i > 0:
				given = assume(given, n.Args[0], i == 1, maxPremises)
			case n.Op == graph.And || n.Op == graph.Or:
				if other := n.Args[1-i]; cmp.Or(depth[arg]-depth[other], 2*i-1) > 0 {
					given = assume(given, other, n.Op == graph.And, maxPremises)
				}
			}
			if others, ok := of[arg]; ok {
				given = only(others, func(p premise) bool { return slices.Contains(given, p) })
			}
			of[arg] = given
		}
		for _, p := range of[n] {
			if isCostly(n) {
				work[p] += worthTest
			} else if len(n.Args) > 0 {
				work[p]++
			}
		}
	}
	for n, given := range of {
		of[n] = only(given, func(p premise) bool { return work[p] >= worthTest })
	}
	return of
}

// costlyDepths returns the most costly nodes on any path to each node.
func costlyDepths(nodes []*graph.Node, isCostly func(*graph.Node) bool) map[*graph.Node]int {
	depth := map[*graph.Node]int{}
	for _, n := range nodes {
		deepest := 0
		for _, arg := range n.Args {
			deepest = max(deepest, depth[arg])
		}
		if isCostly(n) {
			deepest++
		}
		if deepest > 0 {
			depth[n] = deepest
		}
	}
	return depth
}

// assume adds a premise, if there is room. It takes a conjunction apart, to so many levels, so
// that "if a and b" and an "if b" within an "if a" are seen to agree.
func assume(given []premise, cond *graph.Node, holds bool, levels int) []premise {
	switch p := (premise{cond, holds}); {
	case len(given) == maxPremises || slices.Contains(given, p):
		return given
	case cond.Op == graph.Not:
		return assume(given, cond.Args[0], !holds, levels)
	case levels > 0 && (cond.Op == graph.And && holds || cond.Op == graph.Or && !holds):
		return assume(assume(given, cond.Args[0], holds, levels-1), cond.Args[1], holds, levels-1)
	default:
		return append(slices.Clip(given), p)
	}
}

func only(given []premise, keep func(premise) bool) []premise {
	return slices.DeleteFunc(slices.Clone(given), func(p premise) bool { return !keep(p) })
}
