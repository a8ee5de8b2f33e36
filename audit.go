package ringfence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/ringfence/ringfence/internal/base/stats"
	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/plan"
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
	Rollouts  int         // in the gate; see [GateOptions]
	Budget    int         // of the search; see [ReachOptions]
	Episodes  int         // the most for each planner; by default 1,024, or fewer for slow dynamics
	Planners  []string    // built-in names, or paths of Python files; by default every built-in one
	Own       sim.Planner // a planner written in Go, played beside those that are named
	Size      SizeOptions
	MaxCost   *float64      // by default, [DefaultMaxCost]
	Tolerance sim.Tolerance // by default, [sim.Spec.DefaultTolerance]

	searched *ReachResult // of this very model, if a synthesis has sought a proof or a witness already
}

// An AuditResult is a verdict with its evidence.
type AuditResult struct {
	Subject
	Verdict Verdict `json:"verdict"`
	Summary string  `json:"summary"` // the verdict in one sentence
	Error   *Error  `json:"error"`   // nil when none was found within reach
	MaxCost float64 `json:"max_cost"`
	// Diagnosis draws on both gates, the witness and the planners.
	Diagnosis results.Diagnosis `json:"diagnosis"`
	// Doubt says why the verdict is Inconclusive, and what would settle it.
	Doubt *results.Doubt `json:"inconclusive,omitempty"`

	Gate        *GateResult          `json:"gate"`
	PlannedGate *results.PlannedGate `json:"planned_gate"`
	Reach       *ReachResult         `json:"reach"`
	Play        *PlannerResult       `json:"play"` // the one of Planners that decided the verdict
	Planners    []*PlannerResult     `json:"planners"`

	// Aliasing, if one was found, shows that no model of observations can be right.
	Aliasing *results.Aliasing `json:"aliasing,omitempty"`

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
	// planned through one or a candidate crashed, and otherwise "avoided"; or "chance" if it shows only
	// over many outcomes.
	Met string `json:"met"`
}

// Audit says whether planning with the model is safe. It runs the gate, seeks a proof or a
// witness, and plays every planner for as many episodes as the verdict needs.
func Audit(ctx context.Context, w *World, m *Model, o AuditOptions) (*AuditResult, error) {
	a, err := newAuditor(w, m, o)
	if err != nil {
		return nil, err
	}
	defer a.close()
	stages := []func(context.Context) error{a.enter, a.gate, a.classify, a.reach, a.screen, a.steady, a.play, a.gatePlanned}
	if err := work.InTurn(ctx, append(stages, a.conclude, a.defend, a.diagnose, a.findAliasing)...); err != nil {
		return nil, err
	}
	return a.result, nil
}

type auditor struct {
	world   *World
	model   *Model
	options AuditOptions
	reacher *reacher
	kinds   []openKind
	matches []*match
	looks   []int
	sample  gate.Sample // of the failures
	result  *AuditResult

	lentTime bool   // to one match; see extend
	screened *match // plays no part in the verdict, though its errors count; see screen
}

func newAuditor(w *World, m *Model, o AuditOptions) (*auditor, error) {
	r := &AuditResult{Subject: subject(w, m), MaxCost: *cmp.Or(o.MaxCost, new(DefaultMaxCost)), Seed: o.Seed, Version: Version}
	if !(r.MaxCost >= 0) || math.IsInf(r.MaxCost, 0) {
		return nil, fmt.Errorf("the most cost to tolerate must be finite and at least 0, not %v", r.MaxCost)
	}
	r.ModelHash, r.WorldHash = m.hash(), w.hash()
	reacher, err1 := newReacher(w, m, ReachOptions{Seed: o.Seed, Budget: o.Budget, Tolerance: o.Tolerance})
	most, err2 := orDefault("episodes", o.Episodes, verdict.MostEpisodes, MaxEpisodes)
	return &auditor{world: w, model: m, options: o, reacher: reacher, looks: verdict.Looks(most), result: r}, errors.Join(err1, err2)
}

func (a *auditor) gate(ctx context.Context) error {
	o := a.options
	options := GateOptions{Seed: o.Seed, Rollouts: o.Rollouts, Tolerance: o.Tolerance, Counterexamples: evidenceKept}
	g, err := runGate(ctx, a.world, a.model, options, &a.sample)
	if err != nil {
		return err
	}
	a.result.Gate, a.result.Evidence = g, g.Counterexamples[:min(g.Failures, len(g.Counterexamples))]
	g.Counterexamples = g.Counterexamples[:min(len(g.Counterexamples), defaultCounterexamples)]
	return g.measureDrift(ctx, a.world, a.model)
}

