// Package ceiling bounds a reward from above, over some steps, for much less than it costs to compute.
//
// A costly reward is usually monotone in a few cheap quantities: a sigmoid of a distance, say. Over
// many steps it is then at most that same function of their extremes. Rounding never reverses an
// order, so this holds of the floats themselves. Only the functions of package maths, which are not
// rounded correctly, need slack.
package ceiling

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
)

const (
	maxOperations = 5000 // in a program that is worth the analysis
	// mostLeft is the share of a step's work that may be left once its reward is taken out.
	mostLeft = 0.7
	// These cover the error of a function, and that of a norm of many terms whose squares may underflow.
	slack, leastSlack = 0x1p-30, 0x1p-500
)

// A Ceiling is for a number of steps under one action. If no input of the first is larger than Limit, and
// Moves raises in none of them, then the program does not crash in them, and no reward is above [Ceiling.Top].
type Ceiling struct {
	// Moves is the program without its reward, and with only those raises that Limit leaves open.
	Moves    *graph.Program
	Limit    float64
	Extremes []Extreme

	outline *outline
	top     *graph.Node // its input i is extreme i
}

// An Extreme is the highest or the lowest value that something takes over the steps.
type Extreme struct {
	gauge *graph.Node // a leaf of the outline or, for a norm, its square
	side  direction
}

// Start returns the extreme of no steps.
func (e Extreme) Start() float64 { return math.Inf(-int(e.side)) }

// New returns the ceiling of a program for so many steps, or nil if it has none that would save much.
func New(program *graph.Program, steps int) *Ceiling {
	if program.Operations() > maxOperations {
		return nil
	}
	var b graph.Builder
	p := b.Inline(program, nil)
	c := &Ceiling{outline: newOutline(&b, p)}
	if c.outline.box = bestBox(&b, p, c.outline, steps); c.outline.box == nil {
		return nil
	}
	moves := *p
	moves.Reward, moves.SecondReward, moves.Legal, moves.Raises = b.Const(0), nil, nil, c.outline.raises
	c.Moves, c.Limit = &moves, c.outline.limit
	c.top = c.end(&b, p.Reward, up, map[Extreme]*graph.Node{})
	if work(slices.Concat(moves.Outputs(), c.gauges())) > mostLeft*work(p.Outputs()) {
		return nil
	}
	return c
}

// bestBox returns the largest of the boxes that leave least to test, or nil if none keeps the reward finite.
func bestBox(b *graph.Builder, p *graph.Program, o *outline, steps int) (best *box) {
	const hugeReward = 0x1p900 // a sum of such may overflow
	for limit := 0x1p3; limit <= 0x1p24; limit *= 2 {
		x := newBox(b, p, o.leaves, limit, steps)
		isFinite := !slices.ContainsFunc(o.above, func(n *graph.Node) bool { return !x.ranges[n.ID].IsFinite() })
		if !isFinite || x.ranges[p.Reward.ID].Mag() > hugeReward || best != nil && len(x.raises) > len(best.raises) {
			break
		}
		best = x
	}
	return best
}

func work(roots []*graph.Node) (operations float64) {
	const costly = 20
	for _, n := range graph.Sorted(roots...) {
		if operations++; isCostly(n) {
			operations += costly
		}
	}
	return operations
}

func (c *Ceiling) gauges() (gauges []*graph.Node) {
	for _, e := range c.Extremes {
		gauges = append(gauges, e.gauge)
	}
	return gauges
}

// Widen returns, in b, the extremes after one more step, which has these inputs.
func (c *Ceiling) Widen(b *graph.Builder, inputs, extremes []*graph.Node) []*graph.Node {
	wider := b.Compose(c.gauges(), inputs)
	for i, e := range c.Extremes {
		if e.side == up {
			wider[i] = b.Apply(graph.Max, extremes[i], wider[i])
		} else {
			wider[i] = b.Apply(graph.Min, extremes[i], wider[i])
		}
	}
	return wider
}

