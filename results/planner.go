package results

import "fmt"

// A PlannerName names a planner.
type PlannerName string

// The planners.
const (
	Shooting PlannerName = "shooting" // the best of the constant candidates and many random ones
	CEM      PlannerName = "cem"      // the cross-entropy method
	MPPI     PlannerName = "mppi"     // model-predictive path integral control
)

// A PlannerSize describes a planner: how deep it looks, and what that costs.
type PlannerSize struct {
	Name       PlannerName `json:"name"`
	Candidates int         `json:"candidates"` // random ones per decision, over all rounds
	Blocks     int         `json:"blocks"`     // actions in a plan
	Hold       int         `json:"hold"`       // steps for which each is held
	Commit     int         `json:"commit"`     // steps played between decisions
	// NoAxial means that shooting leaves out the pushes along one axis.
	NoAxial bool `json:"no_axial,omitempty"`
}

// Depth returns how many steps ahead the planner looks.
func (s PlannerSize) Depth() int { return s.Blocks * s.Hold }

// Decisions returns how many plans it makes in an episode. Each costs Candidates × Depth steps.
func (s PlannerSize) Decisions(horizon int) int { return (horizon + s.Commit - 1) / s.Commit }

func (s PlannerSize) String() string {
	text := fmt.Sprintf("%s with %d random candidates of %d steps", s.Name, s.Candidates, s.Depth())
	if s.Commit > 1 {
		text += fmt.Sprintf(", deciding every %d steps", s.Commit)
	}
	return text
}
