package results

import "fmt"

// A PlannerName names a planner.
type PlannerName string

// The planners.
const (
	Search   PlannerName = "search"   // exact where the states are few, and elsewhere a beam search to the horizon
	Shooting PlannerName = "shooting" // the best of the constant candidates and many random ones
	CEM      PlannerName = "cem"      // the cross-entropy method
	MPPI     PlannerName = "mppi"     // model-predictive path integral control
	MCTS     PlannerName = "mcts"     // Monte Carlo tree search, for discrete actions
	Own      PlannerName = "own"      // a user's planner in Go; one in Python is named by its path
)

// A PlannerSize describes a planner: how deep it looks, and what that costs.
type PlannerSize struct {
	Name       PlannerName `json:"name"`
	Candidates int         `json:"candidates"` // random ones per decision, over all rounds
	Blocks     int         `json:"blocks"`     // actions in a plan
	Hold       int         `json:"hold"`       // steps for which each is held
	Commit     int         `json:"commit"`     // steps played between decisions
	// States is how many states search has listed. If it is 0, search keeps Candidates states at each step.
	States int `json:"states,omitempty"`
	// Futures is over how many runs of the noise a sampler averages each candidate. It is 0 where nothing draws.
	Futures int `json:"futures,omitempty"`
	// Simulations is how many tree search runs for a decision.
	Simulations int `json:"simulations,omitempty"`
	// NoAxial means that shooting leaves out the pushes along one axis.
	NoAxial bool `json:"no_axial,omitempty"`
	// Own means that it is a user's planner, whose size is its own affair.
	Own bool `json:"own,omitempty"`
	// Reduced means that it was shrunk to fit the time.
	Reduced bool `json:"reduced,omitempty"`
}

// SizeOptions set the size of planners. A field left 0 follows the world, and the time.
type SizeOptions struct {
	Candidates int  // random ones per decision. With this set, no sampler is shrunk to fit the time
	Lookahead  int  // steps in a candidate
	Hold       int  // steps for which each of its actions is held
	Commit     int  // steps played between decisions
	NoAxial    bool // shooting leaves out its constant pushes along one axis
	// Simulations is how many tree search runs for a decision. With this set, it is not shrunk.
	Simulations int
}

// Questions say what a user's planner asked of its model.
type Questions struct {
	Steps int `json:"steps"`
	Calls int `json:"calls"` // a batch of steps is one call
	// Deepest is the latest time of an episode that it imagined, in steps from the start.
	Deepest int `json:"deepest"`
	// Strays counts the steps that no play is known to lead to: those from a state that it was not
	// handed and did not reach, or with an action out of bounds.
	Strays int `json:"strays"`
}

// GoBeyond reports whether any question lies outside what can be reached in so many steps.
// It is false of nil.
func (q *Questions) GoBeyond(steps int) bool { return q != nil && (q.Strays > 0 || q.Deepest > steps) }

// Add counts further questions.
func (q *Questions) Add(more Questions) {
	q.Steps += more.Steps
	q.Calls += more.Calls
	q.Deepest = max(q.Deepest, more.Deepest)
	q.Strays += more.Strays
}

// Depth returns how many steps ahead the planner looks.
func (s PlannerSize) Depth() int { return s.Blocks * s.Hold }

// Decisions returns how many plans it makes in an episode. Each costs Candidates × Depth steps.
func (s PlannerSize) Decisions(horizon int) int { return (horizon + s.Commit - 1) / s.Commit }

func (s PlannerSize) String() string {
	switch {
	case s.States > 0:
		return fmt.Sprintf("%s over a list of %d states", s.Name, s.States)
	case s.Simulations > 0:
		return fmt.Sprintf("%s with %d simulations", s.Name, s.Simulations)
	case s.Candidates == 0:
		return string(s.Name)
	case s.Name == Search:
		return fmt.Sprintf("%s with a beam of %d states, to the horizon", s.Name, s.Candidates)
	}
	text := fmt.Sprintf("%s with %d random candidates of %d steps", s.Name, s.Candidates, s.Depth())
	if s.Futures > 0 {
		text += fmt.Sprintf(", each averaged over %d futures", s.Futures)
	}
	if s.Commit > 1 {
		text += fmt.Sprintf(", deciding every %d steps", s.Commit)
	}
	return text
}
