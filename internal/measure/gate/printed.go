package gate

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/data/logs"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// beyondPrinting returns the failures that the rounding of a printed log cannot explain.
//
// The true state and action lie in a small box around the printed ones. Each logged output must lie
// in the range that the model gives over that box, give or take its own rounding. The box is small,
// so that range is the sum of the changes along each axis, but for thresholds.
func (g *logGate) beyondPrinting(ctx context.Context, b *logs.Block, got *sim.Batch, found []failure) ([]failure, error) {
	lanes := lists.Map(found, func(f failure) int { return f.lane })
	box := newPrintedBox(g.log, b, got, lanes)
	if err := box.explore(ctx, g.model); err != nil {
		return nil, err
	}
	for i, f := range found {
		if f.kind != results.Crash {
			found[i].kind = box.remains(i, f.kind, g.Tolerance)
		}
	}
	return slices.DeleteFunc(found, func(f failure) bool { return f.kind == "" }), nil
}

// A printedBox holds, for some lanes of a block, what a model does around the printed inputs.
// Inputs are the state and then the action; outputs are the next state and then the reward.
type printedBox struct {
	log       *logs.Log
	block     *logs.Block
	got       *sim.Batch
	lanes     []int
	probe     *sim.Batch
	centre    sim.Columns // by input
	radius    sim.Columns
	low, high sim.Columns // by output, relative to the model's answer at the centre
	flips     []bool      // the termination changes within the box
}

func inputs(b *sim.Batch) sim.Columns  { return slices.Concat(b.State, b.Action) }
func outputs(b *sim.Batch) sim.Columns { return append(slices.Clone(b.Next), b.Reward) }

func newPrintedBox(log *logs.Log, b *logs.Block, got *sim.Batch, lanes []int) *printedBox {
	n, printed := len(lanes), inputs(b.Batch)
	box := &printedBox{
		log: log, block: b, got: got, lanes: lanes, probe: log.Signature.NewBatch(n),
		centre: sim.NewColumns(len(printed), n), radius: sim.NewColumns(len(printed), n),
		low: sim.NewColumns(len(b.Next)+1, n), high: sim.NewColumns(len(b.Next)+1, n),
		flips: make([]bool, n),
	}
	for j, column := range printed {
		for i, lane := range lanes {
			box.centre[j][i] = column[lane]
			box.radius[j][i] = log.Radius(j, column[lane])
		}
	}
	return box
}

// explore widens the ranges: by the sum of what each axis does alone, and then by some corners,
// which meet thresholds that no single axis crosses.
func (box *printedBox) explore(ctx context.Context, model sim.Model) error {
	const corners = 16
	n, size := len(box.lanes), len(box.centre)
	for axis := range size {
		if !slices.ContainsFunc(box.radius[axis], func(r float64) bool { return r > 0 }) {
			continue
		}
		low, high := sim.NewColumns(len(box.low), n), sim.NewColumns(len(box.low), n)
		for _, sign := range []float64{-1, 1} {
			direction := make([]float64, size)
			direction[axis] = sign
			if err := box.try(ctx, model, direction, low, high); err != nil {
				return err
			}
		}
		for j := range low {
			for i := range n {
				box.low[j][i] += low[j][i]
				box.high[j][i] += high[j][i]
			}
		}
	}
	signs := rand.NewPCG(0, 0)
	for corner := range min(corners, 1<<min(size, corners)) {
		direction := make([]float64, size)
		for j := range direction {
			bit := uint64(corner) >> j
			if 1<<min(j, corners) >= corners {
				bit = signs.Uint64()
			}
			direction[j] = float64(bit&1)*2 - 1
		}
		if err := box.try(ctx, model, direction, box.low, box.high); err != nil {
			return err
		}
	}
	return nil
}

// try steps the model from the edge of the box in one direction, and widens low and high to hold
// the change of each output.
func (box *printedBox) try(ctx context.Context, model sim.Model, direction []float64, low, high sim.Columns) error {
	for j, column := range inputs(box.probe) {
		for i := range column {
			column[i] = box.centre[j][i] + float64(direction[j]*box.radius[j][i])
		}
	}
	if err := model.Step(ctx, box.probe); err != nil {
		return err
	}
	there, here := outputs(box.probe), outputs(box.got)
	for i, lane := range box.lanes {
		if box.probe.Crash(i) != nil {
			continue
		}
		box.flips[i] = box.flips[i] || box.probe.Done[i] != box.got.Done[lane]
		for j := range there {
			change := there[j][i] - here[j][lane]
			low[j][i] = min(low[j][i], change)
			high[j][i] = max(high[j][i], change)
		}
	}
	return nil
}

// remains returns the kind of error that is left of one, or none if the box explains the outcome.
func (box *printedBox) remains(i int, kind results.Kind, tolerance sim.Tolerance) results.Kind {
	b, lane := box.block, box.lanes[i]
	within := func(j, logged int, want, got float64) bool {
		radius := box.log.Radius(logged, want)
		nearest := math.Min(math.Max(want, got+box.low[j][i]-radius), got+box.high[j][i]+radius)
		return tolerance.Accepts(j, want, nearest)
	}
	for j := range b.Next {
		if !within(j, j, b.Next[j][lane], box.got.Next[j][lane]) {
			return kind
		}
	}
	switch {
	case !within(len(b.Next), len(box.centre), b.Reward[lane], box.got.Reward[lane]):
		return results.Reward
	case b.Done[lane] != box.got.Done[lane] && !box.flips[i]:
		return results.Termination
	}
	return ""
}
