// Package lanes evaluates a graph over columns of inputs, with the bits of [graph.Eval].
package lanes

import (
	"fmt"

	"github.com/ringfence/ringfence/internal/graph"
)

// An Engine names a way to run a graph. The zero value is the best that this machine has.
type Engine string

// Check returns an error unless this machine has the engine.
func (e Engine) Check() error {
	switch e {
	case "", "native", "portable", "avx2", "avx512":
		return nil
	}
	return fmt.Errorf("unknown engine %q", string(e))
}

// A Func computes some nodes. It is safe for concurrent use.
type Func struct {
	nodes []*graph.Node
	args  [][]int
	roots []int
}

// New returns the function that computes roots, on the best engine.
func New(roots ...*graph.Node) *Func {
	f := &Func{nodes: graph.Sorted(roots...)}
	index := map[*graph.Node]int{}
	places := func(nodes []*graph.Node) (out []int) {
		for _, n := range nodes {
			out = append(out, index[n])
		}
		return out
	}
	for i, n := range f.nodes {
		index[n] = i
		f.args = append(f.args, places(n.Args))
	}
	f.roots = places(roots)
	return f
}

// Eval sets out[r][i] to root r at the inputs in[0][i], in[1][i], ..., for each i below n.
// A condition gives 1 or 0.
func (f *Func) Eval(n int, out, in [][]float64) {
	values := make([]float64, len(f.nodes))
	var args []float64
	for lane := range n {
		for i, node := range f.nodes {
			switch {
			case node.IsConst():
				values[i] = node.Value
			case node.Op == graph.Input:
				values[i] = in[int(node.Value)][lane]
			default:
				args = args[:0]
				for _, arg := range f.args[i] {
					args = append(args, values[arg])
				}
				values[i] = node.Op.Eval(args...)
			}
		}
		for r, root := range f.roots {
			out[r][lane] = values[root]
		}
	}
}
