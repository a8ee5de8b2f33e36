package invariant

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/tape"
	"github.com/ringfence/ringfence/internal/prove/solve"
)

// findClauses tries bounds alone, and then ever more kinds of fence, each with less patience.
func (s *search) findClauses() Result {
	if s.isHopeless() {
		return Result{Tried: tooLarge}
	}
	guards := s.barriers()
	kept := s.bounds(nil, guards)
	result := s.conclude(kept, clauseWork/4)
	all := slices.Concat(guards, s.fences(s.World.Roots(), s.World), s.fences(s.Model.Roots(), s.Model))
	var tried []*graph.Node
	for stage, propose := range []func() []*graph.Node{
		func() []*graph.Node { return guards },
		func() []*graph.Node { return append(s.eased(guards), all...) },
		func() []*graph.Node { return append(s.bounds(slices.Concat(kept, all), all), all...) }, // bounds that rest on a fence
		func() []*graph.Node { return append(s.cells(kept), guards...) },
	} {
		if result.Proved || s.Spent() {
			break
		}
		candidates := propose()
		isNew := func(n *graph.Node) bool { return !slices.Contains(tried, n) && !slices.Contains(kept, n) }
		if !slices.ContainsFunc(candidates, isNew) || s.allowsWrong(slices.Concat(kept, candidates)) {
			continue
		}
		tried = append(tried, candidates...)
		if more := s.inductive(kept, candidates, clauseWork>>(2*min(stage, 2))); len(more) > len(kept) {
			kept = more
			if !s.allowsWrong(kept) {
				result = s.conclude(kept, clauseWork)
			}
		}
	}
	if !result.Proved {
		result.Tried = s.account(kept, result.Tried)
	}
	return result
}

const tooLarge = "the programs are too large to look for an invariant"

// isHopeless reports whether the whole budget would pay for only a few questions.
func (s *search) isHopeless() bool {
	return len(graph.Sorted(s.inFocus(s.World)...)) > 5_000 || len(graph.Sorted(s.inFocus(s.Model)...)) > 30_000
}

// allowsWrong reports whether the clauses hold somewhere that the model is known to be wrong.
func (s *search) allowsWrong(clauses []*graph.Node) bool {
	return s.holdsAtAny(s.All(clauses...), s.wrong)
}

func (s *search) holdsAtAny(cond *graph.Node, points [][]float64) bool {
	t := tape.New(cond)
	s.Used += len(t.Nodes) * (10 + len(points))
	return slices.ContainsFunc(points, func(inputs []float64) bool {
		t.Run(inputs)
		return t.Holds(cond)
	})
}

func (s *search) account(kept []*graph.Node, reason string) string {
	found := "no bound or fence was found that every action keeps"
	if len(kept) > 0 {
		found = fmt.Sprintf("every action keeps %.400s", strings.Join(s.text(s.pruned(kept)), "; "))
	}
	if s.Spent() {
		return found + ", and then the work ran out"
	}
	return found + ", but " + reason
}

// inductive adds to clauses that are already kept the largest set of candidates that every action keeps.
func (s *search) inductive(kept, candidates []*graph.Node, work int) []*graph.Node {
	var left []*graph.Node
	for _, n := range candidates {
		isNew := !slices.Contains(kept, n) && !slices.Contains(left, n)
		if isNew && s.ask(quickWork, s.AtStart(), s.Not(n)).Status == solve.Impossible {
			left = append(left, n)
		}
	}
	for i, passed := 0, 0; passed < len(left); {
		i %= len(left)
		if s.isKept(s.All(slices.Concat(kept, left)...), left[i], work) {
			i, passed = i+1, passed+1
		} else {
			left, passed = slices.Delete(left, i, i+1), 0
		}
	}
	return slices.Concat(kept, left)
}

func (s *search) isKept(invariant, clause *graph.Node, work int) bool {
	if s.Spent() {
		return false
	}
	before, after := s.Breaking(invariant, clause)
	if len(s.breaks) > 0 && s.holdsAtAny(s.All(before, after), s.breaks) {
		return false
	}
	answer := s.ask(work, before, after)
	if answer.Status == solve.Found {
		s.breaks = append(s.breaks, answer.Point)
	}
	return answer.Status == solve.Impossible
}

// ask is Solve on no more than so much work.
func (s *search) ask(work int, given, goal *graph.Node) (answer solve.Answer) {
	s.Within(work, func() { answer = s.Solve(given, goal) })
	return answer
}

// pruned leaves out the clauses that plainly follow from the others, the last ones first.
func (s *search) pruned(clauses []*graph.Node) []*graph.Node {
	for i := len(clauses) - 1; i >= 0 && !s.Spent(); i-- {
		rest := slices.Concat(clauses[:i], clauses[i+1:])
		if s.Look(solve.Case{Given: s.All(rest...), Goal: s.Not(clauses[i])}) == nil {
			clauses = rest
		}
	}
	return clauses
}
