package lookahead

import (
	"context"

	"github.com/ringfence/ringfence/sim"
)

// A course is a plan, with what the model says will come of it. Its lists go by the episode's time,
// and hold nothing before it begins.
type course struct {
	actions  [][]float64
	states   [][]float64 // before each action, and after the last
	promised []float64   // the sum of the rewards from each action on
	scales   []float64   // by component: the inverse of the span that searches have seen, or 0
}

// newCourse follows some actions through the model, from a true state at some time.
func (b *beam) newCourse(ctx context.Context, from sim.State, now int, actions [][]float64) (*course, error) {
	c := &course{
		actions:  append(make([][]float64, now), actions...),
		states:   append(make([][]float64, now), from.X),
		promised: make([]float64, now),
		scales:   make([]float64, len(from.X)),
	}
	for j := range c.scales {
		if span := b.seen.span(j); span > 0 {
			c.scales[j] = 1 / span
		}
	}
	batch := b.spec.NewBatch(1)
	batch.SetState(0, from)
	for _, action := range actions {
		batch.Action.SetRow(0, action)
		if err := step(ctx, b.model, batch); err != nil {
			return nil, err
		}
		c.states = append(c.states, batch.Next.Row(0))
		c.promised = append(c.promised, batch.Reward[0])
		batch.Advance()
	}
	for t := len(c.promised) - 1; t > now; t-- {
		c.promised[t-1] += c.promised[t]
	}
	return c, nil
}

// distance returns the square of how far a state is from the one that was expected at some time.
func (c *course) distance(time int, state func(j int) float64) (sum float64) {
	for j, expected := range c.states[time] {
		d := (state(j) - expected) * c.scales[j]
		sum += float64(d * d)
	}
	return sum
}
