package search

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/engine/stepper"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

// A draw is one number that a key gives. Programs that have the same law in the same place share it.
type draw struct {
	place int
	law   graph.Draw // without its nodes
}

// inputs returns the nodes for a program's inputs, and notes its draws.
func (m *measurer) inputs(p *graph.Program) (nodes []*graph.Node) {
	nodes = lists.Make(p.FirstDraw(), m.Input)
	for place, law := range p.Draws {
		d := draw{place, graph.Draw{Law: law.Law, High: law.High}}
		if !slices.Contains(m.draws, d) {
			m.draws = append(m.draws, d)
		}
		nodes = append(nodes, m.Input(m.firstDraw+slices.Index(m.draws, d)))
	}
	return nodes
}

// drawn returns the draws of the lanes that were just stepped.
func (r *runner) drawn() sim.Columns {
	if r.draws == nil {
		r.draws = sim.NewColumns(len(r.aim.draws), maxJobs/shares)
	}
	for i, d := range r.aim.draws {
		stepper.DrawColumn(r.draws[i][:r.batch.N], d.law, d.place, r.batch.Noise)
	}
	return r.draws
}

// drawRareStarts adds starts whose episodes hold extreme draws. A seed fixes every draw of its episode,
// and those cost far less to make than steps. So many seeds are tried, and for each draw, each way and
// each stretch of the horizon, the most extreme is kept. The search then only has to be in the right
// place at that step, and its route replays from the seed alone.
func (s *searcher) drawRareStarts(ctx context.Context) error {
	const maxDraws, stretches, maxKeys = 8, 4, 1 << 22
	type extreme struct {
		seed  uint64
		value float64
	}
	keys, values := make([]sim.Noise, s.limit), make([]float64, s.limit)
	for _, d := range s.aim.draws[:min(len(s.aim.draws), maxDraws)] {
		best := slices.Repeat([]extreme{{s.Seed, math.Inf(-1)}}, 2*stretches)
		for i := range min(maxKeys, 4*s.Budget) / s.limit {
			seed := s.Seed + uint64(i)
			for t, first := 0, sim.NoiseOf(seed); t < len(keys); t++ {
				keys[t] = first.After(t)
			}
			stepper.DrawColumn(values, d.law, d.place, keys)
			for t, v := range values {
				for way, signed := range [2]float64{v, -v} {
					if e := &best[t*stretches/s.limit*2+way]; signed > e.value {
						*e = extreme{seed, signed}
					}
				}
			}
		}
		for _, e := range best {
			if err := s.drawStarts(ctx, e.seed, 1); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}
