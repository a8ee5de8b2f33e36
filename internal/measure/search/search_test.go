package search_test

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"testing"

	"github.com/ringfence/ringfence/internal/engine/stepper"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/measure/rollout"
	"github.com/ringfence/ringfence/internal/measure/rollout/stricttest"
	"github.com/ringfence/ringfence/internal/measure/search"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

type test = func(b *sim.Batch, lane int) bool

// seek returns the first route to a lane that passes a test, which it replays to make sure.
func seek(t *testing.T, p search.Problem, wanted test) (found *sim.Route, effort results.Effort) {
	t.Helper()
	p.NewGoal = func() search.Goal {
		return func(_ context.Context, b *sim.Batch) ([]bool, error) {
			hits := make([]bool, b.N)
			for lane := range hits {
				hits[lane] = wanted(b, lane)
			}
			return hits, nil
		}
	}
	p.Accept = func(ctx context.Context, routes []sim.Route) (bool, error) {
		found = &routes[0]
		path, err := rollout.Follow(ctx, p.World, *found)
		last, b := len(found.Actions)-1, p.World.NewBatch(1)
		b.SetState(0, path.Before(last))
		b.Action.SetRow(0, found.Actions[last])
		if err = errors.Join(err, p.World.Step(ctx, b)); !wanted(b, 0) {
			t.Errorf("the route %v does not end in the goal", *found)
		}
		return true, err
	}
	effort, err := search.Run(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	return found, effort
}

func strict(budget int) search.Problem {
	return search.Problem{World: stricttest.New(), Steps: 3 * stricttest.Horizon, Budget: budget, Seed: 1}
}

func TestOnlyStatesOfAnEpisodeAreStepped(t *testing.T) {
	found, effort := seek(t, strict(60_000), func(*sim.Batch, int) bool { return false })
	if found != nil || effort.Steps < 60_000 || effort.Steps > 70_000 || effort.Cells < 100 {
		t.Errorf("found %v with %+v", found, effort)
	}
}

// chargedAtHome takes nearly the whole horizon to and fro, and looks just like the start.
func chargedAtHome(b *sim.Batch, lane int) bool {
	x, y := b.Next[0][lane], b.Next[1][lane]
	return b.NextHidden[1][lane] > 20 && x*x+y*y < 1
}

func TestHiddenStateIsExplored(t *testing.T) {
	if found, effort := seek(t, strict(400_000), chargedAtHome); found == nil {
		t.Errorf("found nothing with %+v", effort)
	}
}

func TestWorkersDoNotMatter(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone, _ := seek(t, strict(400_000), chargedAtHome)
	runtime.GOMAXPROCS(5)
	if together, _ := seek(t, strict(400_000), chargedAtHome); !reflect.DeepEqual(alone, together) {
		t.Errorf("%v alone, and %v together", alone, together)
	}
}

func TestAGuideLeadsToANeedleInHiddenState(t *testing.T) {
	var b graph.Builder
	sum := b.Apply(graph.Add, b.Input(2), b.Input(1))
	needle := b.Apply(graph.Less, b.Apply(graph.Abs, b.Apply(graph.Sub, sum, b.Const(7.3))), b.Const(1e-7))
	program := &graph.Program{
		StateSize: 1, ActionSize: 1,
		Next: []*graph.Node{b.Input(0)}, Hidden: []*graph.Node{sum}, Reward: b.Const(0), Done: needle,
	}
	model, err := stepper.New(program, "")
	w := sim.World{Model: model, Spec: sim.Spec{
		Horizon: 20, Actions: []sim.Range{{Low: -1, High: 1}}, Start: make([]sim.Start, 1), Hidden: make([]sim.Variable, 1),
	}}
	if err := errors.Join(err, w.Complete()); err != nil {
		t.Fatal(err)
	}
	for _, guide := range []*graph.Program{nil, program} {
		p := search.Problem{World: w, Guides: []*graph.Program{guide}, Steps: 20, Budget: 1_000_000}
		if found, _ := seek(t, p, (*sim.Batch).Ended); (found != nil) != (guide != nil) {
			t.Errorf("guided %v, it found %v", guide != nil, found)
		}
	}
}
