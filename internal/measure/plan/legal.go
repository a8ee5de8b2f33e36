package plan

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/sim"
)

// NoAction is the decision where the model lists nothing. It is never legal.
var NoAction = []float64{-1}

// Listing returns the model, with the world's legal actions if it lists none of its own.
func Listing(w sim.World, m sim.Model) sim.Model {
	if w.Lister == nil || sim.TraitsOf(m).Lister != nil {
		return m
	}
	return guided{m, w, sim.TraitsOf(w.Model).Opaque}
}

// guided is a model with the world's legal actions. An opaque world can list only states that it has
// been in, so it makes the same moves alongside.
type guided struct {
	model  sim.Model
	world  sim.World
	opaque bool // the world is
}

// A companion is the handle of an imagined state of [guided]: the world after the same moves.
type companion struct{ sim.State }

func (g guided) Traits() sim.Traits {
	t := sim.TraitsOf(g.model)
	return sim.Traits{Engine: t.Engine, StepCost: t.StepCost, Opaque: t.Opaque || g.opaque, Draws: t.Draws, Lister: g}
}

// companions returns the world's states for the lanes of b. A lane without a companion is a true state.
func (g guided) companions(b *sim.Batch) *sim.Batch {
	world := g.world.NewBatch(b.N)
	for lane := range b.N {
		if c, isImagined := b.Handle[lane].(companion); isImagined {
			world.SetState(lane, c.State)
		} else {
			world.CopyState(lane, b, lane)
		}
	}
	return world
}

func (g guided) List(ctx context.Context, b *sim.Batch) error {
	if !g.opaque {
		return g.world.Lister.List(ctx, b)
	}
	world := g.companions(b)
	err := g.world.Lister.List(ctx, world)
	b.Legal = world.Legal
	copy(b.Fault, world.Fault)
	return err
}

func (g guided) Step(ctx context.Context, b *sim.Batch) error {
	if err := g.model.Step(ctx, b); err != nil || !g.opaque {
		return err
	}
	world := g.companions(b)
	copy(world.Action, b.Action)
	if err := g.world.Step(ctx, world); err != nil {
		return err
	}
	for lane := range b.N {
		if b.NextHandle[lane] = (companion{world.NextState(lane)}); world.Ended(lane) || world.Crash(lane) != nil {
			b.NextHandle[lane] = companion{world.StateOf(lane)} // its last legal actions go on holding
		}
	}
	return nil
}

// Lenient returns a model that takes any action, and plays a legal one for it as [rollout.Legalize]
// does. The episode ends where none is listed. A model that lists nothing is returned as it is.
func Lenient(m sim.Model) sim.Model {
	if sim.TraitsOf(m).Lister == nil {
		return m
	}
	return lenient{model: m}
}

type lenient struct {
	model   sim.Model
	rewrite bool // the batch is left with the actions that were played
}

func (l lenient) Traits() sim.Traits {
	t := sim.TraitsOf(l.model)
	t.Graph, t.Batcher, t.Bounder = nil, nil, nil
	return t
}

func (l lenient) Step(ctx context.Context, b *sim.Batch) error {
	if err := sim.TraitsOf(l.model).Lister.List(ctx, b); err != nil {
		return err
	}
	actions, faults := b.Action[0][:b.N], slices.Clone(b.Fault[:b.N])
	if !l.rewrite {
		defer copy(actions, slices.Clone(actions))
	}
	for lane, action := range actions {
		if faults[lane] == nil && b.Legal.Count(lane) > 0 {
			actions[lane] = rollout.Substitute(&b.Legal, lane, action)
		}
	}
	err := l.model.Step(ctx, b)
	for lane, fault := range faults {
		if fault != nil || b.Legal.Count(lane) == 0 {
			stay(b, lane, 0)
			b.Fault[lane] = fault
		}
	}
	return err
}

// legalize returns the candidates step by step, with the actions that a lenient model plays for them.
func legalize(ctx context.Context, m sim.Model, from sim.State, p *sim.Plans) (*sim.Plans, error) {
	legal := sim.NewPlans(p.N, p.Steps(), 1, 1)
	for t, column := range legal.Action {
		copy(column, p.At(t)[0])
	}
	return legal, sim.ScoreBySteps(ctx, lenient{model: m, rewrite: true}, from, legal, make([]float64, p.N))
}

// KeptLegal adapts a kind of planner that takes every action to be allowed. Where only some are, it plans
// on a [Lenient] model. It knows nothing of opponents, and so suits no game for two.
func KeptLegal(kind Kind) Kind {
	return func(ctx context.Context, t Task) (Planner, error) {
		if t.World.Lister == nil {
			return kind(ctx, t)
		}
		if t.World.IsContest() {
			return nil, nil
		}
		model := t.Model
		t.Model = Lenient(model)
		t.Asked.Commit = 1 // a later action may no longer be legal when its time comes
		p, err := kind(ctx, t)
		if p == nil {
			return nil, err
		}
		return legalPlanner{p, model}, err
	}
}

type legalPlanner struct {
	Planner
	model sim.Model
}

// Cost counts the steps that make a sampler's candidates legal.
func (p legalPlanner) Cost(length int) Cost {
	c := p.Planner.Cost(length)
	c.Stepped += 2 * c.Scored
	return c
}

func (p legalPlanner) Begin(ctx context.Context, e *Episode, judge Judge) (Agent, error) {
	agent, err := p.Planner.Begin(ctx, e, legalJudge{judge, p.model})
	return legalAgent{agent, p.model}, err
}

type legalJudge struct {
	judge Judge
	model sim.Model
}

func (j legalJudge) Mark(ctx context.Context, from sim.State, p *sim.Plans, marks Marks) error {
	legal, err := legalize(ctx, j.model, from, p)
	if err != nil {
		return err
	}
	return j.judge.Mark(ctx, from, legal, marks)
}

type legalAgent struct {
	Agent
	model sim.Model
}

func (a legalAgent) Decide(ctx context.Context, sofar *sim.Path) (Decision, error) {
	d, err := a.Agent.Decide(ctx, sofar)
	if err == nil {
		d.Plan, err = legalize(ctx, a.model, sofar.Before(len(sofar.Actions)), d.Plan)
	}
	return d, err
}
