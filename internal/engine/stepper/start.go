package stepper

import (
	"slices"
	"sync"

	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/tape"
	"github.com/ringfence/ringfence/sim"
)

// A Starter runs a [graph.Start] on NumPy's own random numbers. It is safe for concurrent use.
type Starter struct {
	start *graph.Start
	tapes sync.Pool
}

// NewStarter returns nil for a start with a draw that only Python can repeat.
func NewStarter(start *graph.Start) *Starter {
	roots := start.Outputs()
	for _, d := range start.Draws {
		if d.Law == graph.Other || d.Law == graph.OtherWhole {
			return nil
		}
		roots = append(roots, d.When, d.Count)
	}
	return &Starter{start: start, tapes: sync.Pool{New: func() any { return tape.New(roots...) }}}
}

// Start returns the state that a seed gives, or false if that raises or escapes.
func (s *Starter) Start(seed uint64) (sim.State, bool) {
	t := s.tapes.Get().(*tape.Tape)
	defer s.tapes.Put(t)
	streams, made := map[int]*random.PCG{}, make([]float64, 0, len(s.start.Draws))
	t.RunAsking(func(input int) float64 {
		for len(made) <= input { // one that nothing reads still moves its stream on
			d := s.start.Draws[len(made)]
			if streams[d.Stream] == nil {
				streams[d.Stream] = new(random.NewPCG(seed))
			}
			made = append(made, draw(d, t, streams[d.Stream]))
		}
		return made[input]
	})
	raises := slices.ContainsFunc(s.start.Raises, func(r graph.Raise) bool { return t.Value(r.When) != 0 })
	return sim.State{X: t.Values(s.start.State), Hidden: t.Values(s.start.Hidden)}, !raises
}

func draw(d graph.Draw, t *tape.Tape, stream *random.PCG) float64 {
	count := uint64(graph.Entry(t.Value(d.Count), 1<<53))
	switch {
	case t.Value(d.When) == 0:
		return 0
	case d.Law == graph.Below:
		return float64(stream.Below(count))
	case d.Law == graph.Masked:
		return float64(stream.Masked(count))
	}
	return stream.Float()
}
