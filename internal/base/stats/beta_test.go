package stats

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mathext"
)

var chances = []float64{1e-4, 0.025, 0.3, 0.5, 0.95, 0.975, 0.9999}

func TestBetaQuantileAgainstGonum(t *testing.T) {
	shapes := []float64{0.5, 1, 1.5, 2, 7, 15.5, 16, 100, 3000}
	for _, a := range shapes {
		for _, b := range shapes {
			for _, p := range chances {
				want := mathext.InvRegIncBeta(a, b, p)
				near(t, fmt.Sprint("quantile ", a, b, p), betaQuantile(a, b, p), want, 1e-10*want)
			}
		}
	}
}

// Gonum loses digits at these sizes, but with a shape of 1 there is a formula.
func TestBetaQuantileOfManyTrials(t *testing.T) {
	for _, n := range []float64{1e4, 1e6, 1e9} {
		for _, p := range chances {
			want := -math.Expm1(math.Log1p(-p) / n)
			near(t, fmt.Sprint("the least of ", n, p), betaQuantile(1, n, p), want, 2e-11*want)
			near(t, fmt.Sprint("the greatest of ", n, p), betaQuantile(n, 1, p), math.Pow(p, 1/n), 2e-11)
		}
		near(t, fmt.Sprint("the median of ", n), betaQuantile(n, n, 0.5), 0.5, 0)
	}
}

func TestBetaQuantileAtTheEnds(t *testing.T) {
	near(t, "never", betaQuantile(2, 3, 0), 0, 0)
	near(t, "always", betaQuantile(2, 3, 1), 1, 0)
	if x := betaQuantile(0.5, 50, 1-0x1p-53); !(x > 0.4 && x <= 1) {
		t.Errorf("all but always gives %v", x)
	}
}
