// Package lanestest makes the seeded graphs and arguments on which every engine is tested.
package lanestest

import (
	"math"
	"math/rand/v2"

	"github.com/ringfence/ringfence/internal/ir/graph"
)

// Edges are arguments at which some operation changes its behaviour. Each counts with both signs.
var Edges = []float64{
	0, 5e-324, 1e-310, 0x1p-1022, 0x1p-451, 0x1p-401, 1e-17, 0.1, 0.5, 1, 1.5, 2, 2.5, 3, math.Pi, 4, 5, 20, 40,
	660, 661, 700, 709.7, 710.4, 711, 745, 746, 0x1p30, 0x1p31, 0x1p52, 1e22, 1e39, 0x1p251, 0x1p401, 0x1p501,
	1e300, math.MaxFloat64, math.Inf(1), math.NaN(),
}

// Same reports whether two results have the same bits, or are both NaN.
func Same(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}

// Arity returns the number of arguments that op takes, or the least.
func Arity(op graph.Op) int {
	switch {
	case op == graph.Select:
		return 3
	case op <= graph.Div, op >= graph.Min && op <= graph.CopySign, op >= graph.Mod && op <= graph.Pow,
		op == graph.Atan2, op == graph.Lookup, op >= graph.Less && op <= graph.Or:
		return 2
	}
	return 1
}

// A Source draws arguments and grows a graph.
type Source struct {
	*rand.Rand
	graph.Builder
	numbers, conditions []*graph.Node
}

// New returns a source whose graph has so many inputs, and then grows by so many operations.
func New(seed uint64, inputs, operations int) *Source {
	s := &Source{Rand: rand.New(rand.NewPCG(seed, 0))}
	for i := range inputs {
		s.numbers = append(s.numbers, s.Input(i))
	}
	s.conditions = []*graph.Node{s.Apply(graph.Less, s.Input(0), s.Const(1))}
	for range operations {
		if n := s.operation(); n.Op.IsCondition() {
			s.conditions = append(s.conditions, n)
		} else {
			s.numbers = append(s.numbers, n)
		}
	}
	return s
}

// Argument is mostly of a modest size, often a round number, and sometimes an edge.
func (s *Source) Argument() float64 {
	switch s.IntN(12) {
	case 0:
		return math.Copysign(Edges[s.IntN(len(Edges))], s.NormFloat64())
	case 1, 2, 3:
		return float64(s.IntN(21)-10) / 2
	}
	return 2 * s.NormFloat64()
}

// Columns returns arguments for n lanes.
func (s *Source) Columns(columns, n int) [][]float64 {
	c := make([][]float64, columns)
	for j := range c {
		for range n {
			c[j] = append(c[j], s.Argument())
		}
	}
	return c
}

// Number returns a number of the graph, or a constant.
func (s *Source) Number() *graph.Node {
	if s.IntN(5) == 0 {
		return s.Const(s.Argument())
	}
	return s.oneOf(s.numbers)
}

// Condition returns a condition of the graph.
func (s *Source) Condition() *graph.Node { return s.oneOf(s.conditions) }

// Branch returns a choice between costly numbers that nothing else uses.
func (s *Source) Branch() *graph.Node {
	side := func() *graph.Node {
		x := s.Number()
		if s.IntN(3) == 0 {
			x = s.Branch()
		}
		op := graph.Mod + graph.Op(s.IntN(int(graph.Lookup-graph.Mod)))
		return s.Apply(op, []*graph.Node{x, s.Number()}[:Arity(op)]...)
	}
	cond := s.Condition()
	if s.IntN(2) == 0 {
		cond = s.Apply(graph.And+graph.Op(s.IntN(2)), cond, s.Apply(graph.Less, s.Apply(graph.Sin, s.Number()), s.Number()))
	}
	return s.Apply(graph.Select, cond, side(), side())
}

// oneOf favours recent nodes, which makes the graph deep.
func (s *Source) oneOf(nodes []*graph.Node) *graph.Node {
	if s.IntN(2) == 0 {
		nodes = nodes[max(0, len(nodes)-4):]
	}
	return nodes[s.IntN(len(nodes))]
}

func (s *Source) operation() *graph.Node {
	op := graph.Add + graph.Op(s.IntN(int(graph.Not-graph.Add)+1))
	if s.IntN(2) == 0 || op == graph.Bool {
		common := []graph.Op{graph.Add, graph.Sub, graph.Mul, graph.Select, graph.Less, graph.LessEq, graph.Hypot, graph.Sqrt}
		op = common[s.IntN(len(common))]
	}
	args := make([]*graph.Node, Arity(op))
	for i := range args {
		args[i] = s.Number()
		if op >= graph.And || op == graph.Select && i == 0 {
			args[i] = s.Condition()
		}
	}
	if op == graph.Lookup {
		args = args[:1]
	}
	for op == graph.Lookup && (len(args) < 2 || s.IntN(5) > 0) {
		args = append(args, s.Const(float64(s.IntN(9)-4)/2))
	}
	for op == graph.Hypot && s.IntN(3) == 0 {
		args = append(args, s.Number())
	}
	return s.Apply(op, args...)
}
