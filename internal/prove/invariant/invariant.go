// Package invariant looks for an invariant on which a model equals a world.
//
// It proposes bounds, and fences taken from the programs' own guards, and drops those that some
// action breaks. Nothing here is trusted: a result counts as proved only once package check has
// checked its text. Failing to find a proof says nothing about the model.
package invariant

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/prove/check"
	"github.com/ringfence/ringfence/internal/prove/solve"
	"github.com/ringfence/ringfence/results"
)

// Budgets, in the solver's units of work.
const (
	searchWork = 30_000_000 // a whole search
	clauseWork = 8_000_000  // to show that a fence is kept, or that the programs agree
	quickWork  = 400_000    // for a question that is easy or else not worth asking
)

const anyState = "any state"

// A Result is the outcome of [Find].
type Result struct {
	Proved bool
	// Claim is set when Proved. Without a point Beyond, no difference was found outside the invariant.
	check.Claim
	Ties bool // the proof sets some aside
	Region
	Tried string // when not proved, how far the search got
	Work  int
}

// A Region is the set of states that an invariant allows.
type Region struct {
	// Lines say it in words or formulas, all of which hold.
	Lines    []string
	contains func(state []float64) bool
}

// Contains reports whether the invariant may allow an observation at some step, whatever is hidden.
// Without a proof it allows all. It is safe for concurrent use.
func (r Region) Contains(state []float64) bool { return r.contains == nil || r.contains(state) }

// Find tries to prove that the model equals the world on everything reachable. The error is only
// for a context that ended.
func Find(ctx context.Context, p check.Problem) (Result, error) {
	if p.IsTruth() {
		return Result{Proved: true, Claim: check.Claim{Equality: results.Bits}, Region: Region{Lines: []string{anyState}}}, ctx.Err()
	}
	s, err := newSearch(ctx, p)
	if err != nil {
		return Result{Tried: err.Error()}, ctx.Err() // a problem beyond the prover is an answer
	}
	result := s.find()
	if !result.Proved && len(p.World.Draws)+len(p.Model.Draws) > 0 {
		result = s.findDistribution(result.Tried)
	}
	result.Work = s.Used
	return result, ctx.Err()
}

type search struct {
	*check.System
	ctx        context.Context
	problem    check.Problem
	seen       [][]float64 // reachable states
	parted     *check.Point
	worst      check.Match // of the transitions seen
	stream     *random.Stream
	listsDraws bool         // see [check.System.ListDraws]
	bystanders map[int]bool // the components of which nothing is proposed; see focusOn
	// Inputs found so far: at which the model is wrong, and at which a step broke some clause.
	wrong, breaks [][]float64
}

func newSearch(ctx context.Context, p check.Problem) (*search, error) {
	system, err := check.NewSystem(p, solve.NewBudget(ctx, searchWork))
	if err != nil {
		return nil, err
	}
	s := &search{System: system, ctx: ctx, problem: p, stream: random.New(2)}
	s.survey()
	if len(s.seen) == 0 {
		return nil, errors.New("no draws were found from which the world starts")
	}
	return s, ctx.Err()
}

func (s *search) find() Result {
	if s.parted != nil {
		return Result{Tried: "in a sampled episode, " + s.parting(*s.parted)}
	}
	if result := s.conclude(nil, quickWork/8); result.Proved {
		return result
	}
	if s.Spec.Players != nil {
		result, settled := s.enumerate(gameWork)
		if !settled {
			result.Tried = "the game has too many states to list"
		}
		return result
	}
	if result, settled := s.enumerate(2 * quickWork); settled {
		return result
	}
	if result := s.findFocused(); result.Proved {
		return result
	}
	result := s.findClauses()
	if !result.Proved {
		if listed, settled := s.enumerate(enumerateWork); settled {
			return listed
		}
	}
	return result
}

// findDistribution is for programs that were not shown to agree draw for draw, which they need not.
func (s *search) findDistribution(tried string) Result {
	s.listsDraws = s.ListDraws()
	result, _ := s.enumerate(enumerateWork)
	if !result.Proved {
		const account = "draw for draw, which is more than is needed, %s; and in a listing of all outcomes, %s"
		result.Tried = fmt.Sprintf(account, tried, cmp.Or(result.Tried, "there are too many"))
	}
	return result
}

func (s *search) parting(p check.Point) string {
	what := "the model differs from the world"
	if _, match := s.Successors(p); match == check.Unclear && s.listsDraws {
		what = "the outcomes are too many, or one is a crash,"
	} else if match == check.Unclear {
		what = "the world crashes, or a program leaves what was compiled,"
	}
	return fmt.Sprintf("%s at state %.6g and action %.6g", what, p.State, p.Action)
}
