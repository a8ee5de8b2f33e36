package plan

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/results"

	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/sim"
)

// shooting plays the best of the constant candidates and many random ones.
type shooting struct {
	field
	spec      sim.Spec
	constants int
	draws     []float64
	// For discrete actions, sources gives the draw that each random candidate takes, column by column.
	sources []int32
}

// Discrete control needs both quick switches and long runs, so candidates take turns at these.
var runLengths = []int{1, 2, 5, 10}

func newShooting(spec sim.Spec, c results.PlannerSize) Method {
	constants, size := Constants(spec, !c.NoAxial), spec.Action.Size()
	s := &shooting{spec: spec, constants: len(constants)}
	draws := c.Candidates * c.Blocks * size
	if slices.Contains(spec.Action.Kinds, sim.Integer) {
		c.Blocks, c.Hold = c.Blocks*c.Hold, 1
		s.sources, draws = layRuns(len(constants), c.Candidates, c.Blocks, size)
	}
	s.field, s.draws = newField(len(constants)+c.Candidates, c.Blocks, c.Hold, size), make([]float64, draws)
	s.sieve = new(sieve)
	for i, action := range constants {
		for k, column := range s.Action {
			column[i] = action[k%size]
		}
	}
	return s
}

// layRuns returns the sources of n candidates from number first on, and how many draws they take.
func layRuns(first, n, steps, size int) (sources []int32, draws int) {
	sources = make([]int32, steps*size*n)
	for i := range n {
		run := runLengths[(first+i)%len(runLengths)]
		for k := range steps * size {
			sources[k*n+i] = int32(draws + k/size/run*size + k%size)
		}
		draws += (steps + run - 1) / run * size
	}
	return sources, draws
}

func (s *shooting) NewPlan() *sim.Plans { return s.newPlan() }

func (s *shooting) Draw(stream *random.Stream) {
	draws, stride := s.draws, len(s.Action)
	if s.sources != nil {
		random.Draws(&s.spec, draws, stream)
		n := s.N - s.constants
		for k, column := range s.Action {
			column = column[s.constants:]
			for i, source := range s.sources[k*n:][:n] {
				column[i] = draws[source]
			}
		}
		return
	}
	stream.Floats(draws)
	for k, column := range s.Action {
		r, column := s.spec.Actions[k%len(s.spec.Actions)], column[s.constants:]
		low, width := r.Low, r.High-r.Low
		for i := range column {
			column[i] = low + float64(width*draws[i*stride+k])
		}
	}
}

func (s *shooting) Choose(ctx context.Context, judge Judge, from sim.State, plan *sim.Plans) error {
	err := s.mark(ctx, judge, from)
	best := s.best()
	for k, column := range s.Action {
		plan.Action[k][0] = column[best]
	}
	return err
}
