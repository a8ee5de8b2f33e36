package rollout

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/ringfence/ringfence/sim"
)

// A tank moves by its action and hides the fuel that it has burnt. It terminates past 2,
// truncates when it has burnt 6, and breaks below a floor.
type tank struct{ floor float64 }

func (k tank) Step(_ context.Context, b *sim.Batch) error {
	for i := range b.N {
		x := b.State[0][i] + b.Action[0][i]
		burnt := b.Hidden[0][i] + max(b.Action[0][i], -b.Action[0][i])
		b.Next[0][i], b.NextHidden[0][i], b.Reward[i] = x, burnt, x
		b.Done[i], b.Truncated[i], b.Fault[i] = x > 2, burnt >= 6, nil
		if x < k.floor {
			b.Fault[i] = errors.New("too low")
		}
	}
	return nil
}

func tankWorld(t *testing.T, floor float64) sim.World {
	t.Helper()
	w := sim.World{Model: tank{floor}, Spec: sim.Spec{
		Horizon: 12,
		Actions: []sim.Range{{Low: -1, High: 1}},
		Start:   []sim.Start{{Range: sim.Range{Low: 0, High: 1}}},
		Hidden:  []sim.Variable{{Name: "burnt", Start: 0.5}},
	}}
	if err := w.Complete(); err != nil {
		t.Fatal(err)
	}
	return w
}

func TestDrawsAreCPythons(t *testing.T) {
	paths, err := Paths(t.Context(), tankWorld(t, -100), 0, 1)
	// r = random.Random(0); r.uniform(0, 1), r.uniform(-1, 1)
	if err != nil || paths[0].Start.X[0] != 0.8444218515250481 || paths[0].Actions[0][0] != 0.515908805880605 {
		t.Errorf("got %+v, %v", paths, err)
	}
}

func TestABlockPlaysEachRolloutAsItWouldAlone(t *testing.T) {
	w := tankWorld(t, -100)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	paths, err := Paths(t.Context(), w, 5, 300)
	if err != nil {
		t.Fatal(err)
	}
	endings := map[[2]bool]int{}
	for i, path := range paths {
		alone, err := Paths(t.Context(), w, 5+uint64(i), 1)
		if err != nil || !reflect.DeepEqual(alone[0], path) {
			t.Fatalf("rollout %d differs when it is played alone (%v)", i, err)
		}
		route := path.Prefix(len(path.Actions))
		if path.Ended() {
			route.Actions = append(route.Actions, []float64{0})
		}
		if followed, err := Follow(t.Context(), w, route); err != nil || !reflect.DeepEqual(followed, path) {
			t.Fatalf("rollout %d differs when its route is followed (%v)", i, err)
		}
		endings[[2]bool{path.Done, path.Truncated}]++
	}
	if len(endings) < 3 {
		t.Errorf("the rollouts ended only in these ways: %v", endings)
	}
}

func TestAWorldThatFailsIsAnError(t *testing.T) {
	_, err := Paths(t.Context(), tankWorld(t, -1), 0, 100)
	if err == nil || !strings.Contains(err.Error(), "the world itself fails") {
		t.Errorf("got %v", err)
	}
}
