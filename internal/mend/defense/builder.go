package defense

import (
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/ir/graph"
)

// A builder writes a memory as a graph.
type builder struct {
	graph.Builder
	*setting
}

type outcome struct {
	next         []*graph.Node
	reward, done *graph.Node
	raises       []*graph.Node // conditions
}

func (d *builder) inputs(n int) []*graph.Node { return lists.Make(n, d.Input) }

// run returns the outcome of a program at its inputs.
func (d *builder) run(p *graph.Program, inputs []*graph.Node) outcome {
	inlined := d.Inline(p, inputs)
	raises := lists.Map(inlined.Raises, func(raise graph.Raise) *graph.Node { return raise.When })
	return outcome{inlined.Next, inlined.Reward, inlined.Done, raises}
}

// either returns yes where a condition holds, and otherwise no. Rewards that are the same function
// of the next state are computed once, from the state that is chosen.
func (d *builder) either(cond *graph.Node, yes, no outcome) outcome {
	o, chosen := outcome{done: d.Apply(graph.Select, cond, yes.done, no.done)}, map[[2]*graph.Node]*graph.Node{}
	for j := range yes.next {
		o.next = append(o.next, d.Apply(graph.Select, cond, yes.next[j], no.next[j]))
		chosen[[2]*graph.Node{yes.next[j], no.next[j]}] = o.next[j]
	}
	o.reward = d.blend(yes.reward, no.reward, chosen)
	if o.reward == nil {
		o.reward = d.Apply(graph.Select, cond, yes.reward, no.reward)
	}
	// The reward's own raises come last, and would otherwise keep both rewards at work.
	i, j := len(yes.raises), len(no.raises)
	for ; i > 0 && j > 0; i, j = i-1, j-1 {
		both := d.blend(yes.raises[i-1], no.raises[j-1], chosen)
		if both == nil {
			break
		}
		o.raises = append(o.raises, both)
	}
	slices.Reverse(o.raises)
	o.raises = slices.Concat(yes.raises[:i], no.raises[:j], o.raises)
	return o
}

// blend returns the choice between two nodes that differ only in pairs already chosen between, or nil.
func (d *builder) blend(yes, no *graph.Node, chosen map[[2]*graph.Node]*graph.Node) *graph.Node {
	pair := [2]*graph.Node{yes, no}
	switch known := chosen[pair]; {
	case yes == no:
		return yes
	case known != nil, yes.Op != no.Op, len(yes.Args) != len(no.Args), len(yes.Args) == 0:
		return known
	}
	args := make([]*graph.Node, len(yes.Args))
	for i := range args {
		args[i] = d.blend(yes.Args[i], no.Args[i], chosen)
		if args[i] == nil {
			return nil
		}
	}
	chosen[pair] = d.Apply(yes.Op, args...)
	return chosen[pair]
}

func (d *builder) place(state []*graph.Node) []*graph.Node {
	return linear.Pick(state, d.spec.Position)
}

func (d *builder) point(v vector) []*graph.Node { return lists.Map(v, d.Const) }

func (d *builder) minus(a, b []*graph.Node) []*graph.Node {
	return lists.Make(len(a), func(k int) *graph.Node { return d.Apply(graph.Sub, a[k], b[k]) })
}

func (d *builder) dot(a, b []*graph.Node) *graph.Node {
	sum := d.Apply(graph.Mul, a[0], b[0])
	for k := 1; k < len(a); k++ {
		sum = d.Apply(graph.Add, sum, d.Apply(graph.Mul, a[k], b[k]))
	}
	return sum
}
