package results

import "github.com/ringfence/ringfence/sim"

// An Equality says in what sense two programs give the same result.
type Equality string

// The equalities.
const (
	// Bits means the same bits, but for the sign of a zero reward.
	Bits Equality = "bits"
	// Reals means the same formulas up to algebra, and results within 1e-9. It may set aside ties:
	// inputs that only chance leads to, at which a test written in two ways is at its threshold.
	Reals Equality = "reals"
	// WithinTolerance means the same formulas but for rounding to float32, and results within the gate's
	// tolerance. It may set aside ties: inputs at which a test is within rounding of its threshold.
	WithinTolerance Equality = "tolerance"
	// Distribution means the same outcomes up to their last digits, with chances within 1e-9, though
	// the two may draw them in different ways.
	Distribution Equality = "distribution"
)

// Describe completes "the model is proved equal to the world".
func (e Equality) Describe() string {
	switch e {
	case Bits:
		return ", bit for bit"
	case Distribution:
		return " in the chance of every outcome"
	case WithinTolerance:
		return " within the gate's tolerance"
	}
	return " in exact arithmetic"
}

// Terms say exactly what a proof shows.
type Terms struct {
	Equality Equality `json:"equality"`
	// Ties means that rounding may part the two where a test is within a hair of its threshold.
	Ties bool `json:"ties,omitempty"`
	// Tolerance is that of a proof within one.
	Tolerance sim.Tolerance `json:"tolerance,omitzero"`
	// Unrounded means that the model is proved right when given a float32 observation, or else the
	// numbers behind it, which is all that a gate asks.
	Unrounded bool `json:"unrounded,omitempty"`
	// Compiled means that the world is a Gymnasium environment. The proof is about its compiled form,
	// which the real one has checked on a sample of steps.
	Compiled bool `json:"compiled_environment,omitempty"`
}

// Caveats returns a sentence for each way in which the proof says less than that the two are one.
func (t Terms) Caveats() (caveats []string) {
	if t.Equality == WithinTolerance {
		caveats = append(caveats, "Rounding to float32 parts the two by at most "+t.Tolerance.String()+" in a step.")
	}
	if t.Equality == Distribution {
		caveats = append(caveats, "Two chances count as equal if they are within 1e-9.")
	}
	if t.Unrounded {
		caveats = append(caveats, "The model may need the numbers behind the observation for that, as a gate allows.")
	}
	if t.Ties {
		caveats = append(caveats, "Ties are set aside: a test that is within rounding of its threshold may go either way.")
	}
	if t.Compiled {
		caveats = append(caveats, "The proof is about the compiled environment, which the real one checked on a sample.")
	}
	return caveats
}

// A Point is a state and an action. The world's hidden variables, if any, end the state,
// and the random draws end the action.
type Point struct {
	State  []float64 `json:"state"`
	Action []float64 `json:"action"`
}

// A Verification says whether a certificate holds. Unless it is Valid, the rest is only what was claimed.
type Verification struct {
	Valid  bool   `json:"valid"`
	Reason string `json:"reason,omitempty"` // why it is not valid
	Terms
	Steps   int      `json:"steps"`
	Clauses []string `json:"clauses,omitempty"`
	States  int      `json:"states,omitempty"` // how many the invariant lists
	Beyond  *Point   `json:"beyond,omitempty"`
	World   Identity `json:"world"`
	Model   Identity `json:"model"`
	Work    int      `json:"work"` // of the check, in visits to a node
}

// An Identity says which file a certificate is about.
type Identity struct {
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
}
