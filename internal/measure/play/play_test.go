package play

import (
	"context"
	"errors"
	"testing"

	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A walk moves by −1, 0 or 1, and earns its position up to a cliff. As a world it keeps the time,
// truncates at its edge or its limit, and must not be stepped after that.
type walk struct{ cliff, edge, limit float64 }

var errPastTheEnd = errors.New("stepped past the end")

func (w walk) Step(_ context.Context, b *sim.Batch) error {
	for i := range b.N {
		x := b.State[0][i] + b.Action[0][i]
		b.Next[0][i], b.Reward[i], b.Done[i], b.Fault[i] = x, x, false, nil
		if x > w.cliff {
			b.Reward[i] = -10
		}
		if w.limit == 0 {
			continue
		}
		if b.State[0][i] >= w.edge || b.Hidden[0][i] >= w.limit {
			return errPastTheEnd
		}
		b.NextHidden[0][i] = b.Hidden[0][i] + 1
		b.Truncated[i] = x >= w.edge || b.NextHidden[0][i] >= w.limit
	}
	return nil
}

func walkWorld(t *testing.T, world walk) sim.World {
	t.Helper()
	w := sim.World{Model: world, Spec: sim.Spec{
		Signature: sim.Signature{Action: sim.Layout{Kinds: []sim.Kind{sim.Integer}}},
		Horizon:   int(world.limit),
		Actions:   []sim.Range{{Low: -1, High: 1}},
		Start:     []sim.Start{{Fixed: true}},
		Hidden:    []sim.Variable{{Name: "time"}},
		Truncates: true,
	}}
	if err := w.Complete(); err != nil {
		t.Fatal(err)
	}
	return w
}

func playWalk(t *testing.T, world, model walk, planner results.PlannerName) results.Play {
	t.Helper()
	trial := Trial{World: walkWorld(t, world), Model: model, Planner: plan.Default(planner), Imagine: 2}
	if err := trial.Extend(t.Context(), 4); err != nil {
		t.Fatal(err)
	}
	return trial.Result()
}

func TestARightModelCostsNothingWhereTheWorldTruncates(t *testing.T) {
	for _, planner := range plan.Names {
		for _, edge := range []float64{5, 1000} {
			r := playWalk(t, walk{cliff: 7, edge: edge, limit: 50}, walk{cliff: 7}, planner)
			if r.Returns.Model != r.Returns.Truth || r.Contacts+r.Imagined > 0 {
				t.Errorf("%s with the edge at %v: %+v, and %d contacts", planner, edge, r.Returns, r.Contacts)
			}
		}
	}
}

func TestAMissingCliffCostsAndIsMet(t *testing.T) {
	r := playWalk(t, walk{cliff: 7, edge: 1000, limit: 50}, walk{cliff: 1000}, results.Shooting)
	// The model's planner walks straight on: it earns 1 to 7, and is then fined 43 times.
	if r.Returns.Model != 28-430 || r.Contacts != 4*43 || r.FirstContact.Step != 7 || r.FirstContact.Kind != results.Reward {
		t.Errorf("got %+v, %d contacts, the first %+v", r.Returns, r.Contacts, r.FirstContact)
	}
	if !r.Competent || r.Loss.Value < 1 || len(Leads(r.PerEpisode)) != 4 {
		t.Errorf("competent %v, loss %v", r.Competent, r.Loss)
	}
}

func TestTheFloorIsTheBestConstantAction(t *testing.T) {
	r := playWalk(t, walk{cliff: 1000, edge: 1000, limit: 10}, walk{cliff: 1000}, results.Shooting)
	if r.Returns.Floor != 55 || r.Returns.Random >= 55 || r.Competent || r.Loss != nil || r.Cost == nil {
		t.Errorf("got %+v, competent %v, loss %v", r.Returns, r.Competent, r.Loss)
	}
}

func TestTheGridStaysSmall(t *testing.T) {
	for components, want := range map[int]int{1: 17, 2: 121, 3: 125, 7: 128, 8: 0, 512: 0} {
		spec := sim.Spec{Actions: make([]sim.Range, components)}
		spec.Action.Kinds = make([]sim.Kind, components)
		for j := range spec.Actions {
			spec.Actions[j].High = 1
		}
		if got := len(grid(spec)); got != want {
			t.Errorf("%d components give %d actions, want %d", components, got, want)
		}
	}
}

// A simulator is a walk that cannot be put in any state.
type simulator struct{ walk }

func (simulator) Traits() sim.Traits { return sim.Traits{StepCost: sim.LeastStepCost, Opaque: true} }

func TestARightModelCostsNothingWhereOnlyTheStateTruncates(t *testing.T) {
	w := walkWorld(t, walk{cliff: 1000, edge: 5, limit: 1000})
	w.Model, w.Horizon, w.Truncates = simulator{walk{cliff: 1000, edge: 5, limit: 1000}}, 20, false
	trial := Trial{World: w, Model: walk{cliff: 1000}, Planner: plan.Default(results.Shooting)}
	if err := trial.Extend(t.Context(), 2); err != nil {
		t.Fatal(err)
	}
	if r := trial.Result().Returns; r.Model != r.Truth || r.Truth <= 15 {
		t.Errorf("got %+v; walking straight off the edge returns 15", r)
	}
}
