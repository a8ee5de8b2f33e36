package defense

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/sim"
)

// doublings is how far the search for free motion goes: 2^doublings times the refuted step.
const doublings = 24

// free patches an obstacle that the model made up, if some plain dynamics explain the real step.
func (a *auto) free(ctx context.Context, s step) error {
	from, got := a.position(s.actual.State), a.position(s.actual.Next)
	good := linear.Distance(got, a.position(s.predicted.Next)) / standsOut
	found, err := a.explain(ctx, s.actual, good)
	if err != nil || !found {
		return err
	}
	a.amended = nil
	if slices.ContainsFunc(a.memory.Patches, func(p Patch) bool { return inPatch(p, from) }) {
		return nil
	}
	patch := Patch{At: from}
	for _, stop := range a.memory.History.Stops {
		if inPatch(patch, stop) && !slices.Equal(stop, from) {
			patch.Radius = linear.Distance(from, stop) / 2
		}
	}
	a.memory.Patches = append(a.memory.Patches, patch)
	return nil
}

func inPatch(p Patch, at vector) bool { return p.Radius == 0 || linear.Distance(p.At, at) <= p.Radius }

// confirm draws the patches back from a place where the model's obstacle proved real.
func (a *auto) confirm(stop vector) {
	kept := a.memory.Patches[:0]
	for _, p := range a.memory.Patches {
		if inPatch(p, stop) {
			a.amended = nil
			p.Radius = linear.Distance(p.At, stop) / 2
			if p.Radius == 0 {
				continue
			}
		}
		kept = append(kept, p)
	}
	a.memory.Patches = kept
	a.memory.History.Stops = latest(a.memory.History.Stops, maxHistory/len(stop), stop)
}

// explain chooses plain dynamics that land within a distance of a real step: the base, or else the
// model's own motion at another position. Of those, the first that does best is taken.
func (a *auto) explain(ctx context.Context, actual *sim.Batch, within float64) (found bool, err error) {
	from, got := a.position(actual.State), a.position(actual.Next)
	if a.base != nil {
		a.scratch.Ask(actual)
		if err := a.base.Step(ctx, a.scratch); err != nil {
			return false, err
		}
		if a.scratch.Crash(0) == nil && linear.Distance(a.position(a.scratch.Next), got) <= within {
			a.memory.Borrowed = nil
			return true, nil
		}
	}
	if sim.TraitsOf(a.model).Opaque { // it cannot be put elsewhere
		return false, nil
	}
	places := a.elsewhere(from, linear.Distance(from, got))
	b, err := a.stepAt(ctx, actual.StateOf(0), actual.Action.Row(0), places)
	if err != nil {
		return false, err
	}
	rounding := float64(within / (1 << 20))
	for i, place := range places {
		landing := linear.Pick(b.Next.Row(i), a.spec.Position)
		miss := linear.Distance(linear.Minus(landing, place), linear.Minus(got, from))
		if b.Crash(i) == nil && miss <= within {
			a.memory.Borrowed, found, within = place, true, miss-rounding
		}
	}
	return found, nil
}

// stepAt has the model take one step from each of some places, in a state that is otherwise the same.
func (a *auto) stepAt(ctx context.Context, from sim.State, action []float64, places []vector) (*sim.Batch, error) {
	b := a.spec.NewBatch(len(places))
	for i, place := range places {
		b.SetState(i, from)
		b.Action.SetRow(i, action)
		for k, j := range a.spec.Position {
			b.State[j][i] = place[k]
		}
	}
	return b, a.model.Step(ctx, b)
}

// elsewhere returns positions to borrow motion from, outwards along each axis. The place in use
// comes first, so that it stays unless another does better.
func (a *auto) elsewhere(from vector, stride float64) (places []vector) {
	if a.memory.Borrowed != nil {
		places = append(places, a.memory.Borrowed)
	}
	// Far ones first: among equals, a place well clear of the obstacle serves fast steps too.
	for power := range doublings {
		for k := range min(len(from), 8) {
			for _, side := range []float64{-1, 1} {
				place := slices.Clone(from)
				place[k] += math.Ldexp(side*stride, doublings-1-power)
				if a.spec.State.Kinds[a.spec.Position[k]] == sim.Integer {
					place[k] = math.Round(place[k])
				}
				places = append(places, place)
			}
		}
	}
	return places
}
