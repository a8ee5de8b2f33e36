package gate

import (
	"context"

	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A Checker holds a model to true transitions. It reuses its memory, so it serves one goroutine.
type Checker struct {
	// IgnoreReward is for a truth, such as a log, that does not record it.
	// Check then overwrites that part of the truth with the model's answer.
	IgnoreReward bool
	// CrashesOnly lets every other kind of error pass.
	CrashesOnly bool

	// Got holds the model's answers to the last Check.
	Got *sim.Batch
	// Excused counts the lanes of the last Check that were wrong only by the world's rounding.
	Excused int

	model     sim.Model
	spec      sim.Spec
	tolerance sim.Tolerance
	rounds    bool
	noise     *noise // nil unless the model draws
	want      *sim.Batch
	wrong     []bool
	lists     *listCheck // nil unless both sides list legal actions
}

// NewChecker returns a checker. Of spec it needs only the signature, the position, the rounding and the lister.
func NewChecker(spec sim.Spec, model sim.Model, tolerance sim.Tolerance) *Checker {
	c := &Checker{model: model, spec: spec, tolerance: tolerance, rounds: worldRounds(&spec), noise: newNoise(spec, model)}
	if lister := sim.TraitsOf(model).Lister; lister != nil && spec.Lister != nil {
		c.lists = &listCheck{lister: lister}
	}
	return c
}

// Check steps the model from the inputs of want, which the truth has already answered, and
// returns which lanes it gets wrong. A model that draws is wrong only where no draws explain the
// outcome. The result is valid until the next call.
func (c *Checker) Check(ctx context.Context, want *sim.Batch) ([]bool, error) {
	if c.Got == nil || len(c.wrong) < want.N {
		c.Got, c.wrong = c.spec.NewBatch(want.N), make([]bool, want.N)
	}
	c.want = want
	c.Got.Ask(want)
	if err := c.model.Step(ctx, c.Got); err != nil {
		return nil, err
	}
	for lane := 0; c.IgnoreReward && lane < want.N; lane++ {
		if c.Got.Crash(lane) == nil {
			want.Reward[lane] = c.Got.Reward[lane]
		}
	}
	c.tolerance.Refute(want, c.Got, c.wrong)
	if err := c.excuseNoise(ctx); err != nil {
		return nil, err
	}
	if err := c.excuseRounding(ctx); err != nil {
		return nil, err
	}
	if err := c.checkRules(ctx); err != nil {
		return nil, err
	}
	for lane := 0; c.CrashesOnly && lane < want.N; lane++ {
		c.wrong[lane] = c.wrong[lane] && c.Kind(lane) == results.Crash
	}
	return c.wrong[:want.N], nil
}
