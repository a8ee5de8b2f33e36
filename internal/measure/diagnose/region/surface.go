package region

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/literal"
	"github.com/ringfence/ringfence/internal/base/maths"
)

// A surface is where a shape's measure of some coordinates equals a level.
type surface struct {
	shape
	axes  []int
	level float64
	unit  float64    // the distance that one unit of the measure stands for, roughly
	whole bool       // the measure takes only whole values
	on    []Crossing // the measurements that it passes through
}

// A shape measures points, in Go and in Python.
type shape interface {
	measure(q []float64) float64
	python(s *Scope, names []string) string
	numbers() []*float64
	noun() string
}

// A centred shape has a frame.
type centred interface{ origin() []float64 }

// hubs returns a surface for each different centre.
func hubs(surfaces []*surface) (found []*surface) {
	for _, s := range surfaces {
		c, ok := s.shape.(centred)
		concentric := func(hub *surface) bool { return slices.Equal(hub.shape.(centred).origin(), c.origin()) }
		if ok && !slices.ContainsFunc(found, concentric) {
			found = append(found, s)
		}
	}
	return found
}

// height is negative below the level and positive above it.
func (s *surface) height(p []float64) float64 {
	return float64((s.measure(project(p, s.axes)) - s.level) * s.unit)
}

// passes reports whether the surface goes through a crossing, and between its two sides.
func (s *surface) passes(c Crossing, slack float64) bool {
	if !(math.Abs(s.height(c.On)) <= slack) {
		return false
	}
	a, b := s.height(c.Sides[0]), s.height(c.Sides[1])
	return a != b && a*b <= 0
}

func project(p []float64, axes []int) []float64 {
	if first, n := axes[0], len(axes); axes[n-1] == first+n-1 { // axes rise, so these are consecutive
		return p[first : first+n]
	}
	return linear.Pick(p, axes)
}

// A plane measures along its normal, whose largest coefficient is 1.
type plane struct{ normal []float64 }

func threshold(axis int, level float64) *surface {
	return &surface{shape: &plane{[]float64{1}}, axes: []int{axis}, level: level, unit: 1}
}

func (p *plane) noun() string        { return "half-space" }
func (p *plane) numbers() []*float64 { return literal.Pointers(p.normal) }

func (p *plane) measure(q []float64) float64 { return linear.Dot(p.normal, q) }

// A magnitude measures the size of one coordinate.
type magnitude struct{}

func (magnitude) noun() string                { return "slab" }
func (magnitude) numbers() []*float64         { return nil }
func (magnitude) measure(q []float64) float64 { return math.Abs(q[0]) }

// A frame is an origin with perpendicular directions.
type frame struct {
	centre     []float64
	directions [][]float64 // nil for the coordinate axes
}

func (f *frame) origin() []float64 { return f.centre }

func (f *frame) numbers() []*float64 {
	return append(literal.Pointers(f.centre), literal.Pointers(f.directions...)...)
}

// along returns coordinate i of q in the frame.
func (f *frame) along(i int, q []float64) (sum float64) {
	if f.directions == nil {
		return q[i] - f.centre[i]
	}
	for j, v := range q {
		sum += float64(f.directions[i][j] * (v - f.centre[j]))
	}
	return sum
}

type ball struct{ frame }

func (b *ball) noun() string {
	if len(b.centre) == 2 {
		return "disc"
	}
	return "ball"
}

func (b *ball) measure(q []float64) float64 { return linear.Distance(q, b.centre) }

// An ellipsoid measures 1 on its surface.
type ellipsoid struct {
	frame
	radii []float64
}

func (e *ellipsoid) noun() string {
	if len(e.centre) == 2 {
		return "ellipse"
	}
	return "ellipsoid"
}

func (e *ellipsoid) numbers() []*float64 {
	return append(e.frame.numbers(), literal.Pointers(e.radii)...)
}

func (e *ellipsoid) measure(q []float64) float64 {
	sum := 0.0
	for i := range q {
		u := e.along(i, q) / e.radii[i]
		sum += float64(u * u)
	}
	return math.Sqrt(sum)
}

// A torus measures the distance to a circle about its frame's first direction.
type torus struct {
	frame
	radius float64
}

func (t *torus) noun() string        { return "torus" }
func (t *torus) numbers() []*float64 { return append(t.frame.numbers(), &t.radius) }

func (t *torus) measure(q []float64) float64 {
	return maths.Hypot(t.along(0, q), maths.Hypot(t.along(1, q), t.along(2, q))-t.radius)
}

// A sector measures the angle away from a bearing.
type sector struct {
	frame
	bearing float64
}

func (s *sector) noun() string        { return "sector" }
func (s *sector) numbers() []*float64 { return []*float64{&s.bearing} }

func (s *sector) measure(q []float64) float64 {
	return math.Abs(wrap(maths.Atan2(s.along(1, q), s.along(0, q)) - s.bearing))
}

// wrap brings an angle to between −π and π.
func wrap(angle float64) float64 { return maths.Mod(angle+math.Pi, 2*math.Pi) - math.Pi }
