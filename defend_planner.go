package ringfence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/mend/defense"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// PlannerOptions describe a defended planner.
type PlannerOptions struct {
	Planner   results.PlannerName // by default, shooting
	Seed      uint64
	Defense   DefenseOptions
	Tolerance sim.Tolerance // within which a prediction counts as right; by default, [sim.Spec.DefaultTolerance]
}

// A Planner plans with a model that may be wrong, and learns where from what really happens.
// In a control loop, call Plan, take its action, and then call Observe. It serves one goroutine.
type Planner struct {
	planner plan.Method
	defense *defense.Defense
	stream  *random.Stream
	judge   plan.Judge
	noise   sim.Noise
	chosen  *sim.Plans
	step    *sim.Batch
}

// A Transition is one real step.
type Transition struct {
	State, Action, Next []float64
	Reward              float64
	Done                bool // the episode terminated; a time limit does not count
}

// NewPlanner returns a defended planner. It never sees a world: of spec it needs the Actions, and
// the size of a state, from State or Start.
func NewPlanner(spec sim.Spec, m *Model, o PlannerOptions) (*Planner, error) {
	size := plan.Default(cmp.Or(o.Planner, results.Shooting))
	c, err := o.Defense.config(spec, m, o.Tolerance)
	if err := errors.Join(err, plan.Check(size.Name)); err != nil {
		return nil, err
	}
	c.Planner = size.Name
	d, err := defense.New(c)
	if err != nil {
		return nil, err
	}
	p := &Planner{planner: plan.New(c.Spec, size), defense: d, stream: random.New(o.Seed), step: c.Spec.NewBatch(1)}
	p.judge, p.noise = plan.Averaging(d, size.For(c.Model).Futures), sim.NoiseOf(o.Seed)
	p.Reset()
	return p, nil
}

// Reset begins an episode: it drops the plan in hand, and keeps the memory, with what the last one returned.
func (p *Planner) Reset() {
	p.defense.EndEpisode()
	p.chosen = p.planner.NewPlan()
}

// Plan returns the action to take in a state.
func (p *Planner) Plan(ctx context.Context, state []float64) ([]float64, error) {
	if err := checkVector("state", state, len(p.step.State)); err != nil {
		return nil, err
	}
	p.planner.Draw(p.stream)
	p.noise = p.noise.After(1)
	if err := p.planner.Choose(ctx, p.judge, sim.State{X: state, Noise: p.noise}, p.chosen); err != nil {
		return nil, err
	}
	return p.chosen.At(0).Row(0), nil
}

// Observe learns from a real step, whoever chose its action, and reports whether the model gets it wrong.
func (p *Planner) Observe(ctx context.Context, t Transition) (violation bool, err error) {
	b := p.step
	if err := cmp.Or(checkVector("state", t.State, len(b.State)), checkVector("action", t.Action, len(b.Action)),
		checkVector("next state", t.Next, len(b.Next)), checkVector("reward", []float64{t.Reward}, 1)); err != nil {
		return false, err
	}
	b.State.SetRow(0, t.State)
	b.Action.SetRow(0, t.Action)
	b.Next.SetRow(0, t.Next)
	b.Reward[0], b.Done[0] = t.Reward, t.Done
	return p.defense.Observe(ctx, b)
}

// Memory returns a copy of what the planner has learnt.
func (p *Planner) Memory() *Memory { return (*Memory)(p.defense.Memory()) }

func checkVector(what string, x []float64, size int) error {
	if len(x) != size {
		return fmt.Errorf("the %s has %d components, and should have %d", what, len(x), size)
	}
	if j := slices.IndexFunc(x, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }); j >= 0 {
		return fmt.Errorf("component %d of the %s is %v", j, what, x[j])
	}
	return nil
}
