package sense

import (
	"context"
	"fmt"

	"github.com/ringfence/ringfence/internal/sense/probe"
)

// Whether the fence is closed.
const (
	Proved    = "proved"    // no trajectory can cross it
	Unrefuted = "unrefuted" // none was seen to
	Refuted   = "refuted"   // there are openings, and no hole is left
	NoLoop    = "none"      // the contacts form no loop
)

// Probed is what the simulator adds to a reading.
type Probed struct {
	Closure    string          `json:"closure"`
	Enclosures []probe.Hole    `json:"enclosures"` // one for each hole
	Openings   []probe.Opening `json:"openings"`
	Steps      int             `json:"steps"` // that the search took
}

// DefaultProbeCap is the size of the cloud that a probe shows. Its holes rest on every contact.
const DefaultProbeCap = 400

// Probe starts from the contacts of a block, and spends about so many steps on refuting their loops.
func Probe(ctx context.Context, b Block, steps int, o Options) (*Result, error) {
	if n := len(b.World.Position); n > probe.MaxDimensions {
		return nil, fmt.Errorf("the probe takes a POSITION of up to %d components, not %d; use --method rips, or name fewer", probe.MaxDimensions, n)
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
	// The search crowds its contacts round the gaps, so even them out.
	even := Evidence{Grid: extent(box(found.Contacts)) / 100}
	for _, c := range found.Contacts {
		even.Add(c)
	}
	r, err := Summarise(ctx, &Evidence{points: even.points, contacts: first.contacts + found.Refuted, crashes: first.crashes + found.Crashes}, o)
	if err != nil {
		return nil, err
	}
	r.Method, r.Holes, r.Resolution, r.Bounds = MethodProbe, len(found.Holes), Resolution{}, nil
	r.Probed = &Probed{NoLoop, append([]probe.Hole{}, found.Holes...), append([]probe.Opening{}, found.Openings...), found.Steps}
	if len(found.Openings) > 0 {
		r.Closure = Refuted
	}
	for _, hole := range found.Holes {
		gap := max(r.Resolution.Gap, hole.Gap)
		r.Closure, r.Resolution = Unrefuted, Resolution{Gap: gap, Limit: gap}
	}
	return r, nil
}
