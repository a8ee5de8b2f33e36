package sense

import (
	"context"
	"fmt"

	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/internal/measure/probe"
	"github.com/ringfence/ringfence/results"
)

// NoteTooManyAxes says why a reading is by Rips, although no method was named.
func NoteTooManyAxes(axes int) string {
	return fmt.Sprintf("the probe takes a POSITION of up to %d components, so this is Rips, "+
		"whose loops do not show what is enclosed in %d dimensions", probe.MaxDimensions, axes)
}

// DefaultProbeCap is the size of the cloud that a probe shows. Its holes rest on every contact.
const DefaultProbeCap = 400

// Probe starts from the contacts of a block, and spends about so many steps on refuting their loops.
func Probe(ctx context.Context, b Block, steps int, o Options) (*results.Reading, error) {
	if n := len(b.World.Position); n > probe.MaxDimensions {
		return nil, fmt.Errorf("the probe takes a POSITION of up to %d components, not %d; use --method rips, or name fewer",
			probe.MaxDimensions, n)
	}
	var first Evidence
	if err := first.Gather(ctx, b); err != nil {
		return nil, err
	}
	found, err := probe.Run(ctx, probe.Problem{
		World: b.World, Model: b.Model, Tolerance: b.Tolerance, Seed: b.Seed, Steps: steps, Contacts: first.points,
	})
	if err != nil {
		return nil, err
	}
	all := Evidence{contacts: first.contacts + found.Refuted, crashes: first.crashes + found.Crashes}
	all.points = thin(found.Contacts, o.Cap)
	r, err := Summarise(ctx, &all, o)
	if err != nil {
		return nil, err
	}
	r.Method, r.Holes = results.MethodProbe, len(found.Holes)
	r.Resolution, r.Bounds = results.Resolution{}, nil
	r.Probed = &results.Probed{
		Closure:    results.ClosureNone,
		Enclosures: append([]results.Hole{}, found.Holes...),
		Openings:   append([]results.Opening{}, found.Openings...),
		Steps:      found.Steps,
	}
	if found.Wild > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("the cloud leaves out %s far beyond anywhere that the world went",
			phrase.Count(found.Wild, "prediction")))
	}
	if len(found.Openings) > 0 {
		r.Closure = results.ClosureRefuted
	}
	for _, hole := range found.Holes {
		gap := max(r.Resolution.Gap, hole.Gap)
		r.Closure, r.Resolution = results.ClosureUnrefuted, results.Resolution{Gap: gap, Limit: gap}
	}
	if len(found.Contacts) > 0 {
		r.Resolution.Smallest = found.Smallest
	}
	return r, nil
}

// thin keeps a point in each cell of a grid that is just coarse enough to leave about limit. A
// random sample would crowd round the gaps, as the search does.
func thin(points [][]float64, limit int) [][]float64 {
	size := extent(points)
	for across := 256.0; len(points) > limit && across > 1; across *= 0.8 {
		points = onGrid(points, size/across).points
	}
	return points
}
