package plan

import (
	"context"
	"math"
	"reflect"
	"testing"

	"github.com/ringfence/ringfence/results"

	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/sim"
)

func specOf(kind sim.Kind, ranges ...sim.Range) sim.Spec {
	spec := sim.Spec{Actions: ranges}
	for range ranges {
		spec.Action.Kinds = append(spec.Action.Kinds, kind)
	}
	return spec
}

func TestConstants(t *testing.T) {
	unit := sim.Range{Low: -1, High: 1}
	for name, tc := range map[string]struct {
		spec sim.Spec
		want [][]float64
	}{
		"scalar":     {specOf(sim.Float64, unit), [][]float64{{-1}, {1}, {0}}},
		"vector":     {specOf(sim.Float64, unit, unit), [][]float64{{-1, -1}, {1, 1}, {0, 0}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}}},
		"asymmetric": {specOf(sim.Float64, sim.Range{Low: -1, High: 5}), [][]float64{{-1}, {5}, {2}, {0}}},
		"discrete":   {specOf(sim.Integer, sim.Range{High: 3}), [][]float64{{0}, {3}, {2}, {1}}},
	} {
		if got := Constants(tc.spec, true); !reflect.DeepEqual(got, tc.want) {
			t.Errorf("%s: %v, want %v", name, got, tc.want)
		}
	}
}

// A judgeFunc scores a candidate by its first action, and checks every action against the spec.
type judgeFunc struct {
	t     *testing.T
	spec  sim.Spec
	score func(first []float64) float64
}

func (j judgeFunc) Mark(_ context.Context, _ sim.State, p *sim.Plans, marks Marks) error {
	j.allowed(p)
	for i := range p.N {
		marks.Score[i] = j.score(p.At(0).Row(i))
	}
	return nil
}

func (j judgeFunc) allowed(p *sim.Plans) {
	for k, column := range p.Action {
		r, kind := j.spec.Actions[k%len(j.spec.Actions)], j.spec.Action.Kinds[0]
		for _, a := range column {
			if !(r.Low <= a && a <= r.High) || kind == sim.Integer && a != math.Trunc(a) {
				j.t.Fatalf("the action %v is not allowed by %v", a, r)
			}
		}
	}
}

func (j judgeFunc) choose(name results.PlannerName) []float64 {
	planner, stream := New(j.spec, Default(name)), random.New(7)
	chosen := planner.NewPlan()
	for range 6 {
		planner.Draw(stream)
		if err := planner.Choose(j.t.Context(), j, sim.State{}, chosen); err != nil {
			j.t.Fatal(err)
		}
		j.allowed(chosen)
	}
	return chosen.At(0).Row(0)
}

func TestEveryPlannerFindsThePeakWithinItsBounds(t *testing.T) {
	for _, spec := range []sim.Spec{
		specOf(sim.Float64, sim.Range{Low: 1, High: 9}, sim.Range{Low: 0.3, High: 0.3}), // the second has no range
		specOf(sim.Integer, sim.Range{High: 6}),
	} {
		for _, name := range Names {
			got := judgeFunc{t, spec, func(a []float64) float64 { return -math.Abs(a[0] - 2) }}.choose(name)
			if math.Abs(got[0]-2) > 0.5 {
				t.Errorf("%s chose %v from %v", name, got, spec.Actions)
			}
		}
	}
}

func TestACrashNeverWins(t *testing.T) {
	spec := specOf(sim.Float64, sim.Range{Low: -1, High: 1})
	for _, name := range Names {
		got := judgeFunc{t, spec, func(a []float64) float64 { return -math.Sqrt(a[0] - 0.2) }}.choose(name) // NaN under 0.2
		if got[0] < 0.2 {
			t.Errorf("%s chose %v", name, got)
		}
		judgeFunc{t, spec, func([]float64) float64 { return math.NaN() }}.choose(name) // it must still give an allowed action
	}
}

func TestTiesGoToTheFirstCandidate(t *testing.T) {
	spec := specOf(sim.Float64, sim.Range{Low: -1, High: 1})
	if got := (judgeFunc{t, spec, func([]float64) float64 { return 3 }}).choose(results.Shooting); got[0] != -1 {
		t.Errorf("chose %v", got)
	}
}
