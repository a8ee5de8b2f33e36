package sim

import "context"

// The machine epsilons of the types that are narrower than float64.
const (
	Epsilon32 = 0x1p-23
	Epsilon16 = 0x1p-10
)

// Rounding is what is known of how a world rounds. Every field is optional.
type Rounding struct {
	// Epsilon holds, for each state component and then the reward, the machine epsilon of the
	// narrow type that the world rounds it to, or 0. By default it follows [Layout.Kinds].
	Epsilon []float64
	// Tolerance is the default for this world, in place of [DefaultTolerance].
	Tolerance Tolerance
	Unrounder Unrounder
}

// An Unrounder is a world that knows the numbers behind its rounded observations. A model that is
// right when it is given those is not blamed for what it could not see.
type Unrounder interface {
	// Unround returns each state's observation as it was before rounding. A component is NaN
	// where that is unknown, or where the world goes on to compute in the narrow type.
	Unround(ctx context.Context, states []State) ([][]float64, error)
}

// Epsilon returns [Rounding.Epsilon] of component j.
func (s *Spec) Epsilon(j int) float64 {
	switch {
	case s.Rounding.Epsilon != nil:
		return s.Rounding.Epsilon[j]
	case j < s.State.Size() && s.State.Kinds[j] == Float32:
		return Epsilon32
	}
	return 0
}

// DefaultTolerance returns the tolerance that applies to this world unless another is given.
func (s *Spec) DefaultTolerance() Tolerance {
	if len(s.Rounding.Tolerance.Abs) > 0 {
		return s.Rounding.Tolerance
	}
	return DefaultTolerance(s.State)
}
