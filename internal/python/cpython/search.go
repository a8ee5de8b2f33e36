package cpython

import (
	"context"

	"github.com/ringfence/ringfence/internal/python/worker"
	"github.com/ringfence/ringfence/sim"
)

// Search implements [sim.Searcher], for a game whose traits say so.
func (m *Model) Search(ctx context.Context, from sim.State, urges []float64, s *sim.Search) error {
	const size = 16 // of the answer: the action, and the moves made
	question := worker.AppendFloats(nil, from.X...)
	for _, dice := range s.Dice {
		question = worker.AppendFloats(question, float64(dice))
	}
	request := worker.Request{
		Header: map[string]any{"op": "search", "depth": s.Depth, "handles": m.handles(from.Handle)},
		Body:   worker.AppendFloats(question, urges[:len(s.Dice)]...), Units: worker.Units(len(s.Dice)), Limit: size,
	}
	return m.pool.Spread(ctx, 1, 1, func(ctx context.Context, p *worker.Process, _, _ int) error {
		body, err := p.Call(ctx, request, nil)
		if err != nil {
			return err
		}
		if len(body) != size {
			return p.Garbled()
		}
		action, moves := worker.Float(body, 0), worker.Float(body, 1)
		s.Failed = !(action >= -1 && action < float64(m.choices) && moves >= 0 && moves <= float64(len(s.Dice)*s.Depth))
		s.Action, s.Moves = int(action), int(moves)
		return nil
	})
}
