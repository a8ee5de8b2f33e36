package lookahead

import (
	"context"
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/sim"
)

const (
	maxEdges   = 1 << 20
	maxBackups = 1 << 28 // edges times steps, in the iteration of values
	listLanes  = 1024
	maxCrashes = 4 // routes to a crash that are kept
)

// A lister lists the states of a model, breadth first.
type lister struct {
	spec    sim.Spec
	model   sim.Model
	actions [][]float64
	limit   int   // on edges
	hidden  []int // the hidden variables that tell states apart, beside the observation
	// complete means that nothing else bears on what happens next, so that the table is exact.
	complete bool
}

// listers returns the ways to list the model, the most exact first.
func (p *planner) listers(t plan.Task) []lister {
	l := lister{spec: p.spec, model: p.model, actions: p.actions.all, limit: min(maxEdges, maxBackups/p.spec.Horizon)}
	for ; l.limit > 0; l.limit /= 2 {
		cost := plan.Cost{Shared: float64(2 * l.limit), Overhead: time.Duration(2*l.limit/plan.Wanted) * p.overhead}
		if t.Episodes(cost) >= plan.Wanted {
			break
		}
	}
	if slices.ContainsFunc(l.spec.State.Kinds, func(k sim.Kind) bool { return k != sim.Integer }) {
		l.limit /= 16 // such states are seldom few, so little is spent on finding out
	}
	program := graph.Of(l.model)
	if program == nil {
		l.complete = !sim.TraitsOf(l.model).Opaque && len(l.spec.Hidden) == 0
		return []lister{l}
	}
	exact := l
	exact.hidden, exact.complete = influential(program), true
	if exact.hidden == nil {
		return []lister{exact}
	}
	return []lister{exact, l}
}

// influential returns the hidden variables that can ever change an outcome. A mere count of steps cannot.
func influential(p *graph.Program) (hidden []int) {
	visible := *p
	visible.Hidden = nil
	for known := -1; known < len(hidden); {
		known = len(hidden)
		for _, n := range graph.Sorted(visible.Outputs()...) {
			j := int(n.Value) - p.StateSize - p.ActionSize
			if n.Op == graph.Input && j >= 0 && !slices.Contains(hidden, j) {
				hidden = append(hidden, j)
				visible.Hidden = append(visible.Hidden, p.Hidden[j])
			}
		}
	}
	return hidden
}

// appendKey appends what tells a state from others.
func (l *lister) appendKey(key []byte, s sim.State) []byte {
	for _, v := range s.X {
		key = binary.LittleEndian.AppendUint64(key, math.Float64bits(v))
	}
	for _, j := range l.hidden {
		key = binary.LittleEndian.AppendUint64(key, math.Float64bits(s.Hidden[j]))
	}
	return key
}

// list returns the solved table of all that can follow true states at some time, or nil if that is too much.
func (l *lister) list(ctx context.Context, roots []sim.State, now int) (*table, error) {
	t := &table{lister: l, index: map[string]int32{}}
	for _, root := range roots {
		t.add(listed{State: root, time: now, edge: -1})
	}
	b, n := l.spec.NewBatch(listLanes), len(l.actions)
	for {
		// States are in the order of their times, and those at the horizon are never stepped from.
		open, _ := slices.BinarySearchFunc(t.states, l.spec.Horizon, func(s listed, at int) int { return s.time - at })
		if open*n > l.limit {
			return nil, nil
		}
		first := len(t.edges)
		if first == open*n {
			return t, t.solve(ctx, l.spec.Horizon-now)
		}
		b.Resize(min(listLanes, open*n-first))
		for lane := range b.N {
			b.SetState(lane, t.states[(first+lane)/n].State)
			b.Action.SetRow(lane, l.actions[(first+lane)%n])
		}
		if err := step(ctx, l.model, b); err != nil {
			return nil, err
		}
		for lane := range b.N {
			t.edges = append(t.edges, t.outcome(b, lane, first+lane))
		}
	}
}

// outcome returns the edge that a lane has taken, and lists the state that it leads to.
func (t *table) outcome(b *sim.Batch, lane, number int) edge {
	arrival := t.states[number/len(t.actions)].time + 1
	switch {
	case b.Crash(lane) != nil:
		if len(t.crashed) < maxCrashes {
			t.crashed = append(t.crashed, t.route(number))
		}
		return edge{math.Inf(-1), ended}
	case b.Done[lane], b.Truncated[lane] && arrival < t.spec.Horizon:
		return edge{b.Reward[lane], ended}
	}
	return edge{b.Reward[lane], t.add(listed{State: b.NextState(lane), time: arrival, edge: number})}
}

// add returns the number of a state, and lists it if it is new.
func (t *table) add(s listed) int32 {
	i, known := t.find(s.State)
	if !known {
		i = int32(len(t.states))
		t.index[string(t.appendKey(nil, s.State))] = i
		t.states = append(t.states, s)
	}
	return i
}

// route returns the way from a root that ends with an edge.
func (t *table) route(edge int) (r sim.Route) {
	for edge >= 0 {
		from := t.states[edge/len(t.actions)]
		r.Start, r.Actions = from.State, append(r.Actions, t.actions[edge%len(t.actions)])
		edge = from.edge
	}
	slices.Reverse(r.Actions)
	return r
}

// step is a step of the model that Ctrl-C can prevent.
func step(ctx context.Context, model sim.Model, b *sim.Batch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return model.Step(ctx, b)
}
