// Package tape lays a graph out flat, for the prover to run at one point or box after another.
package tape

import (
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/ir/graph"
)

// A Tape holds some roots and all that they depend on, each node after its arguments.
// It is for one goroutine at a time.
type Tape struct {
	Nodes []*graph.Node
	Args  [][]int // the places of each node's arguments

	places       []int32 // by node ID, counted from 1
	values, args []float64
}

// New lays out roots of one builder.
func New(roots ...*graph.Node) *Tape {
	t := &Tape{Nodes: graph.Sorted(roots...)}
	t.Args, t.values = make([][]int, len(t.Nodes)), make([]float64, len(t.Nodes))
	if len(roots) > 0 {
		t.places = make([]int32, t.Nodes[len(t.Nodes)-1].ID+1)
	}
	flat := make([]int, 0, 2*len(t.Nodes))
	for i, n := range t.Nodes {
		t.places[n.ID], t.values[i] = int32(i+1), n.Value
		for _, arg := range n.Args {
			flat = append(flat, t.Place(arg.ID))
		}
		t.Args[i] = flat[len(flat)-len(n.Args):]
	}
	return t
}

// Place returns where the node with this ID is, or -1.
func (t *Tape) Place(id int) int {
	if id >= len(t.places) {
		return -1
	}
	return int(t.places[id]) - 1
}

// Run computes every node at one point.
func (t *Tape) Run(inputs []float64) { t.RunAsking(func(i int) float64 { return inputs[i] }) }

// RunAsking is [Tape.Run] that asks for each input when it comes to it, with the nodes before it computed.
func (t *Tape) RunAsking(input func(int) float64) {
	for i, n := range t.Nodes {
		if n.Op == graph.Input {
			t.values[i] = input(int(n.Value))
		} else if n.Op == graph.Lookup { // only one entry of a table is needed
			t.values[i] = n.Args[1+graph.Entry(t.values[t.Args[i][0]], len(n.Args)-1)].Value
		} else if len(n.Args) > 0 {
			t.args = t.args[:0]
			for _, j := range t.Args[i] {
				t.args = append(t.args, t.values[j])
			}
			t.values[i] = n.Op.Eval(t.args...)
		}
	}
}

// Value returns what the last run gave a node.
func (t *Tape) Value(n *graph.Node) float64 { return t.values[t.Place(n.ID)] }

// Values returns the value of each node.
func (t *Tape) Values(nodes []*graph.Node) []float64 { return lists.Map(nodes, t.Value) }

// Holds reports whether a condition held in the last run.
func (t *Tape) Holds(cond *graph.Node) bool { return t.Value(cond) != 0 }
