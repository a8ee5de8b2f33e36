package play

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/results"

	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/sim"
)

// Stride is the distance between the seeds of successive episodes.
const Stride = 1000

// A Trial is a growing set of paired episodes of one planner.
type Trial struct {
	World     sim.World
	Model     sim.Model
	Planner   results.PlannerSize
	Seed      uint64 // episode i uses Seed + Stride·i
	Tolerance sim.Tolerance
	// Imagine is the number of first episodes whose whole plans, and not only the steps that
	// were played, are checked against the world.
	Imagine int

	Episodes []results.Episode
}

// Extend plays on until the trial has n episodes.
func (t *Trial) Extend(ctx context.Context, n int) error {
	first := len(t.Episodes)
	more := make([]results.Episode, n-first)
	advance := work.Track(ctx, "play "+string(t.Planner.Name), len(more))
	newPlayer := func() *Player { return NewPlayer(t.World, t.Planner) }
	err := work.EachWith(ctx, len(more), newPlayer, func(player *Player, i int) error {
		defer advance(1)
		return t.play(ctx, player, first+i, &more[i])
	})
	if err == nil {
		t.Episodes = append(t.Episodes, more...)
	}
	return err
}

func (t *Trial) play(ctx context.Context, player *Player, number int, e *results.Episode) error {
	e.Seed = t.Seed + Stride*uint64(number)
	judge := &crashCounter{world: t.World, model: t.Model}
	arms := []Arm{{Judge: judge}, {Judge: plan.Trusting(t.World.Model)}}
	intents := make([][]intent, len(arms))
	for i := 0; number < t.Imagine && i < len(arms); i++ {
		arms[i].Chose = func(sofar *sim.Path, chosen *sim.Plans) {
			intents[i] = append(intents[i], intent{len(sofar.Actions), plan.Actions(chosen, 0)})
		}
	}
	paths, err := player.Play(ctx, e.Seed, arms...)
	if err != nil {
		return err
	}
	random, err := rollout.Paths(ctx, t.World, e.Seed, 1)
	if err != nil {
		return err
	}
	e.Returns = results.Returns{Model: paths[0].Return(), Truth: paths[1].Return(), Random: random[0].Return()}

	if number < t.Imagine {
		e.Paths = paths
	}

	checker := gate.NewChecker(t.World.Spec, t.Model, t.Tolerance)
	own, err := inspect(ctx, t.World, checker, &paths[0], intents[0])
	if err != nil {
		return err
	}
	// The truth's planner finds what the model's avoids: obstacles that the model made up.
	other, err := inspect(ctx, t.World, checker, &paths[1], intents[1])
	e.Contacts, e.Imagined, e.Crashes, e.TruthContacts = own.contacts, own.imagined, judge.count, other.contacts
	e.FirstContact, e.FirstCrash, e.Lead = own.first, judge.first, own.lead
	if e.Lead == nil {
		e.Lead = other.lead
	}
	for _, c := range slices.DeleteFunc([]*results.Case{e.FirstContact, e.FirstCrash}, func(c *results.Case) bool { return c == nil }) {
		c.Episode = number
	}
	return err
}
