// Package precision measures how a world rounds, and sets its default tolerance by that.
//
// It reads a fixed sample of the world's own transitions, so neither a model nor a seed can move
// the tolerance. What the sample does not show is not allowed for.
package precision

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/ringfence/ringfence/internal/base/literal"
	"github.com/ringfence/ringfence/sim"
)

// Measure returns the world's [sim.Rounding], completed from a sample.
func Measure(ctx context.Context, w sim.World) (sim.Rounding, error) {
	b, err := sample(ctx, w)
	if err != nil || b.N == 0 {
		return w.Rounding, err
	}
	outputs := make([]output, len(b.Next)+1)
	for j, values := range columns(b) {
		outputs[j] = describe(values, w.Epsilon(j))
		// A world file in CPython is typed by its START alone, where 0 may well stand for 0.0.
		outputs[j].integer = outputs[j].whole && j < len(b.Next) && w.State.Kinds[j] == sim.Integer
	}
	if err := measureNoise(ctx, w, b, outputs); err != nil {
		return w.Rounding, err
	}
	spreadEpsilon(outputs)
	r := sim.Rounding{Unrounder: w.Rounding.Unrounder}
	for _, o := range outputs {
		abs, rel := o.tolerance()
		r.Tolerance.Abs, r.Tolerance.Rel = append(r.Tolerance.Abs, abs), append(r.Tolerance.Rel, rel)
		if o.integer || o.lattice {
			o.epsilon = 0
		}
		r.Epsilon = append(r.Epsilon, o.epsilon)
	}
	r.Tolerance.Abs, r.Tolerance.Rel = shortest(r.Tolerance.Abs), shortest(r.Tolerance.Rel)
	return r, nil
}

// An output is what the sample shows of one state component, or of the reward.
type output struct {
	magnitudes []float64 // those above 0, in order
	integer    bool      // by its type
	whole      bool      // every value is a whole number, and not merely too large for a fraction
	lattice    bool      // it varies, and every value fits its type with bits to spare
	epsilon    float64   // of the narrow type that it passes through, or 0
	noise      float64   // how far rounding moves it, beyond what a relative tolerance covers
}

func describe(values []float64, declared float64) output {
	o := output{whole: true, epsilon: declared}
	mostBits, fullHalves := 0, map[int]bool{}
	for _, v := range values {
		if v == 0 {
			continue
		}
		o.magnitudes = append(o.magnitudes, math.Abs(v))
		o.whole = o.whole && v == math.Trunc(v)
		mostBits = max(mostBits, Bits(v))
		if Bits(v) == 11 {
			fullHalves[math.Ilogb(v)] = true
		}
	}
	slices.Sort(o.magnitudes)
	distinct := len(slices.Compact(slices.Clone(o.magnitudes)))
	switch {
	case o.whole && (o.quantile(1) < 1<<25 || distinct < 16): // its bits say nothing of its type
	case mostBits == 11 && len(fullHalves) > 2: // a lattice uses its most bits at one exponent only
		o.epsilon = sim.Epsilon16
	case mostBits == 24, mostBits > 16 && mostBits < 24 && o.quantile(1) < 1<<10: // not a large number and a half
		o.epsilon = max(o.epsilon, sim.Epsilon32)
	}
	spacing := max(o.epsilon, 0x1p-52) * o.quantile(1)
	o.whole = o.whole && spacing < 1
	o.lattice = distinct > 1 && math.Ldexp(max(o.epsilon, sim.Epsilon32), mostBits) < 0.25
	return o
}

// Bits returns the number of significant bits in v.
func Bits(v float64) int {
	if v == 0 {
		return 0
	}
	return 53 - bits.TrailingZeros64(math.Float64bits(v)|1<<52)
}

// quantile returns the magnitude that a share of the others lie below.
func (o *output) quantile(share float64) float64 {
	if len(o.magnitudes) == 0 {
		return 0
	}
	return o.magnitudes[int(share*float64(len(o.magnitudes)-1))]
}

// spreadEpsilon passes the state's narrowest type on to the outputs that the sample cannot clear of
// it: the reward, which may read a rounded state; one that has shown no fraction yet; and all of
// them under float16, which is too coarse for [measureNoise].
func spreadEpsilon(outputs []output) {
	reward, narrowest := len(outputs)-1, 0.0
	for _, o := range outputs[:reward] {
		narrowest = max(narrowest, o.epsilon)
	}
	for j, o := range outputs {
		if j == reward || o.whole || narrowest == sim.Epsilon16 {
			outputs[j].epsilon = max(o.epsilon, narrowest)
		}
	}
}

// The relative tolerances of large numbers.
const largeRel32, largeRel64 = 1e-6, 1e-14

// tolerance allows some tens of roundings, and never a whole unit in whole numbers.
func (o *output) tolerance() (abs, rel float64) {
	size := o.quantile(1)
	switch {
	case o.integer:
		return 1e-9, 0
	case o.epsilon == sim.Epsilon16:
		abs, rel = 4e-3, 4e-3
	case o.epsilon > 0 && size < 1e3:
		abs, rel = 1e-5, 1e-5
	case o.epsilon > 0:
		abs, rel = 1e-5, largeRel32
	case size < 1e4:
		abs, rel = 1e-9, 0
	default:
		abs, rel = 1e-9, largeRel64
	}
	if o.whole && size >= 1e3 {
		rel = 0
	} else if o.whole { // so far: a fraction may yet come, and so may a large whole number
		rel = min(rel, max(5e-7, o.epsilon))
	}
	return max(abs, literal.Digits(4*o.noise, 1)), rel
}

// shortest returns one value if all are the same.
func shortest(values []float64) []float64 {
	if slices.Min(values) == slices.Max(values) {
		return values[:1]
	}
	return values
}
