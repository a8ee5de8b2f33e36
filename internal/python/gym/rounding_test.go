package gym_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/sim"
)

// A dial is a model of awkward.Dial that ends past its own angle.
type dial float64

func (end dial) Step(_ context.Context, b *sim.Batch) error {
	for i := range b.N {
		angle := math.Atan2(b.State[1][i], b.State[0][i]) + b.Action[0][i]
		b.Next[1][i], b.Next[0][i] = math.Sincos(angle)
		b.Done[i] = angle > float64(end)
	}
	return nil
}

// Actions land ever nearer to the threshold, on both sides. The more that the world can say of its
// rounding, the smaller the error that must still show.
func TestOnlyAWrongModelIsBlamedAtAThreshold(t *testing.T) {
	for name, c := range map[string]struct {
		arguments kwargs
		shift     float64
	}{
		"unrounded":     {nil, 1e-9},
		"not found":     {kwargs{"shown": "float32"}, 2e-6},
		"held narrowly": {kwargs{"held": "float32"}, 2e-6},
	} {
		t.Run(name, func(t *testing.T) {
			env := open(t, "awkward:Dial-v0", c.arguments)
			w := sim.World{Model: env, Spec: env.Spec()}
			starts, err := env.Reset(t.Context(), []uint64{0, 1, 2, 3, 4, 5})
			must(t, err)
			const distances = 40
			b := w.NewBatch(distances * len(starts))
			for lane := range b.N {
				start := starts[lane/distances]
				b.SetState(lane, start)
				b.Action[0][lane] = 0.7 - math.Atan2(start.X[1], start.X[0]) + 1e-5*math.Pow(-0.7, float64(lane%distances))
			}
			must(t, w.Step(t.Context(), b))
			for end, blamed := range map[dial]bool{0.7: false, dial(0.7 + c.shift): true} {
				checker := gate.NewChecker(w.Spec, end, w.DefaultTolerance())
				wrong, err := checker.Check(t.Context(), b)
				must(t, err)
				if slices.Contains(wrong, true) != blamed || !blamed && checker.Excused == 0 {
					t.Errorf("a model that ends past %v: %d excused, and wrong = %v", end, checker.Excused, wrong)
				}
			}
		})
	}
}
