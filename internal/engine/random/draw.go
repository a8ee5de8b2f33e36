package random

import "github.com/ringfence/ringfence/sim"

// A Source is random numbers, as a [Stream] gives them.
type Source interface {
	Below(n int) int
	Uniform(low, high float64) float64
}

// Draw returns component j of a uniformly random action.
func Draw(spec *sim.Spec, j int, stream Source) float64 {
	r := spec.Actions[j]
	if spec.Action.Kinds[j] == sim.Integer {
		return r.Low + float64(stream.Below(int(r.High-r.Low)+1))
	}
	return stream.Uniform(r.Low, r.High)
}
