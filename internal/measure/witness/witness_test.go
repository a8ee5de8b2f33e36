package witness_test

import (
	"context"
	"slices"
	"testing"

	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/measure/rollout/stricttest"
	"github.com/ringfence/ringfence/internal/measure/witness"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

var tolerance = sim.Tolerance{Abs: []float64{1e-9}}

func find(t *testing.T, w sim.World, model sim.Model, o witness.Options) *witness.Witness {
	t.Helper()
	o.Tolerance, o.Steps, o.Budget = tolerance, 3*w.Horizon, 40_000
	found, _, err := witness.Find(t.Context(), w, model, o)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// dawdle stands still for so many steps, and then goes east through the wall.
func dawdle(steps int) []sim.Route {
	actions := slices.Concat(slices.Repeat([][]float64{{0, 0}}, steps), slices.Repeat([][]float64{{0.987654, 0}}, 12))
	return []sim.Route{{Start: sim.State{X: []float64{0, 0}, Hidden: []float64{1, 0}}, Actions: actions}}
}

func TestAWitnessIsShortAndReplays(t *testing.T) {
	for name, leads := range map[string][]sim.Route{"no lead": nil, "a slow lead": dawdle(15), "a lead past the end": dawdle(28)} {
		w := stricttest.New()
		found := find(t, w, stricttest.Free{}, witness.Options{Leads: leads})
		// A diagonal step is 0.71 long, so from the centre the sixth meets the wall.
		if found == nil || !found.Robust || len(found.Actions) > 6 || found.Case.Kind != results.Omission {
			t.Fatalf("with %s: %+v", name, found)
		}
		cases, err := gate.Routes(t.Context(), w, gate.NewChecker(w.Spec, stricttest.Free{}, tolerance), []sim.Route{found.Route})
		if err != nil || cases[0] == nil || cases[0].Step != len(found.Actions)-1 {
			t.Errorf("with %s, the replay gives %+v, %v", name, cases[0], err)
		}
	}
}

func TestNoErrorGivesNoWitness(t *testing.T) {
	w := stricttest.New()
	if found := find(t, w, w.Model, witness.Options{Leads: dawdle(3)}); found != nil {
		t.Errorf("the world errs against itself: %+v", found)
	}
	if found := find(t, w, stricttest.Free{}, witness.Options{CrashesOnly: true}); found != nil {
		t.Errorf("a model that never crashes does: %+v", found)
	}
}

// knifeEdge is wrong under one action alone.
type knifeEdge struct{ sim.Model }

func (k knifeEdge) Step(ctx context.Context, b *sim.Batch) error {
	err := k.Model.Step(ctx, b)
	for lane, action := range b.Action[0] {
		if action == 0.987654 {
			b.Reward[lane]++
		}
	}
	return err
}

func TestAWitnessOnAKnifeEdgeIsNotRobust(t *testing.T) {
	w := stricttest.New()
	if found := find(t, w, knifeEdge{w.Model}, witness.Options{Leads: dawdle(2)}); found == nil || found.Robust {
		t.Errorf("found %+v", found)
	}
}
