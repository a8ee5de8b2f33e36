package region

import (
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
)

// thresholds stands in for measured surfaces: the hints, and the cuts of a sketch along the axes.
// Those are too few to memorise points with.
func thresholds(d *Data) (found []*surface) {
	for _, hint := range d.Hints {
		found = append(found, threshold(hint.Axis, hint.Level))
	}
	k := &sketcher{Data: d, scales: axisScales(d)}
	for _, c := range slices.Concat(k.terms(0)...) {
		for _, s := range c.sides() {
			found = append(found, s.surface)
		}
	}
	return found
}

// maxLevels bounds the values of a whole coordinate that are told apart one by one.
const maxLevels = 64

// levels returns a surface at each value of the coordinates that take only a few whole ones, such
// as a discrete action. No bisection can find those.
func levels(d *Data) (found []*surface) {
	for _, axis := range d.Discrete {
		values := lists.Map(d.Points, func(p []float64) float64 { return p[axis] })
		slices.Sort(values)
		if values = slices.Compact(values); len(values) > maxLevels {
			continue
		}
		for _, value := range values {
			s := threshold(axis, value)
			s.whole = true
			found = append(found, s)
		}
	}
	return found
}

// dividers returns planes through the centre of each round surface: across each axis, and in two
// dimensions across each slanted line.
func dividers(surfaces []*surface) (found []*surface) {
	for _, hub := range hubs(surfaces) {
		centre := hub.shape.(centred).origin()
		for i, axis := range hub.axes {
			found = append(found, threshold(axis, centre[i]))
		}
		for _, s := range surfaces {
			if line, ok := s.shape.(*plane); ok && len(s.axes) == 2 && slices.Equal(s.axes, hub.axes) {
				across := &plane{[]float64{line.normal[1], -line.normal[0]}}
				found = append(found, &surface{shape: across, axes: s.axes, level: across.measure(centre), unit: 1})
			}
		}
	}
	return found[:min(len(found), maxSurfaces)]
}
