package results

import "time"

// LLMOptions tune a provider. The zero value asks for the server's own defaults.
type LLMOptions struct {
	BaseURL     string        // in place of the one in the environment
	KeyEnv      string        // the environment variable that holds the key, in place of the usual one
	Temperature *float64      // sent only if set
	MaxTokens   int           // in a reply; sent only if set
	Timeout     time.Duration // for one reply; 30 minutes by default
}

// Guidance is the help that a prompt gives. None of it names a shape.
type Guidance string

// The kinds of guidance.
const (
	DefaultGuidance  Guidance = "default"
	RegionGuidance   Guidance = "region"
	TopologyGuidance Guidance = "topology"
	FlippedGuidance  Guidance = "flipped" // inverts the count of holes on purpose, as a control for experiments
)

// A Stop says why a synthesis ended.
type Stop string

// It ends when a version has no known error, or when something runs out.
const (
	Clean            Stop = "clean"
	OutOfRefinements Stop = "refinements"
	OutOfTokens      Stop = "budget"
	OutOfReplies     Stop = "replay"
)

// A Synthesis is the course of one synthesis.
type Synthesis struct {
	Kept    *Version   `json:"kept"` // the best of the Turns
	Turns   []*Version `json:"turns"`
	Stopped Stop       `json:"stopped"`
	Spent
}

// A Version is one program, and how it fared.
type Version struct {
	Turn     int  `json:"turn"` // 0 for the first reply
	Repaired bool `json:"repaired,omitempty"`
	// Fitted lists the numbers of the turn's reply that were fitted to the data to make this version.
	Fitted []Edit `json:"fitted,omitempty"`
	// Failures counts its wrong transitions in the training gate. It is nil after an Error.
	Failures *int `json:"failures"`
	// Counterexamples counts its errors among those that the searches had found by then.
	Counterexamples int    `json:"counterexamples"`
	Error           string `json:"error,omitempty"` // why it did not load or run, such as a timeout

	Code string `json:"-"`
	Gate Gate   `json:"-"`
}

// Spent says what a conversation has used. Reused replies count as they did at first, so a
// resumed run stops where an unbroken one would.
type Spent struct {
	Tokens   Tokens `json:"tokens"`
	Requests int    `json:"requests"` // made in this run
	Reused   int    `json:"reused"`   // replies taken from the transcript
	Unusable int    `json:"unusable"` // replies that were empty or cut off
	Clipped  int    `json:"clipped"`  // prompts that the server seems to have cut short
}

// Tokens counts what went to a language model and came back.
type Tokens struct {
	Prompt int `json:"prompt"`
	Reply  int `json:"reply"`
	// Estimated means that some were counted here, because the provider gave no count.
	Estimated bool `json:"estimated,omitempty"`
}

// Total returns all the tokens.
func (t Tokens) Total() int { return t.Prompt + t.Reply }

// Add counts other too.
func (t *Tokens) Add(other Tokens) {
	*t = Tokens{t.Prompt + other.Prompt, t.Reply + other.Reply, t.Estimated || other.Estimated}
}
