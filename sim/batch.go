package sim

import "math"

// A Batch holds N independent transitions, called lanes.
type Batch struct {
	N int

	// Inputs. State is the observation; see [State] for Hidden, Handle and Noise.
	State, Action Columns
	Hidden        Columns
	Handle        []any
	Noise         []Noise
	// Draws, if not nil, sets the draws of a compiled program outright, in its own order. Where one is
	// NaN, it comes from Noise as usual. [Batch.Ask] does not pass them on.
	Draws Columns

	// Outputs. The others mean nothing in a lane that has a Fault.
	Next   Columns
	Reward []float64
	Done   []bool  // the episode terminated; a time limit does not count
	Fault  []error // an exception, or a result of the wrong shape

	// SecondReward is the second player's in a game for two, where Reward is the first's.
	SecondReward []float64
	// Legal is the output of a [Lister], about the states that the lanes step from.
	Legal Listing

	// Outputs that only a world writes.
	NextHidden Columns
	NextHandle []any
	Truncated  []bool // the world cut the episode short, and must not be stepped on from there
}

// NewBatch returns a batch of n lanes for states and actions with so many components.
func NewBatch(n, stateSize, actionSize int) *Batch { return newBatch(n, stateSize, actionSize, 0) }

func newBatch(n, stateSize, actionSize, hiddenSize int) *Batch {
	return &Batch{
		N:          n,
		State:      NewColumns(stateSize, n),
		Action:     NewColumns(actionSize, n),
		Hidden:     NewColumns(hiddenSize, n),
		Handle:     make([]any, n),
		Noise:      make([]Noise, n),
		Next:       NewColumns(stateSize, n),
		Reward:     make([]float64, n),
		Done:       make([]bool, n),
		Fault:      make([]error, n),
		NextHidden: NewColumns(hiddenSize, n),
		NextHandle: make([]any, n),
		Truncated:  make([]bool, n),

		SecondReward: make([]float64, n),
	}
}

// Ask gives b the inputs of other, sharing their memory.
func (b *Batch) Ask(other *Batch) {
	copy(b.State, other.State)
	copy(b.Action, other.Action)
	copy(b.Hidden, other.Hidden)
	b.Handle, b.Noise = other.Handle, other.Noise
	b.Resize(other.N)
}

// Resize sets the number of lanes, up to the number that b was made with.
func (b *Batch) Resize(n int) {
	b.N = n
	for _, columns := range []Columns{b.State, b.Action, b.Hidden, b.Next, b.NextHidden} {
		columns.Resize(n)
	}
	b.Handle, b.NextHandle = b.Handle[:n], b.NextHandle[:n]
	b.Done, b.Truncated, b.SecondReward = b.Done[:n], b.Truncated[:n], b.SecondReward[:n]
	b.Noise, b.Reward, b.Fault = b.Noise[:n], b.Reward[:n], b.Fault[:n]
}

// Advance makes the next states the current ones, by exchanging their buffers, and moves the noise on.
func (b *Batch) Advance() {
	b.State, b.Next = b.Next, b.State
	b.Hidden, b.NextHidden = b.NextHidden, b.Hidden
	b.Handle, b.NextHandle = b.NextHandle, b.Handle
	keys := b.Noise
	for lane, key := range keys {
		keys[lane] = key.After(1)
	}
}

// SetState puts s in a lane.
func (b *Batch) SetState(lane int, s State) {
	b.State.SetRow(lane, s.X)
	b.Hidden.SetRow(lane, s.Hidden)
	b.Handle[lane], b.Noise[lane] = s.Handle, s.Noise
}

// CopyState puts the state of a lane of other, which may be b itself, in a lane of b.
func (b *Batch) CopyState(lane int, other *Batch, from int) {
	for j, column := range b.State {
		column[lane] = other.State[j][from]
	}
	for j, column := range b.Hidden {
		column[lane] = other.Hidden[j][from]
	}
	b.Handle[lane], b.Noise[lane] = other.Handle[from], other.Noise[from]
}

// CopyInputs is [Batch.CopyState], with the action too.
func (b *Batch) CopyInputs(lane int, other *Batch, from int) {
	b.CopyState(lane, other, from)
	for j, column := range b.Action {
		column[lane] = other.Action[j][from]
	}
}

// Pick returns a new batch with some lanes of b: their inputs, and the outcomes that a model is held to.
func (b *Batch) Pick(lanes []int) *Batch {
	picked := newBatch(len(lanes), len(b.State), len(b.Action), len(b.Hidden))
	for i, lane := range lanes {
		picked.CopyInputs(i, b, lane)
		picked.Next.SetRow(i, b.Next.Row(lane))
		picked.Reward[i], picked.Done[i] = b.Reward[lane], b.Done[lane]
	}
	return picked
}

// StateOf returns a copy of the state that a lane steps from.
func (b *Batch) StateOf(lane int) State {
	return State{X: b.State.Row(lane), Hidden: b.Hidden.Row(lane), Handle: b.Handle[lane], Noise: b.Noise[lane]}
}

// NextState returns a copy of the state that a lane arrived in.
func (b *Batch) NextState(lane int) State {
	noise := b.Noise[lane].After(1)
	return State{X: b.Next.Row(lane), Hidden: b.NextHidden.Row(lane), Handle: b.NextHandle[lane], Noise: noise}
}

// Ended reports whether a lane's episode is over, by termination or by truncation.
func (b *Batch) Ended(lane int) bool { return b.Done[lane] || b.Truncated[lane] }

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
