package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/engine/lanes"
	"github.com/ringfence/ringfence/internal/ir/formula"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

const (
	maxQuantities = 12
	maxOperations = 12 // in one
	maxLength     = 72 // of its text
)

// A quantity is something that the model itself tests, such as the height of a tip.
type quantity struct {
	python string
	values []float64 // at each point
	isSize bool      // of one coordinate
}

// quantities returns the short expressions that a compiled model compares or limits, over
// coordinates with these names; see [diagnoser.points]. The next state is the mended model's, if there is one.
func quantities(model sim.Model, mended *graph.Program, names []string, points [][]float64) (found []quantity) {
	p := graph.Of(model)
	if p == nil || len(p.Hidden) > 0 {
		return nil
	}
	var b graph.Builder
	nodes := testedNodes(b.Calm(p), b.Calm(cmp.Or(mended, p)).Next)
	if len(nodes) == 0 {
		return nil
	}
	inputs, values := sim.NewColumns(len(names), len(points)), sim.NewColumns(len(nodes), len(points))
	for i, point := range points {
		inputs.SetRow(i, point)
	}
	lanes.Machine{}.Func(nodes...).Eval(len(points), values, inputs)
	for i, n := range nodes {
		text, err := formula.Format(n, names)
		if text = angles.Replace(text); err == nil && len(text) <= maxLength {
			found = append(found, quantity{mathFunction.ReplaceAllString(text, "math.$0"), values[i], n.Op == graph.Abs})
		}
	}
	return found
}

var angles = strings.NewReplacer(fmt.Sprint(math.Pi), "math.pi", fmt.Sprint(2*math.Pi), "math.tau")

var mathFunction = regexp.MustCompile(`\b(sqrt|hypot|exp|log|sin|cos|tan|atan2|tanh|floor|pow)\(`)

// writable lists the operations that mean in Python what a formula says, given mathFunction.
var writable = []graph.Op{
	graph.Const, graph.Input, graph.Add, graph.Sub, graph.Mul, graph.Div, graph.Neg, graph.Abs, graph.Min, graph.Max,
	graph.Mod, graph.FloorDiv, graph.Sqrt, graph.Hypot, graph.Exp, graph.Log, graph.Sin, graph.Cos, graph.Tan,
	graph.Atan2, graph.Tanh, graph.Floor, graph.Pow,
}

func testedNodes(p *graph.Program, next []*graph.Node) (nodes []*graph.Node) {
	var tested []*graph.Node
	for _, n := range graph.Sorted(append(slices.Clone(p.Next), p.Reward, p.Done)...) {
		if slices.Contains([]graph.Op{graph.Less, graph.LessEq, graph.Equal, graph.Min, graph.Max}, n.Op) {
			tested = append(tested, n.Args...)
		}
	}
	var b graph.Builder
	for _, n := range b.Rebuild(tested, func(n *graph.Node) *graph.Node {
		if n.Op == graph.Input {
			return b.Input(p.StateSize + int(n.Value))
		}
		givesThis := func(out *graph.Node) bool { return out == n || out.Op == graph.Float32 && out.Args[0] == n }
		if j := slices.IndexFunc(next, givesThis); j >= 0 && !n.IsConst() {
			return b.Input(j)
		}
		return nil
	}) {
		if n.Op == graph.Abs && n.Args[0].Op != graph.Input { // a sketch tries the size of anything that takes both signs
			n = n.Args[0]
		}
		room := maxOperations
		if !isShort(n, &room) {
			continue
		}
		if n = withoutZeros(&b, n); len(n.Args) > 0 && !slices.Contains(nodes, n) && len(nodes) < maxQuantities {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// withoutZeros drops the terms that noise leaves when it is fixed at 0.
func withoutZeros(b *graph.Builder, n *graph.Node) *graph.Node {
	if len(n.Args) == 0 {
		return n
	}
	args := lists.Map(n.Args, func(arg *graph.Node) *graph.Node { return withoutZeros(b, arg) })
	if last := args[len(args)-1]; last.IsConst() && last.Value == 0 {
		switch n.Op {
		case graph.Add, graph.Sub:
			return args[0]
		case graph.Mul:
			return last
		}
	}
	return b.Apply(n.Op, args...)
}

// isShort reports whether a node can be written out with no more operations than there is room for.
func isShort(n *graph.Node, room *int) bool {
	*room -= min(1, len(n.Args))
	return *room >= 0 && slices.Contains(writable, n.Op) &&
		!slices.ContainsFunc(n.Args, func(arg *graph.Node) bool { return !isShort(arg, room) })
}
