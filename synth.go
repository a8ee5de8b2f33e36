package ringfence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/mend/synth"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// The defaults of a synthesis.
const (
	DefaultRefinements  = 5
	DefaultTokenBudget  = 500_000
	DefaultSynthesisSet = 1000 // rollouts in the training gate
)

// LLMOptions tune a provider: its BaseURL, KeyEnv, Temperature, MaxTokens and Timeout.
type LLMOptions = results.LLMOptions

// SynthOptions describe a synthesis.
type SynthOptions struct {
	// LLM is "openai:MODEL", "azure:DEPLOYMENT", "cmd:COMMAND" or "replay:FILE".
	LLM         string
	Provider    LLMOptions
	TokenBudget int // no request is begun that would pass it; by default [DefaultTokenBudget]

	Spec     string // describes the world; by default its constant SPEC, if it has one
	WithMode bool   // add the world's constant MODE_SPEC, which gives away its hidden rule
	// Anonymous withholds what a Gymnasium environment says of itself: its id, documentation and spaces.
	Anonymous bool
	Guidance  results.Guidance
	// Paper follows the paper's protocol: a gate of 40 rollouts is all the feedback and all the
	// test, and the last version is the result.
	Paper       bool
	Repair      bool // try [Repair] on each version that is wrong
	Refinements *int // by default [DefaultRefinements]

	Seed            uint64
	Rollouts        int           // in the training gate; by default 1,000, or 40 under Paper
	HeldOutRollouts int           // by default as in [GateOptions], or 40 under Paper
	Tolerance       sim.Tolerance // by default, [sim.Spec.DefaultTolerance]

	Output     string // if set, the result's code is written there before it is judged
	Transcript string // if set, exchanges are recorded there, and those of an earlier run reused
	Fresh      bool   // reuse nothing

	OnVersion func(*results.Version) // if set, it is told of each version as soon as that is measured
}

// A SynthResult is a program, and the evidence for and against it.
type SynthResult struct {
	World    string `json:"world"`
	LLM      string `json:"llm"`
	Protocol string `json:"protocol"`
	// Accepted needs both gates passed, and no error known from the searches or the audit.
	// Under the paper's protocol it needs the training gate alone.
	Accepted      bool `json:"accepted"`
	Passed        bool `json:"passed"` // the training gate
	HeldOutPassed bool `json:"held_out_passed"`

	Code string `json:"code"`
	results.Synthesis

	// ClaimedHoles is the count of holes that the topology guidance gave, true or flipped.
	ClaimedHoles *int `json:"claimed_holes,omitempty"`
	// Class is as in [AuditResult], or "invalid" if the program does not run.
	Class results.Class `json:"class,omitempty"`

	// These are nil if the program does not run.
	Gate    *GateResult  `json:"gate"`
	HeldOut *GateResult  `json:"held_out"`
	Audit   *AuditResult `json:"audit,omitempty"`
	Play    *PlayResult  `json:"play,omitempty"` // under Paper, in place of the audit, after a pass

	Output     string `json:"output,omitempty"`
	Transcript string `json:"transcript,omitempty"`

	searched map[string]*ReachResult // by a version's code, where that found no error
}

// Synth has a language model write a model of the world and refine it, and then judges the best
// version on rollouts that played no part in that. Generated code is loaded as any untrusted model
// is, with no folder. If the provider fails part of the way, the best so far is still written.
func Synth(ctx context.Context, w *World, o SynthOptions) (*SynthResult, error) {
	if err := o.complete(w); err != nil {
		return nil, err
	}
	if w.Spec.Lister != nil && (o.Repair || o.Guidance != results.DefaultGuidance) {
		return nil, w.refuseListed("synthesis with repair or guidance")
	}
	r := &SynthResult{World: w.Name, Protocol: "default", Class: "invalid", Output: o.Output, Transcript: o.Transcript}
	if o.Paper {
		r.Protocol = "paper"
	}
	err := r.generate(ctx, w, o)
	if r.Kept != nil && o.Output != "" && (err == nil || ctx.Err() == nil) {
		if err != nil {
			err = fmt.Errorf("%w; the best version so far goes to %s, unjudged", err, o.Output)
		}
		err = errors.Join(err, source.Write(o.Output, []byte(r.Kept.Code)))
	}
	if err == nil && r.Kept.Error == "" {
		err = r.judge(ctx, w, o)
	}
	if err != nil {
		return nil, err
	}
	r.Code = r.Kept.Code
	return r, nil
}

// complete checks the options before anything is paid for, and fills in their defaults.
func (o *SynthOptions) complete(w *World) error {
	rollouts := min(DefaultSynthesisSet, newBudget(w, &w.Model).rollouts())
	if o.Paper {
		rollouts = SmallGate
		o.HeldOutRollouts = cmp.Or(o.HeldOutRollouts, SmallGate)
	}
	o.Refinements = cmp.Or(o.Refinements, new(DefaultRefinements))
	o.Guidance = cmp.Or(o.Guidance, results.DefaultGuidance)
	if !slices.Contains(synth.Guidances, string(o.Guidance)) {
		return source.Unknown("guidance", string(o.Guidance), synth.Guidances)
	}
	var errs [5]error
	o.Rollouts, errs[0] = orDefault("rollouts", o.Rollouts, rollouts, MaxRollouts)
	_, errs[1] = orDefault("held-out rollouts", o.HeldOutRollouts, 0, MaxRollouts)
	o.TokenBudget, errs[2] = orDefault("tokens", o.TokenBudget, DefaultTokenBudget, 1<<50)
	o.Tolerance, errs[3] = w.tolerance(o.Tolerance, w.Sim)
	_, errs[4] = orDefault("refinements", *o.Refinements, 0, maxRefinements)
	return cmp.Or(cmp.Or(errs[:]...), checkSeed(o.Seed), checkSeed(o.heldOutSeed()))
}
