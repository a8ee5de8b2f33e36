package chance

import (
	"math"
	"slices"
)

// Rounding is the most by which two chances may differ and count as equal.
const Rounding = 1e-9

// A Gap is an outcome to which two listings give different chances.
type Gap struct {
	Outcome
	Want, Got float64
}

// Compare returns the widest gap between two listings, or nil if they are one distribution. Outcomes
// that are alike count as one, and so do those that a chain of such pairs joins. An outcome that only
// one side has is a gap however unlikely it is.
func Compare(want, got []Outcome, alike func(want, got *Outcome) bool) (widest *Gap) {
	all := slices.Concat(want, got)
	taken := make([]bool, len(all))
	for first := range all {
		if taken[first] {
			continue
		}
		taken[first] = true
		gap := Gap{Outcome: all[first]}
		for group := []int{first}; len(group) > 0; group = group[1:] {
			i := group[0]
			if i < len(want) {
				gap.Want += all[i].Chance
			} else {
				gap.Got += all[i].Chance
			}
			for k := range all {
				if opposite := i < len(want) != (k < len(want)); opposite && !taken[k] && alike(&all[min(i, k)], &all[max(i, k)]) {
					taken[k], group = true, append(group, k)
				}
			}
		}
		if (gap.width() > Rounding || gap.Want == 0 || gap.Got == 0) && (widest == nil || gap.width() > widest.width()) {
			widest = &gap
		}
	}
	return widest
}

func (g *Gap) width() float64 { return math.Abs(g.Want - g.Got) }
