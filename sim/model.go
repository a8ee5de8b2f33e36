// Package sim is the one interface between the engines that run a model and everything that
// measures it: step a batch of states, stored by component.
//
// Implement [Model] to audit dynamics written in Go. The other interfaces are optional offers.
package sim

import (
	"context"
	"errors"
	"math"
	"time"
)

// A Model predicts transitions. It is deterministic, and safe for concurrent use.
type Model interface {
	// Step reads the inputs of b and overwrites all its outputs. A transition that fails is
	// recorded in b.Fault; the error is for a failure to run at all, such as [ErrTimeout].
	Step(ctx context.Context, b *Batch) error
}

// ErrTimeout means that a model did not answer in time, which does not make it wrong.
var ErrTimeout = errors.New("timed out")

// ErrNotFinite is the fault of a transition that gave NaN or infinity.
var ErrNotFinite = errors.New("the result is not finite")

// A Slow model costs far more per step than compiled code, so default budgets shrink for it.
type Slow interface {
	// StepCost is a nominal figure, the same from run to run.
	StepCost() time.Duration
}

// StepCost returns the nominal cost of one step of m on one core.
func StepCost(m Model) time.Duration {
	if slow, ok := m.(Slow); ok {
		return slow.StepCost()
	}
	return 10 * time.Nanosecond
}

// A State is what a model sees and, in a simulator, what lies behind it.
type State struct {
	X []float64
	// Handle restores the simulator that made it. It is immutable, and other models ignore it.
	Handle any
}

// A Batch holds N independent transitions, called lanes.
type Batch struct {
	N int

	// Inputs.
	State, Action Columns
	Handle        []any

	// Outputs. The others mean nothing in a lane that has a Fault.
	Next       Columns
	NextHandle []any // only a simulator writes it
	Reward     []float64
	Done       []bool  // the episode terminated; a time limit does not count
	Fault      []error // an exception, or a result of the wrong shape
}

// NewBatch returns a batch of n lanes for states and actions with so many components.
func NewBatch(n, stateSize, actionSize int) *Batch {
	return &Batch{
		N:     n,
		State: NewColumns(stateSize, n), Action: NewColumns(actionSize, n), Handle: make([]any, n),
		Next: NewColumns(stateSize, n), NextHandle: make([]any, n),
		Reward: make([]float64, n), Done: make([]bool, n), Fault: make([]error, n),
	}
}

// Ask gives b the inputs of other, sharing their memory.
func (b *Batch) Ask(other *Batch) {
	copy(b.State, other.State)
	copy(b.Action, other.Action)
	b.Handle = other.Handle
	b.Resize(other.N)
}

// Resize sets the number of lanes, up to the number that b was made with.
func (b *Batch) Resize(n int) {
	b.N = n
	b.State.Resize(n)
	b.Action.Resize(n)
	b.Next.Resize(n)
	b.Handle, b.NextHandle = b.Handle[:n], b.NextHandle[:n]
	b.Reward, b.Done, b.Fault = b.Reward[:n], b.Done[:n], b.Fault[:n]
}

// Advance makes the next states the current ones, by exchanging their buffers.
func (b *Batch) Advance() {
	b.State, b.Next = b.Next, b.State
	b.Handle, b.NextHandle = b.NextHandle, b.Handle
}

// SetState puts s in a lane.
func (b *Batch) SetState(lane int, s State) {
	b.State.SetRow(lane, s.X)
	b.Handle[lane] = s.Handle
}

// NextState returns a copy of the state that a lane arrived in.
func (b *Batch) NextState(lane int) State { return State{b.Next.Row(lane), b.NextHandle[lane]} }

// Crash returns the lane's fault, or [ErrNotFinite], or nil when its outputs are usable.
func (b *Batch) Crash(lane int) error {
	if b.Fault[lane] != nil {
		return b.Fault[lane]
	}
	poison := b.Reward[lane] - b.Reward[lane] // NaN exactly when the value is not finite
	for _, column := range b.Next {
		poison += column[lane] - column[lane]
	}
	if math.IsNaN(poison) {
		return ErrNotFinite
	}
	return nil
}

// Columns stores vectors by component: c[j][i] is component j of lane i.
type Columns [][]float64

// NewColumns returns zeros for n lanes of so many components.
func NewColumns(components, n int) Columns {
	c, flat := make(Columns, components), make([]float64, components*n)
	for j := range c {
		c[j] = flat[j*n : (j+1)*n : (j+1)*n]
	}
	return c
}

// Resize sets the number of lanes, within the capacity.
func (c Columns) Resize(n int) {
	for j := range c {
		c[j] = c[j][:n]
	}
}

// Row returns a copy of one lane's vector.
func (c Columns) Row(lane int) []float64 {
	row := make([]float64, len(c))
	for j := range c {
		row[j] = c[j][lane]
	}
	return row
}

// SetRow writes one lane's vector.
func (c Columns) SetRow(lane int, row []float64) {
	for j := range c {
		c[j][lane] = row[j]
	}
}
