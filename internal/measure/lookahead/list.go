package lookahead

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/ir/chance"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/sim"
)

const (
	maxEdges   = 1 << 20
	maxBackups = 1 << 28 // edges times steps, in the iteration of values
	listLanes  = 1024
	// noisySamples is how many steps stand for the outcomes of an action, where they cannot be listed.
	noisySamples = 128
	maxCrashes   = 4 // routes to a crash that are kept
)

// A lister lists the states of a model, breadth first.
type lister struct {
	spec    sim.Spec
	model   sim.Model
	actions [][]float64
	limit   int            // on steps of the model
	samples int            // steps for each state and action
	exact   *graph.Program // if not nil, the model's, whose outcomes are listed with their chances
	hidden  []int          // the hidden variables that tell states apart, beside the observation
	// complete means that nothing else bears on what happens next, so that the table is exact.
	complete bool
}

// listers returns the ways to list the model, the most exact first.
func (p *planner) listers(t plan.Task) []lister {
	l := lister{spec: p.spec, model: p.model, actions: p.actions.all, samples: 1, limit: min(maxEdges, maxBackups/p.spec.Horizon)}
	for ; l.limit > 0; l.limit /= 2 {
		cost := plan.Cost{Shared: float64(2 * l.limit), Overhead: time.Duration(2*l.limit/plan.Wanted) * p.overhead}
		if t.Episodes(cost) >= plan.Wanted {
			break
		}
	}
	if slices.ContainsFunc(l.spec.State.Kinds, func(k sim.Kind) bool { return k != sim.Integer }) {
		l.limit /= 16 // such states are seldom few, so little is spent on finding out
	}
	program, traits := graph.Of(l.model), sim.TraitsOf(l.model)
	exact := l
	if traits.Draws {
		l.samples, exact.exact = noisySamples, program
	}
	if program == nil {
		l.complete = !traits.Opaque && !traits.Draws && len(l.spec.Hidden) == 0
		return []lister{l}
	}
	exact.hidden, exact.complete = influential(program), true
	if exact.hidden == nil && !traits.Draws {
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
			if n.Op == graph.Input && j >= 0 && j < len(p.Hidden) && !slices.Contains(hidden, j) {
				hidden = append(hidden, j)
				visible.Hidden = append(visible.Hidden, p.Hidden[j])
			}
		}
	}
	return hidden
}

// key returns what tells a state from others.
func (l *lister) key(s sim.State) string { return lists.Key(s.X, linear.Pick(s.Hidden, l.hidden)) }

// list returns the solved table of all that can follow true states at some time, or nil if that is too much.
func (l *lister) list(ctx context.Context, roots []sim.State, now int) (*table, error) {
	t := &table{lister: l, index: map[string]int32{}, starts: []int32{0}}
	for _, root := range roots {
		t.add(listed{State: root, time: now, pair: -1})
	}
	b, n := l.spec.NewBatch(listLanes), len(l.actions)
	outcomes := l.outcomes()
	for {
		// States are in the order of their times, and those at the horizon are never stepped from.
		open, _ := slices.BinarySearchFunc(t.states, l.spec.Horizon, func(s listed, at int) int { return s.time - at })
		first := len(t.starts) - 1
		if t.spent+(open*n-first)*l.samples > l.limit {
			return nil, nil
		}
		if first == open*n {
			return t, t.solve(ctx, l.spec.Horizon-now)
		}
		if isListed, err := outcomes(ctx, t, b, first, open*n); !isListed || err != nil {
			return nil, err
		}
	}
}

// An extension lists the outcomes of some of the pairs from first up to end, or reports that it cannot.
type extension func(ctx context.Context, t *table, b *sim.Batch, first, end int) (bool, error)

func (l *lister) outcomes() extension {
	if l.exact == nil {
		return sampleOutcomes
	}
	chances := chance.NewLister(l.exact)
	return func(ctx context.Context, t *table, _ *sim.Batch, first, _ int) (bool, error) {
		from, runs := t.states[first/len(t.actions)], chances.Runs
		outcomes := chances.List(slices.Concat(from.X, t.actions[first%len(t.actions)], from.Hidden[:len(l.exact.Hidden)]))
		for _, o := range outcomes {
			if o.Raise != nil && o.Raise.Escape {
				return false, nil
			}
			crashed := o.Raise != nil || !linear.Finite(append(o.Next, o.Reward))
			next := sim.State{X: o.Next, Hidden: slices.Concat(o.Hidden, from.Hidden[len(o.Hidden):])}
			t.link(first, o.Chance, arrival{next, o.Reward, o.Done, o.Truncated, crashed})
		}
		t.starts, t.spent = append(t.starts, int32(len(t.edges))), t.spent+chances.Runs-runs
		return outcomes != nil, ctx.Err()
	}
}

// sampleOutcomes steps each pair so many times. Every pair meets the same draws.
func sampleOutcomes(ctx context.Context, t *table, b *sim.Batch, first, end int) (bool, error) {
	n := len(t.actions)
	b.Resize(min(listLanes/t.samples, end-first) * t.samples)
	for lane := range b.N {
		pair := first + lane/t.samples
		b.SetState(lane, t.states[pair/n].State)
		b.Action.SetRow(lane, t.actions[pair%n])
		b.Noise[lane] = sim.Noise(0).Fork(lane % t.samples)
	}
	if err := step(ctx, t.model, b); err != nil {
		return false, err
	}
	for lane := range b.N {
		to := arrival{b.NextState(lane), b.Reward[lane], b.Done[lane], b.Truncated[lane], b.Crash(lane) != nil}
		t.link(first+lane/t.samples, 1/float64(t.samples), to)
		if (lane+1)%t.samples == 0 {
			t.starts = append(t.starts, int32(len(t.edges)))
		}
	}
	t.spent += b.N
	return true, nil
}

// An arrival is one outcome of a step.
type arrival struct {
	sim.State
	reward                   float64
	done, truncated, crashed bool
}

// link gives the latest pair an edge, or more chance on one that it has, and lists the state that it leads to.
func (t *table) link(pair int, chance float64, to arrival) {
	e, time := edge{chance, to.reward, ended}, t.states[pair/len(t.actions)].time+1
	switch {
	case to.crashed:
		e.reward = math.Inf(-1)
	case !to.done && (!to.truncated || time >= t.spec.Horizon):
		e.next = t.add(listed{State: to.State, time: time, pair: pair})
	}
	known := t.edges[t.starts[pair]:]
	if i := slices.IndexFunc(known, func(k edge) bool { return k.reward == e.reward && k.next == e.next }); i >= 0 {
		known[i].chance += chance
		return
	}
	t.edges = append(t.edges, e)
	if to.crashed && len(t.crashed) < maxCrashes {
		t.crashed = append(t.crashed, t.route(pair))
	}
}

// add returns the number of a state, and lists it if it is new.
func (t *table) add(s listed) int32 {
	i, known := t.find(s.State)
	if !known {
		i = int32(len(t.states))
		t.index[t.key(s.State)] = i
		t.states = append(t.states, s)
	}
	return i
}

// route returns the way from a root that ends with a pair. Under chance, it is only the actions of one.
func (t *table) route(pair int) (r sim.Route) {
	for pair >= 0 {
		from := t.states[pair/len(t.actions)]
		r.Start, r.Actions = from.State, append(r.Actions, t.actions[pair%len(t.actions)])
		pair = from.pair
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
