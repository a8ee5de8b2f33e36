package defense

import (
	"slices"

	"github.com/ringfence/ringfence/internal/graph"
)

// A drawing writes a memory as a graph.
type drawing struct {
	graph.Builder
	*setting
}

type outcome struct {
	next         []*graph.Node
	reward, done *graph.Node
}

func (d *drawing) inputs(n int) []*graph.Node {
	in := make([]*graph.Node, n)
	for i := range in {
		in[i] = d.Input(i)
	}
	return in
}

// run returns the outcome of a program at a state, and the condition that it crashes.
func (d *drawing) run(p *graph.Program, state []*graph.Node) (outcome, *graph.Node) {
	roots, n := append(slices.Clone(p.Next), p.Reward, p.Done), len(p.Next)
	for _, raise := range p.Raises {
		roots = append(roots, raise.When)
	}
	roots = d.Rebuild(roots, func(node *graph.Node) *graph.Node {
		if node.Op == graph.Input && int(node.Value) < n {
			return state[int(node.Value)]
		}
		return nil
	})
	// An amendment may put aside a result that is not finite, which is a crash all the same.
	poison := d.Const(0)
	for _, x := range roots[:n+1] {
		poison = d.Apply(graph.Add, poison, d.Apply(graph.Sub, x, x))
	}
	crashes := d.Apply(graph.Not, d.Apply(graph.Equal, poison, d.Const(0)))
	for _, when := range roots[n+2:] {
		crashes = d.Apply(graph.Or, crashes, when)
	}
	return outcome{roots[:n:n], roots[n], roots[n+1]}, crashes
}

// either returns yes where a condition holds, and otherwise no.
func (d *drawing) either(cond *graph.Node, yes, no outcome) outcome {
	o := outcome{nil, d.Apply(graph.Select, cond, yes.reward, no.reward), d.Apply(graph.Select, cond, yes.done, no.done)}
	for j := range yes.next {
		o.next = append(o.next, d.Apply(graph.Select, cond, yes.next[j], no.next[j]))
	}
	return o
}

func (d *drawing) place(state []*graph.Node) (position []*graph.Node) {
	for _, j := range d.spec.Position {
		position = append(position, state[j])
	}
	return position
}

func (d *drawing) point(v vector) (nodes []*graph.Node) {
	for _, x := range v {
		nodes = append(nodes, d.Const(x))
	}
	return nodes
}

func (d *drawing) minus(a, b []*graph.Node) (difference []*graph.Node) {
	for k := range a {
		difference = append(difference, d.Apply(graph.Sub, a[k], b[k]))
	}
	return difference
}

func (d *drawing) dot(a, b []*graph.Node) *graph.Node {
	sum := d.Apply(graph.Mul, a[0], b[0])
	for k := 1; k < len(a); k++ {
		sum = d.Apply(graph.Add, sum, d.Apply(graph.Mul, a[k], b[k]))
	}
	return sum
}

// amend applies auto's patches to the model's outcome, and then its fences.
func (d *drawing) amend(state []*graph.Node, o, plain outcome) outcome {
	from := d.place(state)
	if len(d.memory.Patches) > 0 {
		if d.memory.Borrowed != nil {
			plain = d.bringBack(from, plain, o)
		}
		made, full := d.minus(d.place(o.next), from), d.minus(d.place(plain.next), from)
		isShort := d.Apply(graph.Less, d.Apply(graph.Mul, d.dot(made, full), d.Const(2)), d.dot(full, full))
		o = d.either(d.Apply(graph.And, isShort, d.patched(from)), plain, o)
	}
	// Fences with the same effect share the choice of the next state, which is most of their cost.
	to, fences := d.place(o.next), slices.Clone(d.memory.Fences)
	amended := o
	for len(fences) > 0 {
		first, stopped, most := fences[0], d.Bool(false), o.reward
		fences = slices.DeleteFunc(fences, func(f Fence) bool {
			alike := f.Done == first.Done && d.keepAlike(f, first)
			if alike {
				stops := d.stops(f, from, to)
				stopped, most = d.Apply(graph.Or, stopped, stops), d.Apply(graph.Select, stops, d.Const(f.Reward), most)
			}
			return alike
		})
		amended = d.either(stopped, d.stop(first, state, o, most), amended)
	}
	return amended
}

func (d *drawing) keepAlike(f, g Fence) bool {
	for j := range f.Keep {
		if f.Keep[j] != g.Keep[j] && !slices.Contains(d.spec.Position, j) {
			return false
		}
	}
	return true
}

// bringBack moves a step that was made at the borrowed position to where the mover is. Rewards
// belong to places, so they stay the model's own.
func (d *drawing) bringBack(from []*graph.Node, borrowed, own outcome) outcome {
	next := slices.Clone(borrowed.next)
	for k, j := range d.spec.Position {
		next[j] = d.Apply(graph.Add, from[k], d.Apply(graph.Sub, next[j], d.Const(d.memory.Borrowed[k])))
	}
	return outcome{next, own.reward, own.done}
}

func (d *drawing) patched(at []*graph.Node) *graph.Node {
	inside := d.Bool(false)
	for _, p := range d.memory.Patches {
		if p.Radius == 0 {
			return d.Bool(true)
		}
		offset := d.minus(at, d.point(p.At))
		inside = d.Apply(graph.Or, inside, d.Apply(graph.LessEq, d.dot(offset, offset), d.Const(p.Radius*p.Radius)))
	}
	return inside
}

// stops is the condition of [Fence.crossing].
func (d *drawing) stops(f Fence, from, to []*graph.Node) *graph.Node {
	normal, level := d.point(f.Normal), d.Const(dot(f.At, f.Normal))
	stops := d.Apply(graph.And, d.Apply(graph.Less, d.dot(from, normal), level), d.Apply(graph.LessEq, level, d.dot(to, normal)))
	for _, crossing := range f.Crossings {
		towards := minus(crossing, f.At)
		halfway := d.Const(dot(along(f.At, 0.5, towards), towards))
		stops = d.Apply(graph.And, stops, d.Apply(graph.LessEq, d.dot(to, d.point(towards)), halfway))
	}
	return stops
}

// stop returns the outcome of a step that a fence stops. It earns no more than the model promised,
// nor than the refuted step really did, so a fence is no lure whatever the sign of the rewards.
func (d *drawing) stop(f Fence, state []*graph.Node, o outcome, most *graph.Node) outcome {
	next := slices.Clone(state)
	for j := range next {
		switch {
		case slices.Contains(d.spec.Position, j):
		case f.Keep[j] == 0:
			next[j] = d.Const(0)
		default:
			next[j] = d.Apply(graph.Mul, o.next[j], d.Const(f.Keep[j]))
		}
	}
	return outcome{next, d.Apply(graph.Min, o.reward, most), d.Bool(f.Done)}
}
