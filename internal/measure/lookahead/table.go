package lookahead

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/sim"
)

// A table holds a model's states and transitions, and the best actions with any number of steps left.
// Once solved it is only read.
type table struct {
	*lister
	states  []listed
	index   map[string]int32
	edges   []edge
	starts  []int32    // of each pair's edges, by state and then action; the states at the horizon have no pairs
	spent   int        // steps of the model
	best    [][]choice // by state, in the order of the steps left
	crashed []sim.Route
}

// A listed state has the earliest time at which it can be reached, and the pair that does so, or −1.
type listed struct {
	sim.State
	time, pair int
}

// An edge is one outcome of a pair, which is an action in a state. One that crashes has a reward of −∞.
type edge struct {
	chance, reward float64
	next           int32
}

// ended is the next state of an edge that ends the episode.
const ended = -1

// A choice is some best actions, with so many steps left or more.
type choice struct {
	left    int
	actions []int
}

// worth returns what a pair earns on average, when the states have these values.
func (t *table) worth(pair int, values []float64) (mean float64) {
	for _, e := range t.edges[t.starts[pair]:t.starts[pair+1]] {
		if e.next != ended {
			e.reward += values[e.next]
		}
		mean += float64(e.chance * e.reward)
	}
	return mean
}

func (t *table) find(s sim.State) (int32, bool) {
	i, known := t.index[t.key(s)]
	return i, known
}

// solve iterates the values backwards from the horizon, until that many steps are done or nothing changes.
func (t *table) solve(ctx context.Context, steps int) error {
	n := len(t.actions)
	t.best = make([][]choice, (len(t.starts)-1)/n)
	values, longer, worths := make([]float64, len(t.states)), make([]float64, len(t.states)), make([]float64, n)
	for left := 1; left <= steps && ctx.Err() == nil; left++ {
		for s := range t.best {
			for a := range worths {
				worths[a] = t.worth(s*n+a, values)
			}
			longer[s] = slices.Max(worths)
			t.choose(s, left, worths, longer[s])
		}
		if slices.Equal(values, longer) {
			break
		}
		values, longer = longer, values
	}
	return ctx.Err()
}

// choose notes a state's best actions. Of equals it keeps those that were best with less time, or else
// a reward that can wait would be put off until the last step.
func (t *table) choose(s, left int, worths []float64, value float64) {
	isWorse := func(a int) bool { return worths[a] < value }
	var actions []int
	if known := t.best[s]; known != nil {
		before := known[len(known)-1].actions
		if !slices.ContainsFunc(before, isWorse) {
			return
		}
		actions = slices.DeleteFunc(slices.Clone(before), isWorse)
	}
	if len(actions) == 0 {
		actions = lists.Where(worths, func(worth float64) bool { return !(worth < value) })
	}
	t.best[s] = append(t.best[s], choice{left, actions})
}

// covers returns the number of a state, if all that can follow it from this time on is listed.
func (t *table) covers(state sim.State, now int) (int32, bool) {
	s, known := t.find(state)
	return s, known && (t.states[s].time <= now || len(t.best) == len(t.states))
}

// action returns the first in some order of the best actions.
func (t *table) action(s int32, now int, order []int) int {
	choices := t.best[s]
	after, _ := slices.BinarySearchFunc(choices, t.spec.Horizon-now+1, func(c choice, left int) int { return c.left - left })
	return order[slices.IndexFunc(order, func(a int) bool { return slices.Contains(choices[after-1].actions, a) })]
}

// A tableAgent plays from the shared table. From a state that is not there it lists its own, and
// when it can afford no more of that it searches.
type tableAgent struct {
	*planner
	current *table // nil once it has given up
	// order breaks ties. It differs between episodes, since what the model thinks equal may not be.
	order     []int
	allowance int // steps that it may still spend on listing
	fallback  plan.Agent
}

func (a *tableAgent) Decide(ctx context.Context, sofar *sim.Path) (plan.Decision, error) {
	now := len(sofar.Actions)
	s, isNew, err := a.locate(ctx, sofar.Before(now), now)
	switch {
	case err != nil:
		return plan.Decision{}, err
	case a.current == nil:
		return a.fallback.Decide(ctx, sofar)
	}
	t, end := a.current, now+1
	if now == 0 && len(t.edges) == len(t.starts)-1 { // under chance, later actions wait for what happens
		end = a.spec.Horizon
	}
	var intended [][]float64
	for time := now; time < end && s != ended; time++ {
		action := t.action(s, time, a.order)
		intended = append(intended, t.actions[action])
		s = t.edges[t.starts[int(s)*len(t.actions)+action]].next
	}
	d := plan.NewDecision(intended...)
	d.Optimal = t.complete
	if now == 0 || isNew {
		d.Crashed = t.crashed
	}
	return d, nil
}

// locate makes current a table that covers the state, or nil, and says whether it had to be listed.
func (a *tableAgent) locate(ctx context.Context, state sim.State, now int) (s int32, isNew bool, err error) {
	if a.current == nil {
		return 0, false, nil
	}
	for _, t := range []*table{a.table, a.current} {
		if s, covered := t.covers(state, now); covered {
			a.current = t
			return s, false, nil
		}
	}
	own := a.lister
	own.limit = a.allowance
	if a.current, err = own.list(ctx, []sim.State{state}, now); a.current != nil {
		a.allowance -= a.current.spent
	}
	return 0, true, err
}

func (a *tableAgent) End() {}
