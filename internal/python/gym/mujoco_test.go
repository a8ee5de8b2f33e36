package gym_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/sim"
)

// Ant reads a position that the step before left behind, which the integration state alone would lose.
func TestMuJoCoIsRestoredByItsOwnState(t *testing.T) {
	testenv.Python(t, "gymnasium", "mujoco", "imageio")
	ant, replayed := open(t, "Ant-v5", nil), open(t, "Ant-v5", kwargs{"restore": "replay"})
	if !strings.Contains(ant.Restoring(), "from snapshots") {
		t.Fatal(ant.Restoring())
	}
	w := sim.World{Model: replayed, Spec: replayed.Spec()}
	w.Horizon = 20
	paths, err := rollout.Paths(t.Context(), w, 7, 2)
	must(t, err)
	for _, path := range paths {
		// Out of order, and from states that lie between two snapshots.
		again, err := rollout.Paths(t.Context(), sim.World{Model: ant, Spec: w.Spec}, path.Seed, 1)
		must(t, err)
		b := w.NewBatch(len(path.Actions))
		for lane := range b.N {
			b.SetState(lane, again[0].Before(b.N-1-lane))
			b.Action.SetRow(lane, path.Actions[b.N-1-lane])
		}
		must(t, ant.StepNudged(t.Context(), b, 0)) // which never answers from what was foreseen
		for lane := range b.N {
			if step := b.N - 1 - lane; !slices.Equal(b.Next.Row(lane), path.Next[step].X) || b.Reward[lane] != path.Rewards[step] {
				t.Fatalf("seed %d, step %d: a restored state steps differently from a replayed one", path.Seed, step)
			}
		}
	}
}
