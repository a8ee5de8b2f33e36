package invariant

import (
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/prove/check"
	"github.com/ringfence/ringfence/internal/prove/solve"
)

// minBystanders is how many components must be beside the point before it pays to leave them out.
// Each bound makes every later question dearer, so bounding all of a wide state uses up the budget.
const minBystanders = 32

// focusOn confines the proposals to the components that some nodes depend on, now or through earlier
// steps. It reports whether that leaves out many, and otherwise changes nothing.
func (s *search) focusOn(roots ...*graph.Node) bool {
	next := map[*graph.Node]*graph.Node{}
	for i, component := range s.State {
		next[component] = s.World.Next[i]
	}
	reached := graph.Influences(roots, next)
	bystanders := map[int]bool{}
	for i, component := range s.State {
		if !reached[component] {
			bystanders[i] = true
		}
	}
	if len(bystanders) >= minBystanders {
		s.bystanders = bystanders
	}
	return s.bystanders != nil
}

// disputed returns what has to be bounded for the programs to agree to the bit: their escapes, and what
// decides each of the first choices that only one of them makes. Whatever is computed from those follows.
func (s *search) disputed() []*graph.Node {
	uses := map[*graph.Node]int{}
	for _, n := range slices.Concat(graph.Sorted(s.World.Roots()...), graph.Sorted(s.Model.Roots()...)) {
		uses[n]++
	}
	roots, parted := []*graph.Node{s.World.Escapes, s.Model.Escapes}, map[*graph.Node]bool{}
	for _, n := range graph.Sorted(slices.Concat(s.World.Roots(), s.Model.Roots())...) {
		parted[n] = slices.ContainsFunc(n.Args, func(arg *graph.Node) bool { return parted[arg] })
		switch {
		case uses[n] == 2 || !solve.IsChoice(n):
		case n.Op == graph.Select && !parted[n.Args[0]]:
			roots, parted[n] = append(roots, n.Args[0]), true
		case !parted[n]:
			roots, parted[n] = append(roots, n), true
		}
	}
	return roots
}

// findFocused is findClauses on the components that are in dispute, if those are few of many.
func (s *search) findFocused() (result Result) {
	if s.focusOn(s.disputed()...) {
		s.Within(searchWork/2, func() { result = s.findClauses() })
		s.bystanders = nil
	}
	return result
}

func (s *search) readsBystander(n *graph.Node) bool {
	return s.bystanders != nil && slices.ContainsFunc(s.components(n), func(i int) bool { return s.bystanders[i] })
}

// inFocus returns the roots of a transition, or under a focus just the next values of its components.
func (s *search) inFocus(t check.Transition) []*graph.Node {
	if s.bystanders == nil {
		return t.Roots()
	}
	return linear.Pick(t.Next, lists.Keep(lists.Range(0, len(t.Next)), func(i int) bool { return !s.bystanders[i] }))
}

// withoutBystanders returns a comparison of only the values that read none.
func (s *search) withoutBystanders(c solve.Case) solve.Case {
	c.Values = slices.Clone(c.Values)
	for pair := range slices.Chunk(c.Values, 2) {
		if slices.ContainsFunc(pair, s.readsBystander) {
			pair[0], pair[1] = s.Const(0), s.Const(0)
		}
	}
	return c
}
