// Package shape says what kind of region a model treats specially, by its behaviour on a grid.
package shape

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/sim"
)

// A Slice is a grid of states: two components vary, and the others stay as in Rest.
type Slice struct {
	Axes   [2]int
	Window [2]sim.Range
	Size   [2]int // points along each axis, the ends included
	Rest   []float64
}

// At returns coordinate k of point i. Points run along the first axis first.
func (s Slice) At(i, k int) float64 {
	index := [2]int{i % s.Size[0], i / s.Size[0]}[k]
	return s.Window[k].Low + (s.Window[k].High-s.Window[k].Low)*float64(index)/float64(s.Size[k]-1)
}

// Batch returns the grid as lanes that all take one action.
func (s Slice) Batch(spec sim.Spec, action []float64) *sim.Batch {
	b := spec.NewBatch(s.Size[0] * s.Size[1])
	for i := range b.N {
		b.State.SetRow(i, s.Rest)
		b.Action.SetRow(i, action)
		for k, j := range s.Axes {
			b.State[j][i] = s.At(i, k)
			if spec.State.Kinds[j] == sim.Integer {
				b.State[j][i] = math.Round(b.State[j][i])
			}
		}
	}
	return b
}

// AtRest returns the middle of a world's start states.
func AtRest(spec sim.Spec) []float64 {
	state := make([]float64, spec.State.Size())
	for j, start := range spec.Start {
		state[j] = start.Middle()
	}
	return state
}

// Nudge returns an action that is neither neutral nor extreme, so that a free mover moves.
func Nudge(spec sim.Spec) []float64 {
	action := make([]float64, len(spec.Actions))
	for j, r := range spec.Actions {
		action[j] = r.Middle() + float64(0.3*r.Radius())
		if spec.Action.Kinds[j] == sim.Integer {
			action[j] = math.Ceil(action[j])
		}
	}
	return action
}

// deviation is how far from the plain dynamics a state must be to count as treated specially.
var deviation = sim.Tolerance{Abs: []float64{1e-6}}

// Special steps m on b, and marks where it leaves the plain dynamics. Without those to compare
// with, it marks where the position does not move. It also reports whether m crashed anywhere.
func Special(ctx context.Context, spec sim.Spec, m, plain sim.Model, b *sim.Batch) (marks []bool, crashed bool, err error) {
	if sim.TraitsOf(m).Opaque || sim.TraitsOf(plain).Opaque {
		return nil, false, errors.New("dynamics with hidden state cannot be stepped from a grid of states")
	}
	expected, components := b.State, spec.Position
	if plain != nil {
		twin := spec.NewBatch(b.N)
		twin.Ask(b)
		if err := plain.Step(ctx, twin); err != nil {
			return nil, false, err
		}
		expected, components = twin.Next, lists.Range(0, len(twin.Next))
	}
	if err := m.Step(ctx, b); err != nil {
		return nil, false, err
	}
	marks = make([]bool, b.N)
	for i := range marks {
		if b.Crash(i) != nil {
			crashed = true
			continue
		}
		differs := func(j int) bool { return !deviation.Accepts(j, expected[j][i], b.Next[j][i]) }
		marks[i] = slices.ContainsFunc(components, differs) == (plain != nil)
	}
	return marks, crashed, nil
}
