// Package synth has a language model write a world model, and refine it on its failures.
//
// The loop knows one block of rollouts, and whatever its searches find. It is never given the
// held-out gate, so nothing from there can reach a prompt or decide which version is kept.
// Passing here is therefore no reason to accept a program: the caller judges the result.
package synth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ringfence/ringfence/results"

	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/mend/llm"
	"github.com/ringfence/ringfence/internal/mend/transcript"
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

	Guidance    string
	Refinements int
	// Paper shows the first failures alone, searches for no others, and keeps the last version.
	Paper  bool
	Repair bool

	Conversation *Conversation

	outline string
	found   []results.Case // by the searches, against any version
}

// A Version is one program, and how it fared.
type Version struct {
	Turn     int  `json:"turn"` // 0 for the first reply
	Repaired bool `json:"repaired,omitempty"`
	// Failures counts its wrong transitions in the training gate. It is nil after an Error.
	Failures *int `json:"failures"`
	// Counterexamples counts its errors among those that the searches had found by then.
	Counterexamples int    `json:"counterexamples"`
	Error           string `json:"error,omitempty"` // why it did not load or run, such as a timeout

	Code string       `json:"-"`
	Gate results.Gate `json:"-"`

	program Program
	refuted []results.Case
}

func (v *Version) clean() bool { return v.Error == "" && v.Gate.Passed && v.Counterexamples == 0 }

// An Outcome is the course of a loop.
type Outcome struct {
	Versions []*Version
	Kept     *Version // nil if there was none
	Stopped  string   // "clean", "refinements", "budget" or "replay"
}

// Run refines until a version has no known error, or until turns, tokens or replies run out.
// After an error too, the outcome holds what there was.
func (l *Loop) Run(ctx context.Context) (Outcome, error) {
	var o Outcome
	defer func() { o.Kept.close() }()
	shown, _ := evidence(l.Guidance)
	examples, err := l.examples(ctx, shown)
	if err == nil && l.Base != nil {
		err = l.survey(ctx, l.Base)
	}
	var last *Version
	for turn := 0; err == nil && turn <= l.Refinements; turn++ {
		var code string
		if code, err = l.Conversation.program(ctx, l.prompt(examples, last)); err == nil {
			last = &Version{Turn: turn, Code: code}
			err = l.consider(ctx, &o, last)
		}
		if err == nil && o.Kept.clean() {
			o.Stopped = "clean"
			return o, nil
		}
	}
	switch {
	case err == nil:
		o.Stopped = "refinements"
	case o.Kept != nil && errors.Is(err, errBudget):
		o.Stopped = "budget"
	case o.Kept != nil && errors.Is(err, transcript.ErrExhausted):
		o.Stopped = "replay"
	default:
		return o, err
	}
	return o, nil
}

// consider measures a version, and its repair, and keeps whichever is best so far.
func (l *Loop) consider(ctx context.Context, o *Outcome, v *Version) error {
	defer func() {
		if v != o.Kept {
			v.close()
		}
	}()
	if err := l.measure(ctx, v); err != nil {
		if err := l.checkWorld(ctx); err != nil {
			return err
		}
		v.Failures, v.Error = nil, shorten(err.Error())
	}
	o.Versions = append(o.Versions, v)
	if better, err := l.beats(ctx, v, o.Kept); err != nil {
		return err
	} else if better {
		o.Kept.close()
		o.Kept = v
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
	return l.consider(ctx, o, &Version{Turn: v.Turn, Repaired: true, Code: repaired})
}

// checkWorld tells whose a failure was. It is the program's only if the world runs without it.
func (l *Loop) checkWorld(ctx context.Context) error {
	_, err := l.examples(ctx, 0)
	return err
}

// keptFailures is how many failures those in a prompt are spread over. The first few tend to
// come from one rollout that presses against one spot.
const keptFailures = 2000

func (l *Loop) measure(ctx context.Context, v *Version) (err error) {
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
	if l.outline != "" || l.Guidance != Topology && l.Guidance != Flipped {
		return nil
	}
	l.outline, err = p.Outline(ctx, l.Guidance == Flipped)
	return err
}

// beats compares by the training gate, and then on the same counterexamples. A tie keeps the older.
func (l *Loop) beats(ctx context.Context, v, kept *Version) (bool, error) {
	if kept == nil || kept.Error != "" || l.Paper || v.clean() {
		return true, nil
	}
	if v.Error != "" || v.Gate.Failures != kept.Gate.Failures {
		return v.Error == "" && v.Gate.Failures < kept.Gate.Failures, nil
	}
	refuted, err := l.recheck(ctx, kept.program.Model(), l.found)
	return v.Counterexamples < len(refuted), err
}

func (v *Version) close() {
	if v != nil && v.program != nil {
		_ = v.program.Close() // its answers are already in
		v.program = nil
	}
}

// prompt asks for the first version, or for a better one than last.
func (l *Loop) prompt(examples []results.Case, last *Version) llm.Prompt {
	w := writer{l.World.Spec, l.Spec, l.Gate.Tolerance}
	sections := []string{w.contract()}
	if last == nil || !l.Paper {
		sections = append(sections, w.examples(examples))
	}
	request := requestFirst
	if last != nil {
		sections, request = append(sections, listing(last.Code), l.feedback(w, last)), requestAgain
	}
	if l.Guidance != Default {
		sections = append(sections, regionGuidance)
	}
	sections = append(sections, l.outline)
	if !l.Paper {
		sections = append(sections, advice)
	}
	return prompt(append(sections, request)...)
}

func (l *Loop) feedback(w writer, v *Version) string {
	heading := fmt.Sprintf("# What is wrong with attempt %d\n", v.Turn+1)
	if v.Error != "" {
		return heading + v.Error
	}
	_, shown := evidence(l.Guidance)
	counted := fmt.Sprintf("It is wrong on %d of %d random transitions, such as:", v.Gate.Failures, v.Gate.Transitions)
	return heading + cmp.Or(w.failures(counted, spread(v.Gate.Counterexamples, shown)), "Random actions show no error.") + "\n\n" +
		w.failures("A planner, and a search for errors, led to these:", spread(v.refuted, shown))
}
