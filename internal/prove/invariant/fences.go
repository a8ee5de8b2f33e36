package invariant

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/literal"
	"github.com/ringfence/ringfence/internal/ir/formula"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/tape"
	"github.com/ringfence/ringfence/internal/prove/check"
	"github.com/ringfence/ringfence/internal/prove/solve"
)

// Limits on what is proposed.
const (
	maxGuards = 400
	maxCells  = 200
)

// guards returns the tests under some roots of a program, as conditions on the state. A test of
// where the step would land becomes a test of where the mover is.
func (s *search) guards(roots []*graph.Node, of check.Transition) (guards []*graph.Node) {
	component := map[*graph.Node]*graph.Node{}
	for i := 0; i < len(of.Next) && !s.Spent(); i++ {
		for _, source := range check.Sources(of.Next[i]) {
			s.Used += 100
			if len(source.Args) > 0 {
				component[source] = s.State[i]
			}
		}
	}
	isNoTest := func(n *graph.Node) bool { return !n.Op.IsCondition() || n.Op == graph.Not }
	tests := slices.DeleteFunc(slices.DeleteFunc(graph.Sorted(roots...), isNoTest), s.readsBystander)
	for _, test := range tests {
		if test.Op == graph.Equal { // on a grid, one row of cells is a fence
			tests = append(tests, s.Apply(graph.Less, test.Args...), s.Apply(graph.Less, test.Args[1], test.Args[0]))
		}
	}
	tests = tests[:min(len(tests), maxGuards)]
	isAction := func(n *graph.Node) bool { return n.Op == graph.Input && int(n.Value) >= len(s.State) }
	for _, guard := range s.Rebuild(tests, func(n *graph.Node) *graph.Node { return component[n] }) {
		if guard.IsConst() || slices.Contains(guards, guard) || slices.ContainsFunc(graph.Sorted(guard), isAction) {
			continue
		}
		if _, err := formula.Format(guard, s.Names); err == nil {
			guards = append(guards, guard)
		}
	}
	return guards
}

// barriers returns the plain fences among the guards that steer or end the world's episodes.
func (s *search) barriers() []*graph.Node { return s.plain(s.fences(s.steering(), s.World)) }

func (s *search) steering() []*graph.Node { return append(slices.Clone(s.World.Next), s.World.Done) }

// fences returns the guards that never changed in the states seen, each the way round that held.
func (s *search) fences(roots []*graph.Node, of check.Transition) []*graph.Node {
	var both []*graph.Node
	for _, guard := range s.guards(roots, of) {
		both = append(both, guard, s.opposite(guard))
	}
	return s.unrefuted(both)
}

// plain leaves out the fences that also look at the velocity of what another looks at. Those come
// from tests of points along the way, which the fence on the landing covers.
func (s *search) plain(fences []*graph.Node) []*graph.Node {
	var positions [][]int
	for _, fence := range fences {
		if used := s.components(fence); !slices.ContainsFunc(positions, func(p []int) bool { return slices.Equal(p, used) }) {
			positions = append(positions, used)
		}
	}
	return slices.DeleteFunc(slices.Clone(fences), func(fence *graph.Node) bool {
		used := s.components(fence)
		return slices.ContainsFunc(positions, func(p []int) bool { return len(p) < len(used) && slices.Equal(s.causes(p), used) })
	})
}

// eased returns each threshold moved out a little, for a world that rounds its state after the test.
func (s *search) eased(fences []*graph.Node) (eased []*graph.Node) {
	for _, fence := range fences {
		k := slices.IndexFunc(fence.Args, (*graph.Node).IsConst)
		if k >= 0 && (fence.Op == graph.Less || fence.Op == graph.LessEq) {
			args, limit := slices.Clone(fence.Args), fence.Args[k].Value
			args[k] = s.Const(literal.Digits(limit+float64(float64(2*k-1)*0.002*max(1, math.Abs(limit))), 4))
			eased = append(eased, s.Apply(fence.Op, args...))
		}
	}
	return eased
}

// opposite is the negation, but for NaN, and reads better.
func (s *search) opposite(test *graph.Node) *graph.Node {
	if slices.ContainsFunc(test.Args, (*graph.Node).IsConst) {
		switch test.Op {
		case graph.Less:
			return s.Apply(graph.LessEq, test.Args[1], test.Args[0])
		case graph.LessEq:
			return s.Apply(graph.Less, test.Args[1], test.Args[0])
		}
	}
	return s.Not(test)
}

// unrefuted keeps the conditions that hold on the states seen.
func (s *search) unrefuted(conds []*graph.Node) []*graph.Node {
	t := tape.New(conds...)
	for i := 0; i < len(s.seen) && len(conds) > 0 && !s.Spent(); i += 3 {
		t.Run(s.seen[i])
		s.Used += len(t.Nodes) / 2
		conds = slices.DeleteFunc(conds, func(n *graph.Node) bool { return !t.Holds(n) })
	}
	return conds
}

// cells proposes to rule out each piece into which the world's comparisons cut the space, where
// no state was seen. It finds a room that several walls make and that no one guard describes.
func (s *search) cells(kept []*graph.Node) (candidates []*graph.Node) {
	isCompound := func(n *graph.Node) bool { return n.Args[0].Op.IsCondition() }
	tests := slices.DeleteFunc(s.plain(s.guards(s.steering(), s.World)), isCompound)
	given := s.All(kept...)
	var cut func(cell, tests []*graph.Node)
	cut = func(cell, tests []*graph.Node) {
		if len(candidates) == maxCells || s.Spent() {
			return
		}
		v := s.Look(solve.Case{Given: given, Goal: s.All(cell...), Values: tests})
		if v == nil {
			return
		}
		for i, test := range tests {
			if !v.Range(v.Values[i]).IsPoint() {
				cut(append(slices.Clip(cell), test), tests[i+1:])
				cut(append(slices.Clip(cell), s.opposite(test)), tests[i+1:])
				return
			}
		}
		if len(cell) > 1 {
			candidates = append(candidates, s.Not(s.All(s.pruned(cell)...)))
		}
	}
	s.Within(clauseWork/2, func() { cut(nil, tests) })
	return s.unrefuted(candidates)
}

// components returns those of the state that a node depends on.
func (s *search) components(n *graph.Node) (used []int) {
	for _, n := range graph.Sorted(n) {
		if n.Op == graph.Input && int(n.Value) < len(s.State) {
			used = append(used, int(n.Value))
		}
	}
	return used
}
