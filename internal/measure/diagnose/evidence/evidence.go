// Package evidence gathers true transitions from a world that it treats as a black box.
//
// Every state that it steps the world from was drawn from START or reached from there, within
// [plan.Reach]. It never looks at the world's source or graph.
package evidence

import (
	"context"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/sim"
)

// A trail is a path that may branch off another, so many steps from the start.
type trail struct {
	sim.Path
	depth int
}

// A Sample is one true transition, which remembers the way to it.
type Sample struct {
	trail *trail
	t     int
}

// Trace records a path from the start, and returns its steps.
func (r *Record) Trace(p sim.Path) []Sample {
	samples := (&trail{Path: p}).samples()
	r.Samples = append(r.Samples, samples...)
	return samples
}

func (t *trail) samples() []Sample {
	samples := make([]Sample, len(t.Actions))
	for i := range samples {
		samples[i] = Sample{t, i}
	}
	return samples
}

// A Record is all that has been seen of a world. It serves one goroutine.
type Record struct {
	Samples []Sample
	Pins    []Pin

	world     sim.World
	tolerance sim.Tolerance
	stream    *random.Stream
}

// New returns an empty record of a world.
func New(w sim.World, tolerance sim.Tolerance, seed uint64) *Record {
	return &Record{world: w, tolerance: tolerance, stream: random.New(seed)}
}

// Batch returns samples as the lanes of a batch that the world has answered.
func (r *Record) Batch(samples []Sample) *sim.Batch {
	b := r.world.NewBatch(len(samples))
	for i, s := range samples {
		s.trail.Put(b, i, s.t)
	}
	return b
}

// A branch is actions to take from a state that lies so many steps from the start.
type branch struct {
	from    sim.State
	depth   int
	actions [][]float64
}

// drive follows branches side by side, each until it ends or the world terminates or fails.
func (r *Record) drive(ctx context.Context, branches []branch) (trails []*trail, err error) {
	paths, _, err := rollout.Trace(ctx, r.world, lists.Map(branches, r.route))
	for i, path := range paths {
		trails = append(trails, &trail{*path, branches[i].depth})
	}
	return trails, err
}

// route returns as much of a branch as lies within reach.
func (r *Record) route(b branch) sim.Route {
	return sim.Route{Start: b.from, Actions: b.actions[:min(len(b.actions), plan.Reach(r.world.Spec)-b.depth)]}
}
