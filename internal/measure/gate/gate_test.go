package gate

import (
	"context"
	"testing"

	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A track ends at a threshold. As a simulator, it keeps the exact position in its handle.
type track struct {
	end       float64
	simulator bool
}

func (m track) Step(_ context.Context, b *sim.Batch) error {
	for i := range b.N {
		x := b.State[0][i]
		if m.simulator {
			x = b.Handle[i].(float64)
		}
		x += b.Action[0][i]
		b.Next[0][i], b.Reward[i], b.Done[i], b.Fault[i] = float64(float32(x)), 1, x > m.end, nil
	}
	return nil
}

func TestRoundingAtAThresholdIsNoError(t *testing.T) {
	w := sim.World{Model: track{2.4, true}, Spec: sim.Spec{Signature: sim.Signature{
		State: sim.Layout{Kinds: []sim.Kind{sim.Float32}}, Action: sim.Layout{Kinds: []sim.Kind{sim.Float64}},
	}}}
	const hidden = 2.3 + 1e-8 // it shows as a little under 2.3
	for end, want := range map[float64]bool{2.4: false, 2.40001: true} {
		b := w.NewBatch(1)
		b.SetState(0, sim.State{X: []float64{float64(float32(hidden))}, Handle: hidden})
		b.Action[0][0] = 0.1
		c := NewChecker(w.Spec, track{end: end}, sim.DefaultTolerance(w.State))
		if err := w.Step(t.Context(), b); err != nil {
			t.Fatal(err)
		}
		wrong, err := c.Check(t.Context(), b)
		if err != nil || !b.Done[0] || c.Got.Done[0] || wrong[0] != want {
			t.Errorf("a model that ends at %v: wrong = %v, %v", end, wrong, err)
		}
	}
}

func TestKinds(t *testing.T) {
	spec := sim.Spec{Position: []int{0}, Signature: sim.Signature{State: sim.Layout{Kinds: make([]sim.Kind, 2)}, Action: sim.Layout{Kinds: make([]sim.Kind, 1)}}}
	moved, frozen, clamped := results.Outcome{Next: []float64{2, 1}}, results.Outcome{Next: []float64{1, 0}}, results.Outcome{Next: []float64{1.5, 0}}
	for _, tc := range []struct {
		want, got results.Outcome
		kind      results.Kind
	}{
		{frozen, moved, results.Omission},
		{clamped, moved, results.Omission},
		{moved, frozen, results.Invention},
		{moved, results.Outcome{Next: []float64{2, 3}}, results.Dynamics},
		{moved, results.Outcome{Next: moved.Next, Reward: 1}, results.Reward},
		{moved, results.Outcome{Next: moved.Next, Done: true}, results.Termination},
	} {
		b := spec.NewBatch(1)
		b.State.SetRow(0, []float64{1, 1})
		c := NewChecker(spec, fixed(tc.got), sim.DefaultTolerance(spec.State))
		if err := fixed(tc.want).Step(t.Context(), b); err != nil {
			t.Fatal(err)
		}
		if wrong, err := c.Check(t.Context(), b); err != nil || !wrong[0] || c.Kind(0) != tc.kind {
			t.Errorf("%v against %v: %v, %s, %v", tc.got, tc.want, wrong, c.Kind(0), err)
		}
	}
}

type fixed results.Outcome

func (f fixed) Step(_ context.Context, b *sim.Batch) error {
	b.Next.SetRow(0, f.Next)
	b.Reward[0], b.Done[0] = f.Reward, f.Done
	return nil
}
