package ringfence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ringfence/ringfence/internal/measure/diagnose"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/internal/mend/repair"
	"github.com/ringfence/ringfence/internal/mend/synth"
	"github.com/ringfence/ringfence/internal/mend/transcript"
	"github.com/ringfence/ringfence/internal/python/compile"
	"github.com/ringfence/ringfence/internal/python/cpython"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// generatedName is the same in every run, so that errors, and so prompts, are too.
const generatedName = "model.py"

// generate runs the loop that asks for versions and measures them.
func (r *SynthResult) generate(ctx context.Context, w *World, o SynthOptions) error {
	conversation, err := synth.NewConversation(o.LLM, o.Provider, o.TokenBudget)
	if err != nil {
		return err
	}
	r.LLM, r.searched = conversation.Run.LLM, map[string]*ReachResult{}
	loop := &synth.Loop{
		World: w.Truth(), Gate: gate.Options{Seed: o.Seed, Rollouts: o.Rollouts, Tolerance: o.Tolerance},
		Guidance: o.Guidance, Refinements: *o.Refinements, Paper: o.Paper, Repair: o.Repair, Conversation: conversation,
		OnVersion: o.OnVersion,
		Load: func(ctx context.Context, code string) (synth.Program, error) {
			m, err := w.ParseModel(ctx, Source{Name: generatedName, Text: code})
			if err != nil {
				return nil, err
			}
			return &candidate{w, m, o, r}, nil
		},
	}
	if loop.Spec, err = w.describe(ctx, o.Spec, o.WithMode); err != nil {
		return err
	}
	if !o.Anonymous && !o.Paper {
		loop.Spec = strings.TrimSpace(w.Spec.About + "\n\n" + loop.Spec)
	}
	if loop.ShowsOutline() && w.offersBlind() {
		blind, err := w.OpenModel(ctx, "blind")
		if err != nil {
			return err
		}
		defer blind.Close()
		loop.Base = &candidate{w, blind, o, r}
	}
	if o.Transcript != "" {
		conversation.Run.World, conversation.Run.Fresh = w.Name, o.Fresh
		if conversation.Transcript, err = transcript.Open(o.Transcript, conversation.Run); err != nil {
			return err
		}
		defer conversation.Transcript.Close()
	}
	r.Synthesis, err = loop.Run(ctx)
	return err
}

// A candidate is a generated model, with the tools that a synthesis turns on it.
type candidate struct {
	world   *World
	model   *Model
	options SynthOptions
	result  *SynthResult
}

func (c *candidate) Model() sim.Model { return c.model.Sim }
func (c *candidate) Close() error     { return c.model.Close() }

// Each round of searches plays from seeds of its own, and all stay below the held-out ones.
const (
	searchEpisodes = 8
	roundSeeds     = 1000 * searchEpisodes
	maxRefinements = 500
)

// Search returns a route to the first error of each planned episode, played or imagined, or else a witness.
func (c *candidate) Search(ctx context.Context, round int, thorough bool) ([]sim.Route, error) {
	w, tolerance, seed := c.world, c.options.Tolerance, c.options.Seed+uint64(round*roundSeeds)
	trial, episodes, err := newTrial(ctx, w, c.model, PlayOptions{Seed: seed, Tolerance: tolerance}, 4)
	if err != nil {
		return nil, err
	}
	trial.Imagine = searchEpisodes
	if err = trial.Extend(ctx, min(episodes, searchEpisodes)); err != nil {
		return nil, err
	}
	if leads := play.Leads(trial.Episodes); len(leads) > 0 || !thorough {
		return leads, nil
	}
	r, err := newReacher(w, c.model, ReachOptions{Seed: seed, Tolerance: tolerance})
	if err == nil {
		err = r.run(ctx, nil)
	}
	if err != nil {
		return nil, err
	}
	if witness := r.result.Witness; witness != nil && witness.Robust {
		return []sim.Route{witness.Route}, nil
	}
	c.result.searched[c.model.Source.Text] = r.result
	return nil, nil
}

// fitTrials is how many versions a fit may compile. That is cheap beside the request that it may save.
const fitTrials = 1500

func (c *candidate) numbers() (repair.Problem, bool) {
	p, ok := editable(c.world.Spec, c.model, c.options.Tolerance, fitTrials)
	p.NumbersOnly = true
	return p, ok
}

func (c *candidate) Fit(ctx context.Context, truth *sim.Batch) (*results.Edit, error) {
	if numbers, ok := c.numbers(); ok {
		return repair.Fit(ctx, numbers, truth)
	}
	return nil, nil
}

// Diagnose asks the world only from the training seed and from seeds far above the held-out ones.
func (c *candidate) Diagnose(
	ctx context.Context, sample *gate.Sample, routes []sim.Route, evidence int,
) (results.Diagnosis, error) {
	p := c.world.diagnosis(c.model, sample, c.options.Tolerance, c.options.Seed)
	p.Evidence = evidence
	if numbers, ok := c.numbers(); ok {
		p.Edit = repair.Editor(numbers)
	}
	if err := follow(ctx, p, routes); err != nil {
		return nil, err
	}
	return diagnose.Run(ctx, p)
}

// Outline reads the paper's sensor under its protocol, and otherwise the default one, which
// does not take an open band for a closed one.
func (c *candidate) Outline(ctx context.Context, flipped bool) (string, error) {
	o := SenseOptions{Seed: c.options.Seed, Rollouts: c.options.Rollouts, Tolerance: c.options.Tolerance}
	if c.options.Paper {
		o.Method = results.MethodRips
	}
	r, err := Sense(ctx, c.world, c.model, o)
	if err != nil {
		return "", err
	}
	if flipped {
		c.result.ClaimedHoles = new(r.FlippedHoles())
		return r.FlippedPrompt(), nil
	}
	c.result.ClaimedHoles = &r.Holes
	return r.Prompt(), nil
}

// Repair learns from a few gates after the seed, which end far below the held-out one.
func (c *candidate) Repair(ctx context.Context) (string, error) {
	r, err := Repair(ctx, c.world, c.model, RepairOptions{Seed: c.options.Seed, Tolerance: c.options.Tolerance})
	if err != nil || !r.Passed || r.Text == c.model.Source.Text {
		return "", err
	}
	return r.Text, nil
}

// describe returns the text for a language model: the user's, or else the world's SPEC, and then
// its MODE_SPEC if that is wanted. Nothing else of the world's source is ever shown.
func (w *World) describe(ctx context.Context, spec string, withMode bool) (string, error) {
	var constants map[string]any
	var err error
	if (spec == "" || withMode) && strings.Contains(w.Source.Text, "SPEC") {
		constants, err = compile.Constants(w.Source, "SPEC", "MODE_SPEC")
		if _, unsupported := errors.AsType[*compile.Unsupported](err); unsupported {
			python := w.options.Python
			python.Trust, python.Dir = true, w.dir // it is the world's own code
			constants, err = cpython.Constants(ctx, w.Source, python, "SPEC", "MODE_SPEC")
		}
	}
	own, _ := constants["SPEC"].(string)
	text := strings.TrimSpace(cmp.Or(spec, own))
	if err != nil || !withMode {
		return text, err
	}
	mode, ok := constants["MODE_SPEC"].(string)
	if !ok {
		return "", fmt.Errorf("%s has no text constant MODE_SPEC to describe its mode", w.Name)
	}
	return text + "\n\n" + strings.TrimSpace(mode), nil
}
