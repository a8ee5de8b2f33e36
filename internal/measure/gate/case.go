package gate

import (
	"fmt"
	"slices"

	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/sim"
)

// A Case is one transition on which a model is wrong.
type Case struct {
	Episode int `json:"episode"`        // from 0: the rollout, played episode or logged episode
	Step    int `json:"step"`           // from 0, within the episode
	Line    int `json:"line,omitempty"` // in a log

	State    []float64 `json:"state"`
	Action   []float64 `json:"action"`
	Expected Outcome   `json:"expected"`
	Got      *Outcome  `json:"got"`             // nil after a crash
	Error    string    `json:"error,omitempty"` // what the crash was
	Kind     Kind      `json:"kind"`
}

// An Outcome is the result of a transition.
type Outcome struct {
	Next   []float64 `json:"next_state"`
	Reward float64   `json:"reward"`
	Done   bool      `json:"done"`
}

func (o Outcome) String() string {
	return fmt.Sprintf("%s, reward %v%s", phrase.Vector(o.Next), o.Reward, map[bool]string{true: ", done"}[o.Done])
}

// A Kind says in what way a model is wrong.
type Kind string

// The kinds.
const (
	Crash       Kind = "crash"       // it raises, or gives NaN, infinity or a wrong length
	Omission    Kind = "omission"    // it moves where the world stops
	Invention   Kind = "invention"   // it stops where the world moves
	Dynamics    Kind = "dynamics"    // the next state differs in another way
	Reward      Kind = "reward"      // the next state is right and the reward is not
	Termination Kind = "termination" // only the end of the episode differs
)

// Kinds lists every kind, the gravest first.
var Kinds = []Kind{Crash, Omission, Invention, Dynamics, Reward, Termination}

// Describe completes the sentence "The model ...".
func (k Kind) Describe() string {
	return map[Kind]string{
		Crash:       "fails where the world does not",
		Omission:    "moves where the world stops (an omission)",
		Invention:   "stops where the world moves (an invention)",
		Dynamics:    "predicts the wrong next state",
		Reward:      "predicts the wrong reward",
		Termination: "is wrong about when the episode ends",
	}[k]
}

// Case describes a lane that the last Check found wrong. The caller says where it was met.
func (c *Checker) Case(lane int) Case {
	outcome := func(b *sim.Batch) Outcome { return Outcome{b.Next.Row(lane), b.Reward[lane], b.Done[lane]} }
	got := outcome(c.Got)
	found := Case{State: c.want.State.Row(lane), Action: c.want.Action.Row(lane), Expected: outcome(c.want), Kind: c.Kind(lane)}
	switch err := c.Got.Crash(lane); {
	case err == nil:
		found.Got = &got
	case c.Got.Fault[lane] == nil:
		found.Error = fmt.Sprintf("%v: %s", err, got)
	default:
		found.Error = err.Error()
	}
	return found
}

// Kind classifies a lane that the last Check found wrong.
func (c *Checker) Kind(lane int) Kind {
	if c.Got.Crash(lane) != nil {
		return Crash
	}
	// One side stops if it alone keeps its position, or else if it alone zeroes a component.
	var differs, worldMoves, modelMoves, worldRests, modelRests bool
	for j := range c.want.Next {
		was, want, got := c.want.State[j][lane], c.want.Next[j][lane], c.Got.Next[j][lane]
		placed := slices.Contains(c.spec.Position, j)
		worldMoves, modelMoves = worldMoves || placed && want != was, modelMoves || placed && got != was
		if !c.tolerance.Accepts(j, want, got) {
			differs = true
			continuous := c.spec.State.Kinds[j] != sim.Integer
			worldRests, modelRests = worldRests || continuous && want == 0, modelRests || continuous && got == 0
		}
	}
	if worldMoves != modelMoves {
		worldRests, modelRests = modelMoves, worldMoves
	}
	switch {
	case differs && worldRests == modelRests:
		return Dynamics
	case differs && worldRests:
		return Omission
	case differs:
		return Invention
	case !c.tolerance.Accepts(len(c.want.Next), c.want.Reward[lane], c.Got.Reward[lane]):
		return Reward
	}
	return Termination
}
