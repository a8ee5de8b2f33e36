package play

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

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
	Planner   plan.Planner // on the model
	Reference plan.Planner // on the truth; a sampler needs none, and then serves both arms
	Seed      uint64       // episode i uses Seed + Stride·i
	Tolerance sim.Tolerance
	// Imagine is the number of first episodes whose whole plans, and not only the steps that
	// were played, are checked against the world.
	Imagine int
	// Full, if set, plays a third arm, on that side.
	Full     plan.Planner
	FullSide results.Basis
	// Uncut means that [results.Episode.Uncut] is known to hold of every episode, which spares a replay its scout.
	Uncut bool
	// Twin, if set, is the planner on [NewTwin], which is tried first. It changes no result.
	Twin *Arm

	Episodes []results.Episode

	twinLead atomic.Int64 // episodes that the twin got through, less those that it did not
}

// Extend plays on until the trial has n episodes.
func (t *Trial) Extend(ctx context.Context, n int) error {
	first := len(t.Episodes)
	more := make([]results.Episode, max(0, n-first))
	play := t.playEpisodes
	if t.World.IsContest() {
		play = t.playGames
	}
	if err := play(ctx, first, more); err != nil {
		return err
	}
	t.Episodes = append(t.Episodes, more...)
	return nil
}

// playEpisodes fills in more episodes, from number first on.
func (t *Trial) playEpisodes(ctx context.Context, first int, more []results.Episode) error {
	constants := constantPolicies(t.World)
	advance := work.Track(ctx, "play "+string(t.Planner.Traits().Size.Name), len(more))
	size := 1
	if sim.TraitsOf(t.Model).Batcher != nil && t.Planner.Traits().Judges {
		size = groupSize
	}
	return work.Each(ctx, (len(more)+size-1)/size, func(group int) error {
		return inGroup(ctx, t.Model, min(size, len(more)-group*size), func(k int, scorer sim.Model) error {
			defer advance(1)
			i := group*size + k
			if err := t.play(ctx, scorer, first+i, &more[i]); err != nil {
				return err
			}
			return t.playBaselines(ctx, constants, &more[i])
		})
	})
}

// Result summarises the episodes so far.
func (t *Trial) Result() results.Play {
	r := Summarise(t.Planner.Traits().Size, t.Episodes)
	if r.Size.Own {
		r.Questions = &results.Questions{}
		for _, e := range t.Episodes {
			r.Questions.Add(e.Questions)
		}
		if reference := t.Reference.Traits().Size; !reference.Own {
			r.StandIn = &reference
		}
	}
	if t.Full != nil {
		r.FullSize = &results.FullSize{Side: t.FullSide, Size: t.Full.Traits().Size}
		for _, e := range t.Episodes {
			r.FullSize.Return += e.Full
			r.FullSize.Contacts += e.FullContacts
		}
		r.FullSize.Return /= float64(len(t.Episodes))
	}
	return r
}

// play plays the model's planner and the truth's, and looks for errors along both paths.
func (t *Trial) play(ctx context.Context, scorer sim.Model, number int, e *results.Episode) error {
	player := NewPlayer(t.World, t.Planner)
	e.Seed = t.Seed + Stride*uint64(number)
	judge := &crashCounter{world: t.World, model: scorer}
	onModel, onTruth := diary{imagine: number < t.Imagine}, diary{imagine: number < t.Imagine}
	paths, err := t.playTwin(ctx, player, e.Seed, &onModel, &onTruth)
	parted := errors.Is(err, ErrParted)
	if parted {
		model, truth := Arm{Judge: judge, Chose: onModel.note}, Arm{Planner: t.Reference, Chose: onTruth.note}
		paths, err = t.playArms(ctx, player, e.Seed, model, truth)
	}
	if err != nil {
		return err
	}
	if err := judge.confirm(ctx, onModel.crashed); err != nil {
		return err
	}
	e.Uncut, e.Steps = !player.cut, max(len(paths[modelArm].Actions), len(paths[truthArm].Actions))
	e.Optimal, e.Questions = !onTruth.doubtful, onModel.questions
	e.Model, e.Truth = paths[modelArm].Return(), paths[truthArm].Return()
	e.Illegal = paths[modelArm].Forfeited
	if number < t.Imagine {
		e.Paths = paths
	}

	checker := gate.NewChecker(t.World.Spec, t.Model, t.Tolerance)
	own, err := inspect(ctx, t.World, checker, &paths[modelArm], onModel.intents)
	if err != nil {
		return err
	}
	e.UnknownMoves = own.unknown
	other := own
	if parted { // the truth's planner finds what the model's avoids: obstacles that the model made up
		other, err = inspect(ctx, t.World, checker, &paths[truthArm], onTruth.intents)
	}
	var full findings
	if err == nil && t.Full != nil {
		full, err = inspect(ctx, t.World, checker, &paths[fullArm], nil)
		e.Full, e.FullContacts = paths[fullArm].Return(), len(full.contacts)
	}
	e.Contacts, e.Touched, e.FirstContact = len(own.contacts), own.contacts, own.first
	e.Crashes, e.FirstCrash = judge.count, judge.first
	e.Imagined = own.imagined
	e.TruthContacts = len(other.contacts)
	e.Lead = cmp.Or(own.lead, other.lead, full.lead)
	numberCases(e, number)
	return err
}

func numberCases(e *results.Episode, number int) {
	for _, c := range []*results.Case{e.FirstContact, e.FirstCrash} {
		if c != nil {
			c.Episode = number
		}
	}
}

// playTwin plays one arm for both, and fills in their diaries, or else returns [ErrParted].
// It stops trying once that has mostly been in vain.
func (t *Trial) playTwin(ctx context.Context, player *Player, seed uint64, onModel, onTruth *diary) ([]sim.Path, error) {
	const patience = 2
	if t.Twin == nil || t.Full != nil || t.twinLead.Load() <= -patience {
		return nil, ErrParted
	}
	both, arm := *onModel, *t.Twin
	arm.Chose = both.note
	paths, err := player.Play(ctx, seed, arm)
	if err != nil {
		t.twinLead.Add(-1)
		return nil, err
	}
	t.twinLead.Add(1)
	*onModel, *onTruth = both, both
	return []sim.Path{modelArm: paths[0], truthArm: paths[0]}, nil
}

// playArms plays the two arms, and then any at full size.
func (t *Trial) playArms(ctx context.Context, player *Player, seed uint64, model, truth Arm) ([]sim.Path, error) {
	if t.Full != nil && t.FullSide == results.OnModel {
		// Played beside the truth's arm, it needs no slow scout of its own size.
		return player.Play(ctx, seed, model, truth, Arm{Planner: t.Full, Judge: model.Judge})
	}
	paths, err := player.Play(ctx, seed, model, truth)
	if err != nil || t.Full == nil {
		return paths, err
	}
	full, err := player.Play(ctx, seed, Arm{Planner: t.Full})
	return append(paths, full...), err
}

// playBaselines plays the policies that need no model.
func (t *Trial) playBaselines(ctx context.Context, constants *sim.Plans, e *results.Episode) error {
	random, err := rollout.Paths(ctx, t.World, e.Seed, 1)
	if err != nil {
		return err
	}
	e.Random = random[0].Return()
	if e.Illegal { // where steps are fined, an early end must not pass for good play
		e.Model = min(e.Model, e.Random)
	}
	e.Constants = make([]float64, constants.N)
	return sim.Score(ctx, plan.Lenient(t.World.Model), random[0].Start, constants, e.Constants)
}
