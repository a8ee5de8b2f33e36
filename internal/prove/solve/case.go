package solve

import (
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
)

// A Case is the set of inputs at which two conditions hold, with values to follow through it.
type Case struct {
	Given, Goal *graph.Node
	Values      []*graph.Node
}

// Roots returns the conditions and the values.
func (c Case) Roots() []*graph.Node { return append([]*graph.Node{c.Given, c.Goal}, c.Values...) }

// IsChoice reports whether n passes on one of two values.
func IsChoice(n *graph.Node) bool {
	return n.Op == graph.Select || n.Op == graph.Min || n.Op == graph.Max
}

// Branches returns what a choice gives when its test holds, and when it does not.
func Branches(choice *graph.Node) (yes, no *graph.Node) {
	if choice.Op == graph.Select {
		return choice.Args[1], choice.Args[2]
	}
	return choice.Args[1], choice.Args[0]
}

// test returns the condition that decides a choice.
func (s *Solver) test(choice *graph.Node) *graph.Node {
	switch a, b := choice.Args[0], choice.Args[1]; choice.Op {
	case graph.Min:
		return s.Apply(graph.Less, b, a)
	case graph.Max:
		return s.Apply(graph.Less, a, b)
	}
	return choice.Args[0]
}

// Outermost returns the last Select under the roots, or else the last Min or Max, or else nil.
func Outermost(roots ...*graph.Node) (choice *graph.Node) {
	for _, n := range slices.Backward(graph.Sorted(roots...)) {
		if n.Op == graph.Select {
			return n
		}
		if choice == nil && IsChoice(n) {
			choice = n
		}
	}
	return choice
}

// Split returns two cases that together cover c. Neither makes that choice any more.
func (s *Solver) Split(c Case, choice *graph.Node) (halves [2]Case) {
	test := s.test(choice)
	for i, holds := range []*graph.Node{test, s.Not(test)} {
		half := c
		half.Goal = s.All(c.Goal, holds)
		halves[i] = s.Rewrite(half, func(n *graph.Node) *graph.Node {
			if n == choice || n.Op == graph.Select && n.Args[0] == test {
				return branch(n, i == 0)
			}
			return nil
		})
	}
	return halves
}

func branch(choice *graph.Node, holds bool) *graph.Node {
	yes, no := Branches(choice)
	if holds {
		return yes
	}
	return no
}

// Rewrite returns c with each node replaced by what with gives for it, unless that is nil. The
// replacement is rewritten in turn. Values that become the same become one node, and that is how
// a guard on the landing is seen to be the invariant on the next state.
func (s *Solver) Rewrite(c Case, with func(*graph.Node) *graph.Node) Case {
	made := map[*graph.Node]*graph.Node{}
	var each func(nodes []*graph.Node) []*graph.Node
	each = func(nodes []*graph.Node) []*graph.Node {
		out := make([]*graph.Node, len(nodes))
		for i, n := range nodes {
			if made[n] == nil {
				made[n] = n
				if other := with(n); other != nil {
					made[n] = each([]*graph.Node{other})[0]
				} else if args := each(n.Args); !slices.Equal(args, n.Args) {
					made[n] = s.Apply(n.Op, args...)
				}
			}
			out[i] = made[n]
		}
		return out
	}
	roots := each(c.Roots())
	s.Used += layoutCost * len(made)
	return Case{roots[0], roots[1], roots[2:]}
}

// Look narrows a case and takes the choices that it decides. It returns nil if the case is empty.
// The view's conditions hold wherever those of c do, and there its values have the same bits.
func (s *Solver) Look(c Case) *View {
	for {
		v := s.layOut(c)
		if !v.narrow(v.box, caseRounds) {
			return nil
		}
		simpler, changed := v.simplified()
		if !changed {
			v.link()
			if !v.narrow(v.box, caseRounds) {
				return nil
			}
			simpler, changed = v.simplified()
		}
		if !changed || s.Spent() {
			return v
		}
		c = simpler
	}
}

func (v *View) simplified() (c Case, changed bool) {
	c, taken := v.Case, map[*graph.Node]*graph.Node{}
	for _, n := range v.tape.Nodes {
		if n.Op >= graph.Floor && n.Op <= graph.Round && v.whole[v.tape.Place(n.Args[0].ID)] {
			taken[n] = n.Args[0]
		}
		if !IsChoice(n) {
			continue
		}
		if holds, decided := v.decides(n); decided {
			taken[n] = branch(n, holds)
			if test := n.Args[0]; n.Op == graph.Select { // the test may be known only through this choice
				if !holds {
					test = v.solver.Not(test)
				}
				c.Goal = v.solver.All(c.Goal, test)
			}
		}
	}
	if len(taken) == 0 {
		return c, false
	}
	return v.solver.Rewrite(c, func(n *graph.Node) *graph.Node { return taken[n] }), true
}

// decides reports whether a choice always gives the bits of one branch.
func (v *View) decides(choice *graph.Node) (holds, decided bool) {
	a, b := v.Range(choice.Args[0]), v.Range(choice.Args[1])
	switch choice.Op {
	case graph.Select:
		return a == interval.True, a.IsPoint()
	case graph.Max:
		a, b = a.Neg(), b.Neg()
	}
	if a.Hi <= b.Lo {
		return false, true
	}
	// Equal numbers have equal bits, unless they are zeros.
	holds = !a.NaN && !b.NaN && (b.Hi < a.Lo || b.Hi == a.Lo && a.Lo != 0)
	return holds, holds
}
