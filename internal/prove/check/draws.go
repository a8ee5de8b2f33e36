package check

import (
	"slices"

	"github.com/ringfence/ringfence/internal/ir/chance"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

// normalReach stands for no bound: nothing that a normal draw moves is fenced in, and squares stay finite.
const normalReach = 1e100

// addDraws makes each draw a further component of the action, so that a proof covers any values. Where
// the two programs have the same law in the same place they share a draw, as they do on the engines, and
// equal results are then equal distributions. It returns the components that each program's draws are.
func (s *System) addDraws(p Problem) (world, model []int) {
	first := len(s.Spec.Actions)
	s.draws = slices.Clone(p.World.Draws)
	for k := range s.draws {
		world = append(world, first+k)
	}
	for k, d := range p.Model.Draws {
		if k >= len(world) || d.Law != s.draws[k].Law || d.High != s.draws[k].High {
			k, s.draws = len(s.draws), append(s.draws, d)
		}
		model = append(model, first+k)
	}
	if s.hasTail = hasLogOfDraws(p.World) || hasLogOfDraws(p.Model); s.hasTail {
		s.draws = append(s.draws, graph.Draw{Law: graph.Normal, Low: -normalReach, High: normalReach})
	}
	s.Spec.Actions, s.Spec.Action.Kinds = slices.Clip(s.Spec.Actions), slices.Clip(s.Spec.Action.Kinds)
	for _, d := range s.draws {
		r, kind := chance.Range(d, normalReach), sim.Float64
		if d.IsWhole() {
			kind = sim.Integer
		}
		s.Spec.Actions = append(s.Spec.Actions, sim.Range{Low: r.Lo, High: r.Hi})
		s.Spec.Action.Kinds = append(s.Spec.Action.Kinds, kind)
	}
	return world, model
}

// isLogOfDraws reports whether a node is a logarithm of nothing but the inputs from firstDraw on.
func isLogOfDraws(n *graph.Node, firstDraw int) bool {
	isOther := func(n *graph.Node) bool { return n.Op == graph.Input && int(n.Value) < firstDraw }
	return (n.Op == graph.Log || n.Op == graph.Log1p) && !slices.ContainsFunc(graph.Sorted(n), isOther)
}

func hasLogOfDraws(p *graph.Program) bool {
	isTail := func(n *graph.Node) bool { return isLogOfDraws(n, p.FirstDraw()) }
	return len(p.Draws) > 0 && slices.ContainsFunc(graph.Sorted(p.Outputs()...), isTail)
}

// unbounded lets the logarithms of draws fall without bound, by the last of the draws. Exponential noise
// is made so, and only the 53 bits of a uniform draw would keep it above -37.
func (s *System) unbounded(p *graph.Program) *graph.Program {
	if !s.hasTail {
		return p
	}
	end := len(s.State) + len(s.Spec.Actions)
	further := s.Apply(graph.Abs, s.Input(end-1))
	return s.Substitute(p, func(n *graph.Node) *graph.Node {
		if !isLogOfDraws(n, end-len(s.draws)) {
			return nil
		}
		return s.Apply(graph.Select, s.Apply(graph.Less, n, s.Const(-36)), s.Apply(graph.Sub, n, further), n)
	})
}

// ListDraws has [System.Finite] leave the draws out of the actions, and [System.Successors] list their
// outcomes instead. It reports whether there are any draws.
func (s *System) ListDraws() bool {
	lister := func(t Transition, next []*graph.Node, truncated *graph.Node) *chance.Lister {
		return chance.NewLister(&graph.Program{
			StateSize: len(s.State), ActionSize: len(s.Spec.Actions) - len(s.draws), Draws: s.draws,
			Next: next, Reward: t.Reward, Done: t.Done, Truncated: truncated,
			Raises: []graph.Raise{{When: s.Any(t.Raises, t.Escapes)}},
		})
	}
	s.listers = []*chance.Lister{lister(s.World, s.World.Next, s.truncated), lister(s.Model, s.Model.Next[:s.Observed()], nil)}
	return len(s.draws) > 0
}

// Successors returns the states that an episode may go on from after one step, and how the model compares.
func (s *System) Successors(p Point) (states [][]float64, match Match) {
	if s.listers == nil {
		out := s.Run(p)
		if !out.Ends {
			states = append(states, out.Next)
		}
		return states, out.Match
	}
	want, got := s.list(s.listers[0], p), s.list(s.listers[1], p)
	if s.Used += len(want) * len(got) * len(s.State); want == nil || got == nil || s.Spent() {
		return nil, Unclear
	}
	if chance.Compare(want, got, s.isAlike) != nil {
		return nil, Wrong
	}
	for _, o := range want {
		if !o.Done && !o.Truncated {
			states = append(states, o.Next)
		}
	}
	return states, Rounded
}

// list returns nil unless the outcomes are few, and none is a crash.
func (s *System) list(l *chance.Lister, p Point) []chance.Outcome {
	before := l.Runs
	outcomes := l.List(slices.Concat(p.State, p.Action))
	s.Used += (l.Runs - before) * (len(s.tape.Nodes)/2 + 50)
	crashes := func(o chance.Outcome) bool {
		return o.Raise != nil || isNotFinite(o.Reward) || slices.ContainsFunc(o.Next, isNotFinite)
	}
	if slices.ContainsFunc(outcomes, crashes) {
		return nil
	}
	return outcomes
}

func (s *System) isAlike(want, got *chance.Outcome) bool {
	for j, v := range got.Next {
		if s.match(j, want.Next[j], v) > Rounded {
			return false
		}
	}
	return want.Done == got.Done && s.match(s.Observed(), want.Reward, got.Reward) <= Rounded
}
