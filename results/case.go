package results

import (
	"fmt"
	"strings"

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
	Legal    *Legality `json:"legal,omitempty"` // where the legal actions of State differ
	// Odds, for [WrongOdds] in a finite world, are those of the outcome that is most amiss.
	Odds *Odds `json:"odds,omitempty"`

	// Signature gives the flat vectors their shapes.
	Signature sim.Signature `json:"-"`
	// From is the whole of State, with what the world hides, where that is known.
	From sim.State `json:"-"`
}

// An Outcome is the result of a transition.
type Outcome struct {
	Next   []float64 `json:"next_state"`
	Reward float64   `json:"reward"`
	Done   bool      `json:"done"`
	// SecondReward is the second player's in a game for two, where Reward is the first's.
	SecondReward *float64 `json:"second_reward,omitempty"`
}

// A Legality says how a model's legal actions differ from the world's.
type Legality struct {
	Missing    []any `json:"missing"`               // legal, and the model leaves them out
	Illegal    []any `json:"illegal"`               // the model lists them
	Stray      bool  `json:"stray,omitempty"`       // it lists something that is no action of the world
	WrongMover bool  `json:"wrong_mover,omitempty"` // it gives the move to another player
}

func (l *Legality) String() string {
	const most = 8
	var faults []string
	name := func(format string, actions []any) {
		var words []string
		for _, action := range actions[:min(len(actions), most)] {
			words = append(words, sim.Literal(action))
		}
		if len(actions) > most {
			words = append(words, fmt.Sprintf("and %d more", len(actions)-most))
		}
		if words != nil {
			faults = append(faults, fmt.Sprintf(format, strings.Join(words, ", ")))
		}
	}
	name("leaves out the legal %s", l.Missing)
	name("lists the illegal %s", l.Illegal)
	if l.Stray {
		faults = append(faults, "lists something that is no action of the world")
	}
	if l.WrongMover {
		faults = append(faults, "gives the move to the wrong player")
	}
	return strings.Join(faults, "; ")
}

func (o Outcome) String() string { return o.Format(sim.Layout{}) }

// Format writes the outcome, with the next state in its shape.
func (o Outcome) Format(state sim.Layout) string {
	text := fmt.Sprintf("%s, reward %v", state.Format(o.Next), o.Reward)
	if o.SecondReward != nil {
		text += fmt.Sprintf(" and %v", *o.SecondReward)
	}
	if o.Done {
		text += ", done"
	}
	return text
}

// A Kind says in what way a model is wrong.
type Kind string

// The kinds.
const (
	Crash       Kind = "crash"       // it raises, or gives NaN, infinity or a wrong length
	Legal       Kind = "legal"       // its legal actions differ, or who is to move
	Omission    Kind = "omission"    // it moves where the world stops
	Invention   Kind = "invention"   // it stops where the world moves
	Dynamics    Kind = "dynamics"    // the next state differs in another way
	Reward      Kind = "reward"      // the next state is right and the reward is not
	Termination Kind = "termination" // only the end of the episode differs
	WrongOdds   Kind = "chance"      // the outcome is possible, and the distribution differs
)

// Kinds lists every kind, the gravest first.
var Kinds = []Kind{Crash, Legal, Omission, Invention, Dynamics, Reward, Termination, WrongOdds}

// Describe completes the sentence "The model ...".
func (k Kind) Describe() string {
	return map[Kind]string{
		Crash:       "fails where the world does not",
		Legal:       "is wrong about which actions are legal",
		Omission:    "moves where the world stops (an omission)",
		Invention:   "stops where the world moves (an invention)",
		Dynamics:    "predicts the wrong next state",
		Reward:      "predicts the wrong reward",
		Termination: "is wrong about when the episode ends",
		WrongOdds:   "draws its outcome from the wrong distribution",
	}[k]
}
