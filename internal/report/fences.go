package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A fence has no ends, so only the stretch round the violation that made it is drawn.
const (
	fenceReach = 45 // pixels each way
	maxDrawn   = 200
)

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
	pick := func(point []float64, otherwise float64) (x, y float64) {
		if up < 0 {
			return point[across], otherwise
		}
		return point[across], point[up]
	}
	var fences, patches strings.Builder
	middle := m.Y.Low/2 + m.Y.High/2
	for _, fence := range learnt.Fences[:min(len(learnt.Fences), maxDrawn)] {
		x, y := pick(fence.At, middle)
		nx, ny := pick(fence.Normal, 0)
		// At right angles to the normal, in pixels.
		dx, dy := -ny*mapWidth/(m.X.High-m.X.Low), -nx*mapHeight/(m.Y.High-m.Y.Low)
		if length := math.Hypot(dx, dy) / fenceReach; length > 0 {
			dx, dy = dx/length, dy/length
			fmt.Fprintf(&fences, "M%.1f %.1fl%.1f %.1f", m.X.Place(x)-dx, m.Y.Place(y)-dy, 2*dx, 2*dy)
		}
	}
	for _, patch := range learnt.Patches[:min(len(learnt.Patches), maxDrawn)] {
		x, y := pick(patch.At, middle)
		fmt.Fprintf(&patches, "M%v %vm-7 0h14m-7-7v14", m.X.Place(x), m.Y.Place(y))
	}
	m.add("fence", "fences that the defense learnt", fences.String(), lineKey)
	m.add("fence", "where the defense learnt that the way is free", patches.String(), "M6 7h14m-7-7v14")
}
