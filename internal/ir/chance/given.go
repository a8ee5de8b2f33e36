package chance

import (
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
)

// Draws returns those of a program's draws that some nodes read.
func Draws(p *graph.Program, nodes ...*graph.Node) (draws []graph.Draw) {
	for _, n := range graph.Sorted(nodes...) {
		if k := int(n.Value) - p.FirstDraw(); n.Op == graph.Input && k >= 0 && k < len(p.Draws) {
			draws = append(draws, p.Draws[k])
		}
	}
	return draws
}

// Given returns the reward or the ending of a program in terms of its next state, whose components are
// the inputs after the draws. It returns nil unless all the chance in it comes by way of that state.
func Given(p *graph.Program, result *graph.Node) *graph.Node {
	var b graph.Builder
	next := map[*graph.Node]*graph.Node{}
	for j, n := range slices.Backward(p.Next) {
		if n.Op == graph.Float32 {
			next[n.Args[0]] = b.Input(p.Inputs() + j)
		}
		if !n.IsConst() {
			next[n] = b.Input(p.Inputs() + j)
		}
	}
	given := b.Rebuild([]*graph.Node{result}, func(n *graph.Node) *graph.Node { return next[n] })[0]
	if Draws(p, result) == nil || Draws(p, given) != nil {
		return nil
	}
	return given
}
