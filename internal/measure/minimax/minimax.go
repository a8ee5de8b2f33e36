// Package minimax is the planner `search` in a game for two. It lists the states, and finds for each
// the moves that give the mover the greatest lead in returns against best play.
package minimax

import (
	"context"
	"fmt"
	"slices"

	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

const (
	maxEdges   = 1 << 20
	maxNumbers = 1 << 22 // in the listed states
	// listShare is how many times over the time for play must afford a listing.
	listShare = 16
)

type planner struct {
	spec  sim.Spec
	model sim.Model
	limit int // on edges
	table *table
}

// New implements [plan.Kind]. It suits a game without chance whose states can be listed.
func New(ctx context.Context, t plan.Task) (plan.Planner, error) {
	if traits := sim.TraitsOf(t.Model); traits.Draws || traits.Opaque {
		return nil, nil
	}
	p := &planner{spec: t.World.Spec, model: t.Model, limit: maxEdges}
	for p.limit > 0 && t.Episodes(plan.Cost{Shared: float64(listShare * p.limit)}) < plan.Wanted {
		p.limit /= 2
	}
	starts, err := rollout.Starts(ctx, t.World, make([]random.Stream, 1), 0)
	if err != nil {
		return nil, err
	}
	if p.table, err = p.list(ctx, starts[0]); p.table == nil {
		return nil, err
	}
	return p, err
}

func (p *planner) Traits() plan.Traits {
	size := results.PlannerSize{Name: results.Search, Blocks: p.spec.Horizon, Hold: 1, Commit: 1, States: len(p.table.states)}
	return plan.Traits{Size: size}
}

func (p *planner) Cost(length int) plan.Cost {
	return plan.Cost{Stepped: float64(4 * length), Shared: float64(len(p.table.edges))}
}

func (p *planner) Begin(_ context.Context, e *plan.Episode, _ plan.Judge) (plan.Agent, error) {
	return &agent{planner: p, current: p.table, dice: sim.DiceOf(sim.NoiseOf(e.Seed))}, nil
}

type agent struct {
	*planner
	current *table
	// dice break ties, since what the model thinks equal may not be.
	dice sim.Dice
}

// Decide lists afresh from a state that the model had thought impossible.
func (a *agent) Decide(ctx context.Context, sofar *sim.Path) (_ plan.Decision, err error) {
	now := len(sofar.Actions)
	state := sofar.Before(now)
	if a.current.find(state.X) == nil {
		a.current = a.table
	}
	if a.current.find(state.X) == nil {
		if a.current, err = a.list(ctx, state); err != nil {
			return plan.Decision{}, err
		}
		if a.current == nil {
			return plan.Decision{}, fmt.Errorf("search: too many states follow %s in the model; use the planner mcts",
				a.spec.State.Format(state.X))
		}
	}
	s, action := a.current.find(state.X), plan.NoAction
	if best := slices.DeleteFunc(slices.Clone(a.current.edges[s.first:s.end]), edge.isWorse); len(best) > 0 {
		action = []float64{float64(best[a.dice.Below(len(best))].action)}
	}
	d := plan.NewDecision(action)
	d.Optimal, d.Crashed = now+s.settled <= a.spec.Horizon, a.current.crashed
	return d, nil
}

func (*agent) End() {}
