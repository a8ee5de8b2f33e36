package ringfence

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/results"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/shape"
	"github.com/ringfence/ringfence/internal/mend/llm"
	"github.com/ringfence/ringfence/internal/mend/synth"
	"github.com/ringfence/ringfence/internal/mend/transcript"
	"github.com/ringfence/ringfence/sim"
)

// The defaults of a synthesis.
const (
	DefaultRefinements  = 5
	DefaultTokenBudget  = 500_000
	DefaultSynthesisSet = 1000 // rollouts in the training gate
)

// The paper's seeds for its held-out gate, as an offset, and for playing an artifact.
const (
	heldOutOffset    = 5_000_000
	artifactSeed     = 900_000
	artifactEpisodes = 6
)

// LLMOptions tune a provider: its BaseURL, KeyEnv, Temperature, MaxTokens and Timeout.
type LLMOptions = llm.Options

// SynthOptions describe a synthesis.
type SynthOptions struct {
	// LLM is "openai:MODEL", "azure:DEPLOYMENT", "cmd:COMMAND" or "replay:FILE".
	LLM         string
	Provider    LLMOptions
	TokenBudget int // no request is begun that would pass it; by default [DefaultTokenBudget]

	Spec     string // describes the world; by default its constant SPEC, if it has one
	WithMode bool   // add the world's constant MODE_SPEC, which gives away its hidden rule
	Guidance string // "default", "region", "topology" or "flipped"
	// Paper follows the paper's protocol: a gate of 40 rollouts is all the feedback and all the
	// test, and the last version is the result.
	Paper       bool
	Repair      bool // try [Repair] on each version that is wrong
	Refinements *int // by default [DefaultRefinements]

	Seed            uint64
	Rollouts        int           // in the training gate; by default 1,000, or 40 under Paper
	HeldOutRollouts int           // by default as in [GateOptions], or 40 under Paper
	Tolerance       sim.Tolerance // by default, [sim.DefaultTolerance]

	Output     string // if set, the result's code is written there before it is judged
	Transcript string // if set, exchanges are recorded there, and those of an earlier run reused
	Fresh      bool   // reuse nothing

	claimedHoles *int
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

	Code  string           `json:"code"`
	Kept  *synth.Version   `json:"kept"`
	Turns []*synth.Version `json:"turns"`
	// Stopped is "clean" if a version had no known error, or else what ran out: "refinements",
	// "budget" or "replay".
	Stopped string `json:"stopped"`
	synth.Spent

	// ClaimedHoles is the count of holes that the topology guidance gave, true or flipped.
	ClaimedHoles *int `json:"claimed_holes,omitempty"`
	// Class is as in [AuditResult], or "invalid" if the program does not run.
	Class shape.Class `json:"class,omitempty"`

	// These are nil if the program does not run.
	Gate    *GateResult  `json:"gate"`
	HeldOut *GateResult  `json:"held_out"`
	Audit   *AuditResult `json:"audit,omitempty"`
	Play    *PlayResult  `json:"play,omitempty"` // under Paper, in place of the audit, after a pass

	Output     string `json:"output,omitempty"`
	Transcript string `json:"transcript,omitempty"`
}

