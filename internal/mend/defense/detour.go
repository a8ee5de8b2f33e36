package defense

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/results"
)

// A planner that stays at a fence without ends has found nothing better, and loses nothing by looking for a way
// round. So that fence gets ends, and then grows with each contact until it spans the obstacle. Lengths are
// counted in strides: the longest real step.
const (
	// Three pushes close together, or 32 steps beside a fence, show that the planner is stuck.
	pushPressure, lingerPressure, stuckPressure = 12, 1, 32

	firstRadius = 3 // in strides
	// leastChord is how many strides apart two contacts must be to show which way an obstacle faces.
	leastChord = 2
)

// press adds to the pressure, and gives ends to the fences at a step once the planner is stuck.
func (a *auto) press(step Segment, pressure int) {
	h := &a.memory.History
	h.Pressure += pressure
	if h.Pressure < stuckPressure {
		return
	}
	h.Pressure = 0
	stride := max(h.Stride, linear.Distance(step.From, step.To))
	for i := range a.memory.Fences {
		if f := &a.memory.Fences[i]; a.holdsUp(f, step.To) || isEndless(f) && crossing(f, step) != nil {
			f.Radius, a.amended = firstRadius*stride, nil
		}
	}
}

// linger takes in a real move that met no obstacle.
func (a *auto) linger(move Segment) {
	h := &a.memory.History
	if slices.ContainsFunc(a.memory.Fences, func(f Fence) bool { return a.holdsUp(&f, move.To) }) {
		a.press(move, lingerPressure)
	} else {
		h.Pressure = max(0, h.Pressure-1)
	}
}

// holdsUp reports whether a place is within a stride of a harmless fence that has no ends.
func (a *auto) holdsUp(f *Fence, at vector) bool {
	if !isEndless(f) || !a.isHarmless(*f) {
		return false
	}
	depth, _ := locate(f, at)
	return math.Abs(depth) <= a.memory.History.Stride
}

// isEndless reports whether a fence could be given ends. On a line there is no way round.
func isEndless(f *Fence) bool { return f.Radius == 0 && len(f.At) > 1 }

// widen lets a fence with ends take in a refuted step, if one is roughly in line with it.
func (a *auto) widen(step Segment) bool {
	h := &a.memory.History
	for i, before := range a.memory.Fences {
		f := &a.memory.Fences[i]
		if f.Radius == 0 || !takeIn(f, step, h.Stride) {
			continue
		}
		if f.Radius > before.Radius { // what episodes returned with a shorter fence says little of this one
			h.Fenced = results.Tally{}
		}
		a.amended = nil
		return true
	}
	return false
}

// takeIn turns, shifts and stretches a fence, so that it stops a step with a stride to spare.
// It reports false, and changes nothing, if the step is out of line with the fence or heads away from it.
func takeIn(f *Fence, step Segment, stride float64) bool {
	heading := linear.Minus(step.To, step.From)
	contact := linear.Along(step.From, 0.5, heading)
	depth, aside := locate(f, contact)
	if math.Abs(depth) > stride+float64(aside/2) {
		return false
	}
	normal := f.Normal
	if aside > leastChord*stride {
		chord := linear.Unit(linear.Minus(contact, f.At))
		normal = linear.Unit(linear.Along(normal, -linear.Dot(normal, chord), chord))
	}
	if linear.Dot(heading, normal) <= 0 {
		return false
	}
	f.Normal = normal
	depth, aside = locate(f, contact)
	f.At = linear.Along(f.At, depth, normal)
	// Only the near end moves. A fence much wider than its obstacle would hide the way round.
	if growth := (aside + stride - f.Radius) / 2; growth > 0 && aside > 0 {
		f.At = linear.Along(f.At, min(1, growth/aside), linear.Minus(contact, f.At))
		f.Radius += float64(growth)
	}
	f.Crossings = slices.DeleteFunc(slices.Clone(f.Crossings), func(known vector) bool { return opens(f, known, contact) })
	return true
}

// locate returns how far a place is behind a fence, and how far along it from its middle.
func locate(f *Fence, at vector) (depth, aside float64) {
	depth = linear.Dot(linear.Minus(at, f.At), f.Normal)
	return depth, linear.Distance(linear.Along(at, -depth, f.Normal), f.At)
}
