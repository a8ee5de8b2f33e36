package gate

import (
	"cmp"
	"context"
	"slices"

	"github.com/ringfence/ringfence/results"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/stats"
	"github.com/ringfence/ringfence/internal/measure/ranks"
	"github.com/ringfence/ringfence/sim"
)

// A Tally counts the failures of a stretch of episodes. Its zero value is empty.
type Tally struct {
	Transitions, Excused int

	kinds   map[results.Kind]int
	cases   []results.Case
	crash   *results.Case
	failing int
	errors  moments
	// The first and the last failing episode, which a neighbouring stretch may share.
	firstFailing, lastFailing int
}

// A Place says where a transition was met; see [results.Case].
type Place = ranks.Place

// count counts a failure, and describes it if it is among the first keep. Failures may come in any
// order; the caller counts episodes with FailEpisode.
func (t *Tally) count(kind results.Kind, at Place, keep int, describe func() results.Case) {
	if t.kinds == nil {
		t.kinds = map[results.Kind]int{}
	}
	t.kinds[kind]++
	place := results.Case{Episode: at.Episode, Step: at.Step}
	rank, _ := slices.BinarySearchFunc(t.cases, place, inOrder)
	firstCrash := kind == results.Crash && (t.crash == nil || inOrder(place, *t.crash) < 0)
	if rank >= keep && !firstCrash {
		return
	}
	found := describe()
	found.Episode, found.Step, found.Line = at.Episode, at.Step, at.Line
	if firstCrash {
		t.crash = &found
	}
	t.cases = slices.Insert(t.cases, rank, found)
	t.cases = t.cases[:min(keep, len(t.cases))]
}

func inOrder(a, b results.Case) int { return cmp.Or(a.Episode-b.Episode, a.Step-b.Step) }

// FailEpisode counts an episode as failing. Episodes come in order, and may repeat.
func (t *Tally) FailEpisode(episode int) {
	t.join(&Tally{failing: 1, firstFailing: episode, lastFailing: episode})
}

func (t *Tally) join(next *Tally) {
	switch {
	case next.failing == 0:
		return
	case t.failing == 0:
		t.firstFailing = next.firstFailing
	case t.lastFailing == next.firstFailing:
		t.failing--
	}
	t.failing, t.lastFailing = t.failing+next.failing, next.lastFailing
}

// Merge adds the stretch that follows this one.
func (t *Tally) Merge(next *Tally, keep int) {
	if t.kinds == nil {
		t.kinds = map[results.Kind]int{}
	}
	for kind, count := range next.kinds {
		t.kinds[kind] += count
	}
	t.Transitions += next.Transitions
	t.Excused += next.Excused
	t.errors.add(next.errors)
	t.cases = append(t.cases, next.cases[:min(len(next.cases), keep-len(t.cases))]...)
	t.crash = cmp.Or(t.crash, next.crash)
	t.join(next)
}

// Result closes the tally of so many episodes.
func (t *Tally) Result(state sim.Layout, episodes int, tolerance sim.Tolerance) results.Gate {
	r := results.Gate{
		Transitions: t.Transitions, Excused: t.Excused, Rollouts: episodes, FailingRollouts: t.failing,
		Rarity: stats.Wilson(t.failing, episodes), Kinds: map[results.Kind]int{},
		Counterexamples: append([]results.Case{}, t.cases...), FirstCrash: t.crash, Tolerance: tolerance,
		Residuals: t.errors.residuals(state.Size()+1, t.Transitions-t.kinds[results.Crash]),
	}
	for kind, count := range t.kinds {
		r.Kinds[kind] = count
		r.Failures += count
	}
	r.Passed = r.Failures == 0
	return r
}

// check holds the model to a true batch, and counts the failures. It returns the lanes that are wrong.
func (t *Tally) check(ctx context.Context, c *Checker, b *sim.Batch, o Options, at func(lane int) origin) ([]int, error) {
	c.locate(func(lane int) Place { return at(lane).Place })
	wrong, err := c.Check(ctx, b)
	if err != nil {
		return nil, err
	}
	t.Transitions += b.N
	t.Excused += c.Excused
	o.Sample.add(c, wrong, at)
	lanes := lists.Marked(wrong)
	for _, lane := range lanes {
		t.count(c.Kind(lane), at(lane).Place, o.Keep, func() results.Case { return c.Case(lane) })
	}
	return lanes, nil
}
