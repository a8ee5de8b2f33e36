package effect

import (
	"math"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/literal"
	"github.com/ringfence/ringfence/internal/base/maths"
	"github.com/ringfence/ringfence/sim"
)

// A wall is a slanted plane or a sphere that a landing is moved to the nearest point of.
type wall struct {
	axes   []int
	round  bool
	vector []float64 // the centre, or the unit normal
	level  float64   // the radius, or the distance along the normal
}

// nearest returns component j of the wall's point that is nearest to a landing.
func (w *wall) nearest(landing []float64, j int) float64 {
	q, i := linear.Pick(landing, w.axes), slices.Index(w.axes, j)
	if w.round {
		return w.vector[i] + (q[i]-w.vector[i])*w.level/maths.Hypot(linear.Minus(q, w.vector)...)
	}
	return q[i] - float64(w.vector[i]*(linear.Dot(w.vector, q)-w.level))
}

func (w *wall) python(landing []string, j int) string {
	names, i := linear.Pick(landing, w.axes), slices.Index(w.axes, j)
	if !w.round {
		return names[i] + literal.Plus(-w.vector[i]) + " * (" + literal.Sum(w.vector, names) + literal.Plus(-w.level) + ")"
	}
	for k := range names {
		names[k] += literal.Plus(-w.vector[k])
	}
	distance := "math.hypot(" + strings.Join(names, ", ") + ")"
	return "(" + names[i] + ") * " + literal.Float(w.level) + " / " + distance + literal.Plus(w.vector[i])
}

// walls returns those that would explain two steps in some components: the plane across the first
// step's correction, and the sphere about the point where the two corrections aim.
func walls(a, b Step, axes []int) []*wall {
	direction := func(s Step) []float64 {
		return linear.Unit(linear.Minus(linear.Pick(s.Landing, axes), linear.Pick(s.After, axes)))
	}
	u, v, p := direction(a), direction(b), linear.Pick(a.After, axes)
	turn := linear.Minus(u, v)
	radius := linear.Dot(linear.Minus(p, linear.Pick(b.After, axes)), turn) / linear.Dot(turn, turn)
	centre := linear.Along(p, -radius, u)
	return []*wall{{axes, false, u, linear.Dot(u, p)}, {axes, true, centre, math.Abs(radius)}}
}

// project explains some components of a seed by a wall that a quorum of voters also meet, or returns nil.
func project(seed Step, axes []int, voters []Step, t sim.Tolerance) Effect {
	for _, partner := range linear.Spread(voters, 4) {
		for _, w := range walls(seed, partner, axes) {
			var e Effect
			for _, j := range axes {
				e = append(e, Change{Component: j, Law: Project, wall: w})
			}
			if !e.Holds(seed, t) {
				continue
			}
			if following := e.followers(voters, t); len(following) > 2*quorum && varied(following) {
				w.shorten(following)
				return e
			}
		}
	}
	return nil
}

func (w *wall) shorten(steps []Step) {
	misfit := func() (worst float64) {
		for _, s := range steps {
			for _, j := range w.axes {
				worst = max(worst, math.Abs(w.nearest(s.Landing, j)-s.After[j]))
			}
		}
		return worst
	}
	allowed := max(2*misfit(), 1e-12)
	literal.Shorten(append(literal.Pointers(w.vector), &w.level), nil, func() bool { return misfit() <= allowed })
}
