// Package plan chooses actions by scoring candidate futures: shooting, CEM and MPPI.
//
// A planner's draws never depend on what it is planning with, so paired arms can share them.
package plan

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/sim"
)

// The planners.
const (
	Shooting = "shooting"
	CEM      = "cem"
	MPPI     = "mppi"
)

// Names lists the planners.
var Names = []string{Shooting, CEM, MPPI}

// A Config describes a planner.
type Config struct {
	Name       string `json:"name"`
	Candidates int    `json:"candidates"` // random ones per decision, over all rounds
	Blocks     int    `json:"blocks"`     // a plan looks Blocks × Hold steps ahead
	Hold       int    `json:"hold"`
	Commit     int    `json:"commit"`             // steps played between decisions
	NoAxial    bool   `json:"no_axial,omitempty"` // shooting leaves out the pushes along one axis
}

// Lookahead is the most steps that any default planner imagines.
const Lookahead = 40

// Default returns a planner at the paper's size.
func Default(name string) Config {
	c := Config{Name: name, Candidates: 200, Blocks: Lookahead / 10, Hold: 10, Commit: 1}
	if name == CEM {
		c.Candidates = 64 * rounds
	}
	return c
}

func (c Config) String() string {
	text := fmt.Sprintf("%s with %d random candidates of %d steps", c.Name, c.Candidates, c.Blocks*c.Hold)
	if c.Commit > 1 {
		text += fmt.Sprintf(", deciding every %d steps", c.Commit)
	}
	return text
}

// IsReduced reports whether the planner is smaller than its default.
func (c Config) IsReduced() bool {
	c.NoAxial = false
	return c != Default(c.Name)
}

// Check reports a config that names no planner.
func (c Config) Check() error {
	if !slices.Contains(Names, c.Name) {
		return source.Unknown("planner", c.Name, Names)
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

// New returns a planner for a world, from a config that has passed its Check.
func New(spec sim.Spec, c Config) Planner {
	switch c.Name {
	case CEM:
		return newCEM(spec, c)
	case MPPI:
		return newMPPI(spec, c)
	}
	return newShooting(spec, c)
}

// A Judge marks candidates. It is the model as the planner sees it, defended or not.
type Judge interface {
	Mark(ctx context.Context, from sim.State, p *sim.Plans, marks Marks) error
}

// Marks rank candidates by Score, then by Tiebreak, then by the lowest index.
// A Score of NaN marks a crash, which never wins. Tiebreak arrives zeroed.
type Marks struct{ Score, Tiebreak []float64 }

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
	return field{sim.NewPlans(n, blocks, hold, actionSize), Marks{make([]float64, n), make([]float64, n)}}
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
