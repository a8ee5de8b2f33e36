package ringfence

import (
	"context"

	"github.com/ringfence/ringfence/internal/engine/load"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/sim"
)

// WithMovesOf opens a game again, so that it also knows the moves that these models list in some random games and
// that it never does. Only then can a planner choose one, and forfeit. The models have to be opened again too.
// It returns nil if no such move was found.
func (w *World) WithMovesOf(ctx context.Context, models ...*Model) (*World, error) {
	if w.Spec.Players == nil || w.Source.Text == "" {
		return nil, nil
	}
	options := w.options
	for _, m := range models {
		states, err := w.strayStates(ctx, m)
		if err != nil {
			return nil, err
		}
		if len(states) > 0 {
			script := load.Script{File: m.Source, Dir: m.dir}
			options.Moves = append(options.Moves, load.UnknownMoves(ctx, script, w.Spec.Signature, states, w.options)...)
		}
	}
	if len(options.Moves) == len(w.options.Moves) {
		return nil, ctx.Err()
	}
	wider, err := openWorld(ctx, w.Name, options)
	if err != nil { // as for too many moves; an audit then says what it could not play
		return nil, ctx.Err()
	}
	return wider, nil
}

// strayStates returns states of random games in which a model lists something that is no move of the world.
func (w *World) strayStates(ctx context.Context, m *Model) (states [][]float64, err error) {
	const mostStates, slowGames, compiledGames = 2000, 32, 256
	traits, games := sim.TraitsOf(m.Sim), slowGames
	if traits.Lister == nil || m.Source.Text == w.Source.Text {
		return nil, nil
	}
	if traits.Graph != nil && sim.TraitsOf(w.Sim).Graph != nil {
		games = compiledGames
	}
	paths, err := rollout.Paths(ctx, w.Truth(), 0, games)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		b := path.Batch(w.Spec)
		if err := traits.Lister.List(ctx, b); err != nil {
			return nil, err
		}
		for lane, stray := range b.Legal.Stray {
			if stray != 0 && b.Fault[lane] == nil && len(states) < mostStates {
				states = append(states, b.State.Row(lane))
			}
		}
	}
	return states, nil
}
