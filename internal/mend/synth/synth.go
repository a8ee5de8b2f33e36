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

	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/mend/transcript"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A Program is generated code that has been loaded.
type Program interface {
	Model() sim.Model
	// Search looks for errors where random rollouts do not go. The round varies its seeds.
	Search(ctx context.Context, round int) ([]results.Case, error)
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

	turns   []*results.Version
	kept    *version
	outline string
	legal   string         // the section on legal actions
	found   []results.Case // by the searches, against any version
}

// A version is one program, loaded.
type version struct {
	results.Version
	program Program
	refuted []results.Case
}

func (v *version) clean() bool { return v.Error == "" && v.Gate.Passed && v.Counterexamples == 0 }

// Run refines until a version has no known error, or until turns, tokens or replies run out.
// After an error too, the result holds what there was.
func (l *Loop) Run(ctx context.Context) (results.Synthesis, error) {
	err := l.refine(ctx)
	l.kept.close()
	r := results.Synthesis{Turns: l.turns, Spent: l.Conversation.Spent, Stopped: results.OutOfRefinements}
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
			last = &version{Version: results.Version{Turn: turn, Code: code}}
			err = l.consider(ctx, last)
		}
	}
	return err
}

// consider measures a version, and its repair, and keeps whichever is best so far.
func (l *Loop) consider(ctx context.Context, v *version) error {
	defer func() {
		if v != l.kept {
			v.close()
		}
	}()
	if err := l.measure(ctx, v); err != nil {
		if err := l.checkWorld(ctx); err != nil {
			return err
		}
		v.Failures, v.Error = nil, shorten(err.Error())
	}
	l.turns = append(l.turns, &v.Version)
	if better, err := l.beats(ctx, v, l.kept); err != nil {
		return err
	} else if better {
		l.kept.close()
		l.kept = v
	}
	if !l.Repair || v.Repaired || v.Error != "" || v.clean() {
		return nil
	}
	repaired, err := v.program.Repair(ctx)
	if err != nil { // such as a timeout in a place that only the repair went to
		return l.checkWorld(ctx)
	} else if repaired == "" {
		return nil
	}
	return l.consider(ctx, &version{Version: results.Version{Turn: v.Turn, Repaired: true, Code: repaired}})
}

// checkWorld tells whose a failure was. It is the program's only if the world runs without it.
func (l *Loop) checkWorld(ctx context.Context) error {
	_, err := l.examples(ctx, 0)
	return err
}

// keptFailures is how many failures those in a prompt are spread over. The first few tend to
// come from one rollout that presses against one spot.
const keptFailures = 2000

func (l *Loop) measure(ctx context.Context, v *version) (err error) {
	if v.program, err = l.Load(ctx, v.Code); err != nil {
		return err
	}
	options := l.Gate
	if _, options.Keep = evidence(l.Guidance); !l.Paper {
		options.Keep = keptFailures
	}
	if v.Gate, err = gate.Run(ctx, l.World, v.program.Model(), options); err != nil {
		return err
	}
	v.Failures = &v.Gate.Failures
	if err = l.survey(ctx, v.program); err != nil || l.Paper {
		return err
	}
	found, err := v.program.Search(ctx, v.Turn)
	if err != nil {
		return err
	}
	for _, c := range found {
		same := func(old results.Case) bool {
			return slices.Equal(old.State, c.State) && slices.Equal(old.Action, c.Action)
		}
		if !slices.ContainsFunc(l.found, same) {
			l.found = append(l.found, c)
		}
	}
	v.refuted, err = l.recheck(ctx, v.program.Model(), l.found)
	v.Counterexamples = len(v.refuted)
	return err
}

// survey takes the outline once, if the guidance shows one.
func (l *Loop) survey(ctx context.Context, p Program) (err error) {
	if l.outline != "" || !l.ShowsOutline() {
		return nil
	}
	l.outline, err = p.Outline(ctx, l.Guidance == results.FlippedGuidance)
	return err
}

// beats compares by the training gate, and then on the same counterexamples. A tie keeps the older.
func (l *Loop) beats(ctx context.Context, v, kept *version) (bool, error) {
	if kept == nil || kept.Error != "" || l.Paper || v.clean() {
		return true, nil
	}
	if v.Error != "" || v.Gate.Failures != kept.Gate.Failures {
		return v.Error == "" && v.Gate.Failures < kept.Gate.Failures, nil
	}
	refuted, err := l.recheck(ctx, kept.program.Model(), l.found)
	return v.Counterexamples < len(refuted), err
}

func (v *version) close() {
	if v != nil && v.program != nil {
		_ = v.program.Close() // its answers are already in
		v.program = nil
	}
}