// Synth has a language model write a model of the world and refine it, and then judges the best
// version on rollouts that played no part in that. Generated code is loaded as any untrusted model
// is, with no folder. If the provider fails part of the way, the best so far is still written.
func Synth(ctx context.Context, w *World, o SynthOptions) (*SynthResult, error) {
	loop, err := newLoop(ctx, w, &o)
	if err != nil {
		return nil, err
	}
	if loop.Base != nil {
		defer loop.Base.Close()
	}
	r := &SynthResult{World: w.Name, LLM: providerName(o), Protocol: "default", Output: o.Output, Transcript: o.Transcript}
	if o.Transcript != "" {
		// A replay costs nothing, and its file may have changed.
		run := transcript.Run{LLM: r.LLM, World: w.Name, Fresh: o.Fresh, Free: strings.HasPrefix(o.LLM, "replay:")}
		if loop.Conversation.Transcript, err = transcript.Open(o.Transcript, run); err != nil {
			return nil, err
		}
		defer loop.Conversation.Transcript.Close()
	}
	outcome, err := loop.Run(ctx)
	if outcome.Kept != nil && o.Output != "" && (err == nil || ctx.Err() == nil) {
		if err != nil {
			err = fmt.Errorf("%w; the best version so far goes to %s, unjudged", err, o.Output)
		}
		err = errors.Join(err, source.Write(o.Output, []byte(outcome.Kept.Code)))
	}
	if err != nil {
		return nil, err
	}
	r.Code, r.Kept, r.Turns, r.Stopped, r.Spent = outcome.Kept.Code, outcome.Kept, outcome.Versions, outcome.Stopped, loop.Conversation.Spent
	if o.Paper {
		r.Protocol = "paper"
	}
	if r.Class, r.ClaimedHoles = "invalid", o.claimedHoles; r.Kept.Error == "" {
		err = r.judge(ctx, w, o)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// newLoop checks the options before anything is paid for, and fills in their defaults.
func newLoop(ctx context.Context, w *World, o *SynthOptions) (*synth.Loop, error) {
	rollouts := min(DefaultSynthesisSet, newBudget(w, &w.Model).rollouts())
	if o.Paper {
		rollouts, o.HeldOutRollouts = SmallGate, cmp.Or(o.HeldOutRollouts, SmallGate)
	}
	var errs [9]error
	o.Rollouts, errs[0] = orDefault("rollouts", o.Rollouts, rollouts, MaxRollouts)
	_, errs[1] = orDefault("held-out rollouts", o.HeldOutRollouts, 0, MaxRollouts)
	o.TokenBudget, errs[2] = orDefault("tokens", o.TokenBudget, DefaultTokenBudget, 1<<50)
	o.Tolerance, errs[3] = w.tolerance(o.Tolerance)
	errs[4] = cmp.Or(checkSeed(o.Seed), checkSeed(o.heldOutSeed()))
	refinements := *cmp.Or(o.Refinements, new(DefaultRefinements))
	_, errs[5] = orDefault("refinements", refinements, 0, maxRefinements)
	if o.Guidance = cmp.Or(o.Guidance, synth.Default); !slices.Contains(synth.Guidances, o.Guidance) {
		errs[6] = source.Unknown("guidance", o.Guidance, synth.Guidances)
	}
	conversation := &synth.Conversation{Redactor: o.Provider.Redactor(), Budget: o.TokenBudget}
	conversation.Provider, errs[7] = openProvider(o.LLM, o.Provider)
	loop := &synth.Loop{
		World: w.Truth(), Gate: gate.Options{Seed: o.Seed, Rollouts: o.Rollouts, Tolerance: o.Tolerance},
		Guidance: o.Guidance, Refinements: refinements, Paper: o.Paper, Repair: o.Repair, Conversation: conversation,
		Load: func(ctx context.Context, code string) (synth.Program, error) {
			m, err := w.ParseModel(ctx, Source{Name: generatedName, Text: code})
			if err != nil {
				return nil, err
			}
			return &candidate{w, m, o}, nil
		},
	}
	loop.Spec, errs[8] = w.describe(ctx, o.Spec, o.WithMode)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	if o.Guidance == synth.Topology || o.Guidance == synth.Flipped {
		if blind, err := w.OpenModel(ctx, "blind"); err == nil { // a world need not have one
			loop.Base = &candidate{w, blind, o}
		}
	}
	return loop, nil
}

// generatedName is the same in every run, so that errors, and so prompts, are too.
const generatedName = "model.py"

func (o *SynthOptions) heldOutSeed() uint64 { return o.Seed + uint64(max(heldOutOffset, o.Rollouts)) }

func openProvider(name string, o LLMOptions) (llm.Provider, error) {
	if t := o.Temperature; t != nil && !(*t >= 0 && *t <= 100) || o.MaxTokens < 0 || o.Timeout < 0 {
		return nil, errors.New("the temperature must be from 0 to 100, and neither a token limit nor a timeout may be negative")
	}
	kind, rest, _ := strings.Cut(name, ":")
	switch {
	case strings.TrimSpace(rest) == "":
	case kind == "openai":
		return llm.OpenAI(rest, o)
	case kind == "azure":
		return llm.Azure(rest, o)
	case kind == "cmd":
		return llm.Command(rest, o)
	case kind == "replay":
		return transcript.Replay(rest)
	}
	return nil, errors.New("name the language model as openai:MODEL (with a base URL for any compatible server), azure:DEPLOYMENT, cmd:COMMAND or replay:FILE")
}

// providerName is what transcripts and results call the provider. A command may spell out a key,
// so it goes by its hash.
func providerName(o SynthOptions) string {
	if command, ok := strings.CutPrefix(o.LLM, "cmd:"); ok {
		return fmt.Sprintf("cmd:%.6x", sha256.Sum256([]byte(command)))
	}
	if t := o.Provider.Temperature; t != nil {
		return fmt.Sprintf("%s at temperature %v", o.LLM, *t)
	}
	return o.LLM
}

// judge runs the held-out gate, once, and the audit. Nothing of either goes back to the loop.
func (r *SynthResult) judge(ctx context.Context, w *World, o SynthOptions) error {
	m, err := w.ParseModel(ctx, Source{Name: cmp.Or(o.Output, generatedName), Text: r.Code})
	if err != nil {
		return err
	}
	defer m.Close()
	r.Gate, r.Passed = &GateResult{subject(w, m), r.Kept.Gate, o.Seed}, r.Kept.Gate.Passed
	r.Gate.Counterexamples = r.Gate.Counterexamples[:min(defaultCounterexamples, len(r.Gate.Counterexamples))]
	if o.Paper {
		if r.Class, err = w.classify(ctx, m); err != nil {
			return err
		}
		if r.HeldOut, err = Gate(ctx, w, m, GateOptions{Seed: o.heldOutSeed(), Rollouts: o.HeldOutRollouts, Tolerance: o.Tolerance}); err != nil {
			return err
		}
		if r.Accepted, r.HeldOutPassed = r.Passed, r.HeldOut.Passed; r.Passed {
			r.Play, err = Play(ctx, w, m, PlayOptions{Seed: artifactSeed, Episodes: artifactEpisodes, Tolerance: o.Tolerance})
		}
		return err
	}
	audit := AuditOptions{Seed: o.heldOutSeed(), Rollouts: o.HeldOutRollouts, Tolerance: o.Tolerance}
	if r.Stopped != "clean" { // it is rejected whatever its cost, which is not worth a long wait
		b := newBudget(w, m)
		audit.Episodes = min(DefaultEpisodes, b.episodes(b.planner(results.Shooting, len(plan.Names)), len(plan.Names)))
	}
	if r.Audit, err = Audit(ctx, w, m, audit); err != nil {
		return err
	}
	r.HeldOut, r.HeldOutPassed, r.Class = r.Audit.Gate, r.Audit.Gate.Passed, r.Audit.Class
	// Even a tolerable error is a known one. A witness that lives in the last digits is not:
	// two right ways to write a boundary can part there.
	harmless := r.Audit.Error == nil || r.Audit.Verdict == Tolerable && !r.Audit.Reach.Witness.Robust
	r.Accepted = r.Passed && r.HeldOutPassed && r.Kept.Counterexamples == 0 && harmless && r.Audit.Verdict != Costly
	return nil
}
