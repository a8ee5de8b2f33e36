package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/prove/solve"
	"github.com/ringfence/ringfence/results"
)

// bitsWork is spent on the bits before algebra is allowed. At a tie that attempt cannot end well.
const bitsWork = 600_000

// wideState is the size past which a comparison does not follow the values that are one node in both programs.
const wideState = 64

// An Agreement is the strongest sense in which the programs are shown to give the same result.
type Agreement struct {
	Equality  results.Equality
	Ties      bool      // some were set aside
	Unrounded bool      // the model was given the numbers behind the observation
	Wrong     []float64 // beside an error, perhaps inputs at which the model is wrong
}

// Compare shows that the programs agree wherever an invariant holds. Every action must keep it.
func (s *System) Compare(invariant *graph.Node) (Agreement, error) {
	if wrong, err := s.follows(invariant, s.Model); err != nil {
		return Agreement{Wrong: wrong}, err
	}
	c, a := s.Comparison(invariant), comparer{System: s}
	var holds bool
	s.Within(min(bitsWork, (s.Limit-s.Used)/2), func() { holds = a.holds(s.comparison(invariant, s.forBits())) })
	if !holds && a.wrong == nil {
		a.ties = &ties{precision: double, free: s.freeComponents(invariant)}
		holds = a.holds(c)
	}
	switch {
	case holds && a.usedAlgebra:
		return Agreement{Equality: results.Reals, Ties: a.ties.setAside}, nil
	case holds:
		return Agreement{Equality: results.Bits}, nil
	}
	return Agreement{Wrong: a.wrong}, a.failure()
}

// forBits returns the model's transition, for a comparison of bits alone. A reward that is the world's
// function of the next state has the world's bits wherever that state does, so a wide one is not gone through.
func (s *System) forBits() Transition {
	model := s.Model
	if len(s.State) <= wideState {
		return model
	}
	counterpart := map[*graph.Node]*graph.Node{}
	for i, next := range model.Next {
		if !next.IsConst() {
			counterpart[next] = s.World.Next[i]
		}
	}
	model.Reward = s.Rebuild([]*graph.Node{model.Reward}, func(n *graph.Node) *graph.Node { return counterpart[n] })[0]
	return model
}

// follows shows that neither program escapes within the invariant, or may return inputs at which one does.
func (s *System) follows(invariant *graph.Node, model Transition) (escape []float64, err error) {
	answer := s.Solve(invariant, s.Any(s.World.Escapes, model.Escapes))
	if answer.Status == solve.Impossible {
		return nil, nil
	}
	const claim = "the compiled programs can follow Python, and hidden state stays finite, everywhere in the invariant"
	return answer.Point, failure(answer, claim)
}

func (a *comparer) failure() error {
	const unproved = "it could not be shown that the model equals the world on the invariant"
	switch {
	case a.wrong != nil:
		return errors.New("the model differs from the world within the invariant")
	case a.ties.refusal != nil:
		return fmt.Errorf("%s: %w", unproved, a.ties.refusal)
	}
	return errors.New(unproved)
}

// Comparison returns a case whose values come in pairs: the world's, then the model's.
// The first pair is 1 where the program raises.
func (s *System) Comparison(invariant *graph.Node) solve.Case {
	return s.comparison(invariant, s.Model)
}

func (s *System) comparison(invariant *graph.Node, of Transition) solve.Case {
	numbers := func(t Transition) []*graph.Node {
		flag := func(cond *graph.Node) *graph.Node { return s.Apply(graph.Select, cond, s.Const(1), s.Const(0)) }
		return slices.Concat([]*graph.Node{flag(t.Raises)}, t.Next, []*graph.Node{t.Reward, flag(t.Done)})
	}
	c, model := solve.Case{Given: invariant, Goal: s.Bool(true)}, numbers(of)
	for i, want := range numbers(s.World) {
		if i > 0 && want == model[i] && len(s.State) > wideState {
			want, model[i] = s.Const(0), s.Const(0)
		}
		c.Values = append(c.Values, want, model[i])
	}
	return c
}

// A comparer splits on the choices in which the programs differ, until each case is either
// empty or has the same values on both sides.
type comparer struct {
	*System
	ties        *ties // when set, algebra is allowed
	usedAlgebra bool
	wrong       []float64 // inputs at which the model was seen to be wrong
}

func (a *comparer) holds(c solve.Case) bool {
	if Differences(c.Values) == nil {
		return true
	}
	if a.Spent() {
		return false
	}
	v := a.Look(c)
	if v == nil {
		return true
	}
	c = a.pinned(v)
	if c.Goal != v.Goal || !slices.Equal(c.Values, v.Values) {
		return a.holds(c)
	}
	open := Differences(c.Values)
	if open == nil {
		return true
	}
	if a.ties != nil {
		return a.holdsByAlgebra(newMatcher(a.System, v, a.ties))
	}
	if choice := FirstUnshared(open, nil); choice != nil {
		return a.holdsBothWays(c, choice)
	}
	return a.isEmpty(c) || a.holdsBothWays(c, solve.Outermost(c.Values[0])) // they may differ only where both raise
}

