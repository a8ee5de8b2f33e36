package ceiling

import (
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
)

// A box says what a program can do in some steps under one action, if no input of the first is larger than a limit.
// One test of those inputs then stands for most of the tests that each step would need.
type box struct {
	limit float64
	// raises are those of the program that may still hold, and one for each value that only a test can bound.
	raises []graph.Raise
	// ranges hold by node ID, at every step until one of those raises does. The next state is within finite ones.
	ranges []interval.Interval
}

// anyBox returns the ranges that hold for any input.
func anyBox(b *graph.Builder, p *graph.Program) *box {
	x := &box{ranges: make([]interval.Interval, b.Len())}
	inputs := slices.Repeat([]interval.Interval{interval.Any}, p.Inputs())
	for _, n := range graph.Sorted(p.Outputs()...) {
		x.ranges[n.ID] = x.forward(n, inputs)
	}
	return x
}

// newBox returns the box of a program of b. The nodes to watch get finite ranges too.
func newBox(b *graph.Builder, p *graph.Program, watch []*graph.Node, limit float64, steps int) *box {
	const runaway = 0x1p20 // times the limit
	x := &box{limit: limit, ranges: make([]interval.Interval, b.Len())}
	inputs := slices.Repeat([]interval.Interval{interval.Around(limit)}, p.Inputs())
	watched, tested := make([]bool, b.Len()), make([]bool, b.Len())
	for _, n := range slices.Concat(p.Next, p.Hidden, watch) {
		watched[n.ID] = true
	}
	nodes := graph.Sorted(p.Outputs()...)
	for range steps { // the inputs only widen, so the last pass covers every step
		for _, n := range nodes {
			r := x.forward(n, inputs)
			if watched[n.ID] && !tested[n.ID] && (r.NaN || r.Mag() > runaway*limit) {
				tested[n.ID] = true
				x.raises = append(x.raises, graph.Raise{When: exceeds(b, limit, n)})
			}
			if tested[n.ID] {
				r = r.Clamp(interval.Around(limit))
			}
			x.ranges[n.ID] = r
		}
		for j, n := range p.Next {
			inputs[j] = inputs[j].Join(x.ranges[n.ID])
		}
		for j, n := range p.Hidden {
			hidden := &inputs[p.StateSize+p.ActionSize+j]
			*hidden = hidden.Join(x.ranges[n.ID])
		}
	}
	for _, raise := range p.Raises {
		if x.ranges[raise.When.ID] != interval.False {
			x.raises = append(x.raises, raise)
		}
	}
	return x
}

func (x *box) forward(n *graph.Node, inputs []interval.Interval) interval.Interval {
	switch {
	case n.IsConst():
		return interval.Point(n.Value).OrAny()
	case n.Op == graph.Input:
		return inputs[int(n.Value)]
	}
	args := make([]interval.Interval, 0, 3)
	for _, arg := range n.Args {
		args = append(args, x.ranges[arg.ID])
	}
	return interval.Forward(n, args).OrAny()
}

// exceeds returns the condition that x is NaN or larger than the limit.
func exceeds(b *graph.Builder, limit float64, x *graph.Node) *graph.Node {
	return b.Apply(graph.Not, b.Apply(graph.LessEq, b.Apply(graph.Abs, x), b.Const(limit)))
}
