package results

import "fmt"

// Chance is the part of a gate that compares distributions, for a model that draws random numbers.
type Chance struct {
	// FalseAlarm bounds the chance that the whole gate fails a model with the world's distribution.
	FalseAlarm float64 `json:"false_alarm"`
	// Listed counts the transitions whose outcomes were listed on both sides, and compared exactly.
	Listed int `json:"listed"`
	// Ranked counts those whose real outcome was ranked among the model's. Once single transitions
	// have failed, ranks show only the differences that those do not account for.
	Ranked      int          `json:"ranked"`
	Differences []Difference `json:"differences"`
	// Margin is nil unless the ranks show no difference.
	Margin *Margin `json:"margin,omitempty"`
}

// A Margin says roughly how large a difference must be for ranks to catch it 19 times in 20, if it
// holds throughout. One that is confined to some of the steps must be larger.
type Margin struct {
	Odds   float64 `json:"odds"`   // in the probability of an outcome
	Mean   float64 `json:"mean"`   // in standard deviations of the noise
	Spread float64 `json:"spread"` // as a share of the standard deviation
}

func (m *Margin) String() string {
	const text = "odds off by %.2g, a mean off by %.2g standard deviations or a spread off by %.3g%% could still hide, " +
		"and more in a small region"
	return fmt.Sprintf(text, m.Odds, m.Mean, 100*m.Spread)
}

// An Aspect is a way in which two distributions differ.
type Aspect string

// The aspects.
const (
	AspectOdds        Aspect = "odds" // of outcomes that are few
	AspectMean        Aspect = "mean"
	AspectSpread      Aspect = "spread"
	AspectShape       Aspect = "shape" // the skew or the tails
	AspectCorrelation Aspect = "correlation"
	AspectOutliers    Aspect = "outliers" // real outcomes that the model next to never gives
)

// A Difference is one between the model's distribution and the world's.
type Difference struct {
	Aspect Aspect `json:"aspect"`
	// Columns count the components of the next state, then the reward, then the termination. A
	// correlation has two, and outliers or the odds of a whole outcome have none.
	Columns []int `json:"columns"`
	// Region is where it is plainest. Without bounds, that is everywhere.
	Region []Bound `json:"region"`
	Steps  int     `json:"steps"` // that were compared there
	// Bias is the model's mean less the world's. It and the three that follow are estimates, for the
	// first column in the region.
	Bias        float64 `json:"bias"`
	ModelMean   float64 `json:"model_mean"`
	WorldSpread float64 `json:"world_spread"`
	ModelSpread float64 `json:"model_spread"`
	Example     Case    `json:"example"`
}

// A Bound holds where an input is at least Low and at most High. Inputs count the components of the
// state, and then those of the action.
type Bound struct {
	Input int      `json:"input"`
	Low   *float64 `json:"low"`
	High  *float64 `json:"high"`
}

// Odds are the chances of one outcome: exact where they were listed, and otherwise estimated to two digits.
type Odds struct {
	Outcome Outcome `json:"outcome"`
	World   float64 `json:"world"`
	Model   float64 `json:"model"`
}
