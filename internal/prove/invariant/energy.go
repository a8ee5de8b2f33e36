package invariant

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/literal"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/prove/check"
)

// energies returns a norm for each two components that drive each other, as in a spring. No box
// holds such a pair, since its corners swing out, but an ellipse of the right shape does.
func (s *search) energies() (norms []*graph.Node) {
	for i := 0; i < len(s.State) && !s.Spent(); i++ {
		if s.bystanders[i] {
			continue
		}
		pair := s.causes([]int{i})
		if len(pair) != 2 || pair[0] != i || !slices.Equal(s.causes(pair[1:]), pair) {
			continue
		}
		p, q, r := lyapunov(s.slopes(pair))
		// p·x² + 2q·x·v + r·v², divided by r, as a sum of two squares.
		shear, scale := q/r, math.Sqrt(float64(p*r)-float64(q*q))/r
		if x, v := s.State[i], s.State[pair[1]]; scale > 0 && scale < 1e6 {
			times := func(k float64) *graph.Node { return s.Apply(graph.Mul, x, s.Const(literal.Digits(k, 6))) }
			norms = append(norms, s.Apply(graph.Hypot, times(scale), s.Apply(graph.Add, v, times(shear))))
		}
	}
	return norms
}

// slopes returns the derivative of a step in two components, at a start.
func (s *search) slopes(pair []int) (a [2][2]float64) {
	const h = 1e-5
	at := check.Point{State: s.seen[0], Action: s.action(s.stream, false)}
	from := s.Run(at).Next
	for k, j := range pair {
		moved := slices.Clone(at.State)
		moved[j] += h
		to := s.Run(check.Point{State: moved, Action: at.Action}).Next
		a[0][k], a[1][k] = (to[pair[0]]-from[pair[0]])/h, (to[pair[1]]-from[pair[1]])/h
	}
	return a
}

// lyapunov returns a quadratic form that a linear map shrinks about as fast as it shrinks anything:
// the sum of the squared lengths of all later states, with most of the decay undone.
func lyapunov(a [2][2]float64) (p, q, r float64) {
	mean, det := (a[0][0]+a[1][1])/2, float64(a[0][0]*a[1][1])-float64(a[0][1]*a[1][0])
	decay := det // the square of the spectral radius
	if d := float64(mean*mean) - det; d > 0 {
		radius := math.Abs(mean) + math.Sqrt(d)
		decay = radius * radius
	}
	undone := max(decay, float64(0.9*decay)+0.1)
	form := func(i, j int) float64 {
		cross := float64(a[0][i]*a[1][j]) + float64(a[1][i]*a[0][j])
		return (float64(p*a[0][i]*a[0][j]) + float64(q*cross) + float64(r*a[1][i]*a[1][j])) / undone
	}
	for range 20_000 {
		p, q, r = 1+form(0, 0), form(0, 1), 1+form(1, 1)
	}
	return p, q, r
}
