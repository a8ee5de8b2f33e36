package precision_test

import (
	"context"
	"math"
	"testing"

	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/precision"
	"github.com/ringfence/ringfence/sim"
)

// dynamics step a state of two numbers.
type dynamics func(x, y, a float64) (nextX, nextY, reward float64)

func (f dynamics) Step(_ context.Context, b *sim.Batch) error {
	for i := range b.N {
		b.Next[0][i], b.Next[1][i], b.Reward[i] = f(b.State[0][i], b.State[1][i], b.Action[0][i])
	}
	return nil
}

func single(v float64) float64 { return float64(float32(v)) }

func half(v float64) float64 {
	fraction, exponent := math.Frexp(v)
	return math.Ldexp(math.RoundToEven(fraction*2048), exponent-11)
}

func exact(v float64) float64 { return v }

// Each world rounds in its own way. The same formulas without that must pass, and must fail once
// an output is off by a little.
func TestToleranceAllowsRoundingAndNoMore(t *testing.T) {
	slide := func(round func(float64) float64) dynamics {
		return func(x, y, a float64) (float64, float64, float64) { return round(x + a/3), 0.9*y + a, a / 7 }
	}
	push := func(round func(float64) float64) dynamics {
		return func(x, y, a float64) (float64, float64, float64) { return x + round(a/3)/7, 0.9*y + a, x }
	}
	gain := func(norm func(x, y float64) float64) dynamics {
		return func(x, y, a float64) (float64, float64, float64) { return x + a, y, norm(x, y) - norm(x+a, y) }
	}
	count := func(unit float64) dynamics {
		return func(x, y, a float64) (float64, float64, float64) {
			return math.Floor(x) + unit*math.Ceil(3*a), single(y + a), 0
		}
	}
	grow := dynamics(func(x, y, a float64) (float64, float64, float64) { return 3*x + a, 0.5*y + a, a })
	terrain := dynamics(func(x, _, a float64) (float64, float64, float64) { return x + a, math.Sin(x / 10), a })
	tenths := dynamics(func(x, y, a float64) (float64, float64, float64) {
		return math.Round(10*x+a) / 10, y, math.Floor(10 * x)
	})
	for _, c := range []struct {
		name         string
		start        float64
		world, model dynamics
		errors       [3]float64 // that must not hide, by output
	}{
		{"float64", 1, slide(exact), slide(exact), [3]float64{2e-9, 2e-9, 2e-9}},
		{"one float32", 1, slide(single), slide(exact), [3]float64{1e-4, 2e-9, 1e-4}},
		{"a large float32", 1e11, slide(single), slide(exact), [3]float64{1e6, 1e-3, 1e-4}},
		{"float16", 1, slide(half), slide(exact), [3]float64{0.02, 0.02, 0.02}},
		{"float32 inside", 1, push(single), push(exact), [3]float64{1e-4, 2e-9, 1e-4}},
		{"a difference", 7e6, gain(math.Hypot), gain(func(x, y float64) float64 { return math.Sqrt(x*x + y*y) }), [3]float64{1e-6, 1e-6, 1e-7}},
		{"a count", 1e15, count(1), count(1), [3]float64{1, 1e10, 1e-4}},
		{"a count that fits float32", 3e6, count(1), count(1), [3]float64{1, 20, 1e-4}},
		{"halves", 1e6, count(0.5), count(0.5), [3]float64{1e-6, 20, 1e-4}},
		{"growth", 1, grow, grow, [3]float64{2e-9, 2e-9, 2e-9}},
		{"curvature", 7e6, terrain, terrain, [3]float64{1e-6, 1e-8, 2e-9}},
		{"ties", 1, tenths, tenths, [3]float64{2e-9, 2e-9, 2e-9}},
	} {
		t.Run(c.name, func(t *testing.T) {
			start := sim.Start{Range: sim.Range{Low: c.start, High: 1.1 * c.start}}
			w := sim.World{Model: c.world, Spec: sim.Spec{
				Horizon: 40, Actions: []sim.Range{{Low: -1, High: 1}}, Start: []sim.Start{start, start},
			}}
			err := w.Complete()
			if err == nil {
				w.Rounding, err = precision.Measure(t.Context(), w)
			}
			if err != nil {
				t.Fatal(err)
			}
			passes := func(off [3]float64) bool {
				model := dynamics(func(x, y, a float64) (float64, float64, float64) {
					x, y, reward := c.model(x, y, a)
					return x + off[0], y + off[1], reward + off[2]
				})
				r, err := gate.Run(t.Context(), w, model, gate.Options{Seed: 99, Rollouts: 200, Tolerance: w.DefaultTolerance()})
				if err != nil {
					t.Fatal(err)
				}
				return r.Passed
			}
			if !passes([3]float64{}) {
				t.Errorf("the right model fails at %v", w.DefaultTolerance())
			}
			for j, size := range c.errors {
				var off [3]float64
				if off[j] = size; passes(off) {
					t.Errorf("an error of %v in output %d hides at %v", size, j, w.DefaultTolerance())
				}
			}
		})
	}
}
