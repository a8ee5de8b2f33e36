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
	"reflect"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/prove/solve"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A Problem asks whether a model equals a world on every transition of the first Steps steps.
type Problem struct {
	World, Model *graph.Program
	Spec         sim.Spec
	Steps        int
	// Tolerance is the gate's. Without one there is no proof within a tolerance.
	Tolerance sim.Tolerance
	// Unrounded excuses a model that is right when it is given the numbers behind the observation.
	Unrounded bool
}

// IsTruth reports whether the model is the world itself, hidden state and all.
func (p Problem) IsTruth() bool { return p.World != nil && p.Model == p.World }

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

// A Point is a state and an action. Here every state ends with the world's hidden variables.
type Point = results.Point

// A Claim is what [Check] checks.
type Claim struct {
	Equality results.Equality `json:"equality"`
	// Tolerance and Unrounded stand in for the problem's. Only a proof within a tolerance has them.
	Tolerance sim.Tolerance `json:"tolerance,omitzero"`
	Unrounded bool          `json:"unrounded,omitempty"`
	Invariant Invariant     `json:"invariant"`
	// Beyond, if set, is outside the invariant, and the model is wrong there.
	Beyond *Point `json:"beyond,omitempty"`
}

// Terms returns what the claim says, given whether its check set ties aside and whether the world
// is a compiled environment.
func (c Claim) Terms(ties, compiled bool) results.Terms {
	return results.Terms{Equality: c.Equality, Ties: ties, Tolerance: c.Tolerance, Unrounded: c.Unrounded, Compiled: compiled}
}

// MaxWork is the most work that a check does, which takes about two seconds.
const MaxWork = 60_000_000

// A Report tells what a check took.
type Report struct {
	Work int
	Ties bool // the proof sets some aside
}

// Check returns nil if the claim is proved, or else the reason why not.
func Check(ctx context.Context, p Problem, claim Claim) (report Report, err error) {
	if p.IsTruth() && reflect.DeepEqual(claim, Claim{Equality: results.Bits}) {
		return report, nil
	}
	p.Tolerance, p.Unrounded = claim.Tolerance, claim.Unrounded
	budget := solve.NewBudget(ctx, MaxWork)
	s, err := NewSystem(p, budget)
	if err == nil {
		report.Ties, err = s.check(claim)
	}
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	report.Work = budget.Used
	return report, err
}

func (s *System) check(claim Claim) (ties bool, err error) {
	within := claim.Equality == results.WithinTolerance
	listed := claim.Equality == results.Distribution
	switch {
	case claim.Equality != results.Bits && claim.Equality != results.Reals && !within && !listed:
		return false, fmt.Errorf("the equality must be bits, reals, tolerance or distribution, not %.40q", claim.Equality)
	case listed && (len(claim.Invariant.States) == 0 || claim.Beyond != nil || !s.ListDraws()):
		return false, errors.New("a proof of equal distributions needs draws and a list of states, and has no point beyond reach")
	case within != (len(claim.Tolerance.Abs) > 0) || !within && (claim.Unrounded || claim.Tolerance.Rel != nil):
		return false, errors.New("a proof within a tolerance must state it, and no other may")
	case within && !s.rounds:
		return false, fmt.Errorf("a proof within a tolerance needs a float32, and a tolerance of at least %g", Tolerance)
	case len(claim.Invariant.States) > 0 && len(claim.Invariant.Clauses) > 0:
		return false, errors.New("the invariant has both clauses and states")
	case claim.Beyond != nil && !s.IsWrongAt(*claim.Beyond):
		return false, errors.New("the model is not wrong at the point beyond reach")
	case len(claim.Invariant.States) > 0:
		return false, s.checkStates(claim)
	}
	invariant, err := s.inductive(claim.Invariant.Clauses)
	if err != nil {
		return false, err
	}
	if claim.Beyond != nil && !s.Excludes(invariant, claim.Beyond.State) {
		return false, errNotBeyond
	}
	if within {
		agreement, err := s.CompareWithin(invariant, claim.Unrounded)
		return agreement.Ties, err
	}
	agreement, err := s.Compare(invariant)
	if err == nil && claim.Equality == results.Bits && agreement.Equality != results.Bits {
		return false, errors.New("the model equals the world over the reals, but that is not shown for the bits")
	}
	return agreement.Ties, err
}

var errNotBeyond = errors.New("the point beyond reach is not outside the invariant")

// inductive returns the conjunction of some clauses, if it holds on every start and every action keeps it.
func (s *System) inductive(texts []string) (*graph.Node, error) {
	clauses, err := s.parse(texts)
	if err != nil {
		return nil, err
	}
	invariant := s.All(clauses...)
	for i, clause := range clauses {
		if answer := s.Solve(s.AtStart(), s.Not(clause)); answer.Status != solve.Impossible {
			return nil, failure(answer, fmt.Sprintf("%.200q holds on every start", texts[i]))
		}
		if answer := s.Solve(s.Breaking(invariant, clause)); answer.Status != solve.Impossible {
			return nil, failure(answer, fmt.Sprintf("every action keeps %.200q", texts[i]))
		}
	}
	return invariant, nil
}

func failure(answer solve.Answer, statement string) error {
	if answer.Status == solve.Found {
		return errors.New("it is false that " + statement)
	}
	return errors.New("it could not be shown that " + statement)
}
