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
	"slices"
	"strings"
	"sync"

	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/ir/formula"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/tape"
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

// findClauses tries bounds alone, and then ever more kinds of fence, each with less patience.
func (s *search) findClauses() Result {
	if s.isHopeless() {
		return Result{Tried: tooLarge}
	}
	guards := s.barriers()
	kept := s.bounds(nil, guards)
	result := s.conclude(kept, clauseWork/4)
	all := slices.Concat(guards, s.fences(s.World.Roots(), s.World), s.fences(s.Model.Roots(), s.Model))
	var tried []*graph.Node
	for stage, propose := range []func() []*graph.Node{
		func() []*graph.Node { return guards },
		func() []*graph.Node { return append(s.eased(guards), all...) },
		func() []*graph.Node { return append(s.bounds(slices.Concat(kept, all), all), all...) }, // bounds that rest on a fence
		func() []*graph.Node { return append(s.cells(kept), guards...) },
	} {
		if result.Proved || s.Spent() {
			break
		}
		candidates := propose()
		isNew := func(n *graph.Node) bool { return !slices.Contains(tried, n) && !slices.Contains(kept, n) }
		if !slices.ContainsFunc(candidates, isNew) || s.allowsWrong(slices.Concat(kept, candidates)) {
			continue
		}
		tried = append(tried, candidates...)
		if more := s.inductive(kept, candidates, clauseWork>>(2*min(stage, 2))); len(more) > len(kept) {
			kept = more
			if !s.allowsWrong(kept) {
				result = s.conclude(kept, clauseWork)
			}
		}
	}
	if !result.Proved {
		result.Tried = s.account(kept, result.Tried)
	}
	return result
}

const tooLarge = "the programs are too large to look for an invariant"

// isHopeless reports whether the whole budget would pay for only a few questions.
func (s *search) isHopeless() bool {
	return len(graph.Sorted(s.inFocus(s.World)...)) > 5_000 || len(graph.Sorted(s.inFocus(s.Model)...)) > 30_000
}

// allowsWrong reports whether the clauses hold somewhere that the model is known to be wrong.
func (s *search) allowsWrong(clauses []*graph.Node) bool {
	return s.holdsAtAny(s.All(clauses...), s.wrong)
}

func (s *search) holdsAtAny(cond *graph.Node, points [][]float64) bool {
	t := tape.New(cond)
	s.Used += len(t.Nodes) * (10 + len(points))
	return slices.ContainsFunc(points, func(inputs []float64) bool {
		t.Run(inputs)
		return t.Holds(cond)
	})
}

func (s *search) account(kept []*graph.Node, reason string) string {
	found := "no bound or fence was found that every action keeps"
	if len(kept) > 0 {
		found = fmt.Sprintf("every action keeps %.400s", strings.Join(s.text(s.pruned(kept)), "; "))
	}
	if s.Spent() {
		return found + ", and then the work ran out"
	}
	return found + ", but " + reason
}

// inductive adds to clauses that are already kept the largest set of candidates that every action keeps.
func (s *search) inductive(kept, candidates []*graph.Node, work int) []*graph.Node {
	var left []*graph.Node
	for _, n := range candidates {
		isNew := !slices.Contains(kept, n) && !slices.Contains(left, n)
		if isNew && s.ask(quickWork, s.AtStart(), s.Not(n)).Status == solve.Impossible {
			left = append(left, n)
		}
	}
	for i, passed := 0, 0; passed < len(left); {
		i %= len(left)
		if s.isKept(s.All(slices.Concat(kept, left)...), left[i], work) {
			i, passed = i+1, passed+1
		} else {
			left, passed = slices.Delete(left, i, i+1), 0
		}
	}
	return slices.Concat(kept, left)
}

func (s *search) isKept(invariant, clause *graph.Node, work int) bool {
	if s.Spent() {
		return false
	}
	before, after := s.Breaking(invariant, clause)
	if len(s.breaks) > 0 && s.holdsAtAny(s.All(before, after), s.breaks) {
		return false
	}
	answer := s.ask(work, before, after)
	if answer.Status == solve.Found {
		s.breaks = append(s.breaks, answer.Point)
	}
	return answer.Status == solve.Impossible
}

// ask is Solve on no more than so much work.
func (s *search) ask(work int, given, goal *graph.Node) (answer solve.Answer) {
	s.Within(work, func() { answer = s.Solve(given, goal) })
	return answer
}

