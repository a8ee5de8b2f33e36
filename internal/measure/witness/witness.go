// Package witness finds a route that ends in a model's error, and makes it short and sturdy.
package witness

import (
	"context"
	"fmt"
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/search"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A Witness is a route on which the model is right until the last step, and wrong there.
type Witness struct {
	sim.Route
	Case results.Case // the last step
	// Robust means that it still holds when the start and the actions change in their last digits.
	Robust bool
	// Chance, if either side draws, is that of meeting an error with the same start and actions.
	Chance *results.Estimate
}

// Options describe a search for a witness.
type Options struct {
	Tolerance   sim.Tolerance
	CrashesOnly bool // pass over every other kind of error
	Steps       int  // the longest route
	Budget      int  // the most steps to spend on searching
	Seed        uint64
	Leads       []sim.Route // routes already known to meet an error
}

// Find returns a witness, or nil if it found none, which does not mean that there is none.
func Find(ctx context.Context, w sim.World, model sim.Model, o Options) (*Witness, results.Effort, error) {
	newChecker := func() *gate.Checker {
		c := gate.NewChecker(w.Spec, model, o.Tolerance).ListAgainst(w.Model)
		c.CrashesOnly = o.CrashesOnly
		return c
	}
	e := &editor{world: w, checker: newChecker(), budget: o.Budget / 4, sampled: gate.IsSampled(model)}
	var effort results.Effort
	leads := slices.Clone(o.Leads)
	for i := 0; w.Truncates && i < len(leads); i++ {
		leads[i].Actions = leads[i].Actions[:min(len(leads[i].Actions), w.Horizon)]
	}
	done, err := e.consider(ctx, leads)
	if !done && err == nil {
		effort, err = search.Run(ctx, search.Problem{
			World: w, NewGoal: func() search.Goal { return newChecker().Check },
			Guides: []*graph.Program{graph.Of(w.Model), graph.Of(model)},
			Steps:  o.Steps, Budget: o.Budget, Seed: o.Seed, Accept: e.consider,
		})
	}
	if err == nil && e.best != nil && e.best.Robust {
		err = e.polish(ctx)
	}
	if err == nil && e.best != nil {
		err = e.confirm(ctx)
	}
	if err == nil && e.best != nil && (sim.TraitsOf(w.Model).Draws || sim.TraitsOf(model).Draws) {
		e.best.Chance, err = e.chance(ctx, o.Budget/4)
	}
	return e.best, effort, err
}

// An editor holds the best witness so far, and tries variations of it.
type editor struct {
	world   sim.World
	checker *gate.Checker
	budget  int  // steps left for variations
	sampled bool // see [gate.IsSampled]
	best    *Witness
	fragile int // witnesses found that were not robust
}

// maxFragile is how many witnesses may fail to be robust before one of them has to do.
const maxFragile = 64

// consider takes the shortest of the routes that holds up, and reports whether to stop looking.
func (e *editor) consider(ctx context.Context, routes []sim.Route) (bool, error) {
	found, err := e.try(ctx, routes)
	for _, w := range found {
		if sure, err := e.isSure(ctx, w); err != nil {
			return true, err
		} else if !sure {
			continue
		}
		if w.Robust, err = e.isRobust(ctx, w); w.Robust || e.best == nil {
			e.best = w
		}
		e.fragile++
		if w.Robust || err != nil || e.fragile >= maxFragile {
			return true, err
		}
	}
	return false, err
}

// confirm replays the best witness on the simulator that the world was compiled from, if any. One
// that hangs on the last bits may fail there, and is dropped.
func (e *editor) confirm(ctx context.Context) error {
	original := sim.World{Model: sim.TraitsOf(e.world.Model).Original, Spec: e.world.Spec}
	resetter, ok := original.Model.(sim.Resetter)
	if !ok {
		return nil
	}
	starts, err := resetter.Reset(ctx, []uint64{e.best.Seed})
	if err != nil {
		return err
	}
	route := e.best.Route
	route.Start = starts[0]
	route.Start.Noise = e.best.Start.Noise
	cases, err := gate.Routes(ctx, original, e.checker, []sim.Route{route})
	switch {
	case err != nil:
		return err
	case cases[0] != nil:
		e.best.Case, e.best.Actions = *cases[0], route.Actions[:cases[0].Step+1]
	case e.best.Robust:
		return fmt.Errorf("the real environment does not confirm a witness of %d steps from seed %d that its "+
			"compiled form gave; add the knob engine=cpython to the world", len(route.Actions), route.Seed)
	default:
		e.best = nil
	}
	return nil
}

// try returns the routes that meet an error, each cut there, the shortest first.
func (e *editor) try(ctx context.Context, routes []sim.Route) (found []*Witness, err error) {
	cases, err := gate.Routes(ctx, e.world, e.checker, routes)
	for i, c := range cases {
		e.budget -= len(routes[i].Actions)
		if c != nil {
			w := &Witness{Route: routes[i], Case: *c}
			w.Actions = w.Actions[:c.Step+1]
			found = append(found, w)
		}
	}
	slices.SortStableFunc(found, func(a, b *Witness) int { return len(a.Actions) - len(b.Actions) })
	return found, err
}

// jitter is far above the rounding by which two maths libraries differ.
const jitter = 0x1p-40

func (e *editor) isRobust(ctx context.Context, w *Witness) (bool, error) {
	routes := make([]sim.Route, 4)
	for i := range routes {
		// Two copies move everything one way, and two alternate.
		shake := func(k int, v float64, r sim.Range) float64 {
			sign := float64(1 - 2*((i+k*(i/2))%2))
			return min(max(v+float64(sign*jitter*(r.High-r.Low)), r.Low), r.High)
		}
		routes[i] = e.edit(w.Route, shake)
	}
	found, err := e.try(ctx, routes)
	same := func(other *Witness) bool { return len(other.Actions) == len(w.Actions) }
	return len(found) == len(routes) && same(found[0]) && same(found[len(found)-1]), err
}

// edit returns a route with each of its freely chosen real numbers changed, within its range.
func (e *editor) edit(route sim.Route, change func(k int, v float64, r sim.Range) float64) sim.Route {
	edited := route
	edited.Start.X, edited.Actions = slices.Clone(route.Start.X), make([][]float64, len(route.Actions))
	if _, resets := e.world.Model.(sim.Resetter); !resets { // else only the world knows its starts
		for j, start := range e.world.Start {
			edited.Start.X[j] = change(j, route.Start.X[j], start.Range)
		}
	}
	for t, action := range route.Actions {
		edited.Actions[t] = slices.Clone(action)
		for j, r := range e.world.Actions {
			if e.world.Action.Kinds[j] != sim.Integer {
				edited.Actions[t][j] = change(t+j, action[j], r)
			}
		}
	}
	return edited
}
