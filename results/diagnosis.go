package results

import (
	"fmt"
	"slices"
)

// A Part is one of the things that a transition gives.
type Part string

// The parts.
const (
	PartCrash       Part = "crash"
	PartLegal       Part = "legal"
	PartState       Part = "state"
	PartReward      Part = "reward"
	PartTermination Part = "termination"
	PartChance      Part = "chance"
)

// A Diagnosis says what is wrong with a model, the most telling flaw first. It describes the
// failures that were met, and says nothing of any others.
type Diagnosis []Flaw

// Always is the condition of a flaw that is not confined to some of the steps.
const Always = "True"

// A Flaw is a group of failures of one kind.
type Flaw struct {
	Part       Part  `json:"part"`
	Components []int `json:"components"` // of the state, that are wrong
	// Condition says when, as Python with rounded numbers. A name that begins with next_ is of the
	// state that the model gives.
	Condition string `json:"condition"`
	// Line is where the model goes wrong: that of Edit, or else where it works out the wrong part.
	Line  *int    `json:"line"`
	Share float64 `json:"share"` // of the failures, estimated from a sample of them; 0 for [PartChance]

	What  string   `json:"what"`           // what is wrong, in a clause
	Names []string `json:"names"`          // of Components
	Code  string   `json:"code,omitempty"` // the text of Line
	Kind  Kind     `json:"kind"`           // the commonest
	// Everywhere means that this is the model's usual error. Other flaws are then far worse than it.
	Everywhere bool `json:"everywhere"`
	// Typical and Worst are the median and the largest error, in the state or in the reward.
	Typical float64 `json:"typical"`
	Worst   float64 `json:"worst"`
	// Of the steps that Condition was fitted to, Precision is the share of those that meet it which
	// have this flaw, and Recall is the share of those with this flaw that meet it.
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`

	// Edit, if there is one, was tried: it mends these failures, and spoils no step that was examined.
	Edit    *Edit `json:"edit,omitempty"`
	Example Case  `json:"example"`
	// Contrast is the step nearest to Example that the model gets right, or as right as it usually does.
	Contrast *Case    `json:"contrast,omitempty"`
	Evidence Evidence `json:"-"` // gathered only for a synthesis
}

// Evidence is more of a flaw than its one example.
type Evidence struct {
	Failures []Case
	Pairs    [][2]Case // a failure, and a step close by across the flaw's boundary
}

// Residuals sum up the model's numbers less the truth's, over the transitions on which it did not
// crash. Each list has the state's components, and then the reward.
type Residuals struct {
	RMSE  []float64 `json:"rmse"`
	Bias  []float64 `json:"bias"`  // the mean
	Worst []float64 `json:"worst"` // the largest size
}

// A Drift is how far a model strays from true paths when it is fed its own predictions.
type Drift struct {
	Steps    int      `json:"steps"`
	Distance Estimate `json:"distance"` // from the true state: the mean, with a 95% interval over paths
}

// UsualFirst returns the flaws with the model's usual errors first, since the others are measured against those.
func (d Diagnosis) UsualFirst() (ordered Diagnosis) {
	for _, usual := range []bool{true, false} {
		for _, f := range d {
			if f.Everywhere == usual {
				ordered = append(ordered, f)
			}
		}
	}
	return ordered
}

// IsFarWorse reports whether a flaw stands out from a usual error in the same part.
func (d Diagnosis) IsFarWorse(f Flaw) bool {
	return !f.Everywhere && slices.ContainsFunc(d, func(usual Flaw) bool { return usual.Everywhere && usual.Part == f.Part })
}

// When says when a flaw shows: by its condition, by words, or by a condition and words that qualify it.
func (f Flaw) When() (condition, words string) {
	switch {
	case f.Everywhere && f.Precision >= 0.9:
		return "", "in nearly every step"
	case f.Condition == Always:
		return "", "no short condition tells these steps from the others"
	case min(f.Precision, f.Recall) < 0.95:
		return f.Condition, fmt.Sprintf("(roughly: %.0f%% of such steps seen fail, which is %.0f%% of these failures)",
			100*f.Precision, 100*f.Recall)
	}
	return f.Condition, ""
}
