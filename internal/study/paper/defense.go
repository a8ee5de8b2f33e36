package paper

import (
	"math"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/maths"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

func (l *lab) defense(w *ringfence.World, m *ringfence.Model, s setup) (o *ringfence.DefenseOptions, err error) {
	o = &ringfence.DefenseOptions{Name: results.Defense(s.text("defence")), Radius: s.number("eps")}
	if o.Name == "freedom" {
		o.Base, err = w.OpenModel(l.ctx, "blind")
	} else if s["active_probe"] == true {
		o.Memory, err = l.probe(w, m, *o)
	}
	return o, err
}

// probe plays the paper's scripted episode, which steers at the band and moves along it after
// each violation, and returns what a defense learns from that.
func (l *lab) probe(w *ringfence.World, m *ringfence.Model, o ringfence.DefenseOptions) (*ringfence.Memory, error) {
	const radius, speed, turn = 4.5, 5, 0.22
	learner, err := ringfence.NewPlanner(w.Spec, m, ringfence.PlannerOptions{Defense: o})
	if err != nil {
		return nil, err
	}
	starts, err := rollout.Starts(l.ctx, w.Truth(), make([]random.Stream, 1), 0)
	if err != nil {
		return nil, err
	}
	state, bearing := starts[0], math.Pi
	for range w.Spec.Horizon {
		x := state.X
		dx, dy := centreX+float64(radius*maths.Cos(bearing))-x[0], float64(radius*maths.Sin(bearing))-x[1]
		distance := maths.Hypot(dx, dy)
		action := []float64{maths.Atan2(speed*dy/distance-x[3], speed*dx/distance-x[2]) / math.Pi}
		step, err := rollout.Follow(l.ctx, w.Truth(), sim.Route{Start: state, Actions: [][]float64{action}})
		if err != nil {
			return nil, err
		}
		state = step.Next[0]
		violation, err := learner.Observe(l.ctx,
			ringfence.Transition{State: x, Action: action, Next: state.X, Reward: step.Rewards[0]})
		if err != nil {
			return nil, err
		}
		if violation {
			bearing += turn
		}
	}
	return learner.Memory(), nil
}
