package defense

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/engine/stepper"
	"github.com/ringfence/ringfence/sim"
)

// A moment holds every candidate at one time.
type moment = stepper.Moment

// A walker scores candidates as [sim.Score] does, and shows each step on the way.
type walker interface {
	Walk(ctx context.Context, from sim.State, p *sim.Plans, scores []float64, visit func(before, after moment)) error
}

// crashed reports whether a candidate crashed. A graph cannot tell that from a lane that has to be
// run in CPython, or from a crash of the plain dynamics alone, so the work is then redone by steps.
func crashed(scores []float64) bool { return slices.ContainsFunc(scores, math.IsNaN) }

// stepping walks any model, one batch at a time.
type stepping struct{ sim.Model }

func (s stepping) Walk(ctx context.Context, from sim.State, p *sim.Plans, scores []float64, visit func(before, after moment)) error {
	flags := sim.NewColumns(4, p.N)
	return sim.Score(ctx, &watched{s.Model, visit, moment{Score: flags[0], Over: flags[1]}, moment{Score: flags[2], Over: flags[3]}}, from, p, scores)
}

// watched keeps the running scores that [sim.Score] does not show.
type watched struct {
	model         sim.Model
	visit         func(before, after moment)
	before, after moment
}

func (w *watched) Step(ctx context.Context, b *sim.Batch) error {
	if err := w.model.Step(ctx, b); err != nil {
		return err
	}
	w.before, w.after = w.after, w.before
	w.before.State, w.after.State = b.State, b.Next
	copy(w.after.Score, w.before.Score)
	copy(w.after.Over, w.before.Over)
	for i := range b.N {
		switch {
		case w.before.Over[i] != 0:
		case b.Crash(i) != nil:
			w.after.Score[i] = math.NaN()
		default:
			w.after.Score[i], w.after.Over[i] = w.before.Score[i]+b.Reward[i], flag(b.Ended(i))
		}
	}
	w.visit(w.before, w.after)
	return nil
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
