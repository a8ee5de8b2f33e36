// Package stricttest has a world that fails every step which the contract forbids.
package stricttest

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/ringfence/ringfence/sim"
)

// The places and times of the world.
const (
	Horizon = 30
	Wall    = 4.0  // the radius at which it freezes the mover
	Exit    = -3.0 // the x below which it truncates
)

// Blind is the world's model without its wall, in Python.
const Blind = `def step(state, action):
    return [state[0] + action[0] / 2.0, state[1] + action[1] / 2.0]


def reward(state):
    return state[0]
`

// Free is [Blind] in Go.
type Free struct{}

// Step implements [sim.Model].
func (Free) Step(_ context.Context, b *sim.Batch) error {
	for i := range b.N {
		for j := range b.Next {
			b.Next[j][i] = b.State[j][i] + b.Action[j][i]/2
		}
		b.Reward[i], b.Done[i], b.Fault[i] = b.Next[0][i], false, nil
	}
	return nil
}

type world struct {
	reached sync.Map // the states that may be stepped from
}

// New returns a plane with a round wall. It hides a clock, and the sum of the actions' products.
func New() sim.World {
	start := sim.Start{Range: sim.Range{Low: -0.5, High: 0.5}}
	w := sim.World{Model: new(world), Spec: sim.Spec{
		Horizon: Horizon, Truncates: true,
		Actions: []sim.Range{{Low: -1, High: 1}, {Low: -1, High: 1}},
		Start:   []sim.Start{start, start},
		Hidden:  []sim.Variable{{Name: "clock", Kind: sim.Integer, Start: 1}, {Name: "charge"}},
	}}
	if err := w.Complete(); err != nil {
		panic(err)
	}
	return w
}

func (*world) Traits() sim.Traits { return sim.Traits{StepCost: sim.LeastStepCost, Opaque: true} }

func (w *world) Step(ctx context.Context, b *sim.Batch) error {
	err := Free{}.Step(ctx, b)
	for i := range b.N {
		x, y, clock, charge := b.State[0][i], b.State[1][i], b.Hidden[0][i], b.Hidden[1][i]
		isStart := clock == 1 && charge == 0 && max(x, -x, y, -y) <= 0.5
		if _, reached := w.reached.Load([4]float64{x, y, clock, charge}); !reached && !isStart {
			return fmt.Errorf("stepped from %+v, where no episode goes on", b.StateOf(i))
		}
		if math.Hypot(b.Next[0][i], b.Next[1][i]) < Wall {
			x, y = b.Next[0][i], b.Next[1][i]
		}
		charge += b.Action[0][i] * b.Action[1][i]
		b.Next.SetRow(i, []float64{x, y})
		b.NextHidden.SetRow(i, []float64{clock + 1, charge})
		b.Reward[i], b.Truncated[i] = x, x < Exit
		if !b.Truncated[i] && clock < Horizon {
			w.reached.Store([4]float64{x, y, clock + 1, charge}, true)
		}
	}
	return err
}
