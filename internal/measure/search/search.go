// Package search looks for a route from a world's start to a transition of interest.
//
// It needs only the batch interface. It keeps the earliest arrival in each cell of a grid over
// the states and pushes on from there with held actions, which finds routes that random rollouts
// never take. Where there are graphs, it also steers towards tests that have never come out a
// certain way. Finding nothing proves nothing.
package search

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/measure/cells"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A Goal marks the lanes of interest in a batch that the world has stepped.
type Goal func(ctx context.Context, b *sim.Batch) ([]bool, error)

// A Problem says what to look for, and how hard.
type Problem struct {
	World   sim.World
	NewGoal func() Goal      // each goroutine makes its own
	Guides  []*graph.Program // whose tests are worth steering at; nil ones are skipped
	Steps   int              // the longest route; a world that truncates cuts it to its horizon
	Budget  int              // the most steps of the world to spend
	Seed    uint64
	// Accept is shown the routes that end in the goal, a few at a time, and ends the search by
	// returning true.
	Accept func(ctx context.Context, routes []sim.Route) (bool, error)
}

type searcher struct {
	Problem
	rng       generator
	constants [][]float64
	frontier  frontier
	aim       *aim
	starts    []*node
	limit     int // the longest route for now
	spent     int
	runners   []*runner
}

// Run searches until Accept is content or the budget is spent.
func Run(ctx context.Context, p Problem) (results.Effort, error) {
	if p.World.Truncates {
		p.Steps = min(p.Steps, p.World.Horizon)
	}
	s := &searcher{
		Problem:   p,
		rng:       generator{rand.New(rand.NewPCG(p.Seed, 0))},
		constants: plan.Constants(p.World.Spec, true),
		frontier:  newFrontier(p.World.Spec),
		aim:       newAim(p.Guides, p.World.State.Size()+len(p.World.Actions)+len(p.World.Hidden)),
		limit:     min(p.Steps, p.World.Horizon),
	}
	err := s.run(ctx)
	return results.Effort{Steps: s.spent, Cells: len(s.frontier.pool), Guards: len(s.aim.targets)}, err
}

func (s *searcher) run(ctx context.Context) error {
	// Rounds must be many even on a small budget, since each builds on the one before.
	width := min(maxJobs, max(16, s.Budget/(150*stride)))
	if err := s.drawStarts(ctx, s.Seed, min(256, max(4, s.Budget/(40*s.limit)))); err != nil {
		return err
	}
	if err := s.drawRareStarts(ctx); err != nil {
		return err
	}
	advance := work.Track(ctx, "search", s.Budget)
	jobs := s.opening()
	for round := 0; s.spent < s.Budget; round++ {
		spent := s.spent
		routes, err := s.execute(ctx, jobs)
		if err != nil {
			return err
		}
		advance(min(s.spent, s.Budget) - spent)
		if len(routes) > 0 {
			if done, err := s.Accept(ctx, routes); done || err != nil {
				return err
			}
		}
		if round == 0 {
			s.aim.forgetReached()
		}
		if s.spent > s.Budget/8 { // a route within the horizon is the better witness, so those came first
			s.limit = s.Steps
		}
		s.frontier.review(s.rng.Rand, width)
		jobs = s.nextJobs(width)
	}
	return nil
}

func (s *searcher) drawStarts(ctx context.Context, first uint64, n int) error {
	states, err := rollout.Starts(ctx, s.World, make([]random.Stream, n), first)
	for i, state := range states {
		s.starts = append(s.starts, &node{seed: first + uint64(i), state: state})
	}
	return err
}

// A node is a state that the search has been in, and the way there.
type node struct {
	parent  *node     // nil at a start
	seed    uint64    // of a start
	actions []float64 // from the parent, by step and then component
	depth   int
	state   sim.State
	guards  cells.Key // a hash of the rare outcomes that its last step had
	pooled  bool
}

// since returns the actions that lead to n from one of its ancestors.
func (n *node) since(ancestor *node) []float64 {
	if n == ancestor {
		return nil
	}
	return append(n.parent.since(ancestor), n.actions...)
}

func (n *node) route(actionSize int) sim.Route {
	start := n
	for start.parent != nil {
		start = start.parent
	}
	route := sim.Route{Seed: start.seed, Start: start.state}
	route.Actions = slices.Collect(slices.Chunk(n.since(start), actionSize))
	return route
}
