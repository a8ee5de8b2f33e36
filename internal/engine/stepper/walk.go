package stepper

import (
	"context"
	"errors"
	"slices"

	"github.com/ringfence/ringfence/internal/engine/lanes"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

// A walker is the scorer's loop, opened so that Go can look between its steps.
type walker struct {
	block, step *lanes.Func
	loop        *lanes.Loop // of step
	held        int         // the values that depend on the action alone, which block gives to step
}

func newWalker(p *graph.Program, machine lanes.Machine) *walker {
	roots, carried := scoreGraph(p), 2+p.StateSize+len(p.Hidden)
	firstDraw := carried + p.ActionSize
	isDraw := func(n *graph.Node) bool { return n.Op == graph.Input && int(n.Value) >= firstDraw }
	moving, held := map[*graph.Node]bool{}, []*graph.Node{}
	hold := func(nodes []*graph.Node) {
		for _, n := range nodes {
			if !moving[n] && !n.IsConst() && !slices.Contains(held, n) {
				held = append(held, n)
			}
		}
	}
	for _, n := range graph.Sorted(roots...) {
		moving[n] = n.Op == graph.Input && int(n.Value) < carried || isDraw(n) ||
			slices.ContainsFunc(n.Args, func(arg *graph.Node) bool { return moving[arg] })
		if moving[n] {
			hold(n.Args)
		}
	}
	hold(roots)
	var b graph.Builder
	step := b.Rebuild(roots, func(n *graph.Node) *graph.Node {
		i := slices.Index(held, n)
		switch {
		case isDraw(n):
			return b.Input(carried + len(held) + int(n.Value) - firstDraw)
		case i < 0:
			return nil
		case n.Op.IsCondition():
			return b.Apply(graph.Less, b.Const(0), b.Input(carried+i))
		}
		return b.Input(carried + i)
	})
	return &walker{machine.Func(held...), machine.Func(step...), scoreLoop(machine, p, step), len(held)}
}

// Walk is [sim.WalkBySteps], by the graph that [Model.Score] runs.
func (m *Model) Walk(ctx context.Context, from sim.State, p *sim.Plans, scores []float64, visit func(before, after sim.Moment)) error {
	if err := accepts(m.program, len(from.X), len(p.At(0)), len(from.Hidden)); err != nil {
		return err
	}
	walker, w := m.walker(), pool.Get().(*buffers)
	defer pool.Put(w)
	// Whole vectors spare each call the padding of its last lanes.
	start := m.appendCarried(nil, from)
	carried, actions, n := len(start), len(p.At(0)), max(8, (p.N+7)&^7)
	count := 2*carried + actions + walker.held + len(m.program.Draws)
	w.floats, w.columns = slices.Grow(w.floats[:0], count*n)[:count*n], w.columns[:0]
	w.columns = slices.AppendSeq(w.columns, slices.Chunk(w.floats, n))
	action, given := w.columns[2*carried:][:actions], w.columns[2*carried+actions:]
	held, draws := given[:walker.held], given[walker.held:]
	now, next := slices.Concat(w.columns[:carried], given), slices.Concat(w.columns[carried:2*carried], given)
	for j, x := range start {
		for i := range n {
			now[j][i] = x
		}
	}
	moment := func(steps int, c [][]float64) sim.Moment {
		return sim.Moment{Steps: steps, Score: c[0][:p.N], Over: c[1][:p.N], State: c[2:][:len(from.X)]}
	}
	for t := range p.Steps() {
		if t%p.Hold == 0 && walker.held > 0 {
			for j, column := range p.At(t) {
				clear(action[j][copy(action[j], column[:p.N]):])
			}
			walker.block.Eval(n, held, w.columns[carried:])
		}
		drawShared(draws, m.program, from.Noise.After(t))
		walker.step.Eval(n, next[:carried], now)
		visit(moment(t, now), moment(t+1, next))
		now, next = next, now
	}
	copy(scores, now[0][:p.N])
	markCrashes(scores[:p.N])
	return errors.Join(ctx.Err(), m.noteTruncations(ctx, from, p))
}
