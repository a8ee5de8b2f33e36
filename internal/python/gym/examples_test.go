package gym_test

import (
	"path/filepath"
	"testing"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/python/cpython"
	"github.com/ringfence/ringfence/sim"
)

func TestCorrectExamplesPass(t *testing.T) {
	for name, id := range map[string]string{
		"acrobot": "Acrobot-v1", "cartpole": "CartPole-v1", "mountaincar": "MountainCar-v0",
		"mountaincar_continuous": "MountainCarContinuous-v0", "pendulum": "Pendulum-v1",
	} {
		t.Run(name, func(t *testing.T) {
			env := open(t, id, nil)
			w := sim.World{Model: env, Spec: env.Spec()}
			must(t, w.Complete())
			f, err := source.Read(filepath.Join(testenv.Root(t), "examples", "gym", name+".py"))
			must(t, err)
			m, err := cpython.Open(t.Context(), f, w.Signature, cpython.Options{Python: testenv.Python(t), Trust: true})
			must(t, err)
			defer m.Close()
			r, err := gate.Run(t.Context(), w, m, gate.Options{Rollouts: 1, Tolerance: sim.DefaultTolerance(w.State), Keep: 1})
			must(t, err)
			if !r.Passed || r.Transitions == 0 {
				t.Errorf("got %+v", r)
			}
		})
	}
}
