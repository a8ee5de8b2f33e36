package sim

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A Tolerance says when a model's number counts as the truth's: |got − want| ≤ Abs + Rel·|want|.
//
// Each list holds one value for all, or one per state component and then one for the reward.
// An empty list means 0.
type Tolerance struct {
	Abs []float64 `json:"absolute"`
	Rel []float64 `json:"relative"`
}

// DefaultTolerance is 1e-9, or 1e-5 plus 1e-5 relative where the truth rounds to float32. It goes by
// types alone; a world that has been measured has its own, [Spec.DefaultTolerance].
func DefaultTolerance(state Layout) Tolerance {
	if slices.Contains(state.Kinds, Float32) {
		return Tolerance{Abs: []float64{1e-5}, Rel: []float64{1e-5}}
	}
	return Tolerance{Abs: []float64{1e-9}, Rel: []float64{0}}
}

// For returns t, widened for a model that answers in float32. Integer components keep their tolerance.
func (t Tolerance) For(m Model, state Layout) Tolerance {
	if !TraitsOf(m).Float32 {
		return t
	}
	var wide Tolerance
	for j := range state.Size() + 1 {
		abs, rel := t.At(j)
		if j == state.Size() || state.Kinds[j] != Integer {
			abs, rel = max(abs, 1e-5), max(rel, 1e-6)
		}
		wide.Abs, wide.Rel = append(wide.Abs, abs), append(wide.Rel, rel)
	}
	if slices.Min(wide.Abs) == slices.Max(wide.Abs) && slices.Min(wide.Rel) == slices.Max(wide.Rel) {
		return Tolerance{wide.Abs[:1], wide.Rel[:1]}
	}
	return wide
}

// At returns the tolerance of state component j. The reward follows the last component.
func (t Tolerance) At(j int) (abs, rel float64) { return pick(t.Abs, j), pick(t.Rel, j) }

func pick(values []float64, j int) float64 {
	if len(values) == 0 {
		return 0
	}
	return values[min(j, len(values)-1)]
}

// Check reports a tolerance that does not fit states of this size.
func (t Tolerance) Check(stateSize int) error {
	for _, values := range [][]float64{t.Abs, t.Rel} {
		if len(values) > 1 && len(values) != stateSize+1 {
			return fmt.Errorf("a tolerance takes 1 value, or %d (each state component, then the reward), not %d",
				stateSize+1, len(values))
		}
		for _, v := range values {
			if !(v >= 0) || math.IsInf(v, 0) {
				return fmt.Errorf("a tolerance must be finite and at least 0, not %v", v)
			}
		}
	}
	return nil
}

// Refute sets wrong[i] for each lane in which got departs from want: by a number, by
// termination or by a crash. A lane in which want itself crashed refutes nothing.
func (t Tolerance) Refute(want, got *Batch, wrong []bool) {
	wrong = wrong[:want.N]
	faults, gotDone, wantDone := got.Fault[:len(wrong)], got.Done[:len(wrong)], want.Done[:len(wrong)]
	for i := range wrong {
		wrong[i] = faults[i] != nil || gotDone[i] != wantDone[i]
	}
	for j := range want.Next {
		t.refuteColumn(j, want.Next[j], got.Next[j], wrong)
	}
	t.refuteColumn(len(want.Next), want.Reward, got.Reward, wrong)
	for i := range wrong {
		if wrong[i] && want.Crash(i) != nil {
			wrong[i] = false
		}
	}
}

func (t Tolerance) refuteColumn(j int, want, got []float64, wrong []bool) {
	abs, rel := t.At(j)
	want, got = want[:len(wrong)], got[:len(wrong)]
	for i := range wrong {
		// The first test is the quicker, and settles nearly every lane.
		if d := got[i] - want[i]; !(d <= abs && -abs <= d) && !within(want[i], got[i], abs, rel) {
			wrong[i] = true
		}
	}
}

// Accepts reports whether got counts as want in component j.
func (t Tolerance) Accepts(j int, want, got float64) bool {
	abs, rel := t.At(j)
	return within(want, got, abs, rel)
}

// The conversion keeps Go from fusing the product, as it would on some CPUs.
func within(want, got, abs, rel float64) bool {
	return math.Abs(got-want) <= abs+float64(rel*math.Abs(want))
}

// String gives the values as the flags take them, or only the range of a long list.
func (t Tolerance) String() string {
	list := func(values []float64) string {
		if len(values) > 12 {
			return fmt.Sprintf("%v to %v by component", slices.Min(values), slices.Max(values))
		}
		return cmp.Or(strings.NewReplacer("[", "", "]", "", " ", ",").Replace(fmt.Sprint(values)), "0")
	}
	if !slices.ContainsFunc(t.Rel, func(v float64) bool { return v > 0 }) {
		return list(t.Abs)
	}
	return list(t.Abs) + " plus " + list(t.Rel) + " relative"
}
