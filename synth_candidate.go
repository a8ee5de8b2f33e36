package ringfence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/internal/measure/sense"
	"github.com/ringfence/ringfence/internal/python/compile"
	"github.com/ringfence/ringfence/internal/python/cpython"
	"github.com/ringfence/ringfence/sim"
)

// A candidate is a generated model, with the tools that a synthesis turns on it.
type candidate struct {
	world   *World
	model   *Model
	options *SynthOptions
}

func (c *candidate) Model() sim.Model { return c.model.Sim }
func (c *candidate) Close() error     { return c.model.Close() }

// Each round of searches plays from seeds of its own, and all stay below the held-out ones.
const (
	searchEpisodes = 8
	roundSeeds     = 1000 * searchEpisodes
	maxRefinements = 500
)

// Search returns the first error on each planned episode, played or imagined, and a witness.
func (c *candidate) Search(ctx context.Context, round int) ([]Case, error) {
	w, tolerance, seed := c.world, c.options.Tolerance, c.options.Seed+uint64(round*roundSeeds)
	trial, episodes, err := newTrial(w, c.model, PlayOptions{Seed: seed, Tolerance: tolerance}, 4)
	if err != nil {
		return nil, err
	}
	trial.Imagine = searchEpisodes
	if err = trial.Extend(ctx, min(episodes, searchEpisodes)); err != nil {
		return nil, err
	}
	met, err := gate.Routes(ctx, w.Truth(), gate.NewChecker(w.Spec, c.model.Sim, tolerance), play.Leads(trial.Episodes))
	if err != nil {
		return nil, err
	}
	reach, err := Reach(ctx, w, c.model, ReachOptions{Seed: seed, Tolerance: tolerance})
	if err != nil {
		return nil, err
	}
	if reach.Witness != nil && reach.Witness.Robust {
		met = append(met, &reach.Witness.LastStep)
	}
	var cases []Case
	for _, found := range met {
		if found != nil {
			cases = append(cases, *found)
		}
	}
	return cases, nil
}

// Outline reads the paper's sensor under its protocol, and otherwise the default one, which
// does not take an open band for a closed one.
func (c *candidate) Outline(ctx context.Context, flipped bool) (string, error) {
	o := SenseOptions{Seed: c.options.Seed, Rollouts: c.options.Rollouts, Tolerance: c.options.Tolerance}
	if c.options.Paper {
		o.Method = sense.MethodRips
	}
	r, err := Sense(ctx, c.world, c.model, o)
	if err != nil {
		return "", err
	}
	if flipped {
		c.options.claimedHoles = new(r.FlippedHoles())
		return r.FlippedPrompt(), nil
	}
	c.options.claimedHoles = &r.Holes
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