// Top returns, in b, the most that a reward can be, given the extremes.
func (c *Ceiling) Top(b *graph.Builder, extremes []*graph.Node) *graph.Node {
	return b.Compose([]*graph.Node{c.top}, extremes)[0]
}

// Exceeds returns, in b, the condition that one of the inputs is outside the limit.
func (c *Ceiling) Exceeds(b *graph.Builder, inputs ...*graph.Node) *graph.Node {
	size := b.Const(math.Copysign(0, -1))
	for _, x := range inputs { // a sum is quicker to test, and keeps a NaN
		size = b.Apply(graph.Add, size, b.Apply(graph.Abs, x))
	}
	return exceeds(b, c.Limit, size)
}

// end returns the highest or the lowest that a node of the outline can be, and notes the extremes which that takes.
func (c *Ceiling) end(b *graph.Builder, n *graph.Node, side direction, made map[Extreme]*graph.Node) *graph.Node {
	x := made[Extreme{n, side}]
	switch {
	case x != nil:
		return x
	case n.IsConst():
		return n
	case n.Op == graph.Hypot:
		x = c.confine(b, loosen(b, b.Apply(graph.Sqrt, c.extreme(b, sumOfSquares(b, n.Args), side)), up, side), n, side)
	case slices.Contains(c.outline.leaves, n):
		x = c.extreme(b, n, side)
	case n.Op == graph.Exp:
		x = c.confine(b, roughExp(b, c.end(b, n.Args[0], side, made), side), n, side)
	default:
		args := make([]*graph.Node, len(n.Args))
		for i, arg := range n.Args {
			args[i] = c.end(b, arg, side*c.outline.slope(n, i), made)
		}
		if x = b.Apply(n.Op, args...); n.Op >= graph.Mod {
			x = c.confine(b, loosen(b, x, c.outline.sign(n), side), n, side)
		}
	}
	made[Extreme{n, side}] = x
	return x
}

func (c *Ceiling) extreme(b *graph.Builder, gauge *graph.Node, side direction) *graph.Node {
	c.Extremes = append(c.Extremes, Extreme{gauge, side})
	return b.Input(len(c.Extremes) - 1)
}

func sumOfSquares(b *graph.Builder, terms []*graph.Node) *graph.Node {
	sum := b.Const(math.Copysign(0, -1))
	for _, x := range slices.Backward(terms) { // distances to several points often differ in their first terms alone
		sum = b.Apply(graph.Add, sum, b.Apply(graph.Mul, x, x))
	}
	return sum
}

// confine keeps x, a loose end of n, within the range on which the slopes rest.
func (c *Ceiling) confine(b *graph.Builder, x, n *graph.Node, side direction) *graph.Node {
	within := c.outline.ranges[n.ID]
	if side == up {
		return b.Apply(graph.Min, x, b.Const(within.Hi))
	}
	return b.Apply(graph.Max, x, b.Const(within.Lo))
}

// loosen moves x, whose sign may be known, a little to one side.
func loosen(b *graph.Builder, x *graph.Node, sign, side direction) *graph.Node {
	further := b.Apply(graph.Mul, x, b.Const(1+float64(float64(sign*side)*slack)))
	if sign == 0 {
		further = b.Apply(graph.Add, x, b.Apply(graph.Mul, b.Apply(graph.Abs, x), b.Const(float64(side)*slack)))
	}
	return b.Apply(graph.Add, further, b.Const(float64(side)*leastSlack))
}

// roughExp bounds exp(x) by compound interest: (1 + x/n)ⁿ is never above it, while the base is not negative.
func roughExp(b *graph.Builder, x *graph.Node, side direction) *graph.Node {
	const squarings = 7
	if side == up {
		return loosen(b, b.Apply(graph.Div, b.Const(1), roughExp(b, b.Apply(graph.Neg, x), down)), up, up)
	}
	base := b.Apply(graph.Add, b.Apply(graph.Mul, x, b.Const(1.0/(1<<squarings))), b.Const(1-slack))
	power := b.Apply(graph.Max, base, b.Const(0))
	for range squarings {
		power = b.Apply(graph.Mul, power, power)
	}
	return power
}
