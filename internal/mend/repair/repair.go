// Package repair mends a Python model until it agrees with a world, without a language model.
//
// It goes round a loop. Package evidence hunts for errors in the current version. A single edit is
// sought for each flaw that package diagnose sees; then wrong branches are taken out and constants
// refitted. What is still wrong is explained by package effect (what happens) and package region
// (where), and package rewrite adds that to the source.
// The loop ends when a search, a planner and a gate, all on new seeds, find nothing.
//
// That is evidence, and no proof. Where the world was never seen, the rules are a free choice.
package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/measure/diagnose/evidence"
	"github.com/ringfence/ringfence/internal/measure/diagnose/outline"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/internal/mend/repair/rewrite"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A Problem is a model to mend, and how hard to check it.
type Problem struct {
	World  sim.World
	Source source.File
	// Open loads a version of the model, and returns the function that releases it.
	Open      func(ctx context.Context, text string) (sim.Model, func(), error)
	Tolerance sim.Tolerance
	Seed      uint64

	Rollouts    int // in a gate
	SearchSteps int // in a search
	Planner     plan.Planner
	Episodes    int
	Trials      int // versions of the file that may be loaded to see what an edit does
	// NumbersOnly has an [Editor] change nothing but constants, though several at once.
	NumbersOnly bool
}

// A Result says what became of a model.
type Result = results.Repair

const (
	maxRounds   = 24
	wanderSteps = 8000
	// farSeeds keeps the seeds of the evidence away from those of the gates.
	farSeeds = 1 << 62
)

// A noFit is the reason why a model cannot be mended.
type noFit struct {
	reason  string
	example *results.Case
}

func (n *noFit) Error() string { return n.reason }

type repairer struct {
	Problem
	record  *evidence.Record
	file    *rewrite.File
	numbers []rewrite.Number
	knobs   []*knob
	truth   *sim.Batch // the record's samples

	base        variant // what earlier rounds settled about the model's own code
	refitFailed bool
	// Of the searches for a single edit: the trials that each may take, and how many have failed.
	questTrials, wholeMisses, flawMisses int
	gates, repeats                       int       // made so far
	observed                             []float64 // the constants that the world was seen to clamp to
}

// Run mends the model. Finding no rule is a result, and not an error.
func Run(ctx context.Context, p Problem) (Result, error) {
	r := &repairer{Problem: p, record: evidence.New(p.World, p.Tolerance, p.Seed+farSeeds), questTrials: p.Trials / 8}
	result, err := r.run(ctx)
	if failure, ok := errors.AsType[*noFit](err); ok {
		result = Result{Text: p.Source.Text, Rounds: result.Rounds, Reason: failure.reason, Counterexample: failure.example}
		err = nil
	}
	result.Changed, result.Pins = result.Text != p.Source.Text, len(r.record.Pins)
	result.Edits = append([]results.Edit{}, result.Edits...) // never null in JSON
	result.Rules = append([]results.Rule{}, result.Rules...)
	return result, err
}

func (r *repairer) parse() (err error) {
	if r.file, err = rewrite.Parse(r.Source); err == nil {
		r.numbers = r.file.Numbers()
		r.knobs = knobsOf(r.numbers)
	}
	return err
}

func (r *repairer) run(ctx context.Context) (result Result, err error) {
	if err := r.parse(); err != nil {
		return result, err
	}
	result.Text = r.Source.Text
	if names := outline.Read(r.Source, r.World.Spec).State; !strings.Contains(strings.Join(names, ""), "state") {
		r.World.Names = names
	}
	if err := r.record.Wander(ctx, r.Seed+farSeeds, wanderSteps); err != nil {
		return result, err
	}
	advance := work.Track(ctx, "repair", 0)
	for round := 1; ; round++ {
		result.Rounds = round
		if err := r.challenge(ctx, &result); err != nil || result.Passed {
			return result, err
		}
		advance(1)
		if round == maxRounds {
			return result, r.giveUp(ctx, result.Text, fmt.Sprintf("each of %d versions met new errors", maxRounds))
		}
		next, err := r.propose(ctx)
		if err != nil {
			return result, err
		}
		result = next
	}
}

