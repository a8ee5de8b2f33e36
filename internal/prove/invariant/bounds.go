package invariant

import (
	"cmp"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/literal"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
	"github.com/ringfence/ringfence/internal/ir/tape"
	"github.com/ringfence/ringfence/internal/prove/solve"
)

// A bound keeps a quantity within a range whose ends move outward at fixed rates.
type bound struct {
	interval.Interval
	down, up float64 // per step
}

// bounds returns clauses on each component and on each speed, which every action keeps for as
// long as what is assumed holds. Bounds seen in simulation are not inductive, so they only seed it.
func (s *search) bounds(assumed, fences []*graph.Node) (clauses []*graph.Node) {
	pending := slices.DeleteFunc(slices.Concat(s.speeds(fences), s.energies(), s.causesFirst()), s.readsBystander)
	for before := 0; len(pending) != before && !s.Spent(); {
		before = len(pending)
		pending = slices.DeleteFunc(pending, func(n *graph.Node) bool {
			more, bounded := s.quantity(n, s.All(slices.Concat(assumed, clauses)...)).clauses()
			clauses = append(clauses, more...)
			return bounded
		})
	}
	return clauses
}

// causes returns the components that the next value of some depends on, other than through a test.
func (s *search) causes(components []int) []int {
	var roots []*graph.Node
	needed := map[*graph.Node]bool{}
	for _, i := range components {
		roots = append(roots, s.World.Next[i])
		needed[s.World.Next[i]] = true
	}
	nodes := graph.Sorted(roots...)
	s.Used += 10 * len(nodes)
	for _, n := range slices.Backward(nodes) {
		for _, arg := range n.Args {
			needed[arg] = needed[arg] || needed[n] && !arg.Op.IsCondition()
		}
	}
	return lists.Where(s.State, func(component *graph.Node) bool { return needed[component] })
}

// causesFirst returns the components, with velocities before positions.
func (s *search) causesFirst() []*graph.Node {
	count := map[*graph.Node]int{}
	for i := 0; i < len(s.State) && !s.Spent(); i++ {
		if !s.bystanders[i] {
			count[s.State[i]] = len(s.causes([]int{i}))
		}
	}
	read := lists.Keep(s.State, func(n *graph.Node) bool { return s.IsRead(int(n.Value)) })
	return slices.SortedStableFunc(slices.Values(read), func(a, b *graph.Node) int { return count[a] - count[b] })
}

// speeds returns the norms of the velocities that move the position, or what a fence looks at.
func (s *search) speeds(fences []*graph.Node) (norms []*graph.Node) {
	positions := append([][]int{s.Spec.Position}, lists.Map(fences, s.components)...)
	for _, position := range positions {
		isPosition := func(i int) bool { return slices.Contains(position, i) }
		velocity := linear.Pick(s.State, slices.DeleteFunc(s.causes(position), isPosition))
		if len(velocity) > 1 && !slices.Contains(norms, s.Apply(graph.Hypot, velocity...)) {
			norms = append(norms, s.Apply(graph.Hypot, velocity...))
		}
	}
	return norms
}

// A quantity is a function of the state that is to be bounded.
type quantity struct {
	*search
	node, next, given  *graph.Node
	start, seen, after interval.Interval // after is the image of seen
}

func (s *search) quantity(n, given *graph.Node) quantity {
	q := quantity{search: s, node: n, next: s.After(n), given: given}
	q.start = s.rangeGiven(n, s.AtStart())
	q.seen = q.start
	t := tape.New(n)
	for _, state := range s.seen {
		t.Run(state)
		q.seen = q.seen.Join(interval.Point(t.Value(n)))
	}
	s.Used += len(s.seen)
	return q
}

func (s *search) rangeGiven(n, given *graph.Node) interval.Interval {
	return s.rangeOf(solve.Case{Given: given, Goal: s.Bool(true), Values: []*graph.Node{n}}, 0)
}

// rangeOf bounds the one value of a case, taking its first few choices apart.
func (s *search) rangeOf(c solve.Case, depth int) interval.Interval {
	v := s.Look(c)
	if v == nil {
		return interval.Of(math.Inf(1), math.Inf(-1))
	}
	choice := solve.Outermost(v.Values...)
	if choice == nil || depth > 32 || s.Spent() {
		return v.Range(v.Values[0])
	}
	halves := s.Split(v.Case, choice)
	return s.rangeOf(halves[0], depth+1).Join(s.rangeOf(halves[1], depth+1)).Meet(v.Range(v.Values[0]))
}

// image bounds the quantity one step after it lay in a range.
func (q quantity) image(from interval.Interval) (image interval.Interval) {
	if !from.IsFinite() {
		return interval.Any
	}
	given := q.All(q.given, q.Not(q.World.Done), q.Between(q.node, from.Lo, from.Hi))
	q.Within(quickWork, func() { image = q.rangeGiven(q.next, given) })
	image.NaN = false // the check will tell
	return image.Join(q.start)
}

