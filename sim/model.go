// Package sim is the one contract between the engines that run a world or a model and everything
// that measures them. A transition is a pure function, applied to a [Batch] of lanes:
//
//	step(observation, hidden state, action, noise) -> the next of both, reward, terminated, truncated
//
// Implement [Model] to audit dynamics written in Go. The other interfaces are optional offers.
package sim

import (
	"context"
	"errors"
)

// A Model predicts transitions. It is safe for concurrent use, and takes any random draws from
// [Batch.Noise], which it says through [Traits.Draws].
type Model interface {
	// Step reads the inputs of b and overwrites all its outputs. A transition that fails is
	// recorded in b.Fault; the error is for a failure to run at all, such as [ErrTimeout].
	Step(ctx context.Context, b *Batch) error
}

// ErrTimeout means that a model did not answer in time, which does not make it wrong.
var ErrTimeout = errors.New("timed out")

// ErrNotFinite is the fault of a transition that gave NaN or infinity.
var ErrNotFinite = errors.New("the result is not finite")

// A State is an observation, and what lies behind it. A model under test reads only the observation.
type State struct {
	X []float64 // the observation
	// Handle restores the simulator that made it. It is immutable.
	Handle any
	// Hidden holds the world's other variables, as [Spec.Hidden] lists them.
	Hidden []float64
	// Noise is the key to the draws of the step from here, and so of all that follow.
	Noise Noise
}

// A Foreseer is a world that steps faster when it is told what is to come, as one in another process does.
type Foreseer interface {
	// Foresee is told each lane's next actions, by step and then component. It may replace the
	// lanes' handles with equivalent ones, and changes no result.
	Foresee(ctx context.Context, b *Batch, actions [][]float64) error
}
