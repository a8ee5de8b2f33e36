package results

// A Repair says what became of a model.
type Repair struct {
	// Passed means that Text passed a gate, a search and planned play that no fit had seen.
	Passed  bool   `json:"passed"`
	Changed bool   `json:"changed"`
	Text    string `json:"-"`                // the model as it was, unless it passed
	Reason  string `json:"reason,omitempty"` // why it did not pass
	// Counterexample is a transition that could not be explained.
	Counterexample *Case `json:"counterexample,omitempty"`

	Edits []Edit `json:"edits"` // to the model's own code, by its line numbers before the repair
	Rules []Rule `json:"rules"` // that were added
	// Unseen says what is a free choice, when a rule of the model's own was moved and none added.
	Unseen string `json:"unseen,omitempty"`

	Gate     *Gate  `json:"gate,omitempty"` // the one that Text passed
	GateSeed uint64 `json:"gate_seed"`
	Rounds   int    `json:"rounds"`          // versions that were put to the test
	Pins     int    `json:"boundary_points"` // found by bisection
}

// A Rule describes something that the world does and the model did not.
type Rule struct {
	Effect    string   `json:"effect"`    // such as "freeze" or "clamp"
	Changes   string   `json:"changes"`   // the effect in words
	Shapes    []string `json:"shapes"`    // that bound the region
	Condition string   `json:"condition"` // Python, over the state that the model would have given
	Unseen    string   `json:"unseen"`    // which side was never seen
}

// An Edit is one change to a model's own code.
type Edit struct {
	Line int    `json:"line"`
	What string `json:"what"`
	Text string `json:"-"` // in a diagnosis, the model's source after it
}
