// Package check checks that a model equals a world on everything reachable, given an invariant.
//
// It shows three things: the invariant holds on every start, every action keeps it, and wherever
// it holds the two programs give the same result. It never looks for an invariant, and trusts
// nothing about where one came from. Its work is bounded, so a true claim can fail to check.
package check

import (
	"context"
	"errors"
	"fmt"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/prove/solve"
	"github.com/ringfence/ringfence/sim"
)

// A Problem asks whether a model equals a world on every transition of the first Steps steps.
type Problem struct {
	World, Model *graph.Program
	Spec         sim.Spec
	Steps        int
}

// An Equality says in what sense two programs give the same result.
type Equality string

const (
	// Bits means the same bits, but for the sign of a zero reward.
	Bits Equality = "bits"
	// Reals means the same formulas up to algebra, and results within [Tolerance]. It leaves open
	// the ties: inputs at which a test, written in two ways, is that close to its threshold.
	Reals Equality = "reals"
)

// Tolerance is the most that rounding may move a result, or the threshold of a test.
const Tolerance = 1e-9

// An Invariant holds every reachable state. It is a list of conditions, or else a list of states.
type Invariant struct {
	// Clauses all hold. They are formulas in the state and in the number of steps taken.
	Clauses []string `json:"clauses,omitempty"`
	States  []Visit  `json:"states,omitempty"`
}

// A Visit is a state that no episode is in before a step.
type Visit struct {
	Step  int       `json:"step"`
	State []float64 `json:"state"`
}

// A Point is a state and an action.
type Point struct {
	State  []float64 `json:"state"`
	Action []float64 `json:"action"`
}

// A Claim is what [Check] checks.
type Claim struct {
	Equality  Equality  `json:"equality"`
	Invariant Invariant `json:"invariant"`
	// Beyond, if set, is outside the invariant, and the model is wrong there.
	Beyond *Point `json:"beyond,omitempty"`
}

// MaxWork is the most work that a check does, which takes about two seconds.
const MaxWork = 60_000_000

// Check returns nil if the claim is proved, or else the reason why not. It also returns its work.
func Check(ctx context.Context, p Problem, claim Claim) (work int, err error) {
	budget := solve.NewBudget(ctx, MaxWork)
	s, err := NewSystem(p, budget)
	if err == nil {
		err = s.check(claim)
	}
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return budget.Used, err
}

func (s *System) check(claim Claim) error {
	switch {
	case claim.Equality != Bits && claim.Equality != Reals:
		return fmt.Errorf("the equality must be bits or reals, not %.40q", claim.Equality)
	case len(claim.Invariant.States) > 0 && len(claim.Invariant.Clauses) > 0:
		return errors.New("the invariant has both clauses and states")
	case claim.Beyond != nil && !s.IsWrongAt(*claim.Beyond):
		return errors.New("the model is not wrong at the point beyond reach")
	case len(claim.Invariant.States) > 0:
		return s.checkStates(claim)
	}
	return s.checkClauses(claim)
}

var errNotBeyond = errors.New("the point beyond reach is not outside the invariant")

func (s *System) checkClauses(claim Claim) error {
	clauses, err := s.Parse(claim.Invariant.Clauses)
	if err != nil {
		return err
	}
	invariant := s.All(clauses...)
	for i, clause := range clauses {
		if answer := s.Starts(clause); answer.Status != solve.Impossible {
			return failure(answer, fmt.Sprintf("%.200q holds on every start", claim.Invariant.Clauses[i]))
		}
		if answer := s.Keeps(invariant, clause); answer.Status != solve.Impossible {
			return failure(answer, fmt.Sprintf("every action keeps %.200q", claim.Invariant.Clauses[i]))
		}
	}
	if claim.Beyond != nil && !s.Excludes(invariant, claim.Beyond.State) {
		return errNotBeyond
	}
	equality, _, err := s.Agreement(invariant)
	if err == nil && claim.Equality == Bits && equality != Bits {
		return errors.New("the model equals the world over the reals, but that is not shown for the bits")
	}
	return err
}

func failure(answer solve.Answer, statement string) error {
	if answer.Status == solve.Found {
		return errors.New("it is false that " + statement)
	}
	return errors.New("it could not be shown that " + statement)
}
