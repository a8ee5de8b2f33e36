package gate

import (
	"context"
	"slices"
	"unsafe"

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
	exact     bool       // every answer to the last Check had the truth's bits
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
	if c.exact = isExact(want, c.Got); c.exact {
		clear(c.wrong)
	} else {
		c.tolerance.Refute(want, c.Got, c.wrong)
	}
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

// isExact is the quick test for a batch with no error at all, which most of a gate's are.
func isExact(want, got *sim.Batch) bool {
	for j := range len(want.Next) + 1 {
		if !sameBits(column(want, j), column(got, j)) {
			return false
		}
	}
	failed := func(err error) bool { return err != nil }
	return sameBits(want.Done[:want.N], got.Done) && !slices.ContainsFunc(got.Fault, failed)
}

// sameBits compares memory, which the runtime does by vectors.
func sameBits[T float64 | bool](a, b []T) bool {
	bytes := func(s []T) string {
		return unsafe.String((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(s[0])))
	}
	return bytes(a) == bytes(b)
}
