package lookahead

import (
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/measure/plan"
	"github.com/ringfence/ringfence/sim"
)

const (
	maxListedActions = 1024
	// maxBranching is how many actions are tried from a state of a full beam, where there are more.
	maxBranching = 6
)

// An actionSet offers the actions to try from a state.
type actionSet struct {
	spec      sim.Spec
	all       [][]float64 // nil unless they are discrete, and few enough to list
	constants [][]float64
	branching int
}

func newActionSet(spec sim.Spec) actionSet {
	a := actionSet{spec: spec, constants: plan.Constants(spec, true), branching: maxBranching}
	a.all = plan.AllActions(spec, maxListedActions)
	if a.all != nil {
		a.branching = min(len(a.all), maxBranching)
	}
	return a
}

// offer sets dst to the ith of n actions to try. If n covers a discrete set, that is each in turn.
// Otherwise they are the usual action, and then by turns an extreme, one near the usual, and any.
func (a *actionSet) offer(dst []float64, i, n int, usual []float64, stream *random.Stream) {
	switch {
	case n == len(a.all):
		copy(dst, a.all[i])
	case i == 0:
		copy(dst, usual)
	case i%3 == 1:
		copy(dst, a.constants[stream.Below(len(a.constants))])
	default:
		share := 1.0
		if i%3 == 2 {
			share = 1 / float64(int(2)<<stream.Below(5))
		}
		for j, r := range a.spec.Actions {
			dst[j] = random.Draw(&a.spec, j, stream)
			if a.spec.Action.Kinds[j] != sim.Integer {
				dst[j] = min(max(usual[j]+float64(share*(dst[j]-usual[j])), r.Low), r.High)
			}
		}
	}
}
