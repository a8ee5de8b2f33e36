package linear_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ringfence/ringfence/internal/base/linear"
)

func TestOrderIsAStableSort(t *testing.T) {
	values := []float64{0, math.Copysign(0, -1), 0, math.Inf(1), math.Inf(-1), 5e-324, -5e-324}
	for random := rand.New(rand.NewPCG(1, 1)); len(values) < 2000; {
		values = append(values, math.Ldexp(random.NormFloat64(), random.IntN(40)-20), float64(random.IntN(9)-4))
	}
	var want []int
	for i := range values {
		want = append(want, i)
	}
	slices.SortStableFunc(want, func(i, j int) int { return cmp.Compare(values[i], values[j]) })
	if !slices.Equal(linear.Order(values), want) {
		t.Error("the orders differ")
	}
}