// clauses returns the bounds that hold and add something, and whether the quantity is now bounded.
func (q quantity) clauses() (clauses []*graph.Node, bounded bool) {
	const unbounded = 1e100
	known := q.rangeGiven(q.node, q.given)
	isTight := func() bool { return q.seen.Hi-q.seen.Lo >= 0.9*(known.Hi-known.Lo) } // no bound can add much
	if isTight() {
		return nil, known.Mag() < unbounded
	}
	q.after = q.image(q.seen)
	if q.Spent() || !(q.after.Mag() < unbounded) {
		return nil, known.Mag() < unbounded
	}
	for _, candidates := range []func() []bound{q.fixed, q.moving} {
		if isTight() {
			break
		}
		for _, b := range candidates() {
			reach := interval.Of(b.Lo-float64(b.down*float64(q.Steps)), b.Hi+float64(b.up*float64(q.Steps)))
			if gain := known.Meet(reach); reach.Mag() < unbounded && gain.Hi-gain.Lo < 0.9*(known.Hi-known.Lo) && q.holds(b) {
				clauses, known = append(clauses, q.conditions(b)...), gain
				q.given = q.All(q.given, q.All(clauses...))
				break
			}
		}
	}
	return clauses, known.Mag() < unbounded
}

// fixed proposes ranges that do not move, the tightest first.
func (q quantity) fixed() (candidates []bound) {
	around := func(c float64) bound { return bound{Interval: interval.Around(roundUp(c))} }
	if q.after.Meet(q.seen) == q.after { // held by clamps
		return []bound{{Interval: q.seen}}
	}
	// If a step takes c to a·c + b, the limit is b/(1 − a).
	c := max(q.seen.Mag(), 1e-3)
	near, far := q.image(interval.Around(c)).Mag(), q.image(interval.Around(2*c)).Mag()
	a := (far - near) / c
	if math.Abs(a-1) <= 1e-6 { // it only drifts
		return nil
	}
	limit := math.Inf(1)
	if a < 1 {
		limit = max((near-float64(a*c))/(1-a), q.start.Mag())
		candidates = append(candidates, around(limit))
	}
	// Drag that is not linear defeats that, and shows only once the solver bisects.
	loose := limit > 1.2*c && q.holds(around(min(0.8*limit, 3*c)))
	for _, factor := range []float64{1.02, 1.1, 1.3, 1.8, 3} {
		if loose || factor*c > limit {
			candidates = append(candidates, around(factor*c))
		}
	}
	slices.SortFunc(candidates, func(a, b bound) int { return cmp.Compare(a.Hi, b.Hi) })
	return candidates
}

// moving proposes ranges that grow by what one step can add. An end at a wall stays there.
func (q quantity) moving() (candidates []bound) {
	for _, from := range []interval.Interval{interval.Around(1e3 * max(1, q.seen.Mag())), q.start} {
		image := q.image(from)
		for _, base := range []interval.Interval{q.start, q.after} {
			b := bound{base, roundUp(from.Lo - image.Lo), roundUp(image.Hi - from.Hi)}
			if b.down <= 0 {
				b.Lo, b.down = min(image.Lo, base.Lo), 0
			}
			if b.up <= 0 {
				b.Hi, b.up = max(image.Hi, base.Hi), 0
			}
			if !slices.Contains(candidates, b) {
				candidates = append(candidates, b)
			}
		}
	}
	return candidates
}

// roundUp leaves room for rounding, and gives a number that is short to read.
func roundUp(v float64) float64 { return literal.Digits(v*1.0006, 4) }

func (q quantity) conditions(b bound) []*graph.Node {
	drifted := func(op graph.Op, rate float64) *graph.Node {
		if rate == 0 {
			return q.node
		}
		return q.Apply(op, q.node, q.Apply(graph.Mul, q.Step, q.Const(rate)))
	}
	low := q.Apply(graph.LessEq, q.Const(b.Lo), drifted(graph.Add, b.down))
	high := q.Apply(graph.LessEq, drifted(graph.Sub, b.up), q.Const(b.Hi))
	switch {
	case q.node.Op == graph.Hypot:
		return []*graph.Node{high}
	case b.down == 0 && b.up == 0:
		return []*graph.Node{q.All(low, high)}
	}
	return []*graph.Node{low, high}
}

func (q quantity) holds(b bound) bool {
	conditions := q.conditions(b)
	invariant := q.All(q.given, q.All(conditions...))
	return !slices.ContainsFunc(conditions, func(n *graph.Node) bool { return !q.isKept(invariant, n, quickWork) })
}
