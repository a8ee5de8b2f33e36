package ringfence

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// ReplayOptions pick out one transition: a step of a seed's random rollout, or the last of some actions.
type ReplayOptions struct {
	Seed    uint64
	Step    int       // from 0, of the random rollout
	Actions []float64 // in place of the random ones: the components of each, one after another
	// State, with Actions, is the start in place of the seed's: the observation, and then any hidden variables.
	State     []float64
	Noise     sim.Noise     // the key to the draws from State
	Tolerance sim.Tolerance // by default, [sim.Spec.DefaultTolerance]
}

// A ReplayResult is one transition, in the world and in the model.
type ReplayResult struct {
	Subject
	Passed bool `json:"passed"`
	Case   Case `json:"case"` // its Kind is empty if the model is right
}

var errUnplaceable = errors.New("this world cannot be put in that state, which lacks what it hides; give a seed and actions")

// Replay compares the model with the world on one transition.
func Replay(ctx context.Context, w *World, m *Model, o ReplayOptions) (*ReplayResult, error) {
	tolerance, err := w.tolerance(o.Tolerance, m.Sim)
	if err := errors.Join(err, checkSeed(o.Seed), o.check(w.Spec)); err != nil {
		return nil, err
	}
	checker, r := gate.NewChecker(w.Spec, m.Sim, tolerance), &ReplayResult{Subject: subject(w, m)}
	path, err := o.path(ctx, w.Truth())
	if errors.Is(err, errUnplaceable) {
		r.Case, err = crashFrom(ctx, checker, w.Spec, path.Route)
		return r, err
	}
	if err != nil {
		return nil, err
	}
	step, truth := max(o.Step, len(o.Actions)/w.Spec.Action.Size()-1), w.Spec.NewBatch(1)
	if step >= len(path.Actions) {
		return nil, fmt.Errorf("there is no step %d: the episode ends with step %d", step, len(path.Actions)-1)
	}
	path.Put(truth, 0, step)
	wrong, err := checker.ListAgainst(w.Sim).Check(ctx, truth)
	if err != nil {
		return nil, err
	}
	r.Passed, r.Case = !wrong[0], checker.Step(0, wrong[0]).Case
	r.Case.Step = step
	return r, nil
}

func (o ReplayOptions) check(spec sim.Spec) error {
	size, hidden := spec.State.Size(), len(spec.Hidden)
	switch {
	case o.Step < 0:
		return fmt.Errorf("steps count from 0, so there is no step %d", o.Step)
	case o.Step > 0 && o.Actions != nil:
		return errors.New("give a step of the random rollout, or actions, but not both")
	case len(o.Actions)%spec.Action.Size() != 0:
		return fmt.Errorf("%d numbers do not make whole actions of %d", len(o.Actions), spec.Action.Size())
	case o.State != nil && len(o.Actions) == 0:
		return errors.New("a state needs actions to take from it")
	case o.State != nil && len(o.State) != size && len(o.State) != size+hidden:
		return fmt.Errorf("a state of this world has %d numbers, %d of them hidden, and not %d", size+hidden, hidden, len(o.State))
	}
	for i, v := range o.Actions {
		j := i % spec.Action.Size()
		isWhole := v == float64(int64(v))
		if r := spec.Actions[j]; !(r.Low <= v && v <= r.High) || spec.Action.Kinds[j] == sim.Integer && !isWhole {
			return fmt.Errorf("%v is not among the world's actions, which run from %v to %v", v, r.Low, r.High)
		}
	}
	return nil
}

// path returns the true path that the transition lies on. With errUnplaceable, it has only its route.
func (o ReplayOptions) path(ctx context.Context, w sim.World) (sim.Path, error) {
	route := sim.Route{Seed: o.Seed, Actions: slices.Collect(slices.Chunk(o.Actions, w.Action.Size()))}
	if o.State == nil {
		random, err := rollout.Path(ctx, w, o.Seed)
		if err != nil || route.Actions == nil {
			return random, err
		}
		route.Start = random.Start
		return rollout.Follow(ctx, w, route)
	}
	size := w.State.Size()
	route.Start = sim.State{X: o.State[:size], Hidden: o.State[size:], Noise: o.Noise}
	if traits := sim.TraitsOf(w.Model); traits.Opaque && traits.Graph == nil || len(route.Start.Hidden) < len(w.Hidden) {
		return sim.Path{Route: route}, errUnplaceable
	}
	return rollout.Follow(ctx, w, route)
}

// crashFrom steps the model alone. Only a crash needs no answer from the world.
func crashFrom(ctx context.Context, checker *gate.Checker, spec sim.Spec, route sim.Route) (Case, error) {
	b := spec.NewBatch(1)
	b.State.SetRow(0, route.Start.X)
	b.Action.SetRow(0, route.Actions[0])
	b.Noise[0], checker.CrashesOnly = route.Start.Noise, true
	crashed, err := checker.Check(ctx, b)
	if err != nil {
		return Case{}, err
	}
	if !crashed[0] || len(route.Actions) > 1 {
		return Case{}, errUnplaceable
	}
	crash := checker.Case(0)
	crash.Expected = results.Outcome{}
	return crash, nil
}
