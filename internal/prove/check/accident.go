package check

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/maths"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/prove/poly"
	"github.com/ringfence/ringfence/internal/prove/solve"
)

// A tie is an accident when the random start is all that decides whether it is met.
//
// Call a component x free if it starts at random and every step gives it ±x + c, where c does not
// follow x. Fix the actions, the other starts and the way that each choice goes. In exact
// arithmetic x is then ±x₀ + c at every step, and whatever does not follow x is a constant. A
// margin that is a polynomial in x, with a leading coefficient that is not zero, has finitely many
// roots in x₀. The choices can go in only countably many ways, so the starts that meet a tie have
// measure zero.

// These keep that argument from resting on digits that floats do not have.
const (
	maxTieShare  = 0.01 // of the start's range, that lies within the tolerance of a tie
	maxShiftSize = 1e9  // of any value on the way from x to ±x + c, in widths of the start's range
)

// A freeComponent carries the randomness of its start, undiminished, through every step.
type freeComponent struct {
	x         *graph.Node
	width     float64              // of the range that it starts in
	followers map[*graph.Node]bool // the components whose values depend on its start, itself included
}

// freeComponents returns those that are free for as long as the invariant holds.
func (s *System) freeComponents(invariant *graph.Node) (free []freeComponent) {
	v := s.Look(solve.Case{Given: invariant, Goal: s.continues, Values: s.World.Next})
	if v == nil {
		return nil
	}
	nodes := graph.Sorted(v.Values...)
	for i, x := range s.State {
		c := freeComponent{x: x, width: s.Start(i).Hi - s.Start(i).Lo, followers: map[*graph.Node]bool{x: true}}
		if c.width == 0 {
			continue
		}
		for before := 0; before < len(c.followers); {
			if s.Spent() {
				return nil
			}
			s.Used += len(nodes)
			before = len(c.followers)
			follows := c.following(nodes)
			for j, next := range v.Values {
				if follows[next] {
					c.followers[s.State[j]] = true
				}
			}
		}
		if c.shifts(nodes, v)[v.Values[i]] {
			free = append(free, c)
		}
	}
	return free
}

// following tells which of the sorted nodes depend on the start of x, other than through a test.
func (c freeComponent) following(nodes []*graph.Node) map[*graph.Node]bool {
	follows := map[*graph.Node]bool{}
	for _, n := range nodes {
		inherits := slices.ContainsFunc(n.Args, func(arg *graph.Node) bool { return follows[arg] })
		follows[n] = c.followers[n] || inherits && !n.Op.IsCondition()
	}
	return follows
}

// shifts tells which of the sorted nodes are ±x + c on every branch, where c does not follow x.
func (c freeComponent) shifts(nodes []*graph.Node, v *solve.View) map[*graph.Node]bool {
	follows, shifts := c.following(nodes), map[*graph.Node]bool{}
	for _, n := range nodes {
		is := n == c.x
		switch n.Op {
		case graph.Add, graph.Sub:
			a, b := n.Args[0], n.Args[1]
			is = shifts[a] && !follows[b] || shifts[b] && !follows[a]
		case graph.Neg, graph.Abs:
			is = shifts[n.Args[0]]
		case graph.Select, graph.Min, graph.Max:
			yes, no := solve.Branches(n)
			is = shifts[yes] && shifts[no]
		case graph.Mod, graph.Fmod: // a short period would fold the whole range onto one point
			period := n.Args[1]
			is = shifts[n.Args[0]] && period.IsConst() && math.Abs(period.Value) >= c.width/2
		}
		shifts[n] = is && v.Range(n).Mag() <= maxShiftSize*c.width
	}
	return shifts
}

// isAccident reports whether it is shown to be an accident that a test is at its threshold, or a
// step function at a jump.
func (m *matcher) isAccident(n *graph.Node) bool {
	plain := &matcher{View: m.View} // which takes no call for another
	nodes := graph.Sorted(n)
	return slices.ContainsFunc(m.ties.free, func(c freeComponent) bool {
		m.system.Used += 10 * len(nodes)
		along := axis{plain, nodes, c.following(nodes), c.shifts(nodes, m.View)}
		if !n.Op.IsCondition() {
			return along.length(plain.polys.Of(n.Args[0]), Tolerance) <= maxTieShare*c.width
		}
		return slices.ContainsFunc(plain.margins(n), func(margin poly.Poly) bool {
			return along.length(margin, Tolerance*leading(margin).Coef.Mag()) <= maxTieShare*c.width
		})
	})
}

// An axis sees some nodes as functions of one free component.
type axis struct {
	*matcher
	nodes           []*graph.Node
	follows, shifts map[*graph.Node]bool
}

// length bounds the length of the set of x on which p is within a radius of a number, on any one
// branch. It is infinite unless p is a polynomial in a shift of x, or linear in a norm of such.
func (a axis) length(p poly.Poly, radius float64) float64 {
	var atoms []*graph.Node
	for _, n := range a.nodes {
		if a.follows[n] && p.Has(n) {
			atoms = append(atoms, n)
		}
	}
	if len(atoms) != 1 {
		return math.Inf(1)
	}
	atom := atoms[0]
	degree, coef := p.Leading(atom)
	radius /= coef.Mig()
	switch {
	case degree > 0 && a.shifts[atom]:
		return 4 * maths.Pow(radius/2, 1/float64(degree)) // Pólya's bound
	case degree == 1 && a.square(atom) != nil:
		return a.length(a.square(atom), 2*radius*(a.Range(atom).Mag()+radius))
	}
	return math.Inf(1)
}
