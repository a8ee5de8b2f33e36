package synth

import (
	"context"

	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// mostExampleSteps bounds the transitions that are kept in memory to draw examples from.
const mostExampleSteps = 1 << 17

// examples returns m transitions, evenly spaced over the training block.
func (l *Loop) examples(ctx context.Context, m int) ([]results.Case, error) {
	paths, err := rollout.Paths(ctx, l.World, l.Gate.Seed, min(l.Gate.Rollouts, max(mostExampleSteps/l.World.Horizon, 1)))
	if err != nil {
		return nil, err
	}
	var all []results.Case
	for _, p := range paths {
		b := p.Batch(l.World.Spec)
		for t, action := range p.Actions {
			all = append(all, results.Case{
				State: p.Before(t).X, Action: action,
				Expected: results.Outcome{Next: p.Next[t].X, Reward: p.Rewards[t], Done: p.Done && t+1 == len(p.Actions)},
			})
			if l.World.IsContest() {
				all[len(all)-1].Expected.SecondReward = new(b.SecondReward[t])
			}
		}
	}
	return spread(all, m), nil
}

// spread returns up to m of the cases, evenly spaced.
func spread(cases []results.Case, m int) []results.Case {
	chosen := make([]results.Case, min(m, len(cases)))
	for i := range chosen {
		chosen[i] = cases[i*len(cases)/len(chosen)]
	}
	return chosen
}

// recheck returns those of the counterexamples that still refute a model, with its answers.
func (l *Loop) recheck(ctx context.Context, model sim.Model, cases []results.Case) ([]results.Case, error) {
	var still []results.Case
	if len(cases) == 0 {
		return nil, nil
	}
	truth := l.World.NewBatch(len(cases))
	for i, c := range cases {
		truth.State.SetRow(i, c.State)
		truth.Action.SetRow(i, c.Action)
		truth.Next.SetRow(i, c.Expected.Next)
		truth.Reward[i], truth.Done[i] = c.Expected.Reward, c.Expected.Done
		if second := c.Expected.SecondReward; second != nil {
			truth.SecondReward[i] = *second
		}
	}
	checker := gate.NewChecker(l.World.Spec, model, l.Gate.Tolerance)
	wrong, err := checker.Check(ctx, truth)
	for lane := range wrong {
		if wrong[lane] {
			still = append(still, checker.Case(lane))
		}
	}
	return still, err
}
