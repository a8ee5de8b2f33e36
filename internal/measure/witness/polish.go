package witness

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/sim"
)

// polish shortens the best witness while that helps, and then rounds its numbers for the reader.
func (e *editor) polish(ctx context.Context) error {
	for better := true; better && e.budget > 0; {
		var err error
		if better, err = e.adopt(ctx, e.shortcuts(), len(e.best.Actions)-1); err != nil {
			return err
		}
	}
	rounded := lists.Map([]float64{1e1, 1e2, 1e3, 1e4, 1e6, 1e9}, func(unit float64) sim.Route {
		return e.edit(e.best.Route, func(_ int, v float64, r sim.Range) float64 {
			return min(max(math.Round(v*unit)/unit+0, r.Low), r.High)
		})
	})
	_, err := e.adopt(ctx, rounded, len(e.best.Actions))
	return err
}

// adopt takes the shortest of the routes that is a robust witness of at most so many steps.
func (e *editor) adopt(ctx context.Context, routes []sim.Route, steps int) (bool, error) {
	found, err := e.try(ctx, routes)
	for _, w := range found[:min(len(found), 8)] {
		if len(w.Actions) > steps || err != nil {
			break
		}
		if w.Robust, err = e.isRobust(ctx, w); w.Robust {
			w.Robust, err = e.isSure(ctx, w)
		}
		if w.Robust {
			e.best = w
			return true, err
		}
	}
	return false, err
}

// maxPlaces is how many places along a route each kind of shortcut is tried at.
const maxPlaces = 32

// shortcuts returns variations that may arrive sooner: a stretch left out, and an action held
// from some point on. A slow world gets only as many as its budget allows.
func (e *editor) shortcuts() (routes []sim.Route) {
	actions := e.best.Actions
	n := len(actions)
	add := func(edited [][]float64) {
		if (len(routes)+1)*n <= e.budget/2 {
			route := e.best.Route
			route.Actions = edited[:min(len(edited), n-1)]
			routes = append(routes, route)
		}
	}
	constants := plan.Constants(e.world.Spec, true)
	for _, action := range constants[:min(len(constants), maxPlaces)] {
		add(slices.Repeat([][]float64{action}, n))
	}
	for width := n / 2; width > 0; width /= 2 {
		for t := 0; t < n; t += max(width, n/maxPlaces) {
			end := min(n, t+width)
			add(slices.Concat(actions[:t], actions[end:], slices.Repeat(actions[n-1:], width)))
			add(slices.Concat(actions[:t], slices.Repeat(actions[t:t+1], end-t), actions[end:]))
		}
	}
	for t := 0; t < n; t += max(1, n/maxPlaces) {
		add(slices.Concat(actions[:t], slices.Repeat(actions[t:t+1], n-t)))
		add(slices.Repeat(actions[t:t+1], n))
	}
	return routes
}
