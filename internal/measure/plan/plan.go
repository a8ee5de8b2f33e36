// Package plan says what a planner is, and has the three that sample: shooting, CEM and MPPI.
//
// A [Kind] makes a [Planner] for one model, and that begins an [Agent] for each episode. What an agent
// does must depend only on its model and its seed, never on which episodes came before.
package plan

import (
	"context"
	"time"

	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// Lookahead is the most steps past the horizon that any default planner imagines.
const Lookahead = 40

// A Kind makes planners. It returns nil for a task that it does not suit.
type Kind func(ctx context.Context, t Task) (Planner, error)

// A Task is what a planner is made for.
type Task struct {
	// World gives the spec and the starts, and may be measured for a size that all arms share.
	World sim.World
	// Model is all that the planner may plan on. In the truth's arm it is the world's own.
	Model sim.Model
	// OnTruth means that this is the truth's arm.
	OnTruth bool
	Asked   results.SizeOptions
	// Episodes returns how many episodes of this cost fit the time. A planner shrinks until [Wanted] do.
	Episodes func(Cost) int
}

// Wanted is the number of episodes that a planner should leave time for.
const Wanted = 16

// A Cost counts steps of the model.
type Cost struct {
	Scored  float64 // in each episode, inside [sim.Score]
	Stepped float64 // in each episode, through Step, where a simulator must restore each state
	Asked   float64 // in each episode, questions that cross to another process
	Shared  float64 // through Step, once for all episodes
	// Overhead is the nominal time of the planner's own work in each episode, where that matters.
	Overhead time.Duration
}

// Crossings returns [Cost.Asked] for so many steps of a model that are each listed and taken alone.
func Crossings(m sim.Model, steps int) float64 {
	if t := sim.TraitsOf(m); t.Graph != nil || t.StepCost < time.Microsecond || t.Searcher != nil {
		return 0
	}
	return float64(2 * steps)
}

// Steps returns the steps of a first episode.
func (c Cost) Steps() float64 { return c.Scored + c.Stepped + c.Shared }

// A Planner plans on one model. It is safe for concurrent use, and holds the work that episodes share.
type Planner interface {
	Traits() Traits
	// Cost is nominal, and sizes the default number of episodes.
	Cost(horizon int) Cost
	// Begin starts an episode. The judge is nil unless [Traits.Judges].
	Begin(ctx context.Context, e *Episode, judge Judge) (Agent, error)
}

// Traits are all that the rest of ringfence asks about a planner.
type Traits struct {
	Size results.PlannerSize
	// Overrun is how many steps past the horizon it may imagine, which a proof has to cover.
	Overrun int
	// Judges means that it sees its model only through a [Judge], so that it can be defended.
	// Such arms play in step, to share their draws. Others play one after another.
	Judges bool
	// Crowd is set if it keeps nothing between decisions, and makes many at once much faster.
	Crowd Crowd
}

// A Crowd decides in many episodes at once, in each just as an [Agent] with that seed would.
type Crowd interface {
	DecideAll(ctx context.Context, turns []Turn) ([]Decision, error)
}

// A Turn is an episode that awaits a decision.
type Turn struct {
	Seed  uint64
	Sofar *sim.Path
}

// An Episode is what the arms of one seed have in common.
type Episode struct {
	Spec sim.Spec
	Seed uint64
	// Stream is the seed's stream after the start was drawn. An agent draws from a copy.
	Stream random.Stream

	draws map[results.PlannerSize]*draws
}

// An Agent plays one arm of one episode, and holds the work that its decisions share.
type Agent interface {
	// Decide plans from the last state of the true path so far. That state's noise is not the real
	// one, so the agent cannot see its luck coming, and it is the same for every arm.
	Decide(ctx context.Context, sofar *sim.Path) (Decision, error)
	// End is called once, however the episode went.
	End()
}

// A Decision is valid until the agent's next.
type Decision struct {
	Plan   *sim.Plans // one candidate: all that the agent now intends
	Commit int        // how many of its steps to play before deciding again; at least 1
	// Optimal means that, were the model right, no actions would return more by the horizon.
	Optimal bool
	// Crashed holds routes, from true states, on whose last step the model failed.
	Crashed []sim.Route
	// Questions is what a user's planner asked for this decision.
	Questions results.Questions
	// Simulated is how many steps of the model tree search took for it.
	Simulated int
}

// NewDecision returns the decision that intends these actions, and plays the first.
func NewDecision(actions ...[]float64) Decision {
	p := sim.NewPlans(1, len(actions), 1, len(actions[0]))
	for t, action := range actions {
		p.At(t).SetRow(0, action)
	}
	return Decision{Plan: p, Commit: 1}
}

// Actions returns one candidate's action at each step.
func Actions(p *sim.Plans, candidate int) [][]float64 {
	actions := make([][]float64, p.Steps())
	for t := range actions {
		actions[t] = p.At(t).Row(candidate)
	}
	return actions
}

// Reach returns how many steps from the start anything is asked about: the horizon and, where the
// world goes on after that, the planners' lookahead.
func Reach(spec sim.Spec) int {
	if spec.Truncates {
		return spec.Horizon
	}
	return spec.Horizon + Lookahead
}
