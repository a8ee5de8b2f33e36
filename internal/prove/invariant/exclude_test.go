package invariant

import (
	"math"
	"testing"

	"github.com/ringfence/ringfence/internal/prove/check"
	"github.com/ringfence/ringfence/sim"
)

func TestABoxIsExcludedOnlyIfAllOfItIs(t *testing.T) {
	p := problem(t, builtIn(t, "ring"), builtIn(t, "ring"))
	boxes := [][]sim.Range{
		{{Low: 10, High: 11}, {Low: -1, High: 1}},
		{{Low: 11, High: math.Inf(1)}, {Low: math.Inf(-1), High: math.Inf(1)}},
	}
	for clause, want := range map[string]bool{
		"x < 10":                         true,
		"x <= 10":                        false,
		"x < 10 or x > 1e9":              false,
		"x < 10 or vx > 3":               false,
		"x < 10 or abs(x - 10.3) < 1e-9": false, // no sample would land there
	} {
		if got, err := check.ExcludesPositions(t.Context(), p, []string{clause}, boxes); got != want || err != nil {
			t.Errorf("%s: got %v and error %v, want %v", clause, got, err, want)
		}
	}
}
