// Package graph is the form that a compiled model takes: straight-line float64 arithmetic.
//
// Nodes are hash-consed, so within one Builder equal pointers mean equal bits. The builder makes
// only rewrites that keep every bit. Evaluators run a graph, and the prover reads it.
package graph

import (
	"hash/maphash"
	"math"
	"slices"
)

// A Node is one value. It is immutable.
type Node struct {
	Op    Op
	Args  []*Node
	Value float64 // of a Const or Bool; the index of an Input
	ID    int     // dense within its builder, and above the ID of each argument
}

// IsConst reports whether the node is a known number or condition.
func (n *Node) IsConst() bool { return n.Op == Const || n.Op == Bool }

// A Builder makes nodes. Its zero value is ready to use, by one goroutine at a time.
type Builder struct {
	slots []*Node // a table with linear probing, at most half full
	count int
}

// Len returns the number of nodes made so far.
func (b *Builder) Len() int { return b.count }

// Const returns the number v.
func (b *Builder) Const(v float64) *Node { return b.intern(Const, v, nil) }

// Bool returns the condition v.
func (b *Builder) Bool(v bool) *Node { return b.intern(Bool, truth(v), nil) }

// Input returns input number i.
func (b *Builder) Input(i int) *Node { return b.intern(Input, float64(i), nil) }

// Apply returns op of args, folded and simplified.
func (b *Builder) Apply(op Op, args ...*Node) *Node {
	if !slices.ContainsFunc(args, func(n *Node) bool { return !n.IsConst() }) && op != Select {
		values := make([]float64, len(args))
		for i, arg := range args {
			values[i] = arg.Value
		}
		if op.IsCondition() {
			return b.Bool(op.Eval(values...) != 0)
		}
		return b.Const(op.Eval(values...))
	}
	if op.commutes() && rank(args[0]) > rank(args[1]) {
		args = []*Node{args[1], args[0]}
	}
	if n := b.simplify(op, args); n != nil {
		return n
	}
	return b.intern(op, 0, args)
}

// rank orders the arguments of a commutative operation, with a constant last.
func rank(n *Node) int {
	if n.IsConst() {
		return math.MaxInt
	}
	return n.ID
}

func (b *Builder) intern(op Op, value float64, args []*Node) *Node {
	if math.IsNaN(value) {
		value = math.NaN() // a payload depends on the CPU
	}
	if 2*b.count == len(b.slots) {
		b.grow()
	}
	slot := b.slot(op, value, args)
	if *slot == nil {
		*slot = &Node{Op: op, Args: slices.Clone(args), Value: value, ID: b.count}
		b.count++
	}
	return *slot
}

// seed keeps a model from choosing constants that collide. No result depends on it.
var seed = maphash.MakeSeed()

// slot returns the one that holds a node, or the free one that would.
func (b *Builder) slot(op Op, value float64, args []*Node) **Node {
	bits := math.Float64bits(value)
	hash := bits + uint64(op)
	for _, arg := range args {
		hash = hash*0x9e3779b97f4a7c15 + uint64(arg.ID)
	}
	for i := maphash.Comparable(seed, hash); ; i++ {
		slot := &b.slots[i&uint64(len(b.slots)-1)]
		if n := *slot; n == nil || n.Op == op && math.Float64bits(n.Value) == bits && slices.Equal(n.Args, args) {
			return slot
		}
	}
}

func (b *Builder) grow() {
	old := b.slots
	b.slots = make([]*Node, max(128, 4*len(old)))
	for _, n := range old {
		if n != nil {
			*b.slot(n.Op, n.Value, n.Args) = n
		}
	}
}

// Sorted returns the roots and all that they depend on, each node after its arguments.
func Sorted(roots ...*Node) []*Node {
	var nodes []*Node
	seen := map[*Node]bool{}
	visit := func(more []*Node) {
		for _, n := range more {
			if !seen[n] {
				seen[n] = true
				nodes = append(nodes, n)
			}
		}
	}
	visit(roots)
	for i := 0; i < len(nodes); i++ {
		visit(nodes[i].Args)
	}
	slices.SortFunc(nodes, func(a, b *Node) int { return a.ID - b.ID })
	return nodes
}

// Influences returns the nodes that the roots depend on, in this step or through earlier ones. For an
// input that is carried between steps, next gives its value in the following one.
func Influences(roots []*Node, next map[*Node]*Node) map[*Node]bool {
	reached := map[*Node]bool{}
	for pending := slices.Clone(roots); len(pending) > 0; pending = pending[1:] {
		if n := pending[0]; n != nil && !reached[n] {
			reached[n] = true
			pending = append(append(pending, n.Args...), next[n])
		}
	}
	return reached
}

// Rebuild makes the roots again in b, whichever builder they came from. Where replace gives a
// node of b, that stands in for the original; replace may be nil.
func (b *Builder) Rebuild(roots []*Node, replace func(*Node) *Node) []*Node {
	sorted := Sorted(roots...)
	made := make(map[*Node]*Node, len(sorted))
	all := func(nodes []*Node) []*Node {
		out := make([]*Node, len(nodes))
		for i, n := range nodes {
			out[i] = made[n]
		}
		return out
	}
	for _, n := range sorted {
		if replace != nil {
			made[n] = replace(n)
		}
		switch {
		case made[n] != nil:
		case len(n.Args) == 0:
			made[n] = b.intern(n.Op, n.Value, nil)
		default:
			made[n] = b.Apply(n.Op, all(n.Args)...)
		}
	}
	return all(roots)
}

// Compose makes the roots again in b, with these nodes of b as their inputs.
func (b *Builder) Compose(roots, inputs []*Node) []*Node {
	return b.Rebuild(roots, func(n *Node) *Node {
		if n.Op == Input {
			return inputs[int(n.Value)]
		}
		return nil
	})
}

// Eval computes the roots at one point. It is the plain reference that faster evaluators match.
func Eval(roots []*Node, inputs []float64) []float64 {
	var b Builder
	values := make([]float64, len(roots))
	for i, n := range b.Rebuild(roots, func(n *Node) *Node {
		if n.Op == Input {
			return b.Const(inputs[int(n.Value)])
		}
		return nil
	}) {
		values[i] = n.Value
	}
	return values
}
