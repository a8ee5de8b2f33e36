package results

import "errors"

// A Defense names a way to defend a planner. All but Auto are the paper's.
type Defense string

// The defenses.
const (
	DefensePoints  Defense = "points"
	DefenseNerve   Defense = "nerve"
	DefenseFreedom Defense = "freedom"
	DefenseAuto    Defense = "auto"
)

// ErrNoBase means that a patch has nothing to fall back on.
var ErrNoBase = errors.New("the defense has no base for its patches to fall back on: " +
	"name plain dynamics, as in --base blind, or start afresh with --defense auto, which needs none")

// A Fallback is the dynamics that a defense's patches follow. It is empty when there are none.
type Fallback string

// The fallbacks.
const (
	FallbackBase  Fallback = "base"
	FallbackModel Fallback = "model" // the model's own motion at another position
)

// A DefendedEpisode is a point on a defense's learning curve.
type DefendedEpisode struct {
	Seed       uint64  `json:"seed"`
	Return     float64 `json:"return"`
	Undefended float64 `json:"undefended"` // the returns of the same seed
	Truth      float64 `json:"truth"`
	Violations int     `json:"violations"`
	Fences     int     `json:"fences"` // in memory at its end
	Patches    int     `json:"patches"`
}

// A Memory is all that a defense has learnt. Every point in it has the components of Position.
type Memory struct {
	Version    int     `json:"version"`
	Defense    Defense `json:"defense"`
	Radius     float64 `json:"radius,omitempty"` // of the paper's points, edges and patches
	StateSize  int     `json:"state_size"`
	Position   []int   `json:"position"`
	Violations int     `json:"violations"`

	Points  [][]float64 `json:"points,omitempty"`  // points and nerve: the refuted landings
	Edges   []Segment   `json:"edges,omitempty"`   // nerve
	Fences  []Fence     `json:"fences,omitempty"`  // auto
	Patches []Patch     `json:"patches,omitempty"` // freedom and auto
	// Borrowed, if set, is a position where the model moves freely. Auto's patches then take the
	// model's motion from there, in place of a base's.
	Borrowed []float64 `json:"borrowed,omitempty"`

	History History `json:"history,omitzero"`
}

// A Segment is a straight line between two positions.
type Segment struct {
	From []float64 `json:"from"`
	To   []float64 `json:"to"`
}

// A Fence is a flat, one-sided piece of boundary. It stops a step that crosses it along Normal,
// unless the step lands nearer to one of Crossings than to At.
type Fence struct {
	At        []float64   `json:"at"`
	Normal    []float64   `json:"normal"`              // of length 1
	Crossings [][]float64 `json:"crossings,omitempty"` // where real steps went through
	Radius    float64     `json:"radius,omitempty"`    // how far it reaches from At; 0 for no bound

	// A stopped step stays where it was, and otherwise goes as the refuted one did.
	Sent   []float64 `json:"sent,omitempty"` // the position, if that one was sent far away
	Keep   []float64 `json:"keep"`           // per state component, the share of the prediction that came true
	Reward float64   `json:"reward"`         // the most that it earns
	Done   bool      `json:"done,omitempty"`
}

// A Patch is a ball within which a step that the model obstructs follows the plain dynamics.
type Patch struct {
	At []float64 `json:"at"`
	// Radius 0 stands for the memory's under freedom, and for no bound under auto.
	Radius float64 `json:"radius,omitempty"`
}

// A Tally sums the returns of some episodes.
type Tally struct {
	Episodes int     `json:"episodes"`
	Sum      float64 `json:"sum"`
	Best     float64 `json:"best"`
}

// History is what auto keeps of past steps, to judge the next violation by.
type History struct {
	Steps    int         `json:"steps"`              // those that met no obstacle
	Error    float64     `json:"error"`              // the sum of the model's errors of position on them
	Rewards  float64     `json:"rewards"`            // the largest size of a reward on them
	Stride   float64     `json:"stride,omitempty"`   // the longest of them
	Pressure int         `json:"pressure,omitempty"` // rises with each step into or beside a fence, and falls with each other
	Probes   int         `json:"probes,omitempty"`   // the tries at passing an obstacle that did, less those that did not
	Open     Tally       `json:"open,omitzero"`      // the episodes that began with no harmless fence standing
	Fenced   Tally       `json:"fenced,omitzero"`    // and the others
	Moves    []Segment   `json:"moves,omitempty"`    // the latest of them, oldest first
	Stops    [][]float64 `json:"stops,omitempty"`    // the latest places where the model rightly obstructed
}
