package sense

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/rips"
)

// The paper's settings.
const (
	DefaultRollouts = 40
	DefaultGrid     = 0.05
	DefaultCap      = 90
	fewestPoints    = 4 // that can form a loop
)

// Options describe a summary.
type Options struct {
	Cap        int // the most points to use; 0 uses all
	SampleSeed uint64
	Axes       []string  // the names of the coordinates; by default x0, x1, ...
	Center     []float64 // of the two-sided bounds; by default it is fitted
}

// Summarise reads the Vietoris–Rips persistence of the evidence.
func Summarise(ctx context.Context, e *Evidence, o Options) (*results.Reading, error) {
	cloud := sample(e.points, o.Cap, o.SampleSeed)
	if o.Center != nil && len(cloud) > 0 && len(cloud[0]) != 2 {
		return nil, fmt.Errorf("the bounds about a centre are for the plane, and these points have %s",
			phrase.Count(len(cloud[0]), "coordinate"))
	}
	diagram, err := rips.Compute(ctx, cloud)
	if err != nil {
		return nil, err
	}
	r := &results.Reading{
		Method: results.MethodRips, Contacts: e.contacts, Crashes: e.crashes, Distinct: len(e.points), Points: len(cloud),
		Box: linear.Box(cloud), Axes: slices.Clone(o.Axes), Notes: e.notes(), Cloud: cloud,
		Bars: lists.Map(diagram.H1, func(bar rips.Bar) [2]float64 { return [2]float64{bar.Birth, bar.Death} }),
	}
	for len(r.Axes) < len(r.Box) {
		r.Axes = append(r.Axes, fmt.Sprintf("x%d", len(r.Axes)))
	}
	if len(diagram.H0)+1 >= fewestPoints {
		count(r, diagram)
		r.Bounds = twoSided(cloud, o.Center, *r.Threshold)
	}
	return r, nil
}

func (e *Evidence) notes() (notes []string) {
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	if e.crashes > 0 {
		note("the model crashed on %s, which predict no position and are not in the cloud", phrase.Count(e.crashes, "contact"))
	}
	if e.full {
		note("only the first %s positions were kept", phrase.Number(maxKept))
	}
	if e.Grid > 0 && len(e.points) < e.contacts-e.crashes && extent(e.points) < 10*e.Grid {
		note("the cloud is under 10 cells of the %v grid across, which can hide its shape; try a finer --grid", e.Grid)
	}
	if e.unread > 0 {
		note("only the first %s of %s were read", phrase.Number(e.contacts), phrase.Count(e.contacts+e.unread, "contact"))
	}
	return notes
}

// count sets the threshold, and what follows from it.
func count(r *results.Reading, d *rips.Diagram) {
	threshold := float64(3 * medianNeighbour(d))
	r.Threshold = &threshold
	r.Clusters = 1 + lists.Count(d.H0, func(bar rips.Bar) bool { return bar.Death > threshold })
	for _, bar := range d.H1 {
		if bar.Persistence() <= threshold {
			break
		}
		r.Holes++
		r.Resolution.Limit = max(r.Resolution.Limit, bar.Death-threshold)
		if bar.Birth > r.Resolution.Gap {
			r.Resolution.Gap, r.Resolution.Between = bar.Birth, [][]float64{r.Cloud[bar.Edge[0]], r.Cloud[bar.Edge[1]]}
		}
	}
	if r.Holes == 0 { // the widest loop that fits in the box would die at about √3 times its radius
		r.Resolution.Limit = max(0, float64(math.Sqrt(3)/2*r.Extent())-threshold)
	}
}

// medianNeighbour uses that a minimum spanning tree joins each point to its nearest neighbour.
// Repeated points count once, or they would bring the median to 0 and make every bar a hole.
func medianNeighbour(d *rips.Diagram) float64 {
	nearest := map[int]float64{}
	for _, bar := range d.H0 { // longest first
		nearest[bar.Edge[0]], nearest[bar.Edge[1]] = bar.Death, bar.Death
	}
	sorted := slices.Sorted(maps.Values(nearest))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// extent returns the longest side of the box round some points.
func extent(points [][]float64) float64 { return (&results.Reading{Box: linear.Box(points)}).Extent() }
