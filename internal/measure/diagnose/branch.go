package diagnose

import (
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/engine/lanes"
	"github.com/ringfence/ringfence/internal/engine/stepper"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A culprit is a test in the model, on one side of which a group's failures lie.
type culprit struct {
	line int // 0 if there is none
	// mended, if not nil, is the model with the test turned the other way, which is right in those steps.
	mended *graph.Program
}

const (
	maxTurned   = 16  // tests that are tried the other way
	branchSteps = 128 // of the failures, and of the others, on which they are
	nearlyAll   = 0.8
)

// culprit returns the last test that decides a wrong state. Either the other way is right, or the steps
// without the flaw go that way. A rule that the model lacks has none: any stop would mend a missing one.
func (d *diagnoser) culprit(g *group, kind results.Kind) (found culprit) {
	p := graph.Of(d.Model)
	if p == nil || g.part != results.PartState || kind == results.Omission {
		return found
	}
	others := lists.Keep(d.steps, func(s *step) bool { return d.contrasts(g, s) })
	wrong, right := d.batch(linear.Spread(d.members(g), branchSteps)), d.batch(linear.Spread(others, branchSteps))
	var b graph.Builder
	p = b.Substitute(p, nil)
	var sides []*graph.Node // of each test: where it holds, and where it does not
	for _, branch := range p.Branches {
		fails := b.Apply(graph.Not, branch.Cond)
		sides = append(sides, b.Apply(graph.And, branch.Path, branch.Cond), b.Apply(graph.And, branch.Path, fails))
	}
	inWrong, inRight := evaluate(p, sides, wrong), evaluate(p, sides, right)
	taken := lists.Where(inWrong, func(holds []float64) bool { return shareOf(holds) >= nearlyAll })
	now := evaluate(p, p.Next, wrong)
	for _, i := range slices.Backward(taken[max(0, len(taken)-maxTurned):]) {
		branch := p.Branches[i/2]
		turned := b.Substitute(p, func(n *graph.Node) *graph.Node {
			if n == branch.Cond {
				return b.Bool(i%2 == 1)
			}
			return nil
		})
		next := evaluate(p, turned.Next, wrong)
		if d.agreement(g, next, wrong.Next) >= nearlyAll {
			return culprit{branch.Line, turned}
		}
		if found.line == 0 && !g.usual && right.N > 0 && shareOf(inRight[i]) <= 1-nearlyAll && d.agreement(g, next, now) <= 1-nearlyAll {
			found.line = branch.Line
		}
	}
	return found
}

// evaluate returns the values of some of a program's nodes in each lane of a batch.
func evaluate(p *graph.Program, nodes []*graph.Node, b *sim.Batch) sim.Columns {
	values := sim.NewColumns(len(nodes), b.N)
	if len(nodes) > 0 && b.N > 0 {
		inputs := slices.Concat(b.State, b.Action, b.Hidden[:len(p.Hidden)], stepper.DrawsOf(p, b))
		lanes.Machine{}.Func(nodes...).Eval(b.N, values, inputs)
	}
	return values
}

func shareOf(holds []float64) float64 {
	return float64(lists.Count(holds, func(v float64) bool { return v != 0 })) / float64(len(holds))
}

// agreement returns the share of lanes in which two states agree, in the components that a group has wrong.
func (d *diagnoser) agreement(g *group, got, want sim.Columns) float64 {
	return shareOf(lists.Make(len(want[0]), func(lane int) float64 {
		differs := func(j int) bool { return !d.Tolerance.Accepts(j, want[j][lane], got[j][lane]) }
		return lists.Bit[float64](!slices.ContainsFunc(g.columns, differs))
	}))
}
