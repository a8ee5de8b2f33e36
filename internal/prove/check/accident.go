package check

import (
	"cmp"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/maths"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
	"github.com/ringfence/ringfence/internal/prove/poly"
	"github.com/ringfence/ringfence/internal/prove/solve"
)

// A tie is an accident when the random start is all that decides whether it is met.
//
// Call a component x free if it starts at random and every step gives it k·x + c, where k is not
// zero and c does not follow x. Fix the actions, the other starts and the way that each choice goes.
// In exact arithmetic x is then linear in x₀ at every step, and what does not follow x is a constant. A
// margin that is a polynomial in x, with a leading coefficient that is not zero, has finitely many
// roots in x₀. The choices can go in only countably many ways, so the starts that meet a tie have
// measure zero.

// These keep that argument from resting on digits that floats do not have.
const (
	maxTieShare   = 0.01      // of the width of x, that lies within the tolerance of a tie
	maxLinearSize = 1e9       // of any value on the way from x to k·x + c, in its own widths
	maxGain       = 1 + 1e-12 // of a step: doubling x and folding it back uses up a bit each time
)

// maxSlopes bounds the work on one value.
const maxSlopes = 64

// A freeComponent carries the randomness of its start through every step.
type freeComponent struct {
	x         *graph.Node
	width     float64              // of the range that it starts in, shrunk by as much as the steps can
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
		c := freeComponent{x: x, width: s.spread(i, false)}
		if c.width == 0 {
			continue
		}
		c.followers = s.followers(x, v.Values)
		if s.Spent() {
			return nil
		}
		gain := c.slopes(nodes, v)[v.Values[i]].gain()
		if gain.Hi > maxGain {
			continue
		}
		c.width *= maths.Pow(min(1, gain.Lo), float64(s.Steps))
		if c.width > 0 && c.slopes(nodes, v)[v.Values[i]] != nil { // the sizes must also fit that width
			free = append(free, c)
		}
	}
	return free
}

// followers returns the components that depend on the start of x, given their next values. It stops
// short if the work runs out.
func (s *System) followers(x *graph.Node, next []*graph.Node) map[*graph.Node]bool {
	followers, nodes := map[*graph.Node]bool{x: true}, graph.Sorted(next...)
	for before := 0; before < len(followers) && !s.Spent(); {
		s.Used += len(nodes)
		before = len(followers)
		follows := following(followers, nodes)
		for j, n := range next {
			if follows[n] {
				followers[s.State[j]] = true
			}
		}
	}
	return followers
}

// following tells which of the sorted nodes depend on some components, other than through a test.
func following(components map[*graph.Node]bool, nodes []*graph.Node) map[*graph.Node]bool {
	follows := map[*graph.Node]bool{}
	for _, n := range nodes {
		inherits := slices.ContainsFunc(n.Args, func(arg *graph.Node) bool { return follows[arg] })
		follows[n] = components[n] || inherits && !n.Op.IsCondition()
	}
	return follows
}

// slopes lists the values of k, over all branches, for a number that is k·x + c on each of them,
// where c does not follow x. It is nil for any other number.
type slopes []interval.Interval

// gain bounds |k|.
func (ks slopes) gain() interval.Interval {
	if ks == nil {
		return interval.Any.Abs()
	}
	gain := ks[0].Abs()
	for _, k := range ks {
		gain = gain.Join(k.Abs())
	}
	return gain
}

func (ks slopes) with(others slopes, combine func(a, b interval.Interval) interval.Interval) (all slopes) {
	for _, a := range ks {
		for _, b := range others {
			all = append(all, combine(a, b))
		}
	}
	return all
}

func (ks slopes) times(factor interval.Interval) slopes {
	return ks.with(slopes{factor}, interval.Interval.Mul)
}

// slopes gives those of each of the sorted nodes.
func (c freeComponent) slopes(nodes []*graph.Node, v *solve.View) map[*graph.Node]slopes {
	follows, all := following(c.followers, nodes), map[*graph.Node]slopes{}
	for _, n := range nodes {
		if !follows[n] {
			all[n] = slopes{interval.Point(0)}
			continue
		}
		ks := c.slopesOf(n, all)
		slices.SortFunc(ks, func(a, b interval.Interval) int { return cmp.Compare(a.Lo, b.Lo) })
		ks = slices.Compact(ks)
		if len(ks) <= maxSlopes && v.Range(n).Mag() <= maxLinearSize*c.width*ks.gain().Lo {
			all[n] = ks
		}
	}
	return all
}

func (c freeComponent) slopesOf(n *graph.Node, of map[*graph.Node]slopes) slopes {
	if n == c.x {
		return slopes{interval.Point(1)}
	}
	if n.Op == graph.Input {
		return nil
	}
	first, last, minus := of[n.Args[0]], n.Args[len(n.Args)-1], interval.Point(-1)
	switch {
	case n.Op == graph.Add:
		return first.with(of[last], interval.Interval.Add)
	case n.Op == graph.Sub:
		return first.with(of[last].times(minus), interval.Interval.Add)
	case n.Op == graph.Neg:
		return first.times(minus)
	case n.Op == graph.Abs:
		return slices.Concat(first, first.times(minus))
	case solve.IsChoice(n):
		if yes, no := solve.Branches(n); of[yes] != nil && of[no] != nil {
			return slices.Concat(of[yes], of[no])
		}
	case !last.IsConst() || last.Value == 0 || isNotFinite(last.Value):
	case n.Op == graph.Mul:
		return first.times(interval.Point(last.Value))
	case n.Op == graph.Div:
		return first.times(interval.Point(last.Value).Inverse())
	case n.Op == graph.Mod || n.Op == graph.Fmod:
		// A short period would fold the whole range onto one point.
		if math.Abs(last.Value) >= first.gain().Hi*c.width/2 {
			return slices.Clone(first)
		}
	}
	return nil
}

// isAccident reports whether it is shown to be an accident that a test is at its threshold, or a
// step function at a jump.
func (m *matcher) isAccident(n *graph.Node) bool {
	plain := &matcher{View: m.View} // which takes no call for another
	nodes := graph.Sorted(n)
	return slices.ContainsFunc(m.ties.free, func(c freeComponent) bool {
		m.system.Used += 10 * len(nodes)
		along := axis{plain, nodes, following(c.followers, nodes), c.slopes(nodes, m.View)}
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
	nodes   []*graph.Node
	follows map[*graph.Node]bool
	slopes  map[*graph.Node]slopes
}

// length bounds the length of the set of x on which p is within a radius of a number, on any one
// branch. It is infinite unless p is a polynomial in some k·x + c, or linear in a norm of such.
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
	case degree > 0 && a.slopes[atom] != nil:
		return 4 * maths.Pow(radius/2, 1/float64(degree)) / a.slopes[atom].gain().Lo // Pólya's bound
	case degree == 1 && a.square(atom) != nil:
		return a.length(a.square(atom), 2*radius*(a.Range(atom).Mag()+radius))
	}
	return math.Inf(1)
}
