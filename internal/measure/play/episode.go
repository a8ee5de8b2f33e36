// Package play measures what planning with a model costs: it plays the same seeds with a planner
// on the truth, with that planner on the model, and with no model at all.
package play

import (
	"cmp"
	"context"
	"slices"

	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/sim"
)

// An Arm is one way to play an episode.
type Arm struct {
	Planner plan.Planner // by default, the player's
	// Judge is for a planner that takes one. It is nil in the one arm that plans on the truth.
	Judge plan.Judge
	// Chose, if set, is shown each decision, and the path so far. It must not keep the plan.
	Chose func(sofar *sim.Path, d plan.Decision)
	// Observe, if set, is shown each real transition, as a stepped batch of one lane.
	Observe func(ctx context.Context, step *sim.Batch) error
}

// A Player plays episodes. It reuses its memory, so it serves one goroutine.
type Player struct {
	world   sim.World
	planner plan.Planner
	stream  []random.Stream
	actual  *sim.Batch

	uncut bool // the world is known to cut short none of the truth's candidates
	cut   bool // it did so in the last episode that was scouted
}

// NewPlayer returns a player with this planner.
func NewPlayer(w sim.World, planner plan.Planner) *Player {
	return &Player{world: w, planner: planner, stream: make([]random.Stream, 1), actual: w.NewBatch(1), uncut: !mayTruncateEarly(w)}
}

// Play returns the true path of each arm for one seed. The arms share the start and the draws,
// and each plays exactly as it would alone.
func (p *Player) Play(ctx context.Context, seed uint64, arms ...Arm) ([]sim.Path, error) {
	arms = slices.Clone(arms)
	judged := true
	for i := range arms {
		arms[i].Planner = cmp.Or(arms[i].Planner, p.planner)
		judged = judged && arms[i].Planner.Traits().Judges
	}
	switch {
	case judged:
		return p.playJudged(ctx, seed, arms)
	case len(arms) == 1:
		arms[0].Judge = nil
		return p.together(ctx, seed, arms)
	}
	var paths []sim.Path
	for _, arm := range arms {
		path, err := p.Play(ctx, seed, arm)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path...)
	}
	return paths, nil
}

func (p *Player) playJudged(ctx context.Context, seed uint64, arms []Arm) ([]sim.Path, error) {
	truth := slices.IndexFunc(arms, func(arm Arm) bool { return arm.Judge == nil })
	if p.uncut {
		if truth >= 0 {
			arms[truth].Judge = plan.Trusting(p.world.Model)
		}
		return p.together(ctx, seed, arms)
	}

	// The truth plays first, to learn whether the world cuts any of its candidates short.
	scout := Arm{Planner: arms[0].Planner}
	if truth >= 0 {
		scout = arms[truth]
		arms = slices.Delete(arms, truth, truth+1)
	}
	watch := &truncationWatch{world: p.world.Model}
	scout.Judge = watch
	scouted, err := p.together(ctx, seed, []Arm{scout})
	if err != nil {
		return nil, err
	}
	p.cut = watch.seen
	for i := 0; watch.seen && i < len(arms); i++ {
		arms[i].Judge = cutByWorld{arms[i].Judge, p.world.Model}
	}
	paths, err := p.together(ctx, seed, arms)
	if err == nil && truth >= 0 {
		paths = slices.Insert(paths, truth, scouted[0])
	}
	return paths, err
}

// together plays the arms in step, so that each decision's draws are made once.
func (p *Player) together(ctx context.Context, seed uint64, arms []Arm) ([]sim.Path, error) {
	starts, err := rollout.Starts(ctx, p.world, p.stream, seed)
	if err != nil {
		return nil, err
	}
	episode := &plan.Episode{Spec: p.world.Spec, Seed: seed, Stream: p.stream[0]}
	paths := make([]sim.Path, len(arms))
	agents := make([]plan.Agent, len(arms))
	for i, arm := range arms {
		paths[i] = newPath(seed, starts[0], p.world.Horizon)
		if agents[i], err = arm.Planner.Begin(ctx, episode, arm.Judge); err != nil {
			return nil, err
		}
		defer agents[i].End()
	}
	for slices.ContainsFunc(paths, p.goesOn) {
		for i, arm := range arms {
			if !p.goesOn(paths[i]) {
				continue
			}
			if err := p.decide(ctx, arm, agents[i], &paths[i]); err != nil {
				return nil, err
			}
		}
	}
	return paths, nil
}

// newPath returns a path with room for an episode of the usual length.
func newPath(seed uint64, start sim.State, horizon int) sim.Path {
	room := min(horizon, 200)
	route := sim.Route{Seed: seed, Start: start, Actions: make([][]float64, 0, room)}
	return sim.Path{Route: route, Next: make([]sim.State, 0, room), Rewards: make([]float64, 0, room)}
}

func (p *Player) goesOn(path sim.Path) bool {
	return !path.Ended() && len(path.Actions) < p.world.Horizon
}

// ask has an agent decide, with noise in its last state that says nothing of the real future.
func ask(ctx context.Context, agent plan.Agent, path *sim.Path) (plan.Decision, error) {
	last := &path.Start
	if len(path.Next) > 0 {
		last = &path.Next[len(path.Next)-1]
	}
	actual := last.Noise
	defer func() { last.Noise = actual }()
	last.Noise = actual.Fork(-1)
	return agent.Decide(ctx, path)
}

// decide makes one plan and plays its first steps.
func (p *Player) decide(ctx context.Context, arm Arm, agent plan.Agent, path *sim.Path) error {
	d, err := ask(ctx, agent, path)
	if err != nil {
		return err
	}
	if arm.Chose != nil {
		arm.Chose(path, d)
	}
	for k := 0; k < d.Commit && p.goesOn(*path); k++ {
		p.actual.SetState(0, path.Before(len(path.Actions)))
		for j, column := range d.Plan.At(k) {
			p.actual.Action[j][0] = column[0]
		}
		if p.world.Lister != nil {
			if err := rollout.List(ctx, p.world, p.actual); err != nil {
				return err
			}
			if path.Forfeited = !p.actual.Legal.Has(0, int(p.actual.Action[0][0])); path.Forfeited {
				break
			}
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
