// Package mcts is Monte Carlo tree search by UCT (Kocsis and Szepesvári, 2006).
//
// A simulation descends by mean value for the mover plus 1.41·sqrt(ln N / n), expands one untried move
// at random, and plays on at random. The most visited move is played. Under chance, a move in the tree
// keeps the first outcome that it drew.
//
// One search is sequential, so speed comes from running many side by side, one to a lane. Each has its
// own dice, and so does not depend on its company.
package mcts

import (
	"cmp"
	"context"
	"math"
	"sync"
	"time"

	"github.com/ringfence/ringfence/internal/base/maths"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// The simulations in a decision.
const (
	DefaultSimulations = 600
	fewestSimulations  = 30
)

const (
	maxNumbers  = 1 << 24 // in the states of the trees that grow side by side
	sampleSteps = 4000    // to measure a playout by
	// loneStep is the nominal time of a step that has a batch to itself, beyond the model's own.
	loneStep = 100 * time.Nanosecond
)

// A coaster is a model with a short cut through the moves of a playout that neither pay, end nor fail.
type coaster interface {
	Coast(b *sim.Batch, lane int, dice *sim.Dice, most int, actions []int32) []int32
}

type planner struct {
	spec    sim.Spec
	model   sim.Model
	traits  sim.Traits
	coaster coaster // may be nil
	actions [][]float64
	size    results.PlannerSize
	playout int       // steps in one from the start, on average
	urges   []float64 // sqrt(ln N), by N
	trees   sync.Pool
}

// New implements [plan.Kind]. It suits discrete actions.
func New(ctx context.Context, t plan.Task) (plan.Planner, error) {
	p := &planner{spec: t.World.Spec, model: t.Model, traits: sim.TraitsOf(t.Model)}
	if p.spec.Lister != nil {
		p.coaster, _ = t.Model.(coaster)
	}
	p.trees.New = func() any { return &tree{planner: p} }
	if p.actions = plan.AllActions(p.spec, sim.MaxListed); p.actions == nil {
		return nil, nil
	}
	depth := plan.Lookahead
	if p.spec.Lister != nil {
		depth = p.spec.Horizon
	}
	depth = min(cmp.Or(t.Asked.Lookahead, depth), p.spec.Horizon)
	length, err := rollout.MeanLength(ctx, t.World, sampleSteps)
	if err != nil {
		return nil, err
	}
	p.playout = min(length, depth)
	p.size = results.PlannerSize{Name: results.MCTS, Blocks: depth, Hold: 1, Commit: 1}
	p.size.Simulations = cmp.Or(t.Asked.Simulations, DefaultSimulations)
	for t.Asked.Simulations == 0 && p.size.Simulations > fewestSimulations && t.Episodes(p.Cost(p.spec.Horizon)) < plan.Wanted {
		p.size.Simulations, p.size.Reduced = max(fewestSimulations, p.size.Simulations*3/4), true
	}
	p.urges = make([]float64, p.size.Simulations+1)
	for n := 1; n < len(p.urges); n++ {
		p.urges[n] = math.Sqrt(maths.Log(float64(n)))
	}
	return p, nil
}

func (p *planner) Traits() plan.Traits { return plan.Traits{Size: p.size, Crowd: p} }

// Cost takes a game to last twice as long as a random one, at most. Each arm makes half of its moves.
func (p *planner) Cost(length int) plan.Cost {
	perMove := p.size.Simulations * p.playout
	if p.spec.IsContest() {
		return plan.Cost{Scored: float64(perMove*min(length, 2*p.playout)) / 2}
	}
	steps := perMove * length
	return plan.Cost{Stepped: float64(steps), Overhead: time.Duration(2*steps) * loneStep, Asked: plan.Crossings(p.model, steps)}
}

func (p *planner) Begin(_ context.Context, e *plan.Episode, _ plan.Judge) (plan.Agent, error) {
	return agent{p, e.Seed}, nil
}

type agent struct {
	*planner
	seed uint64
}

func (a agent) Decide(ctx context.Context, sofar *sim.Path) (plan.Decision, error) {
	decisions, err := a.DecideAll(ctx, []plan.Turn{{Seed: a.seed, Sofar: sofar}})
	if err != nil {
		return plan.Decision{}, err
	}
	return decisions[0], nil
}

func (agent) End() {}

// DecideAll implements [plan.Crowd].
func (p *planner) DecideAll(ctx context.Context, turns []plan.Turn) (decisions []plan.Decision, err error) {
	most := max(1, maxNumbers/(p.size.Simulations*(p.spec.State.Size()+len(p.spec.Hidden))))
	for len(turns) > 0 && p.traits.Searcher != nil {
		t := &tree{planner: p}
		t.plant(turns[0])
		d, isDone, err := t.delegate(ctx)
		if err != nil {
			return nil, err
		}
		if !isDone {
			break
		}
		decisions, turns = append(decisions, d), turns[1:]
	}
	for len(turns) > 0 {
		trees := make([]*tree, min(most, len(turns)))
		for i := range trees {
			trees[i] = p.trees.Get().(*tree)
			trees[i].plant(turns[i])
		}
		if err := p.grow(ctx, trees); err != nil {
			return nil, err
		}
		for _, t := range trees {
			decisions = append(decisions, t.decision())
			p.trees.Put(t)
		}
		turns = turns[len(trees):]
	}
	return decisions, nil
}
