package invariant

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/tape"
	"github.com/ringfence/ringfence/internal/prove/check"
	"github.com/ringfence/ringfence/internal/prove/solve"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// An Enclosure is the outcome of [Enclosed].
type Enclosure struct {
	Proved bool
	// Description says what is sealed off, or else how far the search got.
	Description string
	// Inside is a state in the sealed region, from which the world moves freely.
	Inside []float64
	// Region holds every reachable state, and not Inside.
	Region
}

// enclosedWork is less than a search's, since every audit asks.
const enclosedWork = 15_000_000

// Enclosed tries to prove that the world's own guards seal off a region in which it would move
// freely. The guards alone have to do it: a region that is merely too far away does not count.
// The error is only for a context that ended.
func Enclosed(ctx context.Context, world *graph.Program, spec sim.Spec, steps int) (Enclosure, error) {
	s, err := newSearch(ctx, check.Problem{World: world, Model: world, Spec: spec, Steps: steps})
	if err != nil {
		return Enclosure{Description: err.Error()}, ctx.Err() // a problem beyond the prover is an answer
	}
	s.Limit = enclosedWork
	return s.enclosure(), ctx.Err()
}

func (s *search) enclosure() Enclosure {
	unknown := Enclosure{Description: "no guard of the world was shown to seal off a region of free motion"}
	s.focusOn(slices.DeleteFunc(graph.Sorted(s.steering()...), func(n *graph.Node) bool { return !n.Op.IsCondition() })...)
	if s.isHopeless() {
		return Enclosure{Description: tooLarge}
	}
	guards := s.barriers()
	if len(guards) == 0 {
		return unknown
	}
	bounds := s.timeless(s.bounds(nil, guards), guards)
	kept := s.inductive(bounds, guards, clauseWork)
	inside := s.sealed(bounds, kept[len(bounds):])
	if inside == nil {
		before := len(kept)
		kept = s.inductive(kept, s.cells(kept), quickWork)
		if len(kept) > before {
			inside = s.sealed(bounds, kept[len(bounds):])
		}
	}
	if inside == nil {
		return unknown
	}
	fences := s.pruned(kept[len(bounds):])
	claim := check.Claim{Equality: results.Bits, Invariant: check.Invariant{Clauses: s.text(slices.Concat(bounds, fences))}}
	result := s.checked(claim, s.region(kept, claim.Invariant.Clauses))
	if !result.Proved {
		return Enclosure{Description: result.Tried}
	}
	return Enclosure{
		Proved: true, Inside: inside, Region: result.Region,
		Description: fmt.Sprintf("every reachable state has %s; beyond that the world moves freely, as at %.4g",
			strings.Join(s.text(fences), " and "), inside),
	}
}

// timeless loosens the bounds that grow with the step on what the guards look at, until they no
// longer keep anything of interest out of reach. They still keep it finite.
func (s *search) timeless(bounds, guards []*graph.Node) []*graph.Node {
	watched := slices.Concat(lists.Map(guards, s.components)...)
	far := roundUp(1e4 * s.extent())
	loose := slices.Clone(bounds)
	for i, clause := range bounds {
		if !slices.Contains(graph.Sorted(clause), s.Step) || !slices.Contains(watched, s.components(clause)[0]) {
			continue
		}
		loose[i] = s.Apply(graph.LessEq, clause.Args[0], s.Const(far))
		if clause.Args[0].IsConst() {
			loose[i] = s.Apply(graph.LessEq, s.Const(-far), clause.Args[1])
		}
	}
	return s.inductive(nil, loose, 2*quickWork)
}

// sealed returns a state that a fence rules out and the bounds do not, which the world moves into
// and on from without leaving that region. It returns nil unless a guard is what stops the mover.
func (s *search) sealed(bounds, fences []*graph.Node) []float64 {
	for _, fence := range fences {
		if s.readsHidden(fence) { // that seals off no place
			continue
		}
		// On a grid the bounds come out as tight as the fence itself.
		isFenced := func(i int) bool { return s.Inputs[i].Whole && slices.Contains(s.components(fence), i) }
		others := slices.DeleteFunc(slices.Clone(bounds), func(n *graph.Node) bool {
			return slices.ContainsFunc(s.components(n), isFenced)
		})
		out, moves := s.All(s.All(others...), s.Not(fence)), s.Bool(false)
		for _, i := range s.components(fence) {
			gap := s.Apply(graph.Abs, s.Apply(graph.Sub, s.World.Next[i], s.State[i]))
			moves = s.Any(moves, s.Apply(graph.Less, s.Const(1e-6), gap))
		}
		free := s.All(moves, s.Not(s.World.Raises), s.Not(s.World.Done), s.Not(s.After(fence)))
		for _, goal := range []*graph.Node{s.Bool(true), free} {
			answer := s.ask(quickWork, s.All(out, s.within(1e3*s.extent())), goal)
			if answer.Status != solve.Found {
				break
			}
			if inside := s.roam(answer.Point, s.All(out, free)); inside != nil &&
				s.isGuarded(s.All(slices.Concat(bounds, fences)...), s.components(fence)) {
				return inside
			}
		}
	}
	return nil
}

// roam looks near a point for two moves in a row that are free, and returns the state between them.
func (s *search) roam(inputs []float64, free *graph.Node) []float64 {
	t := tape.New(free)
	isFree := func(p check.Point) bool {
		t.Run(slices.Concat(p.State, p.Action, []float64{float64(s.Steps - 1)}))
		return t.Holds(free)
	}
	for p := range s.around(inputs) {
		if !isFree(p) {
			continue
		}
		next := s.Run(p).Next
		for range 8 {
			if isFree(check.Point{State: next, Action: s.action(s.stream, false)}) {
				return next
			}
		}
	}
	return nil
}

// isGuarded reports whether, within the invariant, a test on these components may go either way.
// Otherwise the mover stays put for reasons of its own, such as only ever moving east.
func (s *search) isGuarded(invariant *graph.Node, components []int) bool {
	tests := []*graph.Node{s.World.Done}
	for _, i := range components {
		for _, source := range check.Sources(s.World.Next[i]) {
			if source.Op == graph.Select {
				tests = append(tests, source.Args[0])
			}
		}
	}
	can := func(test *graph.Node) bool { return s.ask(quickWork/8, invariant, test).Status != solve.Impossible }
	return slices.ContainsFunc(tests, func(test *graph.Node) bool { return can(test) && can(s.Not(test)) })
}
