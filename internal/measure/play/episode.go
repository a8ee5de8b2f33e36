// Package play measures what planning with a model costs: it plays the same seeds with a planner
// on the truth, with that planner on the model, and at random.
package play

import (
	"context"

	"github.com/ringfence/ringfence/results"

	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/sim"
)

// An Arm is one way to play an episode.
type Arm struct {
	Judge plan.Judge
	// Chose, if set, is shown each plan, and the path so far. It must not keep the plan.
	Chose func(sofar *sim.Path, chosen *sim.Plans)
	// Observe, if set, is shown each real transition, as a stepped batch of one lane.
	Observe func(ctx context.Context, step *sim.Batch) error
}

// A Player plays episodes. It reuses its memory, so it serves one goroutine.
type Player struct {
	world   sim.World
	planner plan.Planner
	commit  int
	stream  []random.Stream
	actual  *sim.Batch
}

// NewPlayer returns a player with this planner.
func NewPlayer(w sim.World, c results.PlannerSize) *Player {
	return &Player{w, plan.New(w.Spec, c), c.Commit, make([]random.Stream, 1), w.NewBatch(1)}
}

// Play returns the true path of each arm for one seed. The arms share the start and the draws,
// and each plays exactly as it would alone.
func (p *Player) Play(ctx context.Context, seed uint64, arms ...Arm) ([]sim.Path, error) {
	starts, err := rollout.Starts(ctx, p.world, p.stream, seed)
	if err != nil {
		return nil, err
	}
	paths, plans := make([]sim.Path, len(arms)), make([]*sim.Plans, len(arms))
	for i := range arms {
		paths[i].Seed, paths[i].Start, plans[i] = seed, starts[0], p.planner.NewPlan()
	}
	for t, playing := 0, true; playing && t < p.world.Horizon; t += p.commit {
		p.planner.Draw(&p.stream[0])
		playing = false
		for i, arm := range arms {
			if paths[i].Done {
				continue
			}
			if err := p.decide(ctx, arm, &paths[i], plans[i]); err != nil {
				return nil, err
			}
			playing = playing || !paths[i].Done
		}
	}
	return paths, nil
}

// decide makes one plan and plays its first steps.
func (p *Player) decide(ctx context.Context, arm Arm, path *sim.Path, chosen *sim.Plans) error {
	now := len(path.Actions)
	if err := p.planner.Choose(ctx, arm.Judge, path.Before(now), chosen); err != nil {
		return err
	}
	if arm.Chose != nil {
		arm.Chose(path, chosen)
	}
	for k := 0; k < p.commit && now+k < p.world.Horizon && !path.Done; k++ {
		p.actual.SetState(0, path.Before(now+k))
		for j, column := range chosen.At(k) {
			p.actual.Action[j][0] = column[0]
		}
		if err := rollout.Advance(ctx, p.world, p.actual); err != nil {
			return err
		}
		path.Record(p.actual, 0)
		if arm.Observe != nil {
			if err := arm.Observe(ctx, p.actual); err != nil {
				return err
			}
		}
	}
	return nil
}
