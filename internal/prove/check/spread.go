package check

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/tape"
	"github.com/ringfence/ringfence/internal/prove/solve"
)

// A spread tells, by input, which ones are unlikely to hit a given number exactly.
type spread struct {
	drifting  []bool // it can vary continuously, with the start or with the actions
	scattered []bool // it starts at random, and no step puts a fixed value in its place
}

func (s *System) spread() *spread {
	drifting, scattered := make([]bool, len(s.Inputs)), make([]bool, len(s.Inputs))
	for i, input := range s.Inputs {
		if drifting[i] = !input.Whole && !input.Range.IsPoint(); i < len(s.State) {
			drifting[i], scattered[i] = !s.Start(i).IsPoint(), !s.Start(i).IsPoint()
		}
	}
	s.settle(drifting, false)
	s.settle(scattered, true)
	return &spread{drifting, scattered}
}

// settle passes marks on from step to step. It adds those that some branch gives a component, or
// else takes away those that not every branch keeps.
func (s *System) settle(marked []bool, everyBranch bool) {
	for changed := true; changed && !s.Spent(); {
		varies := continuous(s.tape.Nodes, marked, everyBranch)
		s.Used += len(s.tape.Nodes)
		changed = false
		for i, next := range s.World.Next {
			if marked[i] == everyBranch && varies[next] != everyBranch {
				marked[i], changed = varies[next], true
			}
		}
	}
}

// follows reports whether an argument of n varies continuously with a marked input.
func (m *matcher) follows(n *graph.Node, marked []bool) bool {
	nodes := graph.Sorted(n)
	m.system.Used += 10 * len(nodes)
	varies := continuous(nodes, marked, true)
	return slices.ContainsFunc(n.Args, func(arg *graph.Node) bool { return varies[arg] })
}

// seldomJumps reports whether a step function is at one of its jumps only by chance.
func (m *matcher) seldomJumps(n *graph.Node) bool {
	if choice := solve.Outermost(n); choice != nil {
		m.blocker = choice
		return false
	}
	return m.follows(n, m.spread.drifting) && !m.isOftenTied(n)
}

// isOftenTied reports whether a test or a step function was at a jump at a random point in or near
// the view. An identity does that, such as that a direction has length 1.
func (m *matcher) isOftenTied(test *graph.Node) bool {
	t, stream, inputs := tape.New(test), random.New(3), make([]float64, len(m.system.Inputs))
	for range 16 {
		for _, n := range t.Nodes {
			if r := m.Range(n); n.Op == graph.Input {
				inputs[int(n.Value)] = stream.Uniform(max(r.Lo, r.Mid()-1e3)-0.01, min(r.Hi, r.Mid()+1e3)+0.01)
			}
		}
		t.Run(inputs)
		m.system.Used += len(t.Nodes)
		if isAtJump(test.Op, t.Values(test.Args)) {
			return true
		}
	}
	return false
}

func isAtJump(op graph.Op, args []float64) bool {
	a, near := args[0], float64(1e-12*max(1, math.Abs(args[0])))
	if op.IsCondition() {
		return math.Abs(a-args[1]) <= near
	}
	args[0] = a - near
	below := op.Eval(args...)
	args[0] = a + near
	return math.Abs(op.Eval(args...)-below) > 4*near
}

// continuous tells which of the sorted nodes follow a marked input: on every branch of their
// choices, or on some.
func continuous(nodes []*graph.Node, marked []bool, everyBranch bool) map[*graph.Node]bool {
	varies := map[*graph.Node]bool{}
	for _, n := range nodes {
		switch {
		case n.Op == graph.Input:
			varies[n] = marked[int(n.Value)]
		case n.Op.IsCondition() || n.Op >= graph.Floor && n.Op <= graph.Round || n.Op == graph.FloorDiv:
		case n.Op == graph.CopySign:
			varies[n] = varies[n.Args[0]]
		case solve.IsChoice(n) && everyBranch:
			yes, no := solve.Branches(n)
			varies[n] = varies[yes] && varies[no]
		default:
			varies[n] = slices.ContainsFunc(n.Args, func(arg *graph.Node) bool { return varies[arg] })
		}
	}
	return varies
}
