package gate

import (
	"context"

	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// pathsAtOnce bounds the tallies that wait to be merged.
const pathsAtOnce = 1024

// Paths checks the model on every transition of true paths, which path gives by number, from many goroutines.
func Paths(ctx context.Context, spec sim.Spec, model sim.Model, o Options, path func(i int) (sim.Path, error)) (results.Gate, error) {
	var total Tally
	advance := work.Track(ctx, "gate", o.Rollouts)
	newChecker := func() *Checker { return NewChecker(spec, model, o.Tolerance) }
	for first := 0; first < o.Rollouts; first += pathsAtOnce {
		tallies := make([]Tally, min(pathsAtOnce, o.Rollouts-first))
		err := work.EachWith(ctx, len(tallies), newChecker, func(c *Checker, i int) error {
			defer advance(1)
			p, err := path(first + i)
			if err != nil {
				return err
			}
			return tallies[i].checkPath(ctx, c, p.Batch(spec), first+i, o.Keep)
		})
		if err != nil {
			return results.Gate{}, err
		}
		for i := range tallies {
			total.Merge(&tallies[i], o.Keep)
		}
	}
	return total.Result(o.Rollouts, o.Tolerance), nil
}

func (t *Tally) checkPath(ctx context.Context, c *Checker, steps *sim.Batch, episode, keep int) error {
	wrong, err := c.Check(ctx, steps)
	for step := range wrong {
		if wrong[step] {
			t.Fail(c, step, Place{Episode: episode, Step: step}, keep)
			t.FailEpisode(episode)
		}
	}
	t.Transitions += steps.N
	t.Excused += c.Excused
	return err
}
