// Package repair mends a Python model until it agrees with a world, without a language model.
//
// It goes round a loop. Package evidence hunts for errors in the current version. The model's wrong
// branches are taken out and its constants refitted; what is still wrong is explained by package
// effect (what happens) and package region (where); and package rewrite adds that to the source.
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

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/measure/diagnose/evidence"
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
	truth   *sim.Batch // the record's samples

	base           variant // what earlier rounds settled about the model's own code
	refitFailed    bool
	gates, repeats int       // made so far
	observed       []float64 // the constants that the world was seen to clamp to
}

// Run mends the model. Finding no rule is a result, and not an error.
func Run(ctx context.Context, p Problem) (Result, error) {
	r := &repairer{Problem: p, record: evidence.New(p.World, p.Tolerance, p.Seed+farSeeds)}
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

func (r *repairer) run(ctx context.Context) (result Result, err error) {
	if r.file, err = rewrite.Parse(r.Source); err != nil {
		return result, err
	}
	r.numbers, result.Text = r.file.Numbers(), r.Source.Text
	if names := r.file.StateNames(len(r.World.Names)); names != nil && r.World.Names[0] == "s0" { // the world gave none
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
	base, err := r.correct(ctx)
	if err != nil {
		return Result{}, err
	}
	r.base = base.variant
	if len(base.wrong) == 0 {
		return r.result(base.variant, nil), nil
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
	rules, err := r.measure(ctx, base)
	if _, failed := errors.AsType[*noFit](err); err != nil && !failed {
		return Result{}, err
	}
	if refitted, err := r.refit(ctx, base); err != nil {
		return Result{}, err
	} else if refitted != nil {
		result := r.result(refitted.variant, nil)
		result.Unseen = "Only boundaries that steps reached were moved. " +
			"Their far side was never seen, so the rule there is still a free choice."
		return result, nil
	}
	if err != nil {
		return Result{}, err
	}
	return r.add(ctx, base, rules)
}

// add writes rules into a draft, in the first way that works.
func (r *repairer) add(ctx context.Context, base *draft, rules []rewrite.Rule) (Result, error) {
	result := r.result(base.variant, rules)
	file, err := rewrite.Parse(source.File{Name: r.Source.Name, Text: result.Text})
	if err != nil {
		return result, err
	}
	nearest, fewest := result.Text, len(base.wrong)
	for _, result.Text = range file.Add(rules, r.World.Spec) {
		d, err := r.judge(ctx, result.Text, variant{})
		if err != nil || d != nil && len(d.wrong) == 0 {
			return result, err
		}
		if d != nil && len(d.wrong) < fewest {
			nearest, fewest = result.Text, len(d.wrong)
		}
	}
	return result, r.giveUp(ctx, nearest, fmt.Sprintf(
		"a %s (%s) explains the next states, but the model is still wrong wherever in its code that is added",
		result.Rules[0].Effect, result.Rules[0].Condition))
}

func (r *repairer) result(v variant, rules []rewrite.Rule) Result {
	result := Result{Text: r.text(v)}
	for _, e := range rewrite.Live(r.edits(v)) {
		result.Edits = append(result.Edits, results.Edit{Line: e.Line, What: e.What})
	}
	for _, rule := range rules {
		result.Rules = append(result.Rules, results.Rule{
			Effect: rule.Effect.Name(), Changes: rule.Effect.Describe(r.World.Names),
			Shapes: rule.Region.Shapes(), Condition: rule.Condition(r.World.Spec), Unseen: rule.Region.Unseen(),
		})
	}
	return result
}

// giveUp returns a [noFit] with one of a version's errors, by preference one that has no effect.
func (r *repairer) giveUp(ctx context.Context, text, reason string) error {
	d, err := r.judge(ctx, text, variant{})
	if err != nil || d == nil || len(d.wrong) == 0 {
		return cmp.Or[error](err, &noFit{reason: reason})
	}
	example := d.checker.Case(append(d.unexplained, d.wrong...)[0])
	return &noFit{reason, &example}
}
