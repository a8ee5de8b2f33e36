package lookahead

import (
	"context"
	"slices"
	"testing"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/sim"
)

// A ballOnBeam has a position, a speed, a tilt and its rate. The action turns the beam.
type ballOnBeam struct{}

func (ballOnBeam) Step(_ context.Context, b *sim.Batch) error {
	for i := range b.N {
		s := b.State.Row(i)
		b.Next.SetRow(i, linear.Along(s, 0.1, []float64{s[1], -7 * s[2], s[3], 4 * b.Action[0][i]}))
	}
	return nil
}

func TestSteeringBringsAnUnstablePlantBackExactly(t *testing.T) {
	const steps = 80
	w := sim.World{Model: ballOnBeam{}, Spec: sim.Spec{
		Horizon: 2 * steps, Actions: []sim.Range{{Low: -1, High: 1}}, Start: slices.Repeat([]sim.Start{{Fixed: true}}, 4),
	}}
	if err := w.Complete(); err != nil {
		t.Fatal(err)
	}
	p := &planner{spec: w.Spec, model: w.Model, actions: newActionSet(w.Spec), width: 100}
	a := &beamAgent{planner: p, beam: beam{spec: p.spec, model: p.model, actions: &p.actions, stream: random.New(1)}}
	a.course = &course{
		actions: slices.Repeat([][]float64{{0}}, w.Horizon), states: slices.Repeat([][]float64{{0, 0, 0, 0}}, w.Horizon+1),
		promised: make([]float64, w.Horizon), scales: []float64{1, 1, 1, 1},
	}
	b := w.NewBatch(1)
	b.State.SetRow(0, []float64{0.05, 0, 0, 0})
	for now := range steps {
		next, err := a.steer(t.Context(), b.StateOf(0), now)
		if err != nil {
			t.Fatal(err)
		}
		b.Action.SetRow(0, next[0])
		if err := w.Step(t.Context(), b); err != nil {
			t.Fatal(err)
		}
		b.Advance()
	}
	if off := linear.Norm(b.State.Row(0)); off > 2e-3 {
		t.Errorf("it ends %g from its course", off)
	}
}
