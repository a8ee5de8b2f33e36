package cpython

import (
	"context"
	"math"

	"github.com/ringfence/ringfence/internal/python/worker"
	"github.com/ringfence/ringfence/sim"
)

// Finish implements [sim.Finisher], for a game whose traits say so.
func (m *Model) Finish(ctx context.Context, b *sim.Batch, playouts []sim.Playout) error {
	const answer = 3 // numbers: both returns, and the moves made
	return m.spread(ctx, b, func(ctx context.Context, p *worker.Process, from, to int) error {
		var questions []byte
		for lane := from; lane < to; lane++ {
			questions = worker.AppendLane(questions, b.State, lane)
			questions = worker.AppendFloats(questions, float64(playouts[lane].Dice), float64(playouts[lane].Left))
		}
		size := 8 * answer * (to - from)
		header := map[string]any{"op": "finish", "handles": m.handles(b.Handle[from:to]...)}
		body, err := p.Call(ctx, worker.Request{Header: header, Body: questions, Units: worker.Units(to - from), Limit: size}, nil)
		if err != nil {
			return err
		}
		if len(body) != size {
			return p.Garbled()
		}
		for i := range to - from {
			playout := &playouts[from+i]
			first, second, moves := worker.Float(body, answer*i), worker.Float(body, answer*i+1), worker.Float(body, answer*i+2)
			playout.Returns, playout.Moves = [2]float64{first, second}, int(moves)
			playout.Failed = math.IsNaN(first-first+second-second) || !(moves >= 0 && moves <= float64(playout.Left))
		}
		return nil
	})
}
