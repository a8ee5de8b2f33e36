package ringfence

import (
	"context"
	"errors"
	"slices"

	"github.com/ringfence/ringfence/internal/base/stats"
	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/internal/mend/defense"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A DefenseResult sets defended play beside undefended play of the same seeds.
type DefenseResult struct {
	Name    results.Defense  `json:"name"`
	Persist bool             `json:"persist"`
	Base    string           `json:"base,omitempty"`    // the plain dynamics that it had to fall back on, if any
	Patched results.Fallback `json:"patched,omitempty"` // what its patches did fall back on

	// The costs are nil when the truth does not beat random play. With Persist an episode depends
	// on those before it, so the intervals of Cost and Gain are only a guide.
	Cost             *Estimate `json:"play_cost"`
	UndefendedCost   *Estimate `json:"undefended_cost"`
	UndefendedReturn float64   `json:"undefended_return"`
	Gain             Estimate  `json:"gain"`  // in mean return, over undefended play
	Worse            bool      `json:"worse"` // the gain is below 0

	Violations int                       `json:"violations"`
	Curve      []results.DefendedEpisode `json:"curve"`
	// Learnt is the geometry of the memory at the end of the last episode.
	Learnt *Memory `json:"learnt"`
	// Memory is the same with auto's history, which is what to save and to start from.
	Memory *Memory `json:"-"`
}

var errUndefendable = errors.New("a defense works only with a planner that samples: shooting, cem or mppi")

// TryDefense says what the defense auto, with its memory kept, would recover. It replays the first
// episodes of undefended play, at most [DefaultEpisodes], with the same planner and seeds.
func TryDefense(ctx context.Context, w *World, m *Model, undefended *PlayResult, tolerance sim.Tolerance) (*DefenseResult, error) {
	if w.Spec.Lister != nil {
		return nil, w.refuseListed("a defense")
	}
	if undefended.Defense != nil {
		return nil, errors.New("the play to compare with is already defended")
	}
	if err := plan.Check(undefended.Planner); err != nil {
		return nil, errUndefendable
	}
	o := PlayOptions{Seed: undefended.Seed, Tolerance: tolerance, Defense: &DefenseOptions{}, Persist: true}
	trial, _, err := newTrial(ctx, w, m, o, 1)
	if err != nil {
		return nil, err
	}
	episodes := min(DefaultEpisodes, len(undefended.PerEpisode))
	trial.Planner, trial.Episodes = plan.Sampler(undefended.Size), undefended.PerEpisode[:episodes:episodes]
	trial.Uncut = !slices.ContainsFunc(trial.Episodes, func(e results.Episode) bool { return !e.Uncut })
	r, err := playDefended(ctx, w, m, trial, episodes, o)
	if err != nil {
		return nil, err
	}
	return r.Defense, nil
}

// playDefended plays so many episodes with a defense, and those that the trial lacks without.
func playDefended(ctx context.Context, w *World, m *Model, trial *play.Trial, episodes int, o PlayOptions) (*PlayResult, error) {
	if !trial.Planner.Traits().Judges {
		return nil, errUndefendable
	}
	options := *o.Defense
	if options.Base != nil && options.Base.Name == "truth" {
		return nil, errors.New("the base cannot be the truth: a defended planner must not see the world's own dynamics")
	}
	c, err := options.config(w.Spec, m, trial.Tolerance)
	if err == nil {
		_, err = defense.New(c) // so that bad options fail before any play
	}
	if err != nil {
		return nil, err
	}
	d := &DefenseResult{Name: c.Name, Persist: o.Persist}
	if options.Base != nil && (c.Name == defense.Auto || c.Name == defense.Freedom) {
		d.Base = options.Base.Name
	}
	var run *defense.Run
	// Persistent episodes follow one another, so the undefended ones fill the other cores.
	err = work.Each(ctx, 2, func(job int) (err error) {
		if job == 1 {
			return trial.Extend(ctx, episodes)
		}
		run, err = defense.Play(ctx, trial, episodes, c, o.Persist)
		return err
	})
	if err != nil {
		return nil, err
	}
	r := playResult(w, m, trial)
	d.UndefendedCost, d.UndefendedReturn = r.Cost, r.Returns.Model
	r.Play, r.Defense = play.Summarise(r.Size, run.Pair(trial.Episodes)), d
	d.Cost, d.Curve, d.Memory = r.Cost, run.Curve, (*Memory)(run.Memory)
	d.summarise()
	return r, nil
}

func (d *DefenseResult) summarise() {
	gains := make([]float64, len(d.Curve))
	for i, episode := range d.Curve {
		gains[i] = episode.Return - episode.Undefended
		d.Violations += episode.Violations
	}
	d.Gain = stats.Mean(gains, play.Tail)
	d.Worse = d.Gain.Value < 0
	d.Learnt = new(*d.Memory)
	d.Learnt.History = results.History{}
	switch {
	case d.Memory.Borrowed != nil:
		d.Patched = results.FallbackModel
	case len(d.Memory.Patches) > 0:
		d.Patched = results.FallbackBase
	}
}
