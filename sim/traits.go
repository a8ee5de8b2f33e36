package sim

import "time"

// Traits are all that the rest of ringfence asks about an engine.
type Traits struct {
	Engine string // such as "native", "portable" or "cpython"; empty for dynamics written in Go
	// StepCost is the nominal time of one step on one core. It sizes the default budgets, so it
	// must be the same from run to run.
	StepCost time.Duration
	// RestoreCost is what a step costs on top of that when it is not part of an imagined rollout.
	RestoreCost time.Duration
	// Opaque means that it steps only from states that it has been in, and not from any observation.
	Opaque bool
	// Draws means that an outcome may depend on [Batch.Noise].
	Draws bool
	// Lister is set if it says which actions are legal.
	Lister Lister
	// Searcher is set if it runs tree search by itself.
	Searcher Searcher
	// Graph is the compiled program that it runs, or nil.
	Graph Graph
	// Batcher is set if large batches are much cheaper for it, step for step. Its rounding may then vary
	// with the batch, so what shares one must not depend on the number of workers.
	Batcher Batcher
	// Bounder is set if it may be able to bound scores much faster than it can compute them.
	Bounder Bounder
	// Float32 means that it answers in that type, which widens the default tolerance.
	Float32 bool
	// Original, if not nil, is the slow simulator that the graph was compiled from. It takes the
	// same states, and is the judge of a witness.
	Original Model
}

// A Graph is a compiled program. Only ringfence's own engines have one.
type Graph interface {
	// Operations returns how many operations one step takes.
	Operations() int
}

// An Engine is a model that states its traits.
type Engine interface {
	Model
	Traits() Traits
}

// A Slow model states only its cost; see [Traits].
type Slow interface {
	StepCost() time.Duration
}

// LeastStepCost is the nominal cost of compiled dynamics of the usual size.
const LeastStepCost = 10 * time.Nanosecond

// TraitsOf returns the traits of m. A model that states none is taken to be fast and, if it draws
// its own starts, to keep handles in them.
func TraitsOf(m Model) Traits {
	if engine, ok := m.(Engine); ok {
		return engine.Traits()
	}
	t := Traits{StepCost: LeastStepCost}
	if slow, ok := m.(Slow); ok {
		t.StepCost = slow.StepCost()
	}
	_, t.Opaque = m.(Resetter)
	t.Lister, _ = m.(Lister)
	return t
}

// StepCost returns the nominal cost of one step of m on one core.
func StepCost(m Model) time.Duration { return TraitsOf(m).StepCost }
