package results

import "github.com/ringfence/ringfence/sim"

// A PlannedGate is a gate on the paths of an audit's best play. Its episodes are those of that planner.
type PlannedGate struct {
	Gate
	Planner PlannerName `json:"planner"`
	Side    Basis       `json:"side"`   // what it planned on
	Return  float64     `json:"return"` // the mean over these paths
}

// A Gate says how a model fared on sampled transitions.
type Gate struct {
	Passed      bool `json:"passed"`
	Transitions int  `json:"transitions"`
	Failures    int  `json:"failures"`
	// Excused counts the transitions on which the model was wrong only because the world rounds.
	Excused int `json:"excused"`
	// Rarity is the share of rollouts with a failure. After a pass, its upper bound says how
	// common an error could be and still have hidden.
	Rarity          Estimate      `json:"rarity"`
	Rollouts        int           `json:"rollouts"`
	FailingRollouts int           `json:"failing_rollouts"`
	Kinds           map[Kind]int  `json:"kinds"`           // the failures, by kind
	Counterexamples []Case        `json:"counterexamples"` // the first failures, in order
	FirstCrash      *Case         `json:"first_crash,omitempty"`
	Tolerance       sim.Tolerance `json:"tolerance"`
	Residuals       Residuals     `json:"residuals"`
	// Chance is set for a model that draws. A difference there can fail a gate in which no one transition does.
	Chance *Chance `json:"chance,omitempty"`
	// Drift is measured in an audit, and after a failure on random rollouts.
	Drift []Drift `json:"drift,omitempty"`
}
