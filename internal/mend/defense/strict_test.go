package defense_test

import (
	"testing"

	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/internal/measure/rollout/stricttest"
	"github.com/ringfence/ringfence/internal/mend/defense"
	"github.com/ringfence/ringfence/sim"
)

func TestOnlyStatesOfAnEpisodeAreStepped(t *testing.T) {
	w := stricttest.New()
	for _, name := range defense.Names {
		for _, planner := range plan.Names {
			for _, model := range []sim.Model{stricttest.Free{}, w.Model} {
				sampler := plan.Default(planner)
				sampler.Candidates, sampler.Commit = 20, 3
				trial := play.Trial{World: w, Model: model, Planner: sampler}
				config := defense.Config{Name: name, Spec: w.Spec, Model: model, Base: stricttest.Free{}}
				run, err := defense.Play(t.Context(), &trial, 1, config, true)
				if err != nil || model == w.Model && run.Curve[0].Violations > 0 {
					t.Errorf("%s with %s on %T: %+v, %v", name, planner, model, run.Curve, err)
				}
			}
		}
	}
	if _, err := defense.New(defense.Config{Name: defense.Auto, Spec: w.Spec, Model: stricttest.Free{}, Base: w.Model}); err == nil {
		t.Error("a base with hidden state is taken")
	}
}
