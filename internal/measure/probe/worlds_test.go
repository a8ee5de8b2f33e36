package probe_test

import (
	"context"
	"math"

	"github.com/ringfence/ringfence/sim"
)

// A field is a plane, a mover that thrusts along a heading, and a region that acts on it.
type field struct {
	region func(x, y float64) bool // nil for the model, which knows of none
	effect effect
	start  [2]float64
	// The state is in other units: scale·x + shift, by axis.
	scale, shift [2]float64
}

type effect int

const (
	freeze effect = iota
	bounce
	slow
	end
)

func (f field) Step(_ context.Context, b *sim.Batch) error {
	for i := range b.N {
		x, y := (b.State[0][i]-f.shift[0])/f.scale[0], (b.State[1][i]-f.shift[1])/f.scale[1]
		sin, cos := math.Sincos(math.Pi * b.Action[0][i])
		vx, vy := 0.97*b.State[2][i]+0.3*cos, 0.97*b.State[3][i]+0.3*sin
		share, keep := 0.1, 1.0
		hit := f.region != nil && f.region(x+0.1*vx, y+0.1*vy)
		if hit {
			share, keep = [...]float64{slow: 0.05, end: 0.1}[f.effect], [...]float64{bounce: -0.5, slow: 1, end: 1}[f.effect]
		}
		b.Next[0][i], b.Next[1][i] = b.State[0][i]+share*vx*f.scale[0], b.State[1][i]+share*vy*f.scale[1]
		b.Next[2][i], b.Next[3][i] = keep*vx, keep*vy
		b.Reward[i], b.Done[i], b.Fault[i] = 0, hit && f.effect == end, nil
	}
	return nil
}

// pair returns the field as a world, and the model that is blind to its region.
func (f field) pair() (sim.World, sim.Model) {
	if f.scale[0] == 0 {
		f.scale = [2]float64{1, 1}
	}
	w := sim.World{Model: f, Spec: sim.Spec{Horizon: 80, Actions: []sim.Range{{Low: -1, High: 1}}, Start: make([]sim.Start, 4)}}
	for j, middle := range f.start {
		w.Start[j].Range = sim.Range{Low: f.shift[j] + f.scale[j]*(middle-0.5), High: f.shift[j] + f.scale[j]*(middle+0.5)}
	}
	if err := w.Complete(); err != nil {
		panic(err)
	}
	f.region = nil
	return w, f
}

func round(x, y float64) float64   { return math.Hypot(x, y) }
func square(x, y float64) float64  { return max(math.Abs(x), math.Abs(y)) }
func ellipse(x, y float64) float64 { return math.Hypot((0.8*x+0.6*y)/1.8, 0.8*y-0.6*x) }
func flower(x, y float64) float64  { return math.Hypot(x, y) / (1.3 + 0.3*math.Cos(5*math.Atan2(y, x))) }

// band is where a norm lies between two radii, but for a gap of so many radians at each bearing.
func band(norm func(x, y float64) float64, inner, outer, gap float64, bearings ...float64) func(x, y float64) bool {
	return func(x, y float64) bool {
		if d := norm(x, y); d < inner || d > outer {
			return false
		}
		for _, bearing := range bearings {
			if math.Abs(math.Remainder(math.Atan2(y, x)-bearing, 2*math.Pi)) <= gap/2 {
				return false
			}
		}
		return true
	}
}

func either(a, b func(x, y float64) bool) func(x, y float64) bool {
	return func(x, y float64) bool { return a(x, y) || b(x, y) }
}

func moved(region func(x, y float64) bool, dx, dy float64) func(x, y float64) bool {
	return func(x, y float64) bool { return region(x-dx, y-dy) }
}
