// Package alias looks for perceptual aliasing: two reachable states that show the same observation,
// bit for bit, and that one action takes to different outcomes. No model of observations fits both.
//
// A pair that is found is real, since the world was driven to both. To find none shows nothing.
// Twins come from three places: random routes, which meet where observations are discrete or coarse;
// small edits of a route, which meet where an action shows only later; and routes that are steered
// onto an observation by their continuous actions.
package alias

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// Options describe a search.
type Options struct {
	Seed      uint64
	Steps     int // of the world, roughly
	Tolerance sim.Tolerance
	Leads     []sim.Route // along which the model is wrong
}

const (
	maxTargets = 32
	maxTwins   = 64 // that are asked about one observation and action
	maxNumbers = 1 << 22
)

// A place is the state of a path after so many of its steps.
type place struct {
	path *sim.Path
	t    int
}

func (p place) state() sim.State { return p.path.Before(p.t) }

// A pair asks whether a twin does as a target did, under the action that the target took.
type pair struct{ target, twin place }

type finder struct {
	world   sim.World
	options Options
	checker *gate.Checker
	stream  *random.Stream
	spent   int                // steps
	paths   []*sim.Path        // all that were recorded
	places  map[string][]place // by observation
}

// CanHide reports whether a world has more to its state than its observation.
// One with legal actions is left alone, since the search tries the same action in two states.
func CanHide(w sim.World) bool {
	return w.Lister == nil && (len(w.Hidden) > 0 || sim.TraitsOf(w.Model).Opaque)
}

// Find returns an aliasing that the model gets wrong, or nil. In a world that draws, twins may part by
// chance alone, so it claims none.
func Find(ctx context.Context, w sim.World, model sim.Model, o Options) (*results.Aliasing, error) {
	if !CanHide(w) || sim.TraitsOf(w.Model).Draws {
		return nil, nil
	}
	o.Steps = min(o.Steps, maxNumbers/(w.State.Size()+len(w.Hidden)))
	f := &finder{
		world: w, options: o, checker: gate.NewChecker(w.Spec, model, o.Tolerance),
		stream: random.New(o.Seed), places: map[string][]place{},
	}
	leads, err := f.explore(ctx, o.Leads)
	if err != nil {
		return nil, err
	}
	if err := f.wander(ctx, o.Steps/2); err != nil {
		return nil, err
	}
	if len(leads) == 0 {
		leads = f.paths
	}
	targets, err := f.errorsAlong(ctx, leads)
	if err != nil {
		return nil, err
	}
	if _, err := f.explore(ctx, f.edits(targets, o.Steps/4)); err != nil {
		return nil, err
	}
	found, err := f.firstConflict(ctx, f.pairs(targets, o.Steps/4))
	if found != nil || err != nil {
		return found, err
	}
	return f.steerOnto(ctx, targets)
}

// errorsAlong returns places at which the model is wrong, spread over the paths.
func (f *finder) errorsAlong(ctx context.Context, paths []*sim.Path) (targets []place, err error) {
	for _, path := range paths {
		if len(path.Actions) == 0 || len(targets) > maxTargets*maxTargets {
			continue
		}
		wrong, err := f.checker.Check(ctx, path.Batch(f.world.Spec))
		if err != nil {
			return nil, err
		}
		for _, t := range lists.Marked(wrong) {
			targets = append(targets, place{path, t})
		}
	}
	slices.SortStableFunc(targets, byLength)
	return linear.Spread(targets, maxTargets), nil
}

func byLength(a, b place) int { return a.t - b.t }

// pairs returns at most so many: first for the targets, and then for every step that was recorded.
func (f *finder) pairs(targets []place, most int) (pairs []pair) {
	targets = slices.Clone(targets)
	for _, path := range f.paths {
		for t := range path.Actions {
			targets = append(targets, place{path, t})
		}
	}
	var asked lists.Set[string]
	for _, target := range targets {
		observation := lists.Key(target.state().X)
		question := lists.Key(target.state().X, target.path.Actions[target.t])
		if len(pairs) >= most || !asked.Add(question) {
			continue
		}
		twins := slices.SortedStableFunc(slices.Values(f.places[observation]), byLength)
		for _, twin := range linear.Spread(twins, maxTwins) {
			if twin != target {
				pairs = append(pairs, pair{target, twin})
			}
		}
	}
	return pairs
}
