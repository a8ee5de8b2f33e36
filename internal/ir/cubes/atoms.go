package cubes

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/tape"
)

// What a node reads, where that is not the number of one input.
const (
	noInput    = -1
	manyInputs = -2
)

// reading remembers which input each node reads.
type reading map[*graph.Node]int

func (r reading) of(n *graph.Node) int {
	input, known := r[n]
	if known {
		return input
	}
	input = noInput
	if n.Op == graph.Input {
		input = int(n.Value)
	}
	for _, arg := range n.Args {
		if other := r.of(arg); input == noInput {
			input = other
		} else if other != noInput && other != input {
			input = manyInputs
		}
	}
	r[n] = input
	return input
}

func isLogic(op graph.Op) bool { return op == graph.And || op == graph.Or || op == graph.Not }

// maxGrowth is how many times as large [spread] may make a graph.
const maxGrowth = 16

// spread makes the conditions again as logic over atoms, which read one input each. It moves comparisons
// into the sides of selects, and returns nil if one of them still reads several inputs.
func spread(conds []*graph.Node) []*graph.Node {
	var b graph.Builder
	reads, made := reading{}, map[*graph.Node]*graph.Node{}
	isChoice := func(n *graph.Node) bool { return n.Op == graph.Select }
	conds = b.Rebuild(conds, nil)
	limit, suits := maxGrowth*b.Len(), true
	var visit func(n *graph.Node) *graph.Node
	visit = func(n *graph.Node) *graph.Node {
		if made[n] != nil {
			return made[n]
		}
		args, result := slices.Clone(n.Args), n
		switch at := slices.IndexFunc(args, isChoice); {
		case reads.of(n) != manyInputs:
		case isLogic(n.Op):
			for i, arg := range args {
				args[i] = visit(arg)
			}
			result = b.Apply(n.Op, args...)
		case at >= 0 && suits && b.Len() < limit:
			choice := args[at].Args
			side := func(value *graph.Node) *graph.Node {
				args[at] = value
				return visit(b.Apply(n.Op, args...))
			}
			result = b.Apply(graph.Select, visit(choice[0]), side(choice[1]), side(choice[2]))
		default:
			suits = false
		}
		made[n] = result
		return result
	}
	for i, cond := range conds {
		conds[i] = visit(cond)
	}
	if !suits {
		return nil
	}
	return conds
}

// An alphabet sorts values into classes, within which no atom tells them apart.
type alphabet struct {
	bits    [values]uint64 // of the value in each place
	classOf [values]uint8
	classes int
}

const (
	// values is how many whole numbers round zero are covered. Symbols among numbers are coded from −1000 down.
	values     = 2048
	maxClasses = 64
)

// placeOf returns the only place that a number may have.
func placeOf(x float64) uint { return uint(int(x)) % values }

// classify finds the largest atoms among the nodes of some conditions, and the classes in which each holds.
// They are nil if there are too many classes.
func classify(nodes, conds []*graph.Node) (a *alphabet, atoms map[*graph.Node]literal) {
	reads, found := reading{}, slices.Clone(conds)
	for _, n := range nodes {
		if reads.of(n) == manyInputs {
			found = append(found, n.Args...)
		}
	}
	found = slices.DeleteFunc(found, func(n *graph.Node) bool { return reads.of(n) < 0 })

	// As functions of one and the same input, most are alike.
	var b graph.Builder
	tests := b.Rebuild(found, func(n *graph.Node) *graph.Node {
		if n.Op == graph.Input {
			return b.Input(0)
		}
		return nil
	})
	distinct := slices.Compact(slices.SortedFunc(slices.Values(tests), func(x, y *graph.Node) int { return x.ID - y.ID }))
	a = new(alphabet)
	t, answers := tape.New(distinct...), make([]byte, len(distinct))
	classes, holdsIn := map[string]int{}, map[*graph.Node]uint64{}
	for i := range values {
		x := float64(i - values/2)
		t.Run([]float64{x})
		for k, test := range distinct {
			answers[k] = byte(t.Value(test))
		}
		class, known := classes[string(answers)]
		if !known {
			if class = len(classes); class == maxClasses {
				return nil, nil
			}
			classes[string(answers)] = class
			for k, test := range distinct {
				holdsIn[test] |= uint64(answers[k]) << class
			}
		}
		a.bits[placeOf(x)], a.classOf[placeOf(x)] = math.Float64bits(x), uint8(class)
	}
	a.classes, atoms = len(classes), map[*graph.Node]literal{}
	for i, n := range found {
		atoms[n] = literal{reads.of(n), holdsIn[tests[i]]}
	}
	return a, atoms
}
