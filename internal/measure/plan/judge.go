package plan

import (
	"context"
	"math"

	"github.com/ringfence/ringfence/sim"
)

// A Judge marks candidates. It is the model as the planner sees it, defended or not.
type Judge interface {
	Mark(ctx context.Context, from sim.State, p *sim.Plans, marks Marks) error
}

// Marks rank candidates by Score, then by Tiebreak, then by the lowest index.
// A Score of NaN marks a crash, which never wins. Tiebreak arrives zeroed.
type Marks struct {
	Score, Tiebreak []float64

	sieve *sieve // if not nil, the planner looks only at the best
}

// NewMarks returns the marks of n candidates.
func NewMarks(n int) Marks { return Marks{Score: make([]float64, n), Tiebreak: make([]float64, n)} }

// Trust sets the scores that a model gives. Where the planner looks only at the best candidate, one that
// can neither be that nor crash may get some other score below the best.
func (m Marks) Trust(ctx context.Context, model sim.Model, from sim.State, p *sim.Plans) error {
	if m.sieve != nil {
		return m.sieve.score(ctx, model, from, p, m.Score[:p.N])
	}
	return sim.Score(ctx, model, from, p, m.Score)
}

// Trusting returns the judge that takes a model at its word.
func Trusting(m sim.Model) Judge { return trusting{m} }

type trusting struct{ model sim.Model }

func (t trusting) Mark(ctx context.Context, from sim.State, p *sim.Plans, marks Marks) error {
	return marks.Trust(ctx, t.model, from, p)
}

// Beats reports whether candidate i is strictly better than candidate j.
func (m Marks) Beats(i, j int) bool {
	a, b := m.Score[i], m.Score[j]
	return a > b || a == b && m.Tiebreak[i] > m.Tiebreak[j] || math.IsNaN(b) && !math.IsNaN(a)
}

// cutAtHorizon shows a judge only the steps that the episode has left.
type cutAtHorizon struct {
	judge Judge
	left  int
}

func (c cutAtHorizon) Mark(ctx context.Context, from sim.State, p *sim.Plans, marks Marks) error {
	return c.judge.Mark(ctx, from, p.Cut(c.left), marks)
}

// Averaging returns a judge that takes the mean marks over so many futures, or the judge itself for none.
// All the candidates meet the same futures, so luck does not part them.
func Averaging(judge Judge, futures int) Judge {
	if futures == 0 {
		return judge
	}
	return &averaging{judge: judge, futures: futures}
}

type averaging struct {
	judge   Judge
	futures int
	one     Marks
}

func (a *averaging) Mark(ctx context.Context, from sim.State, p *sim.Plans, marks Marks) error {
	if len(a.one.Score) != p.N {
		a.one = NewMarks(p.N)
	}
	clear(marks.Score)
	noise := from.Noise
	for future := range a.futures {
		from.Noise = noise.Fork(future)
		clear(a.one.Tiebreak)
		if err := a.judge.Mark(ctx, from, p, a.one); err != nil {
			return err
		}
		for i, score := range a.one.Score {
			marks.Score[i] += score / float64(a.futures)
			marks.Tiebreak[i] += a.one.Tiebreak[i] / float64(a.futures)
		}
	}
	return nil
}

// A field is a set of candidates with their marks.
type field struct {
	*sim.Plans
	Marks
}

func newField(n, blocks, hold, actionSize int) field {
	return field{sim.NewPlans(n, blocks, hold, actionSize), NewMarks(n)}
}

func (f field) mark(ctx context.Context, judge Judge, from sim.State) error {
	clear(f.Tiebreak)
	return judge.Mark(ctx, from, f.Plans, f.Marks)
}

func (f field) best() (best int) {
	top := f.Score[0]
	for i, score := range f.Score[:f.N] {
		if !(score < top) && f.Beats(i, best) {
			best, top = i, score
		}
	}
	return best
}

func (f field) newPlan() *sim.Plans { return sim.NewPlans(1, f.Blocks, f.Hold, len(f.At(0))) }
