package region

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/mend/repair/literal"
)

// thresholds stands in for measured surfaces: the hints, and the faces of the one box that
// holds the points inside. One box is too little to memorise points with.
func thresholds(d *Data) (found []*surface) {
	for _, hint := range d.Hints {
		found = append(found, threshold(hint.Axis, hint.Level))
	}
	for _, axis := range d.Unmeasured {
		for _, sign := range []float64{-1, 1} {
			if level, ok := face(d, axis, sign); ok {
				found = append(found, threshold(axis, float64(sign*level)+0))
			}
		}
	}
	return found
}

// face returns a short number between the furthest point inside, along a direction, and the
// next point beyond it, if there is one.
func face(d *Data, axis int, sign float64) (float64, bool) {
	last, next := math.Inf(-1), math.Inf(1)
	for i, p := range d.Points {
		if d.Inside[i] {
			last = max(last, sign*p[axis])
		}
	}
	for _, p := range d.Points {
		if sign*p[axis] > last {
			next = min(next, sign*p[axis])
		}
	}
	level := (last + next) / 2
	if math.IsNaN(level - level) {
		return 0, false
	}
	literal.Shorten([]*float64{&level}, nil, func() bool { return last <= level && level < next })
	return level, true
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