// pruned leaves out the clauses that plainly follow from the others, the last ones first.
func (s *search) pruned(clauses []*graph.Node) []*graph.Node {
	for i := len(clauses) - 1; i >= 0 && !s.Spent(); i-- {
		rest := slices.Concat(clauses[:i], clauses[i+1:])
		if s.Look(solve.Case{Given: s.All(rest...), Goal: s.Not(clauses[i])}) == nil {
			clauses = rest
		}
	}
	return clauses
}

func (s *search) text(clauses []*graph.Node) (lines []string) {
	for _, clause := range clauses {
		if line, err := formula.Format(clause, s.Names); err == nil {
			lines = append(lines, line)
		}
	}
	return lines
}

// conclude tries for a proof from clauses that every action keeps.
func (s *search) conclude(clauses []*graph.Node, work int) Result {
	invariant := s.All(clauses...)
	agreement, err := s.compare(invariant, work)
	if agreement.Wrong != nil {
		s.wrong = append(s.wrong, agreement.Wrong)
	}
	if err != nil {
		return Result{Tried: err.Error()}
	}
	claim := s.claim(agreement.Equality, agreement.Unrounded)
	outside := s.All(s.Not(invariant), s.Between(s.Step, float64(s.Steps-1), float64(s.Steps-1)))
	claim.Beyond = s.beyond(outside, claim.Equality, func(state []float64) bool { return s.Excludes(invariant, state) })
	claim.Invariant.Clauses = s.text(s.pruned(clauses))
	result := s.checked(claim, s.region(clauses, claim.Invariant.Clauses))
	if all := s.text(clauses); !result.Proved && len(all) > len(claim.Invariant.Clauses) {
		claim.Invariant.Clauses = all // a clause that adds nothing can still shorten the check
		result = s.checked(claim, s.region(clauses, all))
	}
	return result
}

// compare tries each equality that the transitions seen leave open, the strongest first.
func (s *search) compare(invariant *graph.Node, work int) (agreement check.Agreement, err error) {
	if s.worst <= check.Tolerated || !s.Rounds() {
		s.Within(work, func() { agreement, err = s.Compare(invariant) })
		if err == nil || agreement.Wrong != nil || !s.Rounds() {
			return agreement, err
		}
	}
	s.Within(work, func() { agreement, err = s.CompareWithin(invariant, false) })
	if err == nil || agreement.Wrong != nil || !s.Excuses() {
		return agreement, err
	}
	s.Within(work, func() {
		if unrounded, failure := s.CompareWithin(invariant, true); failure == nil {
			agreement, err = unrounded, nil
		}
	})
	return agreement, err
}

func (s *search) claim(equality results.Equality, unrounded bool) check.Claim {
	if equality != results.WithinTolerance {
		return check.Claim{Equality: equality}
	}
	return check.Claim{Equality: equality, Tolerance: s.problem.Tolerance, Unrounded: unrounded}
}

func (s *search) checked(claim check.Claim, region Region) Result {
	report, err := check.Check(s.ctx, s.problem, claim)
	s.Used += report.Work
	if err != nil {
		return Result{Tried: err.Error()}
	}
	return Result{Proved: true, Claim: claim, Ties: report.Ties, Region: region}
}

func (s *search) region(clauses []*graph.Node, lines []string) Region {
	if lines = append(s.observations(), lines...); len(lines) == 0 {
		return Region{Lines: []string{anyState}}
	}
	var mu sync.Mutex
	inside := s.All(slices.DeleteFunc(slices.Clone(clauses), s.readsHidden)...)
	t, inputs := tape.New(inside), make([]float64, len(s.Inputs))
	inputs[len(inputs)-1] = float64(s.Steps - 1) // the bounds are widest at the last step
	return Region{lines, func(observation []float64) bool {
		mu.Lock()
		defer mu.Unlock()
		copy(inputs[:s.Observed()], observation)
		t.Run(inputs)
		return t.Holds(inside)
	}}
}

// observations says how the hidden state determines what is shown.
func (s *search) observations() (lines []string) {
	for j, shown := range s.Shown {
		if !s.IsRead(j) {
			lines = append(lines, s.text([]*graph.Node{s.Apply(graph.Equal, s.State[j], shown)})...)
		}
	}
	return lines
}

func (s *search) readsHidden(n *graph.Node) bool {
	return slices.ContainsFunc(s.components(n), func(i int) bool { return i >= s.Observed() })
}
