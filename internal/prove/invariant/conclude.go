package invariant

import (
	"slices"
	"sync"

	"github.com/ringfence/ringfence/internal/ir/formula"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/tape"
	"github.com/ringfence/ringfence/internal/prove/check"
	"github.com/ringfence/ringfence/results"
)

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
