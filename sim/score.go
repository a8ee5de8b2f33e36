package sim

import (
	"context"
	"math"
	"slices"
)

// Plans are N candidate action sequences, each of Blocks actions that are held for Hold steps.
type Plans struct {
	N, Blocks, Hold int
	// Action[block*components+j][i] is component j of that block in candidate i.
	Action Columns
	// Truncated, if not nil, is an output of [Score]: where a world truncates candidate i, it
	// stores the number of steps that were taken. It leaves the others alone.
	Truncated []int
}

// NewPlans returns n candidates of zeros.
func NewPlans(n, blocks, hold, actionSize int) *Plans {
	return &Plans{N: n, Blocks: blocks, Hold: hold, Action: NewColumns(blocks*actionSize, n)}
}

// Steps returns the length of a candidate.
func (p *Plans) Steps() int { return p.Blocks * p.Hold }

// At returns every candidate's action at a step.
func (p *Plans) At(step int) Columns {
	size, block := len(p.Action)/p.Blocks, step/p.Hold
	return p.Action[block*size : (block+1)*size]
}

// Cut returns the candidates' first steps, sharing their memory.
func (p *Plans) Cut(steps int) *Plans {
	if steps >= p.Steps() {
		return p
	}
	cut := &Plans{N: p.N, Blocks: steps, Hold: 1}
	for step := range steps {
		cut.Action = append(cut.Action, p.At(step)...)
	}
	return cut
}

// Select returns a copy of some of the candidates.
func (p *Plans) Select(candidates []int) *Plans {
	some := NewPlans(len(candidates), p.Blocks, p.Hold, len(p.At(0)))
	p.SelectInto(some, candidates)
	return some
}

// SelectInto is [Plans.Select] into the memory of other plans, which grows as needed.
func (p *Plans) SelectInto(some *Plans, candidates []int) {
	some.N, some.Blocks, some.Hold = len(candidates), p.Blocks, p.Hold
	some.Action = slices.Grow(some.Action[:0], len(p.Action))[:len(p.Action)]
	for k, column := range p.Action {
		some.Action[k] = some.Action[k][:0]
		for _, candidate := range candidates {
			some.Action[k] = append(some.Action[k], column[candidate])
		}
	}
}

// A Scorer can roll out whole candidates faster than by stepping. It gives the bits of [Score].
type Scorer interface {
	Score(ctx context.Context, from State, p *Plans, scores []float64) error
}

// A Scoring holds the arguments of one [Score].
type Scoring struct {
	From   State
	Plans  *Plans
	Scores []float64
}

// A Batcher scores the candidates of many episodes at once; see [Traits].
type Batcher interface {
	ScoreAll(ctx context.Context, all []Scoring) error
}

// A Bounder lets a planner leave out the candidates that cannot win; see [Traits].
type Bounder interface {
	// Bound reports whether it can bound such plans. If so, each of bounds is now NaN, which says
	// nothing, or else that candidate does not crash and has a [Score] no higher.
	Bound(ctx context.Context, from State, p *Plans, bounds []float64) (bool, error)
}

// Score sets scores[i] to the sum of the rewards that m gives candidate i, from 0 and in step
// order, up to and including the step that ends the episode. A candidate that crashes by then (see
// [Batch.Crash]), or whose sum is not finite, scores NaN. All the candidates meet the same draws,
// those of from.Noise.
func Score(ctx context.Context, m Model, from State, p *Plans, scores []float64) error {
	if fast, ok := m.(Scorer); ok {
		return fast.Score(ctx, from, p, scores)
	}
	return ScoreBySteps(ctx, m, from, p, scores)
}

// ScoreBySteps is [Score] through Step alone, which a [Scorer] can fall back on.
func ScoreBySteps(ctx context.Context, m Model, from State, p *Plans, scores []float64) error {
	return WalkBySteps(ctx, m, from, p, scores, nil)
}

// A Moment holds every candidate after so many steps.
type Moment struct {
	Steps int
	Score []float64 // so far; not finite after a crash
	Over  []float64 // 1 once the episode has ended, and until then 0
	State Columns
}

// WalkBySteps is [ScoreBySteps]. It shows each step to visit, if that is not nil, which may change
// the states after it.
func WalkBySteps(ctx context.Context, m Model, from State, p *Plans, scores []float64, visit func(before, after Moment)) error {
	b := newBatch(p.N, len(from.X), len(p.At(0)), len(from.Hidden))
	scores, over := scores[:p.N], make([]float64, p.N)
	clear(scores)
	stopped := func(i int) bool { return over[i] != 0 || math.IsNaN(scores[i]) }
	var before Moment
	for step := range p.Steps() {
		for i := range p.N {
			if step == 0 || stopped(i) { // idle on a state that the model can take
				b.SetState(i, from)
			}
		}
		if visit != nil {
			before = Moment{step, append(before.Score[:0], scores...), append(before.Over[:0], over...), b.State}
		}
		copy(b.Action, p.At(step))
		if err := m.Step(ctx, b); err != nil {
			return err
		}
		for i := range p.N {
			if stopped(i) {
				continue
			}
			scores[i] += b.Reward[i]
			if b.Crash(i) != nil || math.IsInf(scores[i], 0) {
				scores[i] = math.NaN()
			} else if b.Ended(i) {
				over[i] = 1
				if b.Truncated[i] && p.Truncated != nil {
					p.Truncated[i] = step + 1
				}
			}
		}
		if visit != nil {
			visit(before, Moment{step + 1, scores, over, b.Next})
		}
		b.Advance()
	}
	return nil
}
