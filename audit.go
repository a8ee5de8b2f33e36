package ringfence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/stats"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/internal/measure/shape"
	"github.com/ringfence/ringfence/internal/measure/verdict"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// DefaultMaxCost is the loss that an audit tolerates by default.
const DefaultMaxCost = 0.05

// SmallGate is the size of the gate that the paper accepted models by.
const SmallGate = 40

const evidenceKept = 600

// AuditOptions describe an audit.
type AuditOptions struct {
	Seed      uint64
	Rollouts  int           // in the gate; see [GateOptions]
	Budget    int           // of the search; see [ReachOptions]
	Episodes  int           // the most for each planner; by default 1,024, or fewer for slow dynamics
	Planners  []string      // their names; by default all three
	MaxCost   *float64      // by default, [DefaultMaxCost]
	Tolerance sim.Tolerance // by default, [sim.Spec.DefaultTolerance]
}

// An AuditResult is a verdict with its evidence.
type AuditResult struct {
	Subject
	Verdict Verdict `json:"verdict"`
	Summary string  `json:"summary"` // the verdict in one sentence
	Error   *Error  `json:"error"`   // nil when none was found within reach
	MaxCost float64 `json:"max_cost"`

	Gate     *GateResult      `json:"gate"`
	Reach    *ReachResult     `json:"reach"`
	Play     *PlannerResult   `json:"play"` // the one of Planners that decided the verdict
	Planners []*PlannerResult `json:"planners"`

	// Defense is what the defense auto would recover of a costly model's loss.
	Defense *DefenseResult `json:"defense,omitempty"`

	// MissChance is the danger law: the chance that a gate of [SmallGate] rollouts passes this model.
	MissChance Estimate `json:"miss_chance"`
	// Danger is the play cost times that chance; nil when the cost is undefined.
	Danger *float64 `json:"danger"`

	// Class names the region that the model treats specially: blind, point, arc, loop, disc,
	// complement and so on. It is "" where the world has no planar region to measure it against.
	Class results.Class `json:"class,omitempty"`
	// Memorised means that the model compares against copied coordinates.
	Memorised bool `json:"memorised"`
	// Evidence holds many more of the gate's counterexamples than its own result shows.
	Evidence []Case `json:"-"`

	Seed      uint64 `json:"seed"`
	ModelHash string `json:"model_sha256,omitempty"`
	WorldHash string `json:"world_sha256,omitempty"`
	Version   string `json:"version"`
}

// A PlannerResult is one planner's play, and where its cost stands against the limit.
type PlannerResult struct {
	*PlayResult
	results.Finding
}

// An Error is the most telling error that an audit met.
type Error struct {
	Case
	// Met is "executed" if a planner on the model played through an error, "imagined" if it only
	// planned through one or a candidate crashed, and otherwise "avoided".
	Met string `json:"met"`
}

// Audit says whether planning with the model is safe. It runs the gate, seeks a proof or a
// witness, and plays every planner for as many episodes as the verdict needs.
func Audit(ctx context.Context, w *World, m *Model, o AuditOptions) (*AuditResult, error) {
	a, err := newAuditor(ctx, w, m, o)
	if err != nil {
		return nil, err
	}
	for _, stage := range []func(context.Context) error{a.gate, a.classify, a.reach, a.play, a.conclude, a.defend} {
		if err := stage(ctx); err != nil {
			return nil, err
		}
	}
	return a.result, nil
}

type auditor struct {
	world   *World
	model   *Model
	options AuditOptions
	reacher *reacher
	trials  []*play.Trial
	looks   []int
	result  *AuditResult
}

func newAuditor(ctx context.Context, w *World, m *Model, o AuditOptions) (*auditor, error) {
	r := &AuditResult{Subject: subject(w, m), MaxCost: *cmp.Or(o.MaxCost, new(DefaultMaxCost)), Seed: o.Seed, Version: Version}
	if !(r.MaxCost >= 0) || math.IsInf(r.MaxCost, 0) {
		return nil, fmt.Errorf("the most cost to tolerate must be finite and at least 0, not %v", r.MaxCost)
	}
	r.ModelHash, r.WorldHash = m.hash(), w.hash()
	reacher, err := newReacher(w, m, ReachOptions{Seed: o.Seed, Budget: o.Budget, Tolerance: o.Tolerance})
	if err != nil {
		return nil, err
	}
	a := &auditor{world: w, model: m, options: o, reacher: reacher, result: r}
	names := PlannerNames()
	if len(o.Planners) > 0 {
		names = nil
		for _, name := range o.Planners {
			names = append(names, results.PlannerName(name))
		}
		names = slices.Compact(names)
	}
	most := verdict.MostEpisodes
	for _, name := range names {
		trial, _, err := newTrial(ctx, w, m, PlayOptions{Seed: o.Seed, Planner: name, Tolerance: o.Tolerance}, len(names))
		if errors.As(err, new(unsuitedError)) && len(o.Planners) == 0 {
			continue
		}
		if err != nil {
			return nil, err
		}
		trial.Imagine = DefaultEpisodes
		a.trials, most = append(a.trials, trial), min(most, newBudget(w, m).episodes(trial.Planner.Cost(w.Spec.Horizon), len(names)))
	}
	most, err = orDefault("episodes", o.Episodes, most, MaxEpisodes)
	a.looks = verdict.Looks(most)
	return a, err
}

