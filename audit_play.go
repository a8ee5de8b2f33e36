package ringfence

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/internal/measure/verdict"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// enter opens and sizes the planners, and lets reach cover the deepest.
func (a *auditor) enter(ctx context.Context) error {
	if err := a.openPlanners(ctx); err != nil {
		return err
	}
	a.reacher.cover(a.options.Size.Lookahead)
	for _, kind := range a.kinds {
		m, err := a.newMatch(ctx, kind.namedKind)
		if a.choosesPlanners() && errors.As(err, new(unsuitedError)) {
			continue
		}
		if err != nil {
			return err
		}
		a.reacher.cover(m.Planner.Traits().Overrun)
		a.matches = append(a.matches, m)
	}
	return nil
}

func (a *auditor) openPlanners(ctx context.Context) error {
	names := lists.Distinct(a.options.Planners)
	if own := a.options.Own; own != nil {
		a.kinds = append(a.kinds, ownKind(own))
	} else if len(names) == 0 {
		names = lists.Map(a.world.usualPlanners(), func(kind namedKind) string { return string(kind.name) })
	}
	for _, name := range names {
		kind, err := a.world.openPlanner(ctx, results.PlannerName(name))
		if err != nil {
			return err
		}
		a.kinds = append(a.kinds, kind)
	}
	return nil
}

func (a *auditor) close() {
	for _, kind := range a.kinds {
		kind.close()
	}
}

func (a *auditor) play(ctx context.Context) error {
	matches := a.worthPlaying()
	best, err := a.scout(ctx, matches)
	if err != nil {
		return err
	}
	var entrants []verdict.Entrant
	for _, m := range matches {
		extend := func(n int) (results.Play, error) {
			if best != nil && m != best && !a.foundError() {
				n = min(n, scoutEpisodes)
			}
			return a.extend(ctx, m, n)
		}
		entrants = append(entrants, verdict.Entrant{Extend: extend, Slow: m.Planner.Traits().Size.Reduced, Unasked: a.choosesPlanners()})
	}
	judged, err := verdict.Run(entrants, a.looks, a.result.MaxCost, func(sofar []verdict.Judged) (bool, error) {
		err := a.followPlanners(ctx)
		// More episodes can only settle the cost of an error, which is moot without one or after a crash.
		suspect := slices.ContainsFunc(sofar, func(j verdict.Judged) bool { return a.losesBeyondReach(j.Play, j.Finding) })
		return !a.foundError() && !suspect || a.crash() != nil, err
	})
	if err != nil {
		return err
	}
	for _, j := range judged {
		played := &PlayResult{Subject: a.result.Subject, Play: j.Play, Seed: a.options.Seed}
		a.result.Planners = append(a.result.Planners, &PlannerResult{played, j.Finding})
	}
	a.result.Play = a.result.Planners[verdict.Deciding(judged)]
	return nil
}

func (a *auditor) foundError() bool { return a.result.Reach.Status == Reached || !a.result.Gate.Passed }

// choosesPlanners reports whether the user left them to the audit.
func (a *auditor) choosesPlanners() bool { return len(a.options.Planners) == 0 && a.options.Own == nil }

// worthPlaying leaves out the matches that could add nothing. After a proof no built-in planner can meet
// an error, so one is played only for the record. To the bit, they would even play alike in both arms.
func (a *auditor) worthPlaying() (matches []*match) {
	reach := a.result.Reach
	isProved := reach.Status == Unreachable && (reach.Equality == Bits || a.choosesPlanners())
	for _, m := range a.matches {
		if m != a.screened && (matches == nil || !isProved || m.Planner.Traits().Size.Own) {
			matches = append(matches, m)
		}
	}
	return matches
}

// scoutEpisodes is how many each planner gets to meet an error that nothing else has.
const scoutEpisodes = 4

// scout plays those, if no error is known and the audit chooses the planners. It returns the planner that
// did best on the truth. While there is no error to cost, only that one plays on, since errors gather on good paths.
func (a *auditor) scout(ctx context.Context, matches []*match) (best *match, err error) {
	if a.foundError() || !a.choosesPlanners() || a.options.Episodes > 0 || a.world.Spec.IsContest() {
		return nil, nil
	}
	top := math.Inf(-1)
	for _, m := range matches {
		p, err := a.extend(ctx, m, scoutEpisodes)
		if err != nil {
			return nil, err
		}
		if p.Returns.Truth > top {
			best, top = m, p.Returns.Truth
		}
	}
	return best, a.followPlanners(ctx)
}

// extend plays a match on. The first that runs out of time while it seems to lose heavily may take all
// of the time, since it is likely to spare the others theirs.
func (a *auditor) extend(ctx context.Context, m *match, n int) (results.Play, error) {
	const heavily = 0.5
	if err := m.playTo(ctx, n, a.options.Episodes > 0); err != nil {
		return results.Play{}, err
	}
	p := m.Result()
	if a.lentTime || p.Episodes >= min(n, DefaultEpisodes) || p.Cost == nil || p.Cost.Value < max(heavily, a.result.MaxCost) {
		return p, nil
	}
	a.lentTime, m.shares = true, 1
	return a.extend(ctx, m, n)
}

// losesBeyondReach reports whether a user's planner seems to lose by what it asks outside all that
// was proved or searched.
func (a *auditor) losesBeyondReach(p results.Play, f results.Finding) bool {
	return f.Suspect && p.StandIn == nil && p.Questions.GoBeyond(a.result.Reach.Steps)
}

// followPlanners makes a witness of an error that only the planners have met.
func (a *auditor) followPlanners(ctx context.Context) error {
	if a.result.Reach.Status == Reached {
		return nil
	}
	var leads []sim.Route
	for _, m := range a.matches {
		leads = append(leads, play.Leads(m.Episodes)...)
	}
	if len(leads) == 0 {
		return nil
	}
	return a.reacher.search(ctx, leads, false)
}

// gatePlanned gates the model on the recorded paths of whichever arm played best.
func (a *auditor) gatePlanned(ctx context.Context) error {
	var best play.Record
	top, peeks := math.Inf(-1), gate.HidesChance(a.world.Sim, a.model.Sim)
	for _, m := range a.matches {
		for _, record := range m.Records() {
			if mean := record.MeanReturn(); mean > top && (record.Side != results.OnTruth || !peeks) {
				best, top = record, mean
			}
		}
	}
	o := gate.Options{Rollouts: len(best.Paths), Tolerance: a.result.Gate.Tolerance, Keep: defaultCounterexamples}
	if !a.result.Gate.omitsNoise && a.trustsContacts() { // or else chance explains some of its failures
		o.Sample = &a.sample
	}
	g, err := gate.Paths(ctx, a.world.Spec, a.model.Sim, o, func(i int) (sim.Path, error) { return best.Paths[i], nil })
	if err == nil && a.world.Spec.Lister == nil { // off the true path, its actions may be illegal
		g.Drift, err = gate.Drift(ctx, a.world.Spec, a.model.Sim, best.Paths[:min(o.Rollouts, DefaultEpisodes)], plan.Lookahead)
	}
	a.result.PlannedGate = &results.PlannedGate{Gate: g, Planner: best.Planner, Side: best.Side, Return: top}
	return err
}
