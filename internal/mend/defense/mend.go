package defense

import (
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

// A mending is auto's rule: it applies the patches to the model's outcome, and then these fences.
type mending []Fence

func (standing mending) apply(d *builder, state []*graph.Node, o, plain outcome) outcome {
	// A next state that is not finite is a crash, even if it is then put aside.
	from, poison := d.place(state), d.Const(0)
	for _, x := range o.next {
		poison = d.Apply(graph.Add, poison, d.Apply(graph.Sub, x, x))
	}
	broken := d.Apply(graph.Not, d.Apply(graph.Equal, poison, d.Const(0)))
	if len(d.memory.Patches) > 0 {
		if d.memory.Borrowed != nil {
			plain = d.bringBack(from, plain, o)
		}
		made, full := d.minus(d.place(o.next), from), d.minus(d.place(plain.next), from)
		isShort := d.Apply(graph.Less, d.Apply(graph.Mul, d.dot(made, full), d.Const(2)), d.dot(full, full))
		o = d.either(d.Apply(graph.And, isShort, d.patched(from)), plain, o)
	}
	// Fences with the same effect share the choice of the next state, which is most of their cost.
	to, fences := d.place(o.next), slices.Clone(standing)
	amended := o
	for len(fences) > 0 {
		first, stopped, most := fences[0], d.Bool(false), o.reward
		fences = slices.DeleteFunc(fences, func(f Fence) bool {
			alike := f.Done == first.Done && slices.Equal(f.Sent, first.Sent) && d.keepAlike(f, first)
			if alike {
				stops := d.stops(f, from, to)
				stopped, most = d.Apply(graph.Or, stopped, stops), d.Apply(graph.Select, stops, d.Const(f.Reward), most)
			}
			return alike
		})
		amended = d.either(stopped, d.stop(first, state, o, most), amended)
	}
	amended.raises = append(slices.Clip(amended.raises), broken)
	return amended
}

func (d *builder) keepAlike(f, g Fence) bool {
	for j := range f.Keep {
		if f.Keep[j] != g.Keep[j] && !slices.Contains(d.spec.Position, j) {
			return false
		}
	}
	return true
}

// bringBack moves a step that was made at the borrowed position to where the mover is. Rewards
// belong to places, so they stay the model's own.
func (d *builder) bringBack(from []*graph.Node, borrowed, own outcome) outcome {
	next := slices.Clone(borrowed.next)
	for k, j := range d.spec.Position {
		next[j] = d.Apply(graph.Add, from[k], d.Apply(graph.Sub, next[j], d.Const(d.memory.Borrowed[k])))
	}
	return outcome{next, own.reward, own.done, slices.Concat(borrowed.raises, own.raises)}
}

func (d *builder) patched(at []*graph.Node) *graph.Node {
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

// stops is the condition of [crossing].
func (d *builder) stops(f Fence, from, to []*graph.Node) *graph.Node {
	normal, level := d.point(f.Normal), d.Const(linear.Dot(f.At, f.Normal))
	stops := d.Apply(graph.And, d.Apply(graph.Less, d.dot(from, normal), level), d.Apply(graph.LessEq, level, d.dot(to, normal)))
	if f.Radius > 0 {
		offset, depth := d.minus(to, d.point(f.At)), d.Apply(graph.Sub, d.dot(to, normal), level)
		aside := d.Apply(graph.Sub, d.dot(offset, offset), d.Apply(graph.Mul, depth, depth))
		stops = d.Apply(graph.And, stops, d.Apply(graph.LessEq, aside, d.Const(f.Radius*f.Radius)))
	}
	for _, crossing := range f.Crossings {
		towards := linear.Minus(crossing, f.At)
		halfway := d.Const(linear.Dot(linear.Along(f.At, 0.5, towards), towards))
		stops = d.Apply(graph.And, stops, d.Apply(graph.LessEq, d.dot(to, d.point(towards)), halfway))
	}
	return stops
}

// stop returns the outcome of a step that a fence stops. It earns no more than the model promised,
// nor than the refuted step really did, so a fence is no lure whatever the sign of the rewards.
func (d *builder) stop(f Fence, state []*graph.Node, o outcome, most *graph.Node) outcome {
	next := slices.Clone(state)
	for j := range next {
		switch {
		case slices.Contains(d.spec.Position, j):
		case f.Keep[j] == 0:
			next[j] = d.Const(0)
		case d.spec.State.Kinds[j] == sim.Integer:
			next[j] = d.Apply(graph.Round, d.Apply(graph.Mul, o.next[j], d.Const(f.Keep[j])))
		default:
			next[j] = d.Apply(graph.Mul, o.next[j], d.Const(f.Keep[j]))
		}
	}
	for k, x := range f.Sent {
		next[d.spec.Position[k]] = d.Const(x)
	}
	return outcome{next, d.Apply(graph.Min, o.reward, most), d.Bool(f.Done), o.raises}
}
