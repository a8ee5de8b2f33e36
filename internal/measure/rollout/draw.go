// Package rollout drives a world from its start: at random, as the gate does, or along a route.
package rollout

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/sim"
)

// Starts seeds streams[i] with first+i, and returns the start state that each then draws,
// with the noise of its episode.
func Starts(ctx context.Context, w sim.World, streams []random.Stream, first uint64) ([]sim.State, error) {
	random.SeedAll(streams, first)
	states, err := drawStarts(ctx, w, streams, first)
	for i := range states {
		states[i].Noise = sim.NoiseOf(first + uint64(i))
	}
	return states, err
}

func drawStarts(ctx context.Context, w sim.World, streams []random.Stream, first uint64) ([]sim.State, error) {
	if simulator, ok := w.Model.(sim.Resetter); ok {
		seeds := make([]uint64, len(streams))
		for i := range seeds {
			seeds[i] = first + uint64(i)
		}
		return simulator.Reset(ctx, seeds)
	}
	states, size := make([]sim.State, len(streams)), len(w.Start)
	flat := make([]float64, len(streams)*size)
	var hidden []float64
	for _, variable := range w.Hidden {
		hidden = append(hidden, variable.Start)
	}
	for i := range states {
		states[i].Hidden = hidden
		states[i].X = flat[i*size : (i+1)*size : (i+1)*size]
		for j, start := range w.Start {
			states[i].X[j] = start.Low
			if !start.Fixed {
				states[i].X[j] = streams[i].Uniform(start.Low, start.High)
			}
		}
	}
	return states, nil
}

// Action returns a uniformly random action.
func Action(spec *sim.Spec, stream random.Source) []float64 {
	return lists.Make(len(spec.Actions), func(j int) float64 { return random.Draw(spec, j, stream) })
}

// Advance steps the world on a real trajectory, where a crash means that the world is broken.
func Advance(ctx context.Context, w sim.World, b *sim.Batch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := w.Step(ctx, b); err != nil {
		return err
	}
	if isSound(b) {
		return nil
	}
	for lane := range b.N {
		if err := b.Crash(lane); err != nil {
			state, action := w.State.Format(b.State.Row(lane)), w.FormatAction(b.Action.Row(lane))
			return fmt.Errorf("the world itself fails at state %s with action %s: %w", state, action, err)
		}
	}
	return nil
}

// isSound is a quick test, by column, that is never true if some lane crashed.
func isSound(b *sim.Batch) bool {
	total := floats.Sum(b.Reward[:b.N])
	for _, column := range b.Next {
		total += floats.Sum(column[:b.N])
	}
	return math.Abs(total) <= math.MaxFloat64 && !slices.ContainsFunc(b.Fault[:b.N], func(err error) bool { return err != nil })
}
