package invariant

import (
	"context"

	"github.com/ringfence/ringfence/internal/prove/check"
)

// FindUnaided is [Find] on so much work, and deaf to the errors that its sampled episodes meet.
// Those would cover for an unsound checker.
func FindUnaided(ctx context.Context, p check.Problem, work int) (Result, error) {
	s, err := newSearch(ctx, p)
	if err != nil {
		return Result{}, err
	}
	s.parted = nil
	s.Limit = s.Used + work
	return s.find(), ctx.Err()
}
