package play

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/sim"
)

// A world that truncates cannot be stepped past that point, and a model can. Left so, the two arms
// would weigh futures of different lengths, and even a perfect model would have a cost.

// mayTruncateEarly reports whether a world may cut an episode short before its horizon. A simulator
// with no time limit still can, by its state.
func mayTruncateEarly(w sim.World) bool {
	if program := graph.Of(w.Model); program != nil {
		return program.Truncated != nil
	}
	return w.Truncates || sim.TraitsOf(w.Model).Opaque
}

// A truncationWatch judges by the world, and notes whether that ever cut a candidate short.
type truncationWatch struct {
	world sim.Model
	seen  bool
}

func (w *truncationWatch) Mark(ctx context.Context, from sim.State, p *sim.Plans, marks plan.Marks) error {
	lengths, err := scoreLengths(ctx, w.world, from, p, marks.Score)
	w.seen = w.seen || slices.Min(lengths) < p.Steps()
	return err
}

// cutByWorld shows a judge each candidate only as far as the world would let it run.
type cutByWorld struct {
	judge plan.Judge
	world sim.Model
}

func (c cutByWorld) Mark(ctx context.Context, from sim.State, p *sim.Plans, marks plan.Marks) error {
	lengths, err := scoreLengths(ctx, c.world, from, p, marks.Score)
	if err != nil {
		return err
	}
	byLength := make([][]int, p.Steps()+1)
	for i, length := range lengths {
		byLength[length] = append(byLength[length], i)
	}
	for length, candidates := range byLength {
		if len(candidates) == 0 {
			continue
		}
		part := plan.NewMarks(len(candidates))
		if err := c.judge.Mark(ctx, from, p.Cut(length).Select(candidates), part); err != nil {
			return err
		}
		for k, i := range candidates {
			marks.Score[i], marks.Tiebreak[i] = part.Score[k], part.Tiebreak[k]
		}
	}
	return nil
}

// scoreLengths scores candidates in the world, and returns the steps before each is truncated.
func scoreLengths(ctx context.Context, world sim.Model, from sim.State, p *sim.Plans, scores []float64) ([]int, error) {
	watched := *p
	watched.Truncated = slices.Repeat([]int{p.Steps()}, p.N)
	return watched.Truncated, sim.Score(ctx, world, from, &watched, scores)
}
