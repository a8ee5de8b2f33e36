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
)

// A Point is a state and an action. The world's hidden variables, if any, end the state.
type Point struct {
	State  []float64 `json:"state"`
	Action []float64 `json:"action"`
}

// A Verification says whether a certificate holds. Unless it is Valid, the rest is only what was claimed.
type Verification struct {
	Valid    bool     `json:"valid"`
	Reason   string   `json:"reason,omitempty"` // why it is not valid
	Equality Equality `json:"equality"`
	Ties     bool     `json:"ties,omitempty"` // the proof sets some aside
	// Tolerance and Unrounded are those of a proof within a tolerance.
	Tolerance sim.Tolerance `json:"tolerance,omitzero"`
	Unrounded bool          `json:"unrounded,omitempty"`
	// Compiled means that the world is a Gymnasium environment, and the proof is about its compiled form.
	Compiled bool     `json:"compiled_environment,omitempty"`
	Steps    int      `json:"steps"`
	Clauses  []string `json:"clauses,omitempty"`
	States   int      `json:"states,omitempty"` // how many the invariant lists
	Beyond   *Point   `json:"beyond,omitempty"`
	World    Identity `json:"world"`
	Model    Identity `json:"model"`
	Work     int      `json:"work"` // of the check, in visits to a node
}

// An Identity says which file a certificate is about.
type Identity struct {
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
}
