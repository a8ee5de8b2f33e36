package ringfence

import (
	"cmp"
	"context"
	"errors"

	"github.com/ringfence/ringfence/results"

	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/sim"
)

// PlayOptions describe paired play.
type PlayOptions struct {
	Seed      uint64              // episode i uses Seed + 1000·i
	Episodes  int                 // by default 16, or fewer for slow dynamics
	Planner   results.PlannerName // by default, shooting
	Size      SizeOptions
	NoAxial   bool          // the same as in Size
	Tolerance sim.Tolerance // for counting contacts; by default, [sim.Spec.DefaultTolerance]

	// Defense, if set, defends the model's planner.
	Defense *DefenseOptions
	Persist bool // the defense keeps its memory from one episode to the next
}

// A PlayResult says what planning with a model cost one planner. With a defense, the cost,
// returns and contacts are the defended planner's, and the crashes are those met without it.
type PlayResult struct {
	Subject
	results.Play
	Seed    uint64         `json:"seed"`
	Defense *DefenseResult `json:"defense,omitempty"`
}

// Play plays the same seeds with a planner on the truth, with it on the model, and with no model.
func Play(ctx context.Context, w *World, m *Model, o PlayOptions) (*PlayResult, error) {
	trial, episodes, err := newTrial(ctx, w, m, o, 1)
	switch {
	case err != nil:
		return nil, err
	case o.Defense != nil:
		return playDefended(ctx, w, m, trial, episodes, o)
	case o.Persist:
		return nil, errors.New("only a defense has a memory to persist")
	}
	if err := trial.Extend(ctx, episodes); err != nil {
		return nil, err
	}
	return playResult(w, m, trial), nil
}

// newTrial prepares play that gets one of so many shares of the budget, and sizes its first episodes.
func newTrial(ctx context.Context, w *World, m *Model, o PlayOptions, shares int) (*play.Trial, int, error) {
	kind, err1 := findPlanner(cmp.Or(o.Planner, results.Shooting))
	tolerance, err2 := w.tolerance(o.Tolerance)
	err := errors.Join(err1, err2, checkSeed(o.Seed))
	if err != nil {
		return nil, 0, err
	}
	b := newBudget(w, m)
	o.Size.NoAxial = o.Size.NoAxial || o.NoAxial
	trial := &play.Trial{World: w.Truth(), Model: m.Sim, Seed: o.Seed, Tolerance: tolerance}
	if trial.Planner, err = kind.planner(ctx, b.task(w, m.Sim, o.Size, shares)); err != nil {
		return nil, 0, err
	}
	if trial.Reference, err = kind.planner(ctx, b.task(w, w.Sim, o.Size, shares)); err != nil {
		return nil, 0, err
	}
	affordable := b.episodes(trial.Planner.Cost(b.horizon), shares)
	episodes, err := orDefault("episodes", o.Episodes, min(DefaultEpisodes, affordable), MaxEpisodes)
	return trial, episodes, err
}

func playResult(w *World, m *Model, t *play.Trial) *PlayResult {
	return &PlayResult{Subject: subject(w, m), Play: t.Result(), Seed: t.Seed}
}
