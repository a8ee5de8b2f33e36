package defense

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/sim"
)

// A trail records a walk, so that only the candidates that matter need be looked at afterwards.
type trail struct {
	position []int
	moments  []sim.Moment // the start, and then each step; a State holds the position alone
	peak     []float64    // each candidate's highest running score, which no cut can better
}

func (t *trail) record(before, after sim.Moment) {
	if before.Steps == 0 {
		t.keep(before)
		t.peak = append(t.peak[:0], before.Score...)
	}
	t.keep(after)
	peak := t.peak[:len(after.Score)]
	for i, score := range after.Score {
		if score > peak[i] {
			peak[i] = score
		}
	}
}

// keep copies a moment, into the memory of an earlier walk if there was one.
func (t *trail) keep(m sim.Moment) {
	t.moments = slices.Grow(t.moments[:m.Steps], 1)[:m.Steps+1]
	kept := &t.moments[m.Steps]
	if kept.State == nil {
		kept.State = make(sim.Columns, len(t.position))
	}
	kept.Score, kept.Over = append(kept.Score[:0], m.Score...), append(kept.Over[:0], m.Over...)
	for k, j := range t.position {
		kept.State[k] = append(kept.State[k][:0], m.State[j][:len(m.Score)]...)
	}
}

// cut lowers or raises the scores of some lanes to what they had earned before they met a cover.
func (t *trail) cut(c *cover, lanes []int32, scores []float64) {
	for step := 1; step < len(t.moments) && len(lanes) > 0; step++ {
		before, after := &t.moments[step-1], &t.moments[step]
		lanes = c.crossed(lanes, before.State, after.State, step == 1, func(i int32) {
			if before.Over[i] == 0 && !math.IsNaN(after.Score[i]) && math.Abs(before.Score[i]) <= math.MaxFloat64 {
				scores[i] = before.Score[i]
			}
		})
	}
}

// end sets dst to a candidate's last position.
func (t *trail) end(dst vector, lane int) {
	last := len(t.moments) - 1
	for last > 0 && t.moments[last-1].Over[lane] != 0 {
		last--
	}
	for k := range dst {
		dst[k] = t.moments[last].State[k][lane]
	}
}
