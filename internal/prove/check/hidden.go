package check

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
	"github.com/ringfence/ringfence/internal/prove/solve"
)

// observation returns the components of the observation, in terms of the hidden state wherever that
// determines them.
func (s *System) observation(world *graph.Program) []*graph.Node {
	shown := slices.Clone(s.State[:s.Observed()])
	for j, n := range world.Observation {
		if n != nil {
			shown[j] = s.Rebuild([]*graph.Node{n}, func(n *graph.Node) *graph.Node {
				if n.Op == graph.Input {
					return s.State[int(n.Value)-world.ActionSize]
				}
				return nil
			})[0]
		}
	}
	return shown
}

// Observe returns a state with the observation that its hidden variables give.
func (s *System) Observe(state []float64) []float64 {
	return slices.Concat(graph.Eval(s.Shown, state), state[s.Observed():])
}

// IsRead reports whether a step can depend on a component: it is not idle, nor a function of others.
func (s *System) IsRead(i int) bool {
	return !s.idle[i] && (i >= s.Observed() || s.Shown[i] == s.State[i])
}

// ignoreIdle holds at 0 the hidden variables that no outcome depends on, such as the last action or a
// counter that only truncates. An episode that it would have cut short just goes on.
func (s *System) ignoreIdle(world *graph.Program) {
	counted := s.counted(world)
	for i, raise := range world.Raises {
		if raise.Escape && !counted.IsConst() {
			world.Raises[i].When = s.simplifiedGiven(counted, raise.When)
		}
	}
	needed := slices.Concat(s.Shown, world.Next, []*graph.Node{world.Reward, world.Done})
	for _, raise := range world.Raises {
		needed = append(needed, raise.When)
	}
	hidden := s.State[s.Observed():]
	s.idle = slices.Concat(make([]bool, s.Observed()), slices.Repeat([]bool{true}, len(hidden)))
	idle := s.idle[s.Observed():]
	for seen := map[*graph.Node]bool{}; len(needed) > 0; needed = needed[1:] {
		if n := needed[0]; !seen[n] {
			seen[n], needed = true, append(needed, n.Args...)
			if i := slices.Index(hidden, n); i >= 0 {
				idle[i], needed = false, append(needed, world.Hidden[i])
			}
		}
	}
	for i := range hidden {
		if idle[i] {
			world.Hidden[i] = s.Const(0)
		}
	}
	isIdle := func(n *graph.Node) bool {
		return n.Op == graph.Input && int(n.Value) < len(s.idle) && s.idle[int(n.Value)]
	}
	if world.Truncated == nil || slices.ContainsFunc(graph.Sorted(world.Truncated), isIdle) {
		world.Truncated = s.Bool(false)
	}
}

// simplifiedGiven returns a condition without the tests that a fact decides.
func (s *System) simplifiedGiven(fact, cond *graph.Node) *graph.Node {
	v := s.Look(solve.Case{Given: fact, Goal: s.Bool(true), Values: []*graph.Node{cond}})
	if v == nil {
		return cond
	}
	return s.Rebuild(v.Values, func(n *graph.Node) *graph.Node {
		if r := v.Range(n); n.Op.IsCondition() && r.IsPoint() {
			return s.Bool(r == interval.True)
		}
		return nil
	})[0]
}

// counted bounds the hidden counters, which start at a constant and which each step sets to a constant
// or moves by one. That shows that they never outgrow what was compiled.
func (s *System) counted(world *graph.Program) *graph.Node {
	bounds := s.Bool(true)
	for i, next := range world.Hidden {
		counter, first := s.State[s.Observed()+i], s.start.Hidden[i]
		stride := math.Abs(first.Value)
		for _, n := range Sources(next) {
			switch {
			case n.IsConst():
				stride = max(stride, math.Abs(n.Value))
			case n.Op == graph.Add && n.Args[0] == counter && n.Args[1].IsConst():
				stride = max(stride, math.Abs(n.Args[1].Value))
			case n != counter && !solve.IsChoice(n):
				stride = math.Inf(1)
			}
		}
		// Twice as far covers the rounding of the sums.
		if r := interval.Around(2 * stride * float64(s.Steps)); first.IsConst() && r.IsFinite() {
			bounds = s.All(bounds, s.Between(counter, r.Lo, r.Hi))
		}
	}
	return bounds
}
