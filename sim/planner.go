package sim

import (
	"context"
	"math/rand/v2"
)

// A Planner is a planner of your own. It is safe for concurrent use.
type Planner interface {
	// Begin starts an episode on a model, which reads only the observations and actions of a batch and
	// serves one goroutine. The episode's actions must depend only on the seed, the model and the states.
	Begin(ctx context.Context, model Model, seed uint64) (Agent, error)
}

// An Agent plays one episode.
type Agent interface {
	// Act returns the action to take in a state.
	Act(ctx context.Context, state []float64) (action []float64, err error)
	// End is called once, however the episode went.
	End()
}

// A PlanFunc is a [Planner] that keeps nothing between decisions. Its rng is seeded by the episode.
type PlanFunc func(ctx context.Context, model Model, state []float64, rng *rand.Rand) (action []float64, err error)

// Begin implements [Planner].
func (f PlanFunc) Begin(_ context.Context, model Model, seed uint64) (Agent, error) {
	return funcAgent{f, model, rand.New(rand.NewPCG(seed, 0))}, nil
}

type funcAgent struct {
	plan  PlanFunc
	model Model
	rng   *rand.Rand
}

func (a funcAgent) Act(ctx context.Context, state []float64) ([]float64, error) {
	return a.plan(ctx, a.model, state, a.rng)
}

func (funcAgent) End() {}
