package ringfence

import (
	"context"
	"fmt"

	"github.com/ringfence/ringfence/results"

	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/sim"
)

// Limits on the size of a request.
const (
	MaxRollouts    = 1_000_000_000
	MaxEpisodes    = 1_000_000
	MaxSearchSteps = 1_000_000_000_000
	MaxSeed        = 1<<63 - 1 // so that the seeds derived from it cannot wrap round
)

// An Estimate is a sampled Value with its 95% interval, from Low to High.
type Estimate = results.Estimate

// WithProgress returns a context under which long tasks report to observe, from many goroutines.
func WithProgress(ctx context.Context, observe func(task string, done, total int)) context.Context {
	return work.Observe(ctx, observe)
}

// orDefault resolves a count in which 0 means the default.
func orDefault(what string, n, fallback, limit int) (int, error) {
	switch {
	case n == 0:
		return fallback, nil
	case n < 0 || n > limit:
		return 0, fmt.Errorf("the number of %s must be from 1 to %d, not %d", what, limit, n)
	}
	return n, nil
}

func checkSeed(seed uint64) error {
	if seed > MaxSeed {
		return fmt.Errorf("the seed must be at most %d", MaxSeed)
	}
	return nil
}

// resolveTolerance fills in a tolerance. An absolute one that is given alone has no relative part.
func resolveTolerance(t, fallback sim.Tolerance, stateSize int) (sim.Tolerance, error) {
	switch {
	case len(t.Abs) == 0 && len(t.Rel) == 0:
		t = fallback
	case len(t.Abs) == 0:
		t.Abs = fallback.Abs
	case len(t.Rel) == 0:
		t.Rel = []float64{0}
	}
	return t, t.Check(stateSize)
}

func (w *World) tolerance(t sim.Tolerance, m sim.Model) (sim.Tolerance, error) {
	return resolveTolerance(t, w.Spec.DefaultTolerance().For(m, w.Spec.State), w.Spec.State.Size())
}