// challenge puts a version to tests that it was not fitted to, and records the errors they find.
func (r *repairer) challenge(ctx context.Context, result *Result) error {
	model, release, err := r.Open(ctx, result.Text)
	if err != nil {
		return err
	}
	defer release()
	seed := r.Seed + farSeeds + uint64(result.Rounds*play.Stride*play.Stride)
	if found, err := r.record.Search(ctx, model, seed, r.SearchSteps); found || err != nil {
		return err
	}
	if found, err := r.record.Play(ctx, model, seed, r.Planner, r.Episodes); found || err != nil {
		return err
	}
	// A gate that fails becomes evidence, so the next one takes the seeds after it.
	result.GateSeed = r.Seed + uint64(r.gates*r.Rollouts)
	r.gates++
	checked, err := r.record.Gate(ctx, model, result.GateSeed, r.Rollouts)
	result.Gate, result.Passed = &checked, checked.Passed && err == nil
	return err
}

// propose returns a version that agrees with all the evidence, by the least change that it can find.
func (r *repairer) propose(ctx context.Context) (Result, error) {
	base, err := r.correctOnce(ctx)
	if base == nil && err == nil {
		base, err = r.correct(ctx)
	}
	if err != nil {
		return Result{}, err
	}
	r.base = base.variant
	if len(base.wrong) == 0 {
		return r.result(base.variant), nil
	}
	result, err := r.complete(ctx, base)
	if _, failed := errors.AsType[*noFit](err); !failed {
		return result, err
	}
	// A rule of the model's own that is nowhere plainly wrong may still hide where steps would land.
	bare, stripErr := r.strip(ctx, base, idle)
	if stripErr != nil || len(bare.removals) == len(base.removals) {
		return result, cmp.Or(stripErr, err)
	}
	r.base = bare.variant
	return r.complete(ctx, bare)
}

// complete mends a draft whose errors all have an effect, by moving its rules or by adding some.
func (r *repairer) complete(ctx context.Context, base *draft) (Result, error) {
	for _, c := range slices.Concat(base.effects...) {
		r.observed = append(r.observed, c.Constant, -c.Constant)
	}
	if len(base.effects) == 0 {
		return r.addOutcomes(ctx, r.result(base.variant))
	}
	rules, err := r.measure(ctx, r.text(base.variant), results.PartState, base.effects, base.wrong)
	if _, failed := errors.AsType[*noFit](err); err != nil && !failed {
		return Result{}, err
	}
	if refitted, err := r.refit(ctx, base); err != nil {
		return Result{}, err
	} else if refitted != nil {
		result := r.result(refitted.variant)
		result.Unseen = "Only boundaries that steps reached were moved. " +
			"Their far side was never seen, so the rule there is still a free choice."
		return result, nil
	}
	if err != nil {
		return Result{}, err
	}
	result, err := r.add(ctx, r.result(base.variant), rules)
	if err != nil {
		return result, err
	}
	return r.addOutcomes(ctx, result)
}

func (r *repairer) result(v variant) Result {
	result := Result{Text: r.text(v)}
	for _, e := range rewrite.Live(r.edits(v)) {
		result.Edits = append(result.Edits, results.Edit{Line: e.Line, What: e.What})
	}
	result.Edits = slices.Compact(result.Edits) // copies of a constant, on one line
	return result
}

// giveUp returns a [noFit] with one of a version's errors, by preference one that has no effect.
func (r *repairer) giveUp(ctx context.Context, text, reason string) error {
	d, err := r.judge(ctx, text, variant{})
	if err != nil || d == nil || len(d.wrong) == 0 {
		return cmp.Or[error](err, &noFit{reason: reason})
	}
	example := d.checker.Case(append(r.lawless(d), d.wrong...)[0])
	return &noFit{reason, &example}
}
