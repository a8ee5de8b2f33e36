package ceiling

import (
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
)

// An outline is the top of a reward's graph: the part that is monotone in each of its leaves.
type outline struct {
	*box
	leaves, above []*graph.Node
}

// newOutline goes down from the reward for as long as it is monotone, and there is work to save.
func newOutline(b *graph.Builder, p *graph.Program) *outline {
	o := &outline{box: anyBox(b, p)}
	needed := map[*graph.Node]bool{}
	for _, n := range graph.Sorted(slices.Concat(p.Next, p.Hidden)...) {
		needed[n] = true
	}
	nodes, saves := graph.Sorted(p.Reward), map[*graph.Node]bool{}
	for _, n := range nodes {
		saves[n] = !needed[n] && (isCostly(n) || slices.ContainsFunc(n.Args, func(arg *graph.Node) bool { return saves[arg] }))
	}
	reached := map[*graph.Node]bool{p.Reward: true}
	for _, n := range slices.Backward(nodes) {
		switch {
		case !reached[n] || n.IsConst():
		case saves[n] && o.isMonotone(n):
			o.above = append(o.above, n)
			for _, arg := range n.Args {
				reached[arg] = true
			}
		default:
			o.leaves = append(o.leaves, n)
		}
	}
	return o
}

func isCostly(n *graph.Node) bool {
	switch n.Op {
	case graph.Div:
		return !n.Args[1].IsConst()
	case graph.Pow:
		return !n.Args[1].IsConst() || n.Args[1].Value != 2
	}
	return n.Op == graph.Sqrt || n.Op >= graph.Mod && !n.Op.IsCondition()
}

// A direction is up, down, or 0 where that is not known.
type direction int

const up, down direction = 1, -1

func (o *outline) isMonotone(n *graph.Node) bool {
	for i, arg := range n.Args {
		if !arg.IsConst() && o.slope(n, i) == 0 {
			return false
		}
	}
	return true
}

// slope says which way n goes as its argument i rises, wherever n is finite.
func (o *outline) slope(n *graph.Node, i int) direction {
	switch n.Op {
	case graph.Add, graph.Min, graph.Max, graph.Floor, graph.Ceil, graph.Trunc, graph.Round, graph.Float32, graph.Sqrt,
		graph.Exp, graph.Expm1, graph.Log, graph.Log1p, graph.Log2, graph.Log10, graph.Atan, graph.Sinh, graph.Tanh:
		return up
	case graph.Neg:
		return down
	case graph.Sub:
		return []direction{up, down}[i]
	case graph.Abs, graph.Cosh:
		return o.sign(n.Args[0])
	case graph.Mul:
		return o.sign(n.Args[1-i])
	case graph.Div:
		return []direction{o.sign(n.Args[1]), -o.sign(n.Args[0])}[i]
	case graph.Pow:
		if i == 0 && o.sign(n.Args[0]) == up {
			return o.sign(n.Args[1])
		}
	}
	return 0
}

func (o *outline) sign(n *graph.Node) direction {
	switch r := o.ranges[n.ID]; {
	case r.Lo >= 0:
		return up
	case r.Hi <= 0:
		return down
	}
	return 0
}
