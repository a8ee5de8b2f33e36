package random

import (
	"math/bits"

	"github.com/ringfence/ringfence/sim"
)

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

// Draws fills dst with the components of successive actions, just as [Draw] would.
func Draws(spec *sim.Spec, dst []float64, stream *Stream) {
	if len(spec.Actions) > 1 || spec.Action.Kinds[0] != sim.Integer {
		for i := range dst {
			dst[i] = Draw(spec, i%len(spec.Actions), stream)
		}
		return
	}
	// Below rejects up to half its words, at random, which as a branch costs more than drawing them.
	low, n := spec.Actions[0].Low, int64(spec.Actions[0].High-spec.Actions[0].Low)+1
	unused := 32 - bits.Len64(uint64(n))
	for i := int64(0); i < int64(len(dst)); {
		r := int64(stream.word() >> unused)
		dst[i] = low + float64(r)
		i -= (r - n) >> 63
	}
}
