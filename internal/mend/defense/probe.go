package defense

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

// A fence without ends is never tested again, so it may shut a way through for good. That loses most where
// the way lies on the planner's usual route, from which it had strayed when it was stopped. So the mover is
// steered to the straight line from its start to the reward, and along it, while it is still close by.
type probe struct {
	through, along vector  // a point of the line, level with where the mover stopped, and its direction
	width          float64 // within which the mover is on the line
	length         float64 // of the step that was stopped
	stepsLeft      int
	guide          *amended
}

const (
	probeSteps = 16
	// probeLookahead is short, since a candidate holds its actions for longer than a sidestep takes.
	probeLookahead = 3
	// What a step pays for each unit of distance from the line, and of progress before it is on the line,
	// where progress on the line earns 1.
	asideFine, hasteFine = 3, 10
)

// startProbe follows a step that met an obstacle, unless one does harm or more probes have failed than passed.
// Beyond the plane, steering by samples is slow, and a probe that fails costs twice as much.
func (a *auto) startProbe(ctx context.Context, s step) error {
	h, fences := &a.memory.History, a.memory.Fences
	isHarmful := slices.ContainsFunc(fences, func(f Fence) bool { return !a.isHarmless(f) })
	if a.forgetful || isHarmful || h.Probes < 0 || len(a.start) != 2 {
		return nil
	}
	h.Probes--
	length := linear.Distance(a.position(s.actual.State), a.position(s.predicted.Next))
	through, err := a.mostRewarding(ctx, s.actual, length)
	if through == nil {
		return err
	}
	a.probe = &probe{
		through: through, along: linear.Unit(linear.Minus(through, a.start)),
		width: linear.Distance(a.position(s.actual.Next), through) / 2, length: length, stepsLeft: probeSteps,
	}
	a.probe.guide = a.amend(a.probe.steer, 0)
	return nil
}

// mostRewarding climbs from where a step was stopped to the place, as far from the start, that the model rewards most.
// It returns nil if the mover is there already, or if that is more than two such steps away.
func (a *auto) mostRewarding(ctx context.Context, stopped *sim.Batch, length float64) (vector, error) {
	isWhole := func(j int) bool { return a.spec.State.Kinds[j] == sim.Integer }
	contact := a.position(stopped.Next)
	radius := linear.Distance(contact, a.start)
	if sim.TraitsOf(a.model).Opaque || slices.ContainsFunc(a.spec.Position, isWhole) || radius < length {
		return nil, nil
	}
	best := contact
	for stride := length / 2; stride >= length/16; {
		places := []vector{best}
		for k := range best {
			for _, side := range []float64{-stride, stride} {
				offset := linear.Minus(best, a.start)
				offset[k] += side
				if place := linear.Along(a.start, radius, linear.Unit(offset)); linear.Distance(place, best) > stride/2 {
					places = append(places, place)
				}
			}
		}
		b, err := a.stepAt(ctx, stopped.NextState(0), stopped.Action.Row(0), places)
		if err != nil {
			return nil, err
		}
		top := 0
		for i := range places {
			if b.Crash(i) == nil && b.Reward[i] > b.Reward[top] {
				top = i
			}
		}
		if top == 0 {
			stride /= 2
		}
		best = places[top]
		if linear.Distance(best, contact) > 2*length {
			return nil, nil
		}
	}
	if slices.Equal(best, contact) {
		return nil, nil
	}
	return best, nil
}

// steer is the rule while a probe lasts. It replaces the model's rewards, and shuns its endings.
func (p *probe) steer(d *builder, _ []*graph.Node, o, _ outcome) outcome {
	offset := d.minus(d.place(o.next), d.point(p.through))
	depth := d.dot(offset, d.point(p.along))
	aside := d.Apply(graph.Sqrt, d.Apply(graph.Abs, d.Apply(graph.Sub, d.dot(offset, offset), d.Apply(graph.Mul, depth, depth))))
	isHasty := d.Apply(graph.And, d.Apply(graph.Less, d.Const(0), depth), d.Apply(graph.Less, d.Const(p.width), aside))
	progress := d.Apply(graph.Mul, depth, d.Apply(graph.Select, isHasty, d.Const(-hasteFine), d.Const(1)))
	gain := d.Apply(graph.Sub, progress, d.Apply(graph.Mul, aside, d.Const(asideFine)))
	o.reward = d.Apply(graph.Select, o.done, d.Const(-math.MaxFloat32), d.Apply(graph.Div, gain, d.Const(p.length)))
	return o
}

// follow takes in a step of the probe. Once the mover is well past the contact, the line counts as one real move.
func (a *auto) follow(got vector, isStopped bool) {
	p, h := a.probe, &a.memory.History
	p.stepsLeft--
	depth := linear.Dot(linear.Minus(got, p.through), p.along)
	isOnLine := linear.Distance(got, linear.Along(p.through, depth, p.along)) <= p.width
	switch {
	case isStopped && !isOnLine && p.stepsLeft > 0: // the obstacle bulges, so give it more room
		p.through = linear.Along(p.through, min(depth, 0)-float64(p.length/8), p.along)
		p.guide = a.amend(p.steer, 0)
	case depth >= 2*p.length:
		a.noteMove(segment(linear.Along(got, -depth-p.length, p.along), got))
		a.probe, h.Probes = nil, h.Probes+2
	case isStopped || p.stepsLeft == 0:
		a.probe = nil
	}
}
