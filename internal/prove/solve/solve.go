// Package solve decides whether any float64 input makes a condition hold.
//
// It assumes that the condition holds and narrows the range of every node, forward and backward,
// until one is empty. Where that stalls it splits: first on the choices that the goal depends on,
// then on an alternative or on the range of an input. Any split is sound, so only the narrowing
// has to be trusted. [Impossible] is a proof; [Undecided] says nothing.
package solve

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
	"github.com/ringfence/ringfence/internal/prove/poly"
)

// An Input says what values one input takes.
type Input struct {
	Range interval.Interval // finite
	Whole bool
}

// A Budget counts work, in units of about one visit to a node.
type Budget struct {
	Used, Limit int
	ctx         context.Context
}

// NewBudget returns a budget that also runs out when ctx ends.
func NewBudget(ctx context.Context, limit int) *Budget { return &Budget{Limit: limit, ctx: ctx} }

// Spent reports whether work has to stop.
func (b *Budget) Spent() bool { return b.Used >= b.Limit || b.ctx.Err() != nil }

// Within runs a task that may use no more than so much of the budget.
func (b *Budget) Within(work int, task func()) {
	limit := b.Limit
	b.Limit = min(limit, b.Used+work)
	task()
	b.Limit = limit
}

// A Solver answers questions about the nodes of one builder.
type Solver struct {
	*graph.Builder
	*Budget
	inputs    []Input
	polys     poly.Expander
	stretches map[shaped]interval.Interval
}

// New returns a solver for inputs that take these values.
func New(b *graph.Builder, inputs []Input, budget *Budget) *Solver {
	return &Solver{Builder: b, Budget: budget, inputs: inputs, stretches: map[shaped]interval.Interval{}}
}

// A Status is the kind of an answer.
type Status int

// The answers.
const (
	Undecided Status = iota
	Impossible
	Found
)

// An Answer says whether a condition can hold.
type Answer struct {
	Status Status
	Point  []float64 // the inputs, when Found
}

// Solve looks for inputs at which both conditions hold. They count alike, but effort goes to the
// goal: what is given should be the part that holds in most of the space that matters.
func (s *Solver) Solve(given, goal *graph.Node) Answer {
	answer := s.cases(Case{Given: given, Goal: goal}, 0)
	if answer.Status == Found && slices.Contains(graph.Eval([]*graph.Node{given, goal}, answer.Point), 0) {
		return Answer{} // it met only the simplified conditions
	}
	return answer
}

// maxChoices is the most choices on one path that get a case of their own.
const maxChoices = 24

func (s *Solver) cases(c Case, depth int) Answer {
	if s.Spent() {
		return Answer{}
	}
	v := s.Look(c)
	if v == nil {
		return Answer{Status: Impossible}
	}
	choice := Outermost(v.Goal)
	if choice == nil || depth == maxChoices {
		return v.bisect(v.box, 0)
	}
	if point, ok := v.try(v.box); ok {
		return Answer{Found, point}
	}
	for _, half := range s.Split(v.Case, choice) {
		if answer := s.cases(half, depth+1); answer.Status != Impossible {
			return answer
		}
	}
	return Answer{Status: Impossible}
}

// All returns the conjunction of conditions.
func (s *Solver) All(conds ...*graph.Node) *graph.Node { return s.fold(graph.And, conds) }

// Any returns the disjunction of conditions.
func (s *Solver) Any(conds ...*graph.Node) *graph.Node { return s.fold(graph.Or, conds) }

// Not returns the negation of a condition.
func (s *Solver) Not(cond *graph.Node) *graph.Node { return s.Apply(graph.Not, cond) }

// Between returns the condition that n lies in a range.
func (s *Solver) Between(n *graph.Node, lo, hi float64) *graph.Node {
	return s.All(s.Apply(graph.LessEq, s.Const(lo), n), s.Apply(graph.LessEq, n, s.Const(hi)))
}

func (s *Solver) fold(op graph.Op, conds []*graph.Node) *graph.Node {
	result := s.Bool(op == graph.And)
	for _, cond := range conds {
		result = s.Apply(op, result, cond)
	}
	return result
}

// Wholes tells for each of these sorted nodes whether it is a whole number whenever it is finite.
func Wholes(nodes []*graph.Node, inputs []Input) map[*graph.Node]bool {
	whole := map[*graph.Node]bool{}
	for _, n := range nodes {
		is := false
		switch n.Op {
		case graph.Input:
			is = inputs[int(n.Value)].Whole
		case graph.Const:
			is = n.Value == math.Floor(n.Value)
		case graph.Floor, graph.Ceil, graph.Trunc, graph.Round, graph.FloorDiv:
			is = true
		case graph.Select:
			is = whole[n.Args[1]] && whole[n.Args[2]]
		case graph.Lookup:
			is = !slices.ContainsFunc(n.Args[1:], func(entry *graph.Node) bool { return entry.Value != math.Floor(entry.Value) })
		case graph.Add, graph.Sub, graph.Mul, graph.Neg, graph.Abs, graph.Min, graph.Max, graph.Mod, graph.Fmod:
			is = whole[n.Args[0]] && whole[n.Args[len(n.Args)-1]]
		}
		if is {
			whole[n] = true
		}
	}
	return whole
}
