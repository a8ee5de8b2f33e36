package lookahead

import (
	"math"

	"github.com/ringfence/ringfence/sim"
)

// An extent is a box of observations.
type extent []sim.Range

func (e extent) include(other extent) {
	for j, r := range other {
		e[j] = sim.Range{Low: min(e[j].Low, r.Low), High: max(e[j].High, r.High)}
	}
}

// span returns the width of a component, or 0 if that is mere rounding or is not finite.
func (e extent) span(j int) float64 {
	span := e[j].High - e[j].Low
	if span <= 1e-12*max(math.Abs(e[j].Low), 1e-100) || math.IsInf(span, 0) {
		return 0
	}
	return span
}

// middle returns the box of half the size, about the same centre.
func (e extent) middle() (inner extent) {
	for j, r := range e {
		margin := float64(e.span(j) / 4)
		inner = append(inner, sim.Range{Low: r.Low + margin, High: r.High - margin})
	}
	return inner
}

// holds reports whether a lane's state is inside. The nil extent holds all.
func (e extent) holds(states sim.Columns, lane int) bool {
	for j, r := range e {
		if v := states[j][lane]; v < r.Low || v > r.High {
			return false
		}
	}
	return true
}
