// Package plan chooses actions by scoring candidate futures: shooting, CEM and MPPI.
//
// A planner's draws never depend on what it is planning with, so paired arms can share them.
package plan

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// Lookahead is the most steps that any default planner imagines.
const Lookahead = 40

// planners lists every planner, with its candidates at the paper's size.
var planners = map[results.PlannerName]struct {
	candidates int
	make       func(sim.Spec, results.PlannerSize) Planner
}{
	results.Shooting: {200, newShooting},
	results.CEM:      {64 * rounds, newCEM},
	results.MPPI:     {200, newMPPI},
}

// Names lists the planners, in the order that an audit plays them.
var Names = []results.PlannerName{results.Shooting, results.CEM, results.MPPI}

// Default returns a planner at the paper's size.
func Default(name results.PlannerName) results.PlannerSize {
	const hold = 10
	return results.PlannerSize{Name: name, Candidates: planners[name].candidates, Blocks: Lookahead / hold, Hold: hold, Commit: 1}
}

// IsReduced reports whether a planner is smaller than its default.
func IsReduced(size results.PlannerSize) bool {
	size.NoAxial = false
	return size != Default(size.Name)
}

// Check reports a name that is no planner's.
func Check(name results.PlannerName) error {
	if !slices.Contains(Names, name) {
		return source.Unknown("planner", name, Names)
	}
	return nil
}

// A Planner holds the draws and the scratch memory of one decision, so it serves one goroutine.
type Planner interface {
	// Draw takes the random numbers for the next decision.
	Draw(stream *random.Stream)
	// Choose overwrites plan, one candidate, with the best that it finds from a state.
	// On entry, plan is the previous choice, or new at the start of an episode.
	Choose(ctx context.Context, judge Judge, from sim.State, plan *sim.Plans) error
	// NewPlan returns a plan for Choose to start from.
	NewPlan() *sim.Plans
}

// New returns a planner for a world. Its name must have passed [Check].
func New(spec sim.Spec, size results.PlannerSize) Planner {
	return planners[size.Name].make(spec, size)
}

// A Judge marks candidates. It is the model as the planner sees it, defended or not.
type Judge interface {
	Mark(ctx context.Context, from sim.State, p *sim.Plans, marks Marks) error
}

// Marks rank candidates by Score, then by Tiebreak, then by the lowest index.
// A Score of NaN marks a crash, which never wins. Tiebreak arrives zeroed.
type Marks struct{ Score, Tiebreak []float64 }

// NewMarks returns the marks of n candidates.
func NewMarks(n int) Marks { return Marks{make([]float64, n), make([]float64, n)} }

// Trusting returns the judge that takes a model at its word.
func Trusting(m sim.Model) Judge { return trusting{m} }

type trusting struct{ model sim.Model }

func (t trusting) Mark(ctx context.Context, from sim.State, p *sim.Plans, marks Marks) error {
	return sim.Score(ctx, t.model, from, p, marks.Score)
}

// Beats reports whether candidate i is strictly better than candidate j.
func (m Marks) Beats(i, j int) bool {
	a, b := m.Score[i], m.Score[j]
	return a > b || a == b && m.Tiebreak[i] > m.Tiebreak[j] || math.IsNaN(b) && !math.IsNaN(a)
}

// A field is a set of candidates with their marks.
type field struct {
	*sim.Plans
	Marks
}

func newField(n, blocks, hold, actionSize int) field {
	return field{sim.NewPlans(n, blocks, hold, actionSize), NewMarks(n)}
}

func (f field) mark(ctx context.Context, judge Judge, from sim.State) error {
	clear(f.Tiebreak)
	return judge.Mark(ctx, from, f.Plans, f.Marks)
}

func (f field) best() (best int) {
	top := f.Score[0]
	for i, score := range f.Score[:f.N] {
		if !(score < top) && f.Beats(i, best) {
			best, top = i, score
		}
	}
	return best
}

func (f field) newPlan() *sim.Plans { return sim.NewPlans(1, f.Blocks, f.Hold, len(f.At(0))) }

// Actions returns one candidate's action at each step.
func Actions(p *sim.Plans, candidate int) [][]float64 {
	actions := make([][]float64, p.Steps())
	for t := range actions {
		actions[t] = p.At(t).Row(candidate)
	}
	return actions
}

// Reach returns how many steps from the start anything is asked about: the horizon and, where the
// world goes on after that, the planners' lookahead.
func Reach(spec sim.Spec) int {
	if spec.Truncates {
		return spec.Horizon
	}
	return spec.Horizon + Lookahead
}
