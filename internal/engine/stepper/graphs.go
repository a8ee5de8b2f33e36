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
	truncated
	terminatedAndTruncated
	firstRaise
)

// stepGraph returns the next observation and hidden state, the reward, the outcome, and any second reward.
func stepGraph(program *graph.Program) []*graph.Node {
	var b graph.Builder
	p := b.Inline(program, nil)
	outcome := b.Apply(graph.Select, p.Done, b.Const(terminated), b.Const(running))
	if p.Truncated != nil {
		outcome = b.Apply(graph.Add, outcome, b.Apply(graph.Select, p.Truncated, b.Const(truncated), b.Const(running)))
	}
	roots := slices.Concat(p.Next, p.Hidden, []*graph.Node{p.Reward, withRaises(&b, outcome, p.Raises)})
	if p.SecondReward != nil {
		roots = append(roots, p.SecondReward)
	}
	return roots
}

func withRaises(b *graph.Builder, outcome *graph.Node, raises []graph.Raise) *graph.Node {
	for i, raise := range slices.Backward(raises) {
		outcome = b.Apply(graph.Select, raise.When, b.Const(float64(firstRaise+i)), outcome)
	}
	return outcome
}

// scoreGraph returns one step of a loop. It carries the score, whether the episode is over (1 or
// 0), the observation and the hidden state; the action and the draws follow those among its inputs.
// A score that is not finite stays so, which leaves no need to stop at a crash.
func scoreGraph(program *graph.Program) []*graph.Node {
	var b graph.Builder
	count := 0
	inputs := func(n int) (nodes []*graph.Node) {
		for ; len(nodes) < n; count++ {
			nodes = append(nodes, b.Input(count))
		}
		return nodes
	}
	score, over := inputs(1)[0], inputs(1)[0]
	state := inputs(program.StateSize)
	hidden := inputs(len(program.Hidden))
	action := inputs(program.ActionSize)
	draws := inputs(len(program.Draws))
	p := b.Inline(program, slices.Concat(state, action, hidden, draws))

	poison := b.Const(math.Copysign(0, -1)) // NaN unless the next state is finite
	for _, x := range p.Next {
		x = finiteWith(x)
		poison = b.Apply(graph.Add, poison, b.Apply(graph.Sub, x, x))
	}
	crash := b.Apply(graph.Not, b.Apply(graph.Equal, poison, b.Const(0)))
	for _, raise := range p.Raises {
		crash = b.Apply(graph.Or, crash, raise.When)
	}
	// Adding the reward last keeps it from counting as conditional work.
	sum := b.Apply(graph.Add, b.Apply(graph.Select, crash, b.Const(math.NaN()), score), p.Reward)
	ends := p.Done
	if p.Truncated != nil {
		ends = b.Apply(graph.Or, ends, p.Truncated)
	}
	if ends != b.Bool(false) {
		sum = b.Apply(graph.Select, b.Apply(graph.Equal, over, b.Const(0)), sum, score)
	}
	over = b.Apply(graph.Select, ends, b.Const(1), over)
	return slices.Concat([]*graph.Node{sum, over}, p.Next, p.Hidden)
}

// withoutUnread drops from a [scoreGraph] the observations that no step reads, such as the cosine of
// a hidden angle, which only a walk has to show.
func withoutUnread(roots []*graph.Node, stateSize int) []*graph.Node {
	read := map[int]bool{}
	for _, n := range graph.Sorted(roots...) {
		if n.Op == graph.Input {
			read[int(n.Value)] = true
		}
	}
	var b graph.Builder
	roots = b.Rebuild(roots, nil)
	for i := 2; i < 2+stateSize; i++ {
		if !read[i] {
			roots[i] = b.Const(0)
		}
	}
	return roots
}

// finiteWith returns a node that is finite just when x is, and may be cheaper.
func finiteWith(x *graph.Node) *graph.Node {
	wave := x
	if x.Op == graph.Float32 {
		wave = x.Args[0]
	}
	if wave.Op == graph.Sin || wave.Op == graph.Cos {
		return wave.Args[0]
	}
	return x
}

// stepCounter returns a program that moves as p does. It pays 1 for a step, and a half more for being truncated.
func stepCounter(program *graph.Program) *graph.Program {
	var b graph.Builder
	p := b.Inline(program, nil)
	p.Reward = b.Apply(graph.Select, p.Truncated, b.Const(1.5), b.Const(1))
	return p
}
