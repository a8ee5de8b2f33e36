package region

import (
	"math"

	"github.com/ringfence/ringfence/internal/base/literal"
)

// precision is the share of a coordinate's size by which a surface may move to get shorter
// numbers. It is a few thousand ulps, which a gate of a million contacts would not notice.
const precision = 4e-13

// round shortens a surface's numbers as far as its crossings allow, and reuses those of the
// earlier surfaces, so that concentric shapes share a centre.
func (s *surface) round(earlier []*surface) {
	allowed := float64(2 * s.misfit())
	for _, c := range s.on {
		for _, v := range project(c.On, s.axes) {
			allowed = max(allowed, precision*math.Abs(v))
		}
	}
	familiar := []float64{math.Pi, -math.Pi, math.Pi / 2, -math.Pi / 2}
	for _, hub := range hubs(earlier) {
		familiar = append(familiar, hub.shape.(centred).origin()...)
	}
	literal.Shorten(append(s.numbers(), &s.level), familiar, func() bool { return s.misfit() <= allowed })
}

func (s *surface) misfit() (worst float64) {
	for _, c := range s.on {
		worst = max(worst, math.Abs(s.height(c.On)))
	}
	return worst
}
