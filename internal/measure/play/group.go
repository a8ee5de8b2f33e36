package play

import (
	"cmp"
	"context"

	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/sim"
)

// groupSize is how many episodes share the calls of a [sim.Batcher].
const groupSize = 8

// inGroup runs n episodes, each with its own view of the model. Several run side by side: once each
// has asked for scores or ended, the model answers them all at once. What shares a call therefore
// depends on the episodes alone, and not on how they were scheduled.
func inGroup(ctx context.Context, model sim.Model, n int, episode func(k int, model sim.Model) error) error {
	if n == 1 {
		return episode(0, model)
	}
	members, errs := make([]member, n), make([]error, n)
	for k := range members {
		m := member{model, make(chan sim.Scoring), make(chan error)}
		members[k] = m
		go func() {
			defer close(m.questions)
			errs[k] = work.Guard(func() error { return episode(k, m) })
		}()
	}
	for len(members) > 0 {
		var waiting []member
		var questions []sim.Scoring
		for _, m := range members {
			if question, playing := <-m.questions; playing {
				waiting, questions = append(waiting, m), append(questions, question)
			}
		}
		err := work.Guard(func() error { return sim.TraitsOf(model).Batcher.ScoreAll(ctx, questions) })
		for _, m := range waiting {
			m.answers <- err
		}
		members = waiting
	}
	return cmp.Or(errs...)
}

// A member is the model as one episode of a group sees it.
type member struct {
	sim.Model
	questions chan sim.Scoring
	answers   chan error
}

func (m member) Score(_ context.Context, from sim.State, p *sim.Plans, scores []float64) error {
	m.questions <- sim.Scoring{From: from, Plans: p, Scores: scores}
	return <-m.answers
}
