package check

import (
	"context"

	"github.com/ringfence/ringfence/internal/ir/interval"
	"github.com/ringfence/ringfence/internal/prove/solve"
	"github.com/ringfence/ringfence/sim"
)

// ExcludesPositions reports whether some clauses are shown to fail on every state whose position
// lies in one of the boxes, whatever its other components and the step. A box may have no end.
func ExcludesPositions(ctx context.Context, p Problem, clauses []string, boxes [][]sim.Range) (bool, error) {
	s, err := NewSystem(p, solve.NewBudget(ctx, MaxWork))
	if err != nil {
		return false, err
	}
	parsed, err := s.parse(clauses)
	if err != nil {
		return false, err
	}
	invariant := s.All(parsed...)
	for _, box := range boxes {
		inside := s.Bool(true)
		for k, j := range p.Spec.Position {
			low, high := max(box[k].Low, interval.Finite.Lo), min(box[k].High, interval.Finite.Hi)
			inside = s.All(inside, s.Between(s.State[j], low, high))
		}
		if s.Solve(inside, invariant).Status != solve.Impossible {
			return false, ctx.Err()
		}
	}
	return true, nil
}
