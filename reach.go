package ringfence

import (
	"context"
	"errors"
	"fmt"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/witness"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A Status is an answer of [Reach].
type Status string

// The statuses.
const (
	Unreachable Status = "unreachable" // proved: no error is within reach
	Reached     Status = "reached"     // there is a witness
	Proved      Status = "proved"      // that a region is enclosed
	Unknown     Status = "unknown"     // neither a proof nor a witness was found
)

// ReachOptions describe the search for a proof or a witness.
type ReachOptions struct {
	Seed      uint64
	Budget    int           // steps of the world for the search; by default, a second's worth or so
	Tolerance sim.Tolerance // what a witness must exceed; by default, [sim.Spec.DefaultTolerance]
}

// A ReachResult says whether anything can get to a place where the model is wrong.
type ReachResult struct {
	Subject
	Status Status `json:"status"`
	// Steps is how far "reachable" goes: the horizon, plus the planners' lookahead.
	Steps   int      `json:"steps"`
	Witness *Witness `json:"witness,omitempty"` // when Reached
	*Proof           // when Unreachable

	// Diagnosis starts from the witness. It is nil within an audit, which has its own.
	Diagnosis results.Diagnosis `json:"diagnosis,omitzero"`
	// Aliasing, if one was found beside the witness, shows that no model of observations can be right.
	Aliasing *results.Aliasing `json:"aliasing,omitempty"`

	// Enclosed is Proved when the world's own guards seal off a region in which it would otherwise
	// move freely, so that no test can ever query it. It is about the world alone.
	Enclosed  Status `json:"enclosed"`
	Enclosure string `json:"enclosure,omitempty"`

	Tried  []string       `json:"tried,omitempty"` // when Unknown
	Search results.Effort `json:"search"`
	Seed   uint64         `json:"seed"`
}

// A Witness is a start and actions on which the model is right until the last step, and wrong there.
type Witness struct {
	Start   any    `json:"start"`   // in the shape of the world's states
	Actions []any  `json:"actions"` // each in the shape of the world's actions
	Seed    uint64 `json:"seed"`    // a simulator resets to the start with this seed
	// Robust means that it still holds when the start and the actions change in their last digits.
	Robust   bool `json:"robust"`
	LastStep Case `json:"last_step"`
	// Chance, if either side draws, is that of meeting an error with this start and these actions. The
	// seed fixes the draws that do. Draws has a compiled world's, by step and in the order of its source.
	Chance *Estimate   `json:"chance,omitempty"`
	Draws  [][]float64 `json:"draws,omitempty"`

	Route sim.Route `json:"-"`
}

// Reach proves that the model equals the world on everything reachable under any actions, or finds
// a witness that it does not, or says what it tried.
func Reach(ctx context.Context, w *World, m *Model, o ReachOptions) (*ReachResult, error) {
	r, err := newReacher(w, m, o)
	if err == nil {
		err = work.InTurn(ctx, func(ctx context.Context) error { return r.run(ctx, nil) }, r.findAliasing, r.diagnose)
	}
	if err != nil {
		return nil, err
	}
	return r.result, nil
}

type reacher struct {
	world   *World
	model   *Model
	options witness.Options
	result  *ReachResult
}

func newReacher(w *World, m *Model, o ReachOptions) (*reacher, error) {
	budget, err1 := orDefault("search steps", o.Budget, newBudget(w, m).searchSteps(), MaxSearchSteps)
	tolerance, err2 := w.tolerance(o.Tolerance, m.Sim)
	steps := plan.Reach(w.Spec)
	return &reacher{
		w, m, witness.Options{Tolerance: tolerance, Steps: steps, Budget: budget, Seed: o.Seed},
		&ReachResult{Subject: subject(w, m), Status: Unknown, Steps: steps, Enclosed: Unknown, Seed: o.Seed},
	}, errors.Join(err1, err2, checkSeed(o.Seed))
}

// cover extends reach to planners that imagine so many steps past the horizon.
func (r *reacher) cover(lookahead int) {
	if spec := r.world.Spec; !spec.Truncates {
		r.options.Steps = max(r.options.Steps, spec.Horizon+lookahead)
		r.result.Steps = r.options.Steps
	}
}

// run answers both questions. Leads are routes already known to meet an error.
func (r *reacher) run(ctx context.Context, leads []sim.Route) error {
	proofs := []func(context.Context) error{r.enclose} // they fill different fields of the result
	if len(leads) == 0 {
		proofs = append(proofs, r.prove)
	}
	err := work.Each(ctx, len(proofs), func(i int) error { return proofs[i](ctx) })
	if err != nil || len(leads) == 0 && r.isSettled() {
		return err
	}
	return r.search(ctx, leads, false)
}

// search looks for a witness. One that it finds overrides any earlier answer: a proof over the
// reals leaves room for an error in the last bit.
func (r *reacher) search(ctx context.Context, leads []sim.Route, crashesOnly bool) error {
	o := r.options
	o.Leads, o.CrashesOnly = leads, crashesOnly
	found, effort, err := witness.Find(ctx, r.world.Truth(), r.model.Sim, o)
	if err != nil {
		return err
	}
	result := r.result
	if effort.Steps > 0 {
		result.Search = effort
	}
	if found != nil {
		result.Status, result.Witness, result.Proof, result.Tried = Reached, newWitness(r.world.Truth(), found), nil, nil
	} else if result.Status == Unknown && !crashesOnly {
		result.Tried = append(result.Tried, fmt.Sprintf("a search of %s from %s, steering at %s, met no error",
			phrase.Count(effort.Steps, "step"), phrase.Count(effort.Cells, "place"), phrase.Count(effort.Guards, "rare branch outcome")))
	}
	return nil
}

func newWitness(world sim.World, found *witness.Witness) *Witness {
	spec := world.Spec
	return &Witness{
		Start: spec.State.Value(found.Start.X), Actions: lists.Map(found.Actions, spec.Action.Value), Seed: found.Seed,
		Robust: found.Robust, LastStep: found.Case, Chance: found.Chance, Draws: witness.Draws(world, found.Route),
		Route: found.Route,
	}
}
