package results

// A Doubt says why an audit is inconclusive.
type Doubt struct {
	Reason Reason `json:"reason"`
	// Flag is what to add to the command to settle it, such as "--episodes 256", or "" if nothing would.
	Flag string `json:"flag"`
}

// A Reason is the cause of a [Doubt].
type Reason string

// The reasons.
const (
	FewEpisodes  Reason = "few_episodes"  // the interval is too wide, and more episodes should narrow it enough
	AtTheLimit   Reason = "at_the_limit"  // the loss is too near the limit for that
	WeakPlanner  Reason = "weak_planner"  // even on the truth, no planner beats the floor
	Shrunk       Reason = "shrunk"        // the planner was shrunk to fit the time, and then cannot do the task
	WeakStandIn  Reason = "weak_stand_in" // the user's planner far outplays the one that stands in for it on the truth
	IgnoresModel Reason = "ignores_model" // the user's planner never steps its model
	UnknownMoves Reason = "unknown_moves" // the model lists what is no action of the world, so no planner could choose it
	FloorIsBest  Reason = "floor_is_best" // planning can gain nothing, so what the model loses is no share of anything
)
