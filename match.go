package ringfence

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

const (
	// fullSizeRatio is how much larger a planner must be on the faster side to be worth playing there too.
	fullSizeRatio = 4
	// pilotEpisodes are played to learn what an episode really costs, or which planner does best.
	pilotEpisodes = 2
	// stepsInACall is how many steps of a batch take Python as long to convert as one call takes to cross.
	stepsInACall = 12
)

// A match is the trial of one planner, within a share of the time for play.
type match struct {
	*play.Trial
	world  *World
	kind   namedKind
	asked  SizeOptions
	budget budget
	shares int
}

// newMatch gives both arms the same planner, at the size that the slower can afford.
func newMatch(ctx context.Context, w *World, m *Model, kind namedKind, o PlayOptions, shares int) (*match, error) {
	tolerance, err := w.contactTolerance(ctx, o.Tolerance, m.Sim)
	if err := errors.Join(err, checkSeed(o.Seed), checkSize(o.Size)); err != nil {
		return nil, err
	}
	o.Size.NoAxial = o.Size.NoAxial || o.NoAxial
	b := newBudget(w, m)
	trial := &play.Trial{World: w.Truth(), Model: m.Sim, Seed: o.Seed, Tolerance: tolerance}
	if trial.Planner, err = kind.planner(ctx, b.task(w, m.Sim, o.Size, shares)); err != nil {
		return nil, err
	}
	onTruth := b.task(w, w.Sim, o.Size, shares)
	onTruth.OnTruth = true
	if trial.Reference, err = kind.planner(ctx, onTruth); err != nil {
		return nil, err
	}
	match := &match{trial, w, kind, o.Size, b, shares}
	return match, match.addTwin(ctx)
}

// addTwin lets one arm stand for both, in episodes where the planner asks nothing that the model gets wrong.
// A table is shared among episodes already, and a user's planner may not be a function of its answers.
func (m *match) addTwin(ctx context.Context) error {
	size := m.Planner.Traits().Size
	if size.Own || size.States > 0 || size != m.Reference.Traits().Size {
		return nil
	}
	twin := play.NewTwin(m.World, m.Model)
	if twin == nil {
		return nil
	}
	planner, err := m.kind.planner(ctx, m.budget.task(m.world, twin, m.asked, m.shares))
	if errors.Is(err, play.ErrParted) {
		return nil
	}
	if err == nil && planner.Traits().Size == size {
		m.Twin = &play.Arm{Planner: planner, Judge: plan.Trusting(twin)}
	}
	return err
}

// addFullSize adds an arm on the faster side, at the size that it can afford, if the other held it back.
func (m *match) addFullSize(ctx context.Context) error {
	if !m.Planner.Traits().Size.Reduced || m.World.IsContest() {
		return nil
	}
	side, on := results.OnModel, m.Model
	if soloBudget(m.world, m.world.Sim).imagined < soloBudget(m.world, on).imagined {
		side, on = results.OnTruth, m.world.Sim
	}
	full, err := m.kind.planner(ctx, soloBudget(m.world, on).task(m.world, on, m.asked, 2*m.shares))
	if err != nil {
		return err
	}
	isLarger := full.Cost(m.budget.horizon).Steps() >= fullSizeRatio*m.Planner.Cost(m.budget.horizon).Steps()
	if isLarger || full.Traits().Size.States > 0 {
		m.Full, m.FullSide = full, side
	}
	return nil
}

// affordable returns how many episodes fit the time. Once some are played it goes by their length, and
// by what a user's planner has asked in them.
func (m *match) affordable() int {
	length := m.budget.horizon
	if played := len(m.Episodes); played > 0 {
		steps := lists.Sum(m.Episodes, func(e results.Episode) int { return e.Steps })
		length = (steps + played - 1) / played
	}
	cost := m.Reference.Cost(length)
	if other := m.Planner.Cost(length); m.budget.episodes(other, m.shares) < m.budget.episodes(cost, m.shares) {
		cost = other // search may list the states of only one side
	}
	for _, e := range m.Episodes[:min(len(m.Episodes), pilotEpisodes)] {
		cost.Stepped += float64(float64(e.Questions.Steps) / pilotEpisodes)
		cost.Asked += float64(float64(2*(e.Questions.Calls+e.Questions.Steps/stepsInACall)) / pilotEpisodes)
	}
	if m.Planner.Traits().Size.Own {
		cost.Asked += float64(2 * length)
	}
	return m.budget.episodes(cost, m.shares)
}

// playTo plays on to n episodes. Unless the user asked for that many, it stops at those that fit the time.
func (m *match) playTo(ctx context.Context, n int, asked bool) error {
	if asked {
		return m.play(ctx, func() int { return n })
	}
	// A pilot of two games would leave most lanes idle.
	if t := m.Planner.Traits(); t.Size.Own || m.affordable() < n && (t.Crowd == nil || !m.World.IsContest()) {
		if err := m.play(ctx, func() int { return min(n, pilotEpisodes) }); err != nil {
			return err
		}
	}
	return m.play(ctx, func() int { return min(n, m.affordable()) })
}

// play begins again with a stand-in on the truth if a user's planner proves unable to plan there.
func (m *match) play(ctx context.Context, episodes func() int) error {
	err := m.Extend(ctx, episodes())
	if !errors.Is(err, plan.ErrStray) || !m.Reference.Traits().Size.Own || sim.TraitsOf(m.Model).Opaque {
		return err
	}
	if m.Reference, err = m.bestOnTruth(ctx); err != nil {
		return err
	}
	m.Episodes = nil
	return m.Extend(ctx, episodes())
}

// bestOnTruth returns the built-in planner that does best in a few episodes, on seeds that no trial uses.
func (m *match) bestOnTruth(ctx context.Context) (best plan.Planner, err error) {
	w, top := m.world, math.Inf(-1)
	planners := w.usualPlanners()
	advance := work.Track(ctx, "choose a stand-in", len(planners))
	for _, kind := range planners {
		p, err := kind.make(ctx, m.budget.task(w, w.Sim, m.asked, len(planners)))
		if err != nil {
			return nil, err
		}
		if p == nil {
			advance(1)
			continue
		}
		var returns [pilotEpisodes]float64
		err = work.Each(ctx, len(returns), func(i int) error {
			paths, err := play.NewPlayer(w.Truth(), p).Play(ctx, m.Seed+1+uint64(i), play.Arm{})
			if err == nil {
				returns[i] = paths[0].Return()
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		if worst := slices.Min(returns[:]); worst > top {
			best, top = p, worst
		}
		advance(1)
	}
	return best, nil
}
