package alias

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/measure/precision"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

const (
	// margin is how many tolerances apart two outcomes must be. No answer fits both from two on, and
	// the rest is room for what a step makes of the digits that rounding hid.
	margin       = 32
	lanesAtOnce  = 256
	maxConfirmed = 24 // conflicts that are examined, before they are all put down to rounding
)

// firstConflict returns the first pair whose outcomes differ for a reason other than rounding.
func (f *finder) firstConflict(ctx context.Context, all []pair) (*results.Aliasing, error) {
	examined := 0
	for pairs := range slices.Chunk(all, lanesAtOnce) {
		b := f.world.NewBatch(len(pairs))
		for lane, p := range pairs {
			b.SetState(lane, p.twin.state())
			b.Action.SetRow(lane, p.target.path.Actions[p.target.t])
		}
		if err := f.world.Step(ctx, b); err != nil {
			return nil, err
		}
		for lane, p := range pairs {
			if b.Crash(lane) != nil || !f.differs(p.target.outcome(), b, lane) {
				continue
			}
			if examined++; examined > maxConfirmed {
				return nil, nil
			}
			paths := [2]sim.Path{p.target.prefix(1), p.twin.prefix(0)}
			paths[1].Record(b, lane)
			if holds, err := f.confirm(ctx, paths); err != nil {
				return nil, err
			} else if holds {
				return f.describe(paths), nil
			}
		}
	}
	return nil, nil
}

// outcome returns what came of the step from a place.
func (p place) outcome() results.Outcome {
	done := p.path.Done && p.t+1 == len(p.path.Actions)
	return results.Outcome{Next: p.path.Next[p.t].X, Reward: p.path.Rewards[p.t], Done: done}
}

// prefix returns the path up to so many steps past the place, which is safe to extend.
func (p place) prefix(more int) sim.Path {
	n := p.t + more
	return sim.Path{
		Route: p.path.Prefix(n), Next: slices.Clip(p.path.Next[:n]), Rewards: slices.Clip(p.path.Rewards[:n]),
		Done: p.path.Done && n == len(p.path.Actions),
	}
}

func lastStep(path *sim.Path) place { return place{path, len(path.Actions) - 1} }

// differs reports whether no answer could pass for both an outcome and a lane's. Truncation is no part of either.
func (f *finder) differs(o results.Outcome, b *sim.Batch, lane int) bool {
	apart := func(j int, x, y float64) bool {
		abs, rel := f.options.Tolerance.At(j)
		size, spacing := max(math.Abs(x), math.Abs(y)), max(f.world.Epsilon(j), 0x1p-52)
		return math.Abs(x-y) > max(2*(abs+float64(rel*size)), margin*f.roundingAt(j, size), 4*spacing*size)
	}
	for j, x := range o.Next {
		if apart(j, x, b.Next[j][lane]) {
			return true
		}
	}
	return o.Done != b.Done[lane] || apart(len(o.Next), o.Reward, b.Reward[lane])
}

// roundingAt returns what the world's own tolerance allows a number of this size.
func (f *finder) roundingAt(j int, size float64) float64 {
	abs, rel := f.world.DefaultTolerance().At(j)
	return abs + float64(rel*size)
}

// confirm rules out that the two states differ only in digits that were rounded away, and lie on two
// sides of a threshold. Then the gate would excuse the model, or a nudge would make one like the other.
func (f *finder) confirm(ctx context.Context, paths [2]sim.Path) (bool, error) {
	const nudges, roundings = 8, 16
	epsilon := 0x1p-44
	for j := range f.world.State.Kinds {
		epsilon = max(epsilon, f.world.Epsilon(j))
	}
	blamed := false
	for i := range paths {
		own, other := lastStep(&paths[i]), lastStep(&paths[1-i])
		for _, shift := range []float64{0, roundings * epsilon, -roundings * epsilon} {
			b := f.world.NewBatch(nudges)
			for lane := range b.N {
				b.SetState(lane, own.state())
				b.Action.SetRow(lane, own.path.Actions[own.t])
			}
			if err := precision.StepNudged(ctx, f.world, b, shift); err != nil {
				return false, err
			}
			for lane := range b.N {
				if b.Crash(lane) == nil && !f.differs(other.outcome(), b, lane) {
					return false, nil
				}
			}
			if shift == 0 {
				wrong, err := f.checker.Check(ctx, b)
				if err != nil {
					return false, err
				}
				blamed = blamed || wrong[0]
			}
		}
	}
	return blamed, nil
}

func (f *finder) describe(paths [2]sim.Path) *results.Aliasing {
	spec, first := &f.world.Spec, lastStep(&paths[0])
	a := &results.Aliasing{
		Observation: spec.State.Value(first.state().X), Action: spec.Action.Value(first.path.Actions[first.t]),
		Signature: spec.Signature,
	}
	for i, path := range paths {
		own, other := lastStep(&paths[i]), lastStep(&paths[1-i])
		twin := results.Twin{
			Seed: path.Seed, Start: spec.State.Value(path.Start.X), Actions: lists.Map(path.Actions[:own.t], spec.Action.Value),
			Hidden: map[string]float64{}, Outcome: own.outcome(), Path: path,
		}
		for j, variable := range spec.Hidden {
			// JSON has no infinity, which may stand for "never".
			if v := own.state().Hidden[j]; v != other.state().Hidden[j] && math.Abs(v) <= math.MaxFloat64 {
				twin.Hidden[variable.Name] = v
			}
		}
		a.States[i] = twin
	}
	return a
}
