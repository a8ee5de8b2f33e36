package defense

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/sim"
)

// A visitor is shown each imagined step.
type visitor = func(before, after sim.Moment)

// A walker is a faster [sim.WalkBySteps].
type walker interface {
	Walk(ctx context.Context, from sim.State, p *sim.Plans, scores []float64, visit visitor) error
}

// walk scores candidates, and shows their steps to visit. It may show them all a second time.
func walk(ctx context.Context, m sim.Model, from sim.State, p *sim.Plans, scores []float64, visit visitor) error {
	fast, ok := m.(walker)
	if a, isAmended := m.(*amended); isAmended {
		fast, ok = a.fused, a.fused != nil
	}
	if ok {
		if err := fast.Walk(ctx, from, p, scores, visit); err != nil || !crashed(scores) {
			return err
		}
	}
	return sim.WalkBySteps(ctx, m, from, p, scores, visit)
}

// crashed reports whether a candidate crashed. A graph cannot tell that from a lane that has to be
// run in CPython, or from a crash of the plain dynamics alone, so the work is then redone by steps.
func crashed(scores []float64) bool { return slices.ContainsFunc(scores, math.IsNaN) }

func flag(set bool) float64 { return lists.Bit[float64](set) }