func (a *auditor) classify(ctx context.Context) (err error) {
	a.result.Memorised = shape.Memorised(graph.Of(a.model.Sim))
	a.result.Class, err = a.world.classify(ctx, a.model)
	return err
}

func (a *auditor) reach(ctx context.Context) error {
	var leads []sim.Route
	if g := a.result.Gate; g.Failures > 0 {
		first := cmp.Or(g.FirstCrash, &g.Counterexamples[0])
		paths, err := rollout.Paths(ctx, a.world.Truth(), g.Seed+uint64(first.Episode), 1)
		if err != nil {
			return err
		}
		leads = append(leads, paths[0].Route)
	}
	a.result.Reach = a.reacher.result
	if known := a.options.searched; known != nil && leads == nil && known.Steps >= a.result.Reach.Steps {
		*a.result.Reach = *known
		a.result.Reach.Subject = a.result.Subject
		return nil
	}
	return a.reacher.run(ctx, leads)
}

// crash returns the first crash that any part of the audit has met, or nil.
func (a *auditor) crash() *Case {
	crash := a.result.Gate.FirstCrash
	if g := a.result.PlannedGate; g != nil {
		crash = cmp.Or(crash, g.FirstCrash)
	}
	if w := a.result.Reach.Witness; w != nil && w.LastStep.Kind == results.Crash {
		crash = cmp.Or(crash, &w.LastStep)
	}
	for _, m := range a.matches {
		for _, e := range m.Episodes {
			crash = cmp.Or(crash, e.FirstCrash)
		}
	}
	return crash
}

func (a *auditor) conclude(ctx context.Context) error {
	r := a.result
	if a.verdict() == Tolerable {
		// The witness is only the first error found, and a crash may lie behind it.
		if err := a.reacher.searchCrash(ctx); err != nil {
			return err
		}
	}
	r.Verdict, r.Error = a.verdict(), a.error()
	if r.Verdict == Inconclusive {
		r.Doubt = new(verdict.Explain(r.Play.Play, r.Play.Finding, r.MaxCost))
	}
	r.MissChance = stats.Missed(r.Gate.Rarity, SmallGate)
	if r.Play.Cost != nil {
		r.Danger = new(r.Play.Cost.Value * r.MissChance.Value)
	}
	r.Summary = r.summary()
	return nil
}

func (a *auditor) defend(ctx context.Context) (err error) {
	r := a.result
	var worst *PlannerResult // of those that lose, and can be defended
	for _, p := range r.Planners {
		if p.Standing == results.Over && plan.Check(p.Planner) == nil && (worst == nil || p.Bounds.Value > worst.Bounds.Value) {
			worst = p
		}
	}
	if r.Verdict == Costly && worst != nil && a.world.Spec.Lister == nil {
		r.Defense, err = TryDefense(ctx, a.world, a.model, worst.PlayResult, a.options.Tolerance)
	}
	return err
}

func (a *auditor) verdict() Verdict {
	reach, standing := a.result.Reach, a.result.Play.Standing
	passed := a.result.Gate.Passed && a.result.PlannedGate.Passed
	switch {
	case a.crash() != nil:
		return Crashes
	// What is lost to a different planner is laid to the model only if that has an error.
	case standing == results.Over && (a.result.Play.StandIn == nil || a.error() != nil):
		return Costly
	case a.losesBeyondReach(a.result.Play.Play, a.result.Play.Finding):
		return Inconclusive
	case reach.Status == Unreachable && reach.Beyond != nil:
		return Gauge
	case reach.Status == Unreachable:
		return Exact
	case reach.Status == Unknown && passed:
		return Unrefuted
	case standing == results.Under:
		return Tolerable
	}
	return Inconclusive
}

func (a *auditor) error() *Error {
	r := a.result
	found, met := cmp.Or(a.crash(), r.Play.FirstContact), "avoided"
	if !a.trustsContacts() {
		return a.errorOfChance()
	}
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
	if cases := r.PlannedGate.Counterexamples; len(cases) > 0 {
		found = cmp.Or(found, &cases[0])
	}
	if found == nil {
		return a.errorOfChance()
	}
	return &Error{*found, met}
}
