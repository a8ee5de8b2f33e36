package cpython

import (
	"context"
	"fmt"
	"slices"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/python/convention"
	"github.com/ringfence/ringfence/internal/python/worker"
	"github.com/ringfence/ringfence/internal/python/worldspec"
	"github.com/ringfence/ringfence/sim"
)

// withGameTerms adds to a request what a worker must know of the game convention.
func withGameTerms(request map[string]any) map[string]any {
	request["game"], request["not_a_game"] = convention.Game, convention.NotAGame
	request["terminal_player"] = convention.TerminalPlayer
	return request
}

// List implements [sim.Lister], for a model whose traits say so.
func (m *Model) List(ctx context.Context, b *sim.Batch) error {
	b.Legal.Prepare(m.choices, b.N)
	// On the wire a listing is an outcome, with the mover as its reward.
	outcomes := &sim.Batch{Reward: b.Legal.Mover, Done: make([]bool, b.N), Fault: b.Fault}
	outcomes.Next = append(append(outcomes.Next, b.Legal.Sets...), b.Legal.Stray)
	size := worker.OutcomeSize(len(outcomes.Next))
	return m.spread(ctx, b, func(ctx context.Context, p *worker.Process, from, to int) error {
		var states []byte
		for lane := from; lane < to; lane++ {
			states = worker.AppendLane(states, b.State, lane)
		}
		var reply struct{ Faults []string }
		body, err := p.Call(ctx, worker.Request{
			Header: map[string]any{"op": "list", "handles": m.handles(b.Handle[from:to]...)},
			Body:   states, Units: worker.Units(to - from), Limit: (to - from) * (size + worker.FaultSize),
		}, &reply)
		if err != nil {
			return err
		}
		for i := range to - from {
			if len(body) != (to-from)*size || !worker.SetOutcome(outcomes, from+i, body[i*size:], reply.Faults) {
				return p.Garbled()
			}
		}
		return nil
	})
}

// UnknownMoves returns, as constants, what the model lists in some states that is no action of the world.
func (m *Model) UnknownMoves(ctx context.Context, states [][]float64) ([]any, error) {
	var reply struct{ Moves any }
	request := worker.Request{
		Header: map[string]any{"op": "unknown"}, Body: worker.AppendFloats(nil, slices.Concat(states...)...),
		Units: worker.Units(len(states)),
	}
	err := m.pool.Spread(ctx, 1, 1, func(ctx context.Context, p *worker.Process, _, _ int) error {
		_, err := p.Call(ctx, request, &reply)
		return err
	})
	moves, _ := unbox(reply.Moves).([]any)
	return moves, err
}

// CheckViews refuses a game that hides something from a player, in a few trial games.
func CheckViews(ctx context.Context, f source.File, o Options) error {
	const moves = 1000
	_, err := describe(ctx, f, o, moves, nil)
	return err
}

// Spec runs a world file, and describes it from its constants or, if it is a game, by trial games.
// A game also gets numbers for any foreign moves.
func Spec(ctx context.Context, f source.File, o Options, foreign ...any) (sim.Spec, error) {
	const moves = 30_000
	return describe(ctx, f, o, moves, foreign)
}

func describe(ctx context.Context, f source.File, o Options, trialMoves int, foreign []any) (sim.Spec, error) {
	var reply struct {
		Constants, Game map[string]any
		Lists           bool
	}
	request := withGameTerms(map[string]any{"op": "spec", "names": worldspec.Names, "game_names": worldspec.GameNames})
	request["trial_moves"] = trialMoves
	pool, err := open(ctx, f, o, request, &reply)
	if err == nil {
		err = pool.Close()
	}
	if err != nil {
		return sim.Spec{}, err
	}
	if reply.Game == nil {
		return worldspec.Parse(f.Name, unboxAll(reply.Constants), reply.Lists)
	}
	found := unboxAll(reply.Game)
	list := func(v any) []any { items, _ := v.([]any); return items }
	game := worldspec.Game{Start: found["Start"], Players: list(found["Players"]), Moves: list(found["Moves"]), Sampled: true}
	game.Foreign = foreign
	for _, key := range list(found["Arrays"]) {
		game.Arrays = append(game.Arrays, fmt.Sprint(key))
	}
	held, _ := found["Held"].(worldspec.Dict)
	game.Held = map[string][]any{}
	for i, key := range held.Keys {
		game.Held[fmt.Sprint(key)] = list(held.Values[i])
	}
	return game.Spec(f.Name, unboxAll(reply.Constants))
}
