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
	draws     []float64 // nil for discrete actions
}

// Discrete control needs both quick switches and long runs, so candidates take turns at these.
var runLengths = []int{1, 2, 5, 10}

func newShooting(spec sim.Spec, c results.PlannerSize) Method {
	constants, size := Constants(spec, !c.NoAxial), spec.Action.Size()
	s := &shooting{spec: spec, constants: len(constants)}
	if slices.Contains(spec.Action.Kinds, sim.Integer) {
		c.Blocks, c.Hold = c.Blocks*c.Hold, 1
	} else {
		s.draws = make([]float64, c.Candidates*c.Blocks*size)
	}
	s.field = newField(len(constants)+c.Candidates, c.Blocks, c.Hold, size)
	s.sieve = new(sieve)
	for i, action := range constants {
		for k, column := range s.Action {
			column[i] = action[k%size]
		}
	}
	return s
}

func (s *shooting) NewPlan() *sim.Plans { return s.newPlan() }

func (s *shooting) Draw(stream *random.Stream) {
	size := s.spec.Action.Size()
	if s.draws == nil {
		for i := s.constants; i < s.N; i++ {
			run := runLengths[i%len(runLengths)]
			for k, column := range s.Action {
				if k/size%run == 0 {
					column[i] = random.Draw(&s.spec, k%size, stream)
				} else {
					column[i] = s.Action[k-size][i]
				}
			}
		}
		return
	}
	stream.Floats(s.draws)
	draws, stride := s.draws, len(s.Action)
	for k, column := range s.Action {
		r, column := s.spec.Actions[k%size], column[s.constants:]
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
