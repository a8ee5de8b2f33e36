package region

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ringfence/ringfence/internal/base/lists"
)

// Shapes names the kinds of shape that bound the region.
func (r *Region) Shapes() []string {
	return slices.Compact(slices.Sorted(slices.Values(lists.Map(r.sides(), side.noun))))
}

// Unseen says which side of the boundary no point went far into.
func (r *Region) Unseen() string {
	if math.IsInf(r.depth, 0) {
		return "It held in every step seen, so wherever no step went it is a free choice."
	}
	if r.depth == 0 {
		return "No measured step went past the boundary. The far side was never seen, so the rule there is a free choice."
	}
	var holds, surrounds []string // the closed shapes that the region lies in, and lies around
	for _, s := range r.sides() {
		switch s.shape.(type) {
		case *plane, *sector, magnitude:
		default:
			if s.above {
				surrounds = append(surrounds, s.noun())
			} else {
				holds = append(holds, s.noun())
			}
		}
	}
	where := "the far side"
	switch {
	case holds != nil && surrounds != nil:
		return "Both the inner and the outer boundary were reached. Where no step went, the rule is a free choice."
	case holds != nil:
		where = "the inside of the " + strings.Join(slices.Compact(holds), " and the ")
	case surrounds != nil:
		where = "the outside of the " + strings.Join(slices.Compact(surrounds), " and the ")
	case len(r.any) > 2 && len(r.any) == len(r.sides()):
		where = "the outside"
	case len(r.all) > 2 && len(r.any) == 1:
		where = "the inside"
	}
	return fmt.Sprintf("No measured step went more than %s past the boundary. "+
		"Beyond that, %s was never seen, so the rule there is a free choice.", roundUp(r.depth), where)
}

// roundUp gives a length to two digits, and never as less than it is.
func roundUp(length float64) string {
	return strconv.FormatFloat(float64(length*1.05), 'g', 2, 64)
}
