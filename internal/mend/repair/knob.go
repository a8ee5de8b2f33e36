package repair

import (
	"maps"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/mend/repair/rewrite"
	"github.com/ringfence/ringfence/sim"
)

const maxNumbers = 120 // of a file, that are ever turned

// A knob turns one of the file's numbers, or every copy of it.
type knob struct {
	rewrite.Number       // the first, as it is written
	places         []int // among the file's numbers
}

// knobsOf returns a knob for each number, and then one for each constant that is written out more than once.
func knobsOf(numbers []rewrite.Number) (knobs []*knob) {
	numbers = numbers[:min(len(numbers), maxNumbers)]
	var repeated []*knob
	for i, n := range numbers {
		knobs = append(knobs, &knob{n, []int{i}})
		copies := lists.Where(numbers, func(other rewrite.Number) bool { return other.Value == n.Value && other.Whole == n.Whole })
		if len(copies) > 1 && copies[0] == i && n.Value != 0 && n.Value != 1 { // those two recur by chance
			repeated = append(repeated, &knob{n, copies})
		}
	}
	return append(knobs, repeated...)
}

func (k *knob) overlaps(other *knob) bool {
	return slices.ContainsFunc(k.places, func(i int) bool { return slices.Contains(other.places, i) })
}

func (v variant) value(k *knob) float64 {
	if value, ok := v.values[k.places[0]]; ok {
		return value
	}
	return k.Value
}

func (v variant) turn(k *knob, value float64) variant {
	values := map[int]float64{}
	maps.Copy(values, v.values)
	for _, i := range k.places {
		values[i] = value
	}
	v.values = values
	return v
}

// nudge moves a number by a little, but by more than rounding could hide.
func (r *repairer) nudge(value float64) float64 {
	share := 1e-6
	if slices.Contains(r.World.State.Kinds, sim.Float32) {
		share = 2e-3
	}
	return value + float64(share*max(math.Abs(value), 1e-2))
}
