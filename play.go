package ringfence

import (
	"cmp"
	"context"
	"errors"

	"github.com/ringfence/ringfence/internal/measure/mcts"
	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// PlayOptions describe paired play.
type PlayOptions struct {
	Seed      uint64              // episode i uses Seed + 1000·i
	Episodes  int                 // by default 16, or 64 games, or fewer for slow dynamics
	Planner   results.PlannerName // a built-in one, or the path of a Python file; by default shooting, or mcts in a game for two
	Own       sim.Planner         // a planner written in Go, in place of that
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
	if o.Persist && o.Defense == nil {
		return nil, errors.New("only a defense has a memory to persist")
	}
	if o.Defense != nil && w.Spec.Lister != nil {
		return nil, w.refuseListed("a defense")
	}
	kind, err := w.openOnePlanner(ctx, o.Planner, o.Own)
	if err != nil {
		return nil, err
	}
	defer kind.close()
	match, err := newMatch(ctx, w, m, kind.namedKind, o, 1)
	if err != nil {
		return nil, err
	}
	usual := DefaultEpisodes
	if w.Spec.IsContest() {
		usual = DefaultGames
	}
	episodes, err := orDefault("episodes", o.Episodes, usual, MaxEpisodes)
	if err != nil {
		return nil, err
	}
	if o.Defense != nil {
		return playDefended(ctx, w, m, match.Trial, cmp.Or(o.Episodes, min(episodes, match.affordable())), o)
	}
	if err := match.addFullSize(ctx); err != nil {
		return nil, err
	}
	if err := match.playTo(ctx, episodes, o.Episodes > 0); err != nil {
		return nil, err
	}
	return playResult(w, m, match.Trial), nil
}

// newTrial prepares shooting, or in a game for two a small tree search, in one of so many shares of the budget, and sizes its first episodes.
func newTrial(ctx context.Context, w *World, m *Model, o PlayOptions, shares int) (*play.Trial, int, error) {
	kind := sampler(results.Shooting)
	if w.Spec.IsContest() {
		kind, o.Size.Simulations = namedKind{results.MCTS, mcts.New}, mcts.DefaultSimulations/10
	}
	match, err := newMatch(ctx, w, m, kind, o, shares)
	if err != nil {
		return nil, 0, err
	}
	return match.Trial, min(DefaultEpisodes, match.affordable()), nil
}

func playResult(w *World, m *Model, t *play.Trial) *PlayResult {
	return &PlayResult{Subject: subject(w, m), Play: t.Result(), Seed: t.Seed}
}
