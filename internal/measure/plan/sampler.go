package plan

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A Method is how a sampler makes one decision. It holds the draws and the scratch memory, so it
// serves one goroutine. Its draws never depend on the judge, so paired arms can share them.
type Method interface {
	// Draw takes the random numbers for the next decision.
	Draw(stream *random.Stream)
	// Choose overwrites plan, one candidate, with the best that it finds from a state.
	// On entry, plan is the previous choice, or new at the start of an episode.
	Choose(ctx context.Context, judge Judge, from sim.State, plan *sim.Plans) error
	// NewPlan returns a plan for Choose to start from.
	NewPlan() *sim.Plans
}

// methods holds each sampler's method, with its candidates at the paper's size.
var methods = map[results.PlannerName]struct {
	candidates int
	make       func(sim.Spec, results.PlannerSize) Method
}{
	results.Shooting: {200, newShooting},
	results.CEM:      {64 * rounds, newCEM},
	results.MPPI:     {200, newMPPI},
}

// Names lists the samplers.
var Names = []results.PlannerName{results.Shooting, results.CEM, results.MPPI}

// Check reports a name that is no sampler's.
func Check(name results.PlannerName) error {
	if _, known := methods[name]; !known {
		return source.Unknown("planner", name, Names)
	}
	return nil
}

// A Sampler is a planner that scores random candidates. It keeps nothing of its model, so it can
// serve any arm.
type Sampler results.PlannerSize

// Default returns a sampler at the paper's size. Its name must have passed [Check].
func Default(name results.PlannerName) Sampler {
	const hold = 10
	return Sampler{Name: name, Candidates: methods[name].candidates, Blocks: Lookahead / hold, Hold: hold, Commit: 1}
}

// For returns the sampler with the futures that it needs to plan on these models.
func (s Sampler) For(models ...sim.Model) Sampler {
	const futures = 4
	if slices.ContainsFunc(models, func(m sim.Model) bool { return sim.TraitsOf(m).Draws }) {
		s.Futures = futures
	}
	return s
}

// New returns a sampler's method for a world.
func New(spec sim.Spec, s Sampler) Method { return methods[s.Name].make(spec, results.PlannerSize(s)) }

// Traits implements [Planner].
func (s Sampler) Traits() Traits {
	size := results.PlannerSize(s)
	return Traits{Size: size, Overrun: size.Depth(), Judges: true}
}

// Cost counts the candidates, and the comparison of the plan that each arm chooses.
func (s Sampler) Cost(horizon int) Cost {
	size := results.PlannerSize(s)
	steps := float64(size.Decisions(horizon) * size.Depth())
	return Cost{Scored: steps * float64(s.Candidates*max(1, s.Futures)), Stepped: 2 * steps}
}

// Begin implements [Planner].
func (s Sampler) Begin(_ context.Context, e *Episode, judge Judge) (Agent, error) {
	size := results.PlannerSize(s)
	if e.draws == nil {
		e.draws = map[results.PlannerSize]*draws{}
	}
	if e.draws[size] == nil {
		e.draws[size] = &draws{Method: New(e.Spec, s), stream: e.Stream}
	}
	shared := e.draws[size]
	judge = Averaging(judge, s.Futures)
	return &samplingAgent{spec: &e.Spec, draws: shared, judge: judge, commit: s.Commit, plan: shared.NewPlan()}, nil
}

// draws are made once for all the arms that play in step at one size.
type draws struct {
	Method
	stream random.Stream
	made   int
}

type samplingAgent struct {
	spec      *sim.Spec
	draws     *draws
	judge     Judge
	commit    int
	plan      *sim.Plans
	decisions int
}

func (a *samplingAgent) Decide(ctx context.Context, sofar *sim.Path) (Decision, error) {
	if a.decisions++; a.decisions > a.draws.made {
		a.draws.Draw(&a.draws.stream)
		a.draws.made++
	}
	now := len(sofar.Actions)
	judge, depth := a.judge, a.plan.Steps()
	if left := a.spec.Horizon - now; a.spec.Truncates && left < depth {
		judge, depth = cutAtHorizon{judge, left}, left
	}
	err := a.draws.Choose(ctx, judge, sofar.Before(now), a.plan)
	return Decision{Plan: a.plan.Cut(depth), Commit: a.commit}, err
}

func (a *samplingAgent) End() {}
