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
func Paths(
	ctx context.Context, spec sim.Spec, model sim.Model, o Options, path func(i int) (sim.Path, error),
) (results.Gate, error) {
	var total Tally
	advance := work.Track(ctx, "gate", o.Rollouts)
	study, newChecker := newStudy(spec, nil, model, o.Tolerance)
	for first := 0; first < o.Rollouts; first += pathsAtOnce {
		tallies := make([]Tally, min(pathsAtOnce, o.Rollouts-first))
		err := work.EachWith(ctx, len(tallies), newChecker, func(c *Checker, i int) error {
			defer advance(1)
			p, err := path(first + i)
			if err != nil {
				return err
			}
			return tallies[i].checkPath(ctx, c, &p, first+i, o)
		})
		if err != nil {
			return results.Gate{}, err
		}
		for i := range tallies {
			total.Merge(&tallies[i], o.Keep)
		}
	}
	o.Sample.count(total.Transitions, o.Rollouts)
	return study.conclude(ctx, total.Result(spec.State, o.Rollouts, o.Tolerance), o.Keep)
}

func (t *Tally) checkPath(ctx context.Context, c *Checker, p *sim.Path, episode int, o Options) error {
	wrong, err := t.check(ctx, c, p.Batch(c.spec), o, func(step int) origin {
		return origin{Place{Episode: episode, Step: step}, func(int) (sim.Path, error) { return *p, nil }}
	})
	if err != nil {
		return err
	}
	c.measure(func(int) *moments { return &t.errors })
	if wrong != nil {
		t.FailEpisode(episode)
	}
	return nil
}
