package sim

import "context"

// A World is the truth: a model, and the rules of an episode in it.
type World struct {
	Model
	Spec
}

// A Resetter is a world that draws its own start states, in place of [Spec.Start].
type Resetter interface {
	Reset(ctx context.Context, seeds []uint64) ([]State, error)
}

// A Spec describes the episodes of a world.
type Spec struct {
	Signature
	Horizon  int       // steps in an episode
	Actions  []Range   // per component; an Integer component takes the whole numbers in its range
	Start    []Start   // per component; nil under a Resetter
	Names    []string  // per state component; optional
	About    string    // what a Gymnasium environment says of itself: its id, spaces and documentation
	Position []int     // the state components to draw, fence and sense; optional
	Landmark *Landmark // optional

	// Hidden lists the variables that the world keeps from step to step and does not show.
	Hidden []Variable
	// Truncates means that the world ends with its horizon, so nothing may look past that.
	Truncates bool
	// Rounding sets the default tolerance, and which errors rounding excuses.
	Rounding Rounding
	// Lister, if not nil, says which actions are legal. [World.Complete] takes it from the world's traits.
	Lister Lister
}

// A Variable is one number of a world's hidden state.
type Variable struct {
	Name  string
	Kind  Kind
	Start float64 // unless the world is a [Resetter]
}

// NewBatch returns a batch of n lanes for this world and its models.
func (s Spec) NewBatch(n int) *Batch {
	return newBatch(n, s.State.Size(), s.Action.Size(), len(s.Hidden))
}

// Idle returns the action that is nearest to doing nothing.
func (s Spec) Idle() (action []float64) {
	for _, r := range s.Actions {
		action = append(action, min(max(0, r.Low), r.High))
	}
	return action
}

// A Landmark is a ring in the plane of the first two position components. The class of a model's
// region, such as arc or disc, is measured around it.
type Landmark struct{ X, Y, Inner, Outer float64 }

// NewBatch returns a batch of n lanes with no hidden state, which is all that a model needs.
func (s Signature) NewBatch(n int) *Batch { return NewBatch(n, s.State.Size(), s.Action.Size()) }

// A Range holds the numbers from Low to High, both included.
type Range struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Middle returns the number halfway between the ends.
func (r Range) Middle() float64 { return float64(r.Low/2) + float64(r.High/2) }

// Radius returns half the width, which unlike the width cannot overflow.
func (r Range) Radius() float64 { return float64(r.High/2) - float64(r.Low/2) }

// A Start says how one state component begins.
type Start struct {
	Range
	Fixed bool // it is Low, and takes nothing from the random stream
}

// A Signature says in what shape a Python model is handed states and actions.
type Signature struct {
	State, Action Layout
	// ArraysAreScalars means that the NumPy in use is known to take an array of one element for a
	// number, as in float(action). Newer versions refuse that.
	ArraysAreScalars bool `json:",omitempty"`
	// Choices is 0 unless only some actions are legal. An action is then one whole number below it.
	Choices int
	// Players are those of a game, one or two, as its returns name them.
	Players []any
}
