package defense

import (
	"math"
	"testing"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/sim"
)

func scatter(s *random.Stream, centre vector, spread float64) vector {
	p := make(vector, len(centre))
	for k := range p {
		p[k] = centre[k] + s.Uniform(-spread, spread)
	}
	return p
}

func TestGapIsTheLeastOverSamples(t *testing.T) {
	s := random.New(1)
	for trial := range 600 {
		origin := make(vector, 1+trial%3)
		a, b, p, q := scatter(s, origin, 1), scatter(s, origin, 1), scatter(s, origin, 1), scatter(s, origin, 1)
		switch trial % 5 {
		case 0:
			b = a
		case 1:
			q = linear.Along(p, -2, linear.Minus(b, a))
		}
		least := math.Inf(1)
		for i := range 401 {
			least = min(least, squaredGapToPoint(p, q, linear.Along(a, float64(i)/400, linear.Minus(b, a))))
		}
		if got, want := math.Sqrt(squaredGap(a, b, p, q)), math.Sqrt(least); got > want+1e-9 || got < want-0.005 {
			t.Fatalf("from %v-%v to %v-%v is %v, not %v", a, b, p, q, want, got)
		}
	}
}

func TestIndexesAgreeWithALinearScan(t *testing.T) {
	s := random.New(2)
	for trial := range 20 {
		position, radius := []int{0, 1, 2, 3, 4}[:1+trial%5], []float64{0.5, 0.02, 1.5, 0.2}[trial%4]
		origin, c, points := make(vector, len(position)), newCover(radius, len(position)), clusters{reach: radius}
		patches := newBalls(radius, len(position))
		from, to := sim.NewColumns(len(position), 1), sim.NewColumns(len(position), 1)
		for question := range 4000 {
			if question%50 == 0 {
				p := scatter(s, origin, 6)
				q := p
				if question%200 == 0 {
					q = scatter(s, p, 3)
				}
				c.add(p, q)
				points.add(p)
				patches.add(p)
			}
			a := scatter(s, origin, 7)
			if question%2 == 0 {
				a = scatter(s, c.shapes[question%len(c.shapes)].From, radius)
			}
			b := scatter(s, a, []float64{0.1, 1, 30}[question%3])
			from.SetRow(0, a)
			to.SetRow(0, b)
			step, place, nearest := math.Inf(1), math.Inf(1), math.Inf(1)
			for _, shape := range c.shapes {
				step, place = min(step, squaredGap(a, b, shape.From, shape.To)), min(place, linear.SquaredDistance(shape.From, a))
				nearest = min(nearest, linear.Distance(b, shape.From))
			}
			inside := patches.has(a)
			cut := len(c.crossed([]int32{0}, from, to, true, func(int32) {})) == 0
			if cut != (step <= radius*radius) || inside != flag(place <= radius*radius) || points.nearest(b, 0) != nearest {
				t.Fatalf("trial %d, question %d: cut %v at %v, inside %v at %v", trial, question, cut, math.Sqrt(step), inside, math.Sqrt(place))
			}
		}
	}
}
