package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/linear"
)

const maxDrawn = 200

// drawFences adds what the defense learnt, where the map's axes are components of the position.
func (s *section) drawFences() {
	if s.Defense == nil {
		return
	}
	m, learnt := s.Map, s.Defense.Learnt
	across, up := slices.Index(learnt.Position, s.Request.Axes[0]), slices.Index(learnt.Position, s.Request.Axes[1])
	if across < 0 {
		return
	}
	place := func(point []float64) (x, y float64) {
		if up < 0 {
			return m.X.Place(point[across]), m.Y.Middle()
		}
		return m.X.Place(point[across]), m.Y.Place(point[up])
	}
	var fences, crossings, patches strings.Builder
	for _, fence := range learnt.Fences[:min(len(learnt.Fences), maxDrawn)] {
		if up < 0 && fence.Normal[across] != 0 { // it stands whatever the other axis shows
			fmt.Fprintf(&fences, "M%v %vV%v", m.X.Place(fence.At[across]), m.Y.From, m.Y.To)
		} else if up >= 0 {
			fences.WriteString(m.fenceLine(fence, across, up))
		}
		for _, crossing := range fence.Crossings {
			x, y := place(crossing)
			fmt.Fprintf(&crossings, "M%v %vm-4-4l8 8m0-8l-8 8", x, y)
		}
	}
	for _, patch := range learnt.Patches[:min(len(learnt.Patches), maxDrawn)] {
		x, y := place(patch.At)
		fmt.Fprintf(&patches, "M%v %vm-7 0h14m-7-7v14", x, y)
	}
	m.add("fence", "fences that the defense learnt", fences.String(), lineKey)
	m.add("fence", "real crossings that trimmed a fence", crossings.String(), "M9 3l8 8m0-8l-8 8")
	m.add("fence", "where the defense learnt that the way is free", patches.String(), "M6 7h14m-7-7v14")
}

// fenceLine returns the path of what stands of a fence, in the map's plane through its centre.
func (m *Map) fenceLine(f ringfence.Fence, across, up int) string {
	length := math.Hypot(f.Normal[across], f.Normal[up])
	if length == 0 {
		return ""
	}
	// The line is (x, y) + t·(dx, dy), for t from low to high.
	x, y, dx, dy := f.At[across], f.At[up], -f.Normal[up]/length, f.Normal[across]/length
	high := cmp.Or(f.Radius, math.Inf(1))
	low := -high
	keep := func(slope, limit float64) { // the part where slope·t ≤ limit
		if slope > 0 {
			high = min(high, limit/slope)
		} else if slope < 0 {
			low = max(low, limit/slope)
		}
	}
	keep(dx, m.X.High-x)
	keep(-dx, x-m.X.Low)
	keep(dy, m.Y.High-y)
	keep(-dy, y-m.Y.Low)
	for _, c := range f.Crossings { // each opens what is nearer to it than to the centre
		gap := linear.Distance(c, f.At)
		keep(dx*(c[across]-x)+dy*(c[up]-y), gap*gap/2)
	}
	if low >= high {
		return ""
	}
	return fmt.Sprintf("M%v %vL%v %v", m.X.Place(x+low*dx), m.Y.Place(y+low*dy), m.X.Place(x+high*dx), m.Y.Place(y+high*dy))
}
