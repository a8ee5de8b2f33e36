// Package synth has a language model write a world model, and refine it on its failures.
//
// The loop knows one block of rollouts, and whatever its searches find. It is never given the
// held-out gate, so nothing from there can reach a prompt or decide which version is kept.
// Passing here is therefore no reason to accept a program: the caller judges the result.
package synth

import (
	"context"
	"errors"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/internal/mend/transcript"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A Program is generated code that has been loaded.
type Program interface {
	Model() sim.Model
	// Search returns routes to errors that a planner meets. If it meets none, and no other is known, a
	// thorough search seeks a proof or a witness. The round varies its seeds.
	Search(ctx context.Context, round int, thorough bool) ([]sim.Route, error)
	// Diagnose groups the failures of a sample and along some routes, with so much evidence for each.
	// Its edits change only numbers.
	Diagnose(ctx context.Context, sample *gate.Sample, routes []sim.Route, evidence int) (results.Diagnosis, error)
	// Fit refits its constants to true transitions, or returns nil.
	Fit(ctx context.Context, truth *sim.Batch) (*results.Edit, error)
	// Outline is the topological sensor's reading of where it is wrong in the training block.
	Outline(ctx context.Context, flipped bool) (string, error)
	// Repair returns the code with a rule added, or "" if none fits.
	Repair(ctx context.Context) (string, error)
	Close() error
}

// A Loop is one synthesis.
type Loop struct {
	World sim.World
	Spec  string       // describes the world to the language model
	Gate  gate.Options // the training gate
	Load  func(ctx context.Context, code string) (Program, error)
	// Base is the motion that Spec describes, which the topology guidance measures the world
	// against. Without it, the first version that loads stands in.
	Base Program

	Guidance    results.Guidance
	Refinements int
	// Paper shows the first failures alone, searches for no others, and keeps the last version.
	Paper  bool
	Repair bool

	Conversation *Conversation
	OnVersion    func(*results.Version) // optional; it is told of each as soon as it is measured

	versions []*version
	kept     *version
	outline  string
	legal    string           // the section on legal actions
	found    []sim.Route      // by the searches, against any version
	shown    [][]results.Case // by each prompt, as evidence of a flaw
}

// A version is one program, loaded.
type version struct {
	results.Version
	program   Program
	refuted   []results.Case
	diagnosis results.Diagnosis
	fitted    *version // what fitting its numbers led to
}

func (v *version) clean() bool { return v.Error == "" && v.Gate.Passed && v.Counterexamples == 0 }

// Run refines until a version has no known error, or until turns, tokens or replies run out.
// After an error too, the result holds what there was.
func (l *Loop) Run(ctx context.Context) (results.Synthesis, error) {
	err := l.refine(ctx)
	l.kept.close()
	r := results.Synthesis{Spent: l.Conversation.Spent, Stopped: results.OutOfRefinements}
	r.Turns = lists.Map(l.versions, func(v *version) *results.Version { return &v.Version })
	if l.kept == nil {
		return r, err
	}
	r.Kept = &l.kept.Version
	switch {
	case errors.Is(err, errBudget):
		r.Stopped = results.OutOfTokens
	case errors.Is(err, transcript.ErrExhausted):
		r.Stopped = results.OutOfReplies
	case err != nil:
		return r, err
	case l.kept.clean():
		r.Stopped = results.Clean
	}
	return r, nil
}

func (l *Loop) refine(ctx context.Context) error {
	shown, _ := evidence(l.Guidance)
	examples, err := l.examples(ctx, shown)
	if err == nil {
		l.legal, err = l.listings(ctx)
	}
	if err == nil && l.Base != nil {
		err = l.survey(ctx, l.Base)
	}
	var last *version
	for turn := 0; err == nil && turn <= l.Refinements && (l.kept == nil || !l.kept.clean()); turn++ {
		var code string
		if code, err = l.Conversation.program(ctx, l.prompt(examples, last)); err == nil {
			last, err = l.consider(ctx, &version{Version: results.Version{Turn: turn, Code: code}})
		}
	}
	return err
}

// maxFits is how often the numbers of one reply are fitted, each time for one more flaw.
const maxFits = 4

// consider measures a version, then its fits and its repair, and keeps whichever is best so far.
// It returns the one for the language model to go on from.
func (l *Loop) consider(ctx context.Context, v *version) (*version, error) {
	defer func() {
		if v != l.kept {
			v.close()
		}
	}()
	if i := slices.IndexFunc(l.versions, func(old *version) bool { return old.Code == v.Code }); i >= 0 && !l.Paper {
		return l.repeat(v, l.versions[i]), nil
	}
	if err := l.measure(ctx, v); err != nil {
		if err := l.checkWorld(ctx); err != nil {
			return nil, err
		}
		v.Failures, v.Error = nil, shorten(err.Error())
	}
	l.record(v)
	if better, err := l.beats(ctx, v, l.kept); err != nil {
		return nil, err
	} else if better {
		l.kept.close()
		l.kept = v
	}
	if v.Repaired || v.Error != "" || v.clean() {
		return v, nil
	}
	edit, err := l.fit(ctx, v)
	if err != nil {
		return nil, err
	}
	if edit == nil {
		return v, l.repair(ctx, v)
	}
	v.fitted, err = l.consider(ctx, &version{Version: results.Version{
		Turn: v.Turn, Code: edit.Text, Fitted: append(slices.Clip(v.Fitted), *edit),
	}})
	return v.fitted, err
}

// fitSteps is about how many training transitions constants are fitted to.
const fitSteps = 2000

// fit returns a change of constants that removes one of a version's flaws, or else lessens its errors; or nil.
func (l *Loop) fit(ctx context.Context, v *version) (*results.Edit, error) {
	if l.Paper || len(v.Fitted) == maxFits {
		return nil, nil
	}
	if i := slices.IndexFunc(v.diagnosis, func(f results.Flaw) bool { return f.Edit != nil }); i >= 0 {
		return v.diagnosis[i].Edit, nil
	}
	paths, err := rollout.Paths(ctx, l.World, l.Gate.Seed, min(l.Gate.Rollouts, 1+fitSteps*v.Gate.Rollouts/v.Gate.Transitions))
	if err != nil {
		return nil, err
	}
	steps := lists.Sum(paths, func(p sim.Path) int { return len(p.Actions) })
	truth := l.World.NewBatch(steps)
	for _, p := range paths {
		for t := range p.Actions {
			steps--
			p.Put(truth, steps, t)
		}
	}
	edit, err := v.program.Fit(ctx, truth)
	if err != nil {
		return nil, l.checkWorld(ctx)
	}
	return edit, nil
}

// repeat gives a version the results of an earlier one with the same code, which need not be sought again.
func (l *Loop) repeat(v, earlier *version) *version {
	v.Failures, v.Counterexamples, v.Error, v.Gate = earlier.Failures, earlier.Counterexamples, earlier.Error, earlier.Gate
	v.refuted, v.diagnosis = earlier.refuted, earlier.diagnosis
	l.record(v)
	if earlier.fitted == nil {
		return v
	}
	fitted := *earlier.fitted
	fitted.Turn = v.Turn
	return &fitted
}

func (l *Loop) record(v *version) {
	l.versions = append(l.versions, v)
	if l.OnVersion != nil {
		l.OnVersion(&v.Version)
	}
}

func (l *Loop) repair(ctx context.Context, v *version) error {
	if !l.Repair {
		return nil
	}
	repaired, err := v.program.Repair(ctx)
	if err != nil { // such as a timeout in a place that only the repair went to
		return l.checkWorld(ctx)
	}
	if repaired != "" {
		_, err = l.consider(ctx, &version{Version: results.Version{Turn: v.Turn, Repaired: true, Code: repaired}})
	}
	return err
}

func (v *version) close() {
	if v != nil && v.program != nil {
		_ = v.program.Close() // its answers are already in
		v.program = nil
	}
}
