package invariant

import (
	"context"

	"github.com/ringfence/ringfence/internal/ir/interval"
	"github.com/ringfence/ringfence/internal/prove/check"
	"github.com/ringfence/ringfence/internal/prove/solve"
	"github.com/ringfence/ringfence/results"
)

// Crashless tries to prove that the model, right or wrong, answers with finite numbers wherever the world
// can get to. It tries only bounds, and briefly. The error is only for a context that ended.
func Crashless(ctx context.Context, p check.Problem) (bool, error) {
	if p.World.Legal != nil || p.Model.Legal != nil { // a listing can crash too
		return false, nil
	}
	s, err := newSearch(ctx, p)
	if err != nil || s.isHopeless() {
		return false, ctx.Err() // a problem beyond the prover is an answer
	}
	s.Limit = clauseWork
	crash := s.Any(s.Model.Raises, s.Model.Escapes)
	for _, x := range append(s.Model.Next[:s.Observed():s.Observed()], s.Model.Reward) {
		crash = s.Any(crash, s.Not(s.Between(x, interval.Finite.Lo, interval.Finite.Hi)))
	}
	bounds := s.bounds(nil, s.barriers())
	if s.ask(quickWork, s.All(bounds...), s.Any(crash, s.World.Escapes)).Status != solve.Impossible {
		return false, ctx.Err()
	}
	s.problem.Model = p.World // which leaves the checker only the bounds to check
	claim := check.Claim{Equality: results.Bits, Invariant: check.Invariant{Clauses: s.text(bounds)}}
	return len(claim.Invariant.Clauses) == len(bounds) && s.checked(claim, Region{}).Proved, ctx.Err()
}
