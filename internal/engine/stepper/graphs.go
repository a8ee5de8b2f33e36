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

// carried are the inputs of a loop that scores. The next step takes all but the action and the draws from this one.
type carried struct {
	score, over            *graph.Node // over is 1 once the episode has ended, and until then 0
	state, hidden, tallies []*graph.Node
	action, draws          []*graph.Node
}

func newCarried(b *graph.Builder, p *graph.Program, tallies int) *carried {
	count := 0
	inputs := func(n int) (nodes []*graph.Node) {
		for ; len(nodes) < n; count++ {
			nodes = append(nodes, b.Input(count))
		}
		return nodes
	}
	return &carried{
		score: inputs(1)[0], over: inputs(1)[0], state: inputs(p.StateSize), hidden: inputs(len(p.Hidden)), tallies: inputs(tallies),
		action: inputs(p.ActionSize), draws: inputs(len(p.Draws)),
	}
}

// inputs returns them in a program's order.
func (c *carried) inputs() []*graph.Node { return slices.Concat(c.state, c.action, c.hidden, c.draws) }

func (c *carried) roots() []*graph.Node {
	return slices.Concat([]*graph.Node{c.score, c.over}, c.state, c.hidden, c.tallies)
}

// isPlaying returns the condition that the step p counts.
func (c *carried) isPlaying(b *graph.Builder, p *graph.Program) *graph.Node {
	if !mayEnd(p) {
		return b.Bool(true)
	}
	return b.Apply(graph.Equal, c.over, b.Const(0))
}

// advance carries all but the score past the step p.
func (c *carried) advance(b *graph.Builder, p *graph.Program) {
	c.over = b.Apply(graph.Select, ends(b, p), b.Const(1), c.over)
	c.state, c.hidden = p.Next, p.Hidden
}

func mayEnd(p *graph.Program) bool {
	return p.Truncated != nil || !p.Done.IsConst() || p.Done.Value != 0
}

func ends(b *graph.Builder, p *graph.Program) *graph.Node {
	if p.Truncated == nil {
		return p.Done
	}
	return b.Apply(graph.Or, p.Done, p.Truncated)
}

func anyRaise(b *graph.Builder, raises []graph.Raise) *graph.Node {
	some := b.Bool(false)
	for _, raise := range raises {
		some = b.Apply(graph.Or, some, raise.When)
	}
	return some
}

func isFinite(b *graph.Builder, numbers []*graph.Node) *graph.Node {
	poison := b.Const(math.Copysign(0, -1)) // NaN unless all are finite
	for _, x := range numbers {
		x = finiteWith(x)
		poison = b.Apply(graph.Add, poison, b.Apply(graph.Sub, x, x))
	}
	return b.Apply(graph.Equal, poison, b.Const(0))
}

// scoreGraph returns one step of a loop, whose inputs are [carried].
// A score that is not finite stays so, which leaves no need to stop at a crash.
func scoreGraph(program *graph.Program) []*graph.Node {
	var b graph.Builder
	c := newCarried(&b, program, 0)
	p := b.Inline(program, c.inputs())
	crash := b.Apply(graph.Or, b.Apply(graph.Not, isFinite(&b, p.Next)), anyRaise(&b, p.Raises))
	// Adding the reward last keeps it from counting as conditional work.
	sum := b.Apply(graph.Add, b.Apply(graph.Select, crash, b.Const(math.NaN()), c.score), p.Reward)
	c.score = b.Apply(graph.Select, c.isPlaying(&b, p), sum, c.score)
	c.advance(&b, p)
	return c.roots()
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