func (a *comparer) holdsByAlgebra(m *matcher) bool {
	if twins := m.twinTests(); len(twins) > 0 {
		return a.holdsUntied(m.Case, twins)
	}
	var open []*graph.Node
	fixed, pinched, still := m.stills()
	for k := range len(m.Values) / 2 {
		if !m.areClose(k) && !still.areClose(k) {
			open = append(open, m.Values[2*k:2*k+2]...)
		}
	}
	if open == nil {
		a.usedAlgebra = true
		return true
	}
	if choice := cmp.Or(m.blocker, FirstUnshared(open, m.merged), m.unbounded(open)); choice != nil {
		return a.holdsBothWays(m.Case, choice)
	}
	for _, other := range []*matcher{fixed, pinched} {
		if twins := other.twinTests(); len(twins) > 0 {
			return a.holdsUntied(m.Case, twins)
		}
	}
	return a.isEmpty(m.Case) || a.holdsBothWays(m.Case, cmp.Or(FirstUnshared(open, nil), solve.Outermost(m.Values[0])))
}

func (a *comparer) holdsUntied(c solve.Case, twins []pairing) bool {
	a.usedAlgebra = true
	return a.holds(a.untied(c, twins))
}

// holdsBothWays splits on a choice. Without one, or once the model was seen to be wrong, it fails.
func (a *comparer) holdsBothWays(c solve.Case, choice *graph.Node) bool {
	if choice == nil || a.wrong != nil {
		return false
	}
	halves := a.Split(c, choice)
	return a.holds(halves[0]) && a.holds(halves[1])
}

func (a *comparer) isEmpty(c solve.Case) bool {
	answer := a.Solve(c.Given, c.Goal)
	if answer.Status == solve.Found {
		// A difference that is gone a little further on may be a tie.
		nudged := slices.Clone(answer.Point)
		for i := range a.State {
			if !a.Inputs[i].Whole {
				nudged[i] += float64(a.PastTies() * float64(i+1))
			}
		}
		if a.IsWrongAt(a.PointOf(answer.Point)) && a.IsWrongAt(a.PointOf(nudged)) {
			a.wrong = answer.Point
		}
	}
	return answer.Status == solve.Impossible
}

// PastTies returns a distance that takes a state from a tie to where it is none.
func (s *System) PastTies() float64 {
	if s.rounds {
		return 10 * single.band
	}
	return 10 * double.band
}

// unbounded returns a choice that algebra cannot see through, since a branch of it is finite only
// where it is taken. That is so of a / n if n > 1.
func (m *matcher) unbounded(open []*graph.Node) *graph.Node {
	for _, n := range graph.Sorted(open...) {
		if n.Op == graph.Select && !m.Range(n).IsFinite() {
			return n
		}
	}
	return nil
}

// Differences returns the pairs of a comparison that are not one node. Where both raise there are none.
func Differences(pairs []*graph.Node) (open []*graph.Node) {
	if raises := pairs[0]; raises == pairs[1] && raises.IsConst() && raises.Value == 1 {
		return nil
	}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[0] != pair[1] {
			open = append(open, pair...)
		}
	}
	return open
}

// FirstUnshared returns the innermost choice that only one side of the pairs makes, or nil.
func FirstUnshared(pairs []*graph.Node, except map[*graph.Node]bool) *graph.Node {
	var sides [2][]*graph.Node
	for i, n := range pairs {
		sides[i%2] = append(sides[i%2], n)
	}
	uses := map[*graph.Node]int{}
	for _, n := range append(graph.Sorted(sides[0]...), graph.Sorted(sides[1]...)...) {
		uses[n]++
	}
	for _, n := range graph.Sorted(pairs...) {
		if solve.IsChoice(n) && uses[n] == 1 && !except[n] {
			return n
		}
	}
	return nil
}

// pinned returns the view's case with constants for the values that are known to the bit. In the
// goal only inputs are replaced, and it is given that they have those values.
func (a *comparer) pinned(v *solve.View) solve.Case {
	known := func(n *graph.Node) *graph.Node {
		if r := v.Range(n); r.IsPoint() && r.Lo != 0 && !n.IsConst() && !n.Op.IsCondition() {
			return a.Const(r.Lo)
		}
		return nil
	}
	yes, given := a.Bool(true), v.Given
	goal := a.Rewrite(solve.Case{Given: yes, Goal: v.Goal}, func(n *graph.Node) *graph.Node {
		if n.Op != graph.Input || known(n) == nil {
			return nil
		}
		given = a.All(given, a.Apply(graph.Equal, n, known(n)))
		return known(n)
	}).Goal
	values := a.Rewrite(solve.Case{Given: yes, Goal: yes, Values: v.Values}, known).Values
	return solve.Case{Given: given, Goal: goal, Values: values}
}

// Sources returns n and each value that it may pass on through its choices, perhaps rounded to float32.
func Sources(n *graph.Node) []*graph.Node {
	sources, listed := []*graph.Node{n}, map[*graph.Node]bool{}
	for i := 0; i < len(sources); i++ {
		if n := sources[i]; solve.IsChoice(n) || n.Op == graph.Float32 {
			for _, arg := range n.Args {
				if !listed[arg] && !arg.Op.IsCondition() {
					sources, listed[arg] = append(sources, arg), true
				}
			}
		}
	}
	return sources
}