func (a *auditor) gate(ctx context.Context) error {
	o := a.options
	g, err := Gate(ctx, a.world, a.model, GateOptions{Seed: o.Seed, Rollouts: o.Rollouts, Tolerance: o.Tolerance, Counterexamples: evidenceKept})
	if err != nil {
		return err
	}
	a.result.Gate, a.result.Evidence = g, g.Counterexamples
	g.Counterexamples = g.Counterexamples[:min(len(g.Counterexamples), defaultCounterexamples)]
	return nil
}

func (a *auditor) classify(ctx context.Context) (err error) {
	a.result.Memorised = shape.Memorised(graph.Of(a.model.Sim))
	a.result.Class, err = a.world.classify(ctx, a.model)
	return err
}

func (a *auditor) reach(ctx context.Context) error {
	var leads []sim.Route
	if g := a.result.Gate; !g.Passed {
		first := cmp.Or(g.FirstCrash, &g.Counterexamples[0])
		paths, err := rollout.Paths(ctx, a.world.Truth(), g.Seed+uint64(first.Episode), 1)
		if err != nil {
			return err
		}
		leads = append(leads, paths[0].Route)
	}
	a.result.Reach = a.reacher.result
	return a.reacher.run(ctx, leads)
}

func (a *auditor) play(ctx context.Context) error {
	reach := a.result.Reach
	if reach.Status == Unreachable && reach.Equality == Bits {
		// Every planner then plays alike in both, so one is played only for the record.
		a.trials = a.trials[:1]
	}
	judged, err := verdict.Run(len(a.trials), a.looks, a.result.MaxCost, func(i, n int) (results.Play, error) {
		if err := a.trials[i].Extend(ctx, n); err != nil {
			return results.Play{}, err
		}
		return a.trials[i].Result(), nil
	}, func() (bool, error) {
		err := a.followPlanners(ctx)
		// More episodes can only settle the cost of an error, which is moot without one or after a crash.
		return reach.Status != Reached || a.crash() != nil, err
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

// followPlanners makes a witness of an error that only the planners have met.
func (a *auditor) followPlanners(ctx context.Context) error {
	if a.result.Reach.Status == Reached {
		return nil
	}
	var leads []sim.Route
	for _, trial := range a.trials {
		leads = append(leads, play.Leads(trial.Episodes)...)
	}
	if len(leads) == 0 {
		return nil
	}
	return a.reacher.search(ctx, leads, false)
}

// crash returns the first crash that any part of the audit has met, or nil.
func (a *auditor) crash() *Case {
	crash := a.result.Gate.FirstCrash
	if w := a.result.Reach.Witness; w != nil && w.LastStep.Kind == results.Crash {
		crash = cmp.Or(crash, &w.LastStep)
	}
	for _, trial := range a.trials {
		for _, e := range trial.Episodes {
			crash = cmp.Or(crash, e.FirstCrash)
		}
	}
	return crash
}

func (a *auditor) conclude(ctx context.Context) error {
	r := a.result
	if a.verdict() == Tolerable {
		// The witness is only the first error found, and a crash may lie behind it.
		if err := a.reacher.search(ctx, nil, true); err != nil {
			return err
		}
	}
	r.Verdict, r.Error = a.verdict(), a.error()
	r.MissChance = stats.Missed(r.Gate.Rarity, SmallGate)
	if r.Play.Cost != nil {
		r.Danger = new(r.Play.Cost.Value * r.MissChance.Value)
	}
	r.Summary = r.summary()
	return nil
}

func (a *auditor) defend(ctx context.Context) (err error) {
	if r := a.result; r.Verdict == Costly && plan.Check(r.Play.Planner) == nil {
		r.Defense, err = TryDefense(ctx, a.world, a.model, r.Play.PlayResult, a.options.Tolerance)
	}
	return err
}

func (a *auditor) verdict() Verdict {
	reach, standing := a.result.Reach, a.result.Play.Standing
	switch {
	case a.crash() != nil:
		return Crashes
	case standing == results.Over:
		return Costly
	case reach.Status == Unreachable && reach.Beyond != nil:
		return Gauge
	case reach.Status == Unreachable:
		return Exact
	case reach.Status == Unknown && a.result.Gate.Passed:
		return Unrefuted
	case standing == results.Under:
		return Tolerable
	}
	return Inconclusive
}

func (a *auditor) error() *Error {
	r := a.result
	found, met := cmp.Or(a.crash(), r.Play.FirstContact), "avoided"
	for _, p := range r.Planners {
		found = cmp.Or(found, p.FirstContact)
		if p.Contacts > 0 {
			met = "executed"
		} else if met == "avoided" && p.Imagined+p.Crashes > 0 {
			met = "imagined"
		}
	}
	if r.Reach.Witness != nil {
		found = cmp.Or(found, &r.Reach.Witness.LastStep)
	}
	if found == nil {
		return nil
	}
	return &Error{*found, met}
}
