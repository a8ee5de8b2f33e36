package random

import (
	"math"
	"sync"

	"github.com/ringfence/ringfence/internal/base/maths"
	"github.com/ringfence/ringfence/internal/engine/lanes"
	"github.com/ringfence/ringfence/internal/ir/graph"
)

// Normal is gauss(0, 1).
func (s *Stream) Normal() float64 {
	if s.hasSpare {
		s.hasSpare = false
		return s.spare
	}
	angle := s.Float() * (2 * math.Pi)
	radius := math.Sqrt(-2 * maths.Log(1-s.Float()))
	s.spare, s.hasSpare = maths.Sin(angle)*radius, true
	return maths.Cos(angle) * radius
}

// boxMuller is Normal's formula, from two draws of Float to a result and its spare.
var boxMuller = sync.OnceValue(func() *lanes.Func {
	var b graph.Builder
	angle := b.Apply(graph.Mul, b.Input(0), b.Const(2*math.Pi))
	log := b.Apply(graph.Log, b.Apply(graph.Sub, b.Const(1), b.Input(1)))
	radius := b.Apply(graph.Sqrt, b.Apply(graph.Mul, b.Const(-2), log))
	return lanes.New(b.Apply(graph.Mul, b.Apply(graph.Cos, angle), radius), b.Apply(graph.Mul, b.Apply(graph.Sin, angle), radius))
})

const pairsAtOnce = 256

// pairColumns holds the two inputs and two outputs of boxMuller.
var pairColumns = sync.Pool{New: func() any {
	var columns [4][]float64
	for i := range columns {
		columns[i] = make([]float64, pairsAtOnce)
	}
	return &columns
}}

// Normals fills dst with successive draws of Normal.
func (s *Stream) Normals(dst []float64) {
	if s.hasSpare && len(dst) > 0 {
		dst[0], dst = s.Normal(), dst[1:]
	}
	columns := pairColumns.Get().(*[4][]float64)
	defer pairColumns.Put(columns)
	for len(dst) > 1 {
		n := min(len(dst)/2, pairsAtOnce)
		s.Floats(dst[:2*n])
		u, v, cos, sin := columns[0][:n], columns[1][:n], columns[2][:n], columns[3][:n]
		for i := range n {
			u[i], v[i] = dst[2*i], dst[2*i+1]
		}
		boxMuller().Eval(n, columns[2:], columns[:2])
		for i := range n {
			dst[2*i], dst[2*i+1] = cos[i], sin[i]
		}
		dst = dst[2*n:]
	}
	if len(dst) == 1 {
		dst[0] = s.Normal()
	}
}
