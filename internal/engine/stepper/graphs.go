package stepper

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
)

// The outcome of a step, as one number. Raise i is firstRaise + i.
const (
	running = iota
	terminated
	firstRaise
)

// A transition is a program made again in a builder of our own, where it can be added to.
type transition struct {
	graph.Builder
	next, raises []*graph.Node
	reward, done *graph.Node
}

// newTransition moves the program's inputs up by shift.
func newTransition(p *graph.Program, shift int) *transition {
	roots := append(slices.Clone(p.Next), p.Reward, p.Done)
	for _, raise := range p.Raises {
		roots = append(roots, raise.When)
	}
	t, n := new(transition), len(p.Next)
	roots = t.Rebuild(roots, func(node *graph.Node) *graph.Node {
		if node.Op == graph.Input {
			return t.Input(int(node.Value) + shift)
		}
		return nil
	})
	t.next, t.reward, t.done, t.raises = roots[:n:n], roots[n], roots[n+1], roots[n+2:]
	return t
}

// stepGraph returns the next state, the reward and the outcome.
func stepGraph(p *graph.Program) []*graph.Node {
	t := newTransition(p, 0)
	outcome := t.Apply(graph.Select, t.done, t.Const(terminated), t.Const(running))
	for i, when := range slices.Backward(t.raises) {
		outcome = t.Apply(graph.Select, when, t.Const(float64(firstRaise+i)), outcome)
	}
	return append(t.next, t.reward, outcome)
}

// scoreGraph returns one step of the loop over the score, whether the episode is over (1 or 0),
// and the state. A score that is not finite stays so, which leaves no need to stop at a crash.
func scoreGraph(p *graph.Program) []*graph.Node {
	t := newTransition(p, 2)
	score, over := t.Input(0), t.Input(1)

	poison := t.Const(math.Copysign(0, -1)) // NaN unless the next state is finite
	for _, x := range t.next {
		poison = t.Apply(graph.Add, poison, t.Apply(graph.Sub, x, x))
	}
	crash := t.Apply(graph.Not, t.Apply(graph.Equal, poison, t.Const(0)))
	for _, when := range t.raises {
		crash = t.Apply(graph.Or, crash, when)
	}
	// Adding the reward last keeps it from counting as conditional work.
	sum := t.Apply(graph.Add, t.Apply(graph.Select, crash, t.Const(math.NaN()), score), t.reward)
	if t.done != t.Bool(false) {
		sum = t.Apply(graph.Select, t.Apply(graph.Equal, over, t.Const(0)), sum, score)
	}
	return append([]*graph.Node{sum, t.Apply(graph.Select, t.done, t.Const(1), over)}, t.next...)
}
