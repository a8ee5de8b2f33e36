package results

import (
	"slices"

	"github.com/ringfence/ringfence/sim"
)

// A Play says what planning with a model cost one planner.
type Play struct {
	Planner PlannerName `json:"planner"`
	Size    PlannerSize `json:"planner_size"`
	// Cost is (truth − model)/(truth − random) over the mean returns: 0 is as good as planning on
	// the truth, and 1 as bad as random play. It is nil when the truth does not beat random play.
	Cost *Estimate `json:"play_cost"`
	// Loss is (truth − model)/(truth − floor), which verdicts are about. It is nil when the truth
	// does not beat the floor.
	Loss    *Estimate `json:"loss"`
	Returns Returns   `json:"returns"` // the means
	// Competent means that the interval of truth − floor lies above 0.
	Competent bool `json:"competent"`
	// Optimal means that in every episode the truth's planner was shown to play as well as anything can.
	Optimal  bool `json:"optimal"`
	Episodes int  `json:"episodes"`
	// Games is set in a game for two. Returns are then scores against the truth's planner, the floor is
	// random play, and Cost is one half less the model's score.
	Games *Games `json:"games,omitempty"`
	// Simulated counts the moves that tree search imagined in those games.
	Simulated int `json:"simulated_moves,omitempty"`
	// IllegalMoves counts the episodes that ended because the model advised one.
	IllegalMoves int `json:"illegal_moves"`
	// Questions is set for a user's planner: what it asked of the model, over all episodes.
	Questions *Questions `json:"questions,omitempty"`
	// StandIn played on the truth, in place of a user's planner that cannot plan on this simulator.
	// The cost and the loss then compare two different planners.
	StandIn *PlannerSize `json:"stand_in,omitempty"`
	// FullSize is set where one side is so slow that it would have held the other back.
	FullSize *FullSize `json:"full_size,omitempty"`

	Contacts     int     `json:"contacts"` // these three are sums over PerEpisode
	Imagined     int     `json:"imagined"`
	Crashes      int     `json:"crashes"`
	ContactRate  float64 `json:"contact_rate"` // the share of episodes with a contact
	FirstContact *Case   `json:"first_contact,omitempty"`
	// FirstCrash is a step that the planner imagined, so it has no expected outcome, and its Step
	// counts from the start of the candidate.
	FirstCrash *Case `json:"first_crash,omitempty"`

	PerEpisode []Episode `json:"per_episode"`
}

// MetUnknownMoves reports whether the model listed moves that its planner could not choose, so that the cost may be more.
func (p Play) MetUnknownMoves() bool {
	return slices.ContainsFunc(p.PerEpisode, func(e Episode) bool { return e.UnknownMoves })
}

// Games are the results of the model's side.
type Games struct {
	Wins   int `json:"wins"`
	Draws  int `json:"draws"`
	Losses int `json:"losses"`
}

// A Basis is what an arm plans on.
type Basis string

// The bases.
const (
	OnModel Basis = "model"
	OnTruth Basis = "truth"
)

// A FullSize is a third arm: the planner on the faster side, at the size that this side can afford.
type FullSize struct {
	Side     Basis       `json:"side"`
	Size     PlannerSize `json:"planner_size"`
	Return   float64     `json:"return"` // the mean
	Contacts int         `json:"contacts"`
}

// Returns are the sums of true rewards under each way to play.
type Returns struct {
	Truth  float64 `json:"truth"`
	Model  float64 `json:"model"`
	Random float64 `json:"random"`
	// Floor is that of the policy with the best mean among those that need no model: random play,
	// and each constant action.
	Floor float64 `json:"floor"`
}

// An Episode holds the returns of one seed, and the errors that it met.
type Episode struct {
	Seed uint64 `json:"seed"`
	Returns
	Contacts      int `json:"contacts"`       // steps that the model's planner played and the model got wrong
	Imagined      int `json:"imagined"`       // its plans that pass through an error, where they were checked
	Crashes       int `json:"crashes"`        // its candidates that crashed in the model and not in the world
	TruthContacts int `json:"truth_contacts"` // steps of the truth's planner that the model gets wrong

	// Side is the model's in a game for two: 0 for the first player, or 1.
	Side    *int `json:"side,omitempty"`
	Illegal bool `json:"illegal_move,omitempty"` // the model advised one, which ended the episode

	Simulated    int       `json:"-"`
	UnknownMoves bool      `json:"-"` // on its path, the model listed something that is no action of the world
	Full         float64   `json:"-"` // the return of the arm at full size, if there is one
	FullContacts int       `json:"-"`
	Steps        int       `json:"-"` // the length of the truth's path or the model's, whichever is longer
	Optimal      bool      `json:"-"`
	Questions    Questions `json:"-"`
	Uncut        bool      `json:"-"` // the world cut short none of the truth's candidates

	// Paths are the true paths of the model's planner, the truth's and any at full size, in an audit's first episodes.
	Paths        []sim.Path `json:"-"`
	Constants    []float64  `json:"-"` // the return of each constant action that was tried
	FirstContact *Case      `json:"-"`
	FirstCrash   *Case      `json:"-"`
	Lead         *sim.Route `json:"-"` // a route that ends in an error, if either planner met one
	Touched      []Contact  `json:"-"` // each of Contacts
}

// A Contact is where a planner played a step that its model gets wrong.
type Contact struct {
	Step  int
	State []float64
}

// A Standing is where one planner's cost lies against the limit.
type Standing string

// The standings.
const (
	Over        Standing = "over"        // the lower bound is over the limit
	Under       Standing = "under"       // competent, and the upper bound is under it
	Straddling  Standing = "straddling"  // competent, and undecided
	Incompetent Standing = "incompetent" // not clearly better than the floor, even on the truth
	Unfit       Standing = "unfit"       // no loss is seen, but it ignores the model or some of its moves, or is far outplayed on the truth
)

// A Measure names a field of [Play].
type Measure string

// The measures.
const (
	Loss     Measure = "loss"
	PlayCost Measure = "play_cost"
	// FullSizeLoss is the loss with the return of [FullSize] in place of the model's.
	FullSizeLoss Measure = "full_size"
)

// A Finding is an audit's reading of one planner's episodes.
type Finding struct {
	Standing Standing `json:"standing"`
	// Measure is the loss, unless another decided the standing.
	Measure Measure `json:"measure,omitempty"`
	// Bounds on that measure decided the standing. They are wider than the plain 95% interval,
	// since an audit looks several times and at several planners. Nil if Incompetent.
	Bounds *Estimate `json:"bounds"`
	// Leeway, if not 0, multiplies the limit for a weak planner, which is held to a share of what the best one gains.
	Leeway float64 `json:"leeway,omitempty"`
	// Suspect means that it straddles the limit with its estimate over it.
	Suspect bool `json:"-"`
	// Settled means that more episodes are not worth playing.
	Settled bool `json:"-"`
}
