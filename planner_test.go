package ringfence_test

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A pole tips over ever faster, and its episode ends when it has. The action pushes it.
type pole struct {
	push   float64
	cost   time.Duration
	opaque bool
}

func (p pole) Traits() sim.Traits {
	return sim.Traits{StepCost: max(p.cost, sim.LeastStepCost), Opaque: p.opaque}
}

func (p pole) Step(_ context.Context, b *sim.Batch) error {
	for i := range b.N {
		angle := float64(1.3*b.State[0][i]) + float64(p.push*b.Action[0][i])
		b.Next[0][i], b.Reward[i], b.Done[i], b.Fault[i] = angle, 1, math.Abs(angle) > 1, nil
	}
	return nil
}

func poleWorld(t *testing.T, p pole) *ringfence.World {
	t.Helper()
	start := []sim.Start{{Range: sim.Range{Low: 0.05, High: 0.1}}}
	spec := sim.Spec{Horizon: 100, Actions: []sim.Range{{Low: -1, High: 1}}, Start: start}
	return must(ringfence.NewWorld("pole", p, spec))(t)
}

// regulate finds the push by a step from the upright state, which it was never handed.
func regulate(ctx context.Context, model sim.Model, state []float64, _ *rand.Rand) ([]float64, error) {
	b := sim.NewBatch(1, 1, 1)
	b.Action[0][0] = 1
	err := model.Step(ctx, b)
	return []float64{max(-1, min(1, -state[0]/b.Next[0][0]))}, err
}

func TestAShrunkSamplerStillHoldsAFastPlant(t *testing.T) {
	slow := pole{push: 0.4, cost: 200 * time.Microsecond}
	for side, pair := range map[results.Basis][2]pole{results.OnModel: {slow, {push: 0.4}}, results.OnTruth: {{push: 0.4}, slow}} {
		r := must(ringfence.Play(t.Context(), poleWorld(t, pair[0]), ringfence.NewModel("right", pair[1]), ringfence.PlayOptions{}))(t)
		if !r.Size.Reduced || r.Size.Commit != 1 || r.Size.Hold > 3 || r.Returns.Truth < 90 || r.Returns.Model != r.Returns.Truth {
			t.Errorf("with the %s faster, %v returned %+v", side, r.Size, r.Returns)
		}
		if full := r.FullSize; full == nil || full.Side != side || full.Size.Reduced || full.Return < 90 {
			t.Errorf("with the %s faster, the arm at full size is %+v", side, full)
		}
	}
}

func TestAPlannerInGo(t *testing.T) {
	for _, opaque := range []bool{false, true} {
		w := poleWorld(t, pole{push: 0.4, opaque: opaque})
		verdicts := map[float64]ringfence.Verdict{0.4: ringfence.Unrefuted, 0.45: ringfence.Tolerable, -0.4: ringfence.Costly}
		for push, want := range verdicts {
			o := ringfence.AuditOptions{Own: sim.PlanFunc(regulate), Rollouts: 10, Budget: 1000}
			r := must(ringfence.Audit(t.Context(), w, ringfence.NewModel("m", pole{push: push}), o))(t)
			if r.Verdict != want || (r.Play.StandIn != nil) != opaque {
				t.Errorf("a push of %v, opaque %v: %s, with the stand-in %v", push, opaque, r.Summary, r.Play.StandIn)
			}
		}
	}
}
