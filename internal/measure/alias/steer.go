package alias

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

const (
	maxSteered  = 12 // components of an observation; with more, an exact hit is too unlikely
	newtonSteps = 5  // that measure the slopes afresh
	chordSteps  = 40 // in all; the last digits are hit by trying again
	probeShare  = 1e-3
)

// steerOnto makes twins for the targets out of other routes: first the target's own with other
// last actions, and then the nearest from another start.
func (f *finder) steerOnto(ctx context.Context, targets []place) (*results.Aliasing, error) {
	free := lists.Keep(lists.Range(0, f.world.Action.Size()), func(j int) bool {
		return f.world.Action.Kinds[j] != sim.Integer && f.world.Actions[j].Low < f.world.Actions[j].High
	})
	size := f.world.State.Size()
	if len(free) == 0 || size > maxSteered {
		return nil, nil
	}
	depth, end := 2+2*size/len(free), f.spent+f.options.Steps/2
	for _, target := range targets {
		for _, from := range []place{target, f.nearest(target, depth)} {
			if f.spent > end {
				return nil, nil
			}
			s := steering{f, from, max(0, from.t-depth), free}
			twin, err := s.onto(ctx, target.state().X)
			if err != nil {
				return nil, err
			}
			if twin == nil {
				continue
			}
			found, err := f.firstConflict(ctx, []pair{{target, place{twin, len(twin.Actions)}}})
			if found != nil || err != nil {
				return found, err
			}
		}
	}
	return nil, nil
}

// nearest returns the place that looks most like a target, among those of other seeds that are so many steps in.
func (f *finder) nearest(target place, depth int) place {
	best, least := target, math.Inf(1)
	for _, path := range f.paths {
		for t := depth; t < len(path.Actions) && path.Seed != target.path.Seed; t++ {
			if d := linear.SquaredDistance(path.Before(t).X, target.state().X); d < least {
				best, least = place{path, t}, d
			}
		}
	}
	return best
}

// A steering varies the last actions before a place.
type steering struct {
	*finder
	place
	first int   // the first step that is varied
	free  []int // the components of an action that are
}

// onto returns a path that ends in the observation, or nil. It solves for the actions by Gauss-Newton.
func (s steering) onto(ctx context.Context, observation []float64) (*sim.Path, error) {
	// Each unknown is an action's share of its range. They start away from the route's own, and from the bounds.
	var shares []float64
	for _, action := range s.path.Actions[s.first:s.t] {
		for _, j := range s.free {
			r := s.world.Actions[j]
			shares = append(shares, float64(0.7*(action[j]-r.Low)/(r.High-r.Low))+s.stream.Uniform(0.05, 0.25))
		}
	}
	var slopes []linear.Singular
	for step := 0; step < chordSteps && len(shares) > 0; step++ {
		trials := [][]float64{shares}
		for k := 0; step < newtonSteps && k < len(shares); k++ {
			trials = append(trials, slices.Clone(shares))
			trials[k+1][k] += probeShare
		}
		tails, err := s.try(ctx, trials)
		if tails == nil || err != nil {
			return nil, err
		}
		arrival := func(i int) []float64 { return tails[i].Before(s.t - s.first).X }
		if lists.Key(arrival(0)) == lists.Key(observation) {
			return s.join(tails[0]), nil
		}
		if step < newtonSteps {
			slope := func(k int) []float64 { return linear.Scaled(1/probeShare, linear.Minus(arrival(k+1), arrival(0))) }
			slopes = linear.SVD(lists.Make(len(shares), slope))
		}
		shares = correct(shares, slopes, linear.Minus(observation, arrival(0)))
	}
	return nil, nil
}

// correct makes the least change that covers a miss, leaving out directions whose slope may be only rounding.
func correct(shares []float64, slopes []linear.Singular, miss []float64) []float64 {
	for _, slope := range slopes {
		if slope.Value > probeShare*slopes[0].Value {
			shares = linear.Along(shares, linear.Dot(slope.Image, miss)/slope.Value/slope.Value, slope.V)
		}
	}
	return lists.Map(shares, func(share float64) float64 { return min(max(share, 0), 1-2*probeShare) })
}

// try follows the varied steps once for each set of shares. It returns nil if any ends on the way.
func (s steering) try(ctx context.Context, trials [][]float64) ([]*sim.Path, error) {
	routes := make([]sim.Route, len(trials))
	for i, shares := range trials {
		if !linear.Finite(shares) {
			return nil, nil
		}
		routes[i].Start = s.path.Before(s.first)
		for _, action := range s.path.Actions[s.first:s.t] {
			action = slices.Clone(action)
			for _, j := range s.free {
				r := s.world.Actions[j]
				action[j], shares = r.Low+float64(shares[0]*(r.High-r.Low)), shares[1:]
			}
			routes[i].Actions = append(routes[i].Actions, action)
		}
	}
	tails, err := s.follow(ctx, routes)
	if slices.ContainsFunc(tails, func(p *sim.Path) bool { return p.Ended() || len(p.Actions) < s.t-s.first }) {
		return nil, err
	}
	return tails, err
}

// join returns the whole path that ends in a tail.
func (s steering) join(tail *sim.Path) *sim.Path {
	path := place{s.path, s.first}.prefix(0)
	path.Actions = append(path.Actions, tail.Actions...)
	path.Next = append(path.Next, tail.Next...)
	path.Rewards = append(path.Rewards, tail.Rewards...)
	return &path
}
