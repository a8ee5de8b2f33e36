package stats

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ringfence/ringfence/results"
)

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func TestPublishedIntervals(t *testing.T) {
	wilson := Wilson(937, 30000)
	near(t, "Wilson low", wilson.Low, 0.029324160065304163, 1e-15)
	near(t, "Wilson high", wilson.High, 0.03326254549842603, 1e-15)
	near(t, "the danger law", Missed(wilson, 40).Value, 0.2810395797231698, 1e-14)
	near(t, "the sign test", SignTest(9, 11), 134.0/2048, 0)
	exact := ClopperPearson(9, 11)
	near(t, "Clopper-Pearson low", exact.Low, 0.48, 0.005)
	near(t, "Clopper-Pearson high", exact.High, 0.98, 0.005)
}

func TestEdgesOfCounts(t *testing.T) {
	near(t, "no pairs", SignTest(0, 0), 1, 0)
	near(t, "an even split", SignTest(5, 10), 1, 0)
	near(t, "all one way", ClopperPearson(0, 10).High, 1-math.Pow(0.025, 0.1), 1e-9)
	for n := range 200 {
		if none, all := Wilson(0, n), Wilson(n, n); none.Low != 0 || all.High != 1 {
			t.Fatalf("n = %d: %v and %v", n, none, all)
		}
	}
}

func TestStudentMatchesTheTables(t *testing.T) {
	for freedom, want := range map[int]float64{1: 12.706, 5: 2.571, 15: 2.131, 1000: 1.962} {
		near(t, "t", student(freedom, 0.025), want, 0.001)
	}
}

func TestRatioCoversAsPromised(t *testing.T) {
	rng, covered := rand.New(rand.NewPCG(3, 4)), 0.0
	const trials = 4000
	for range trials {
		top, bottom := make([]float64, 12), make([]float64, 12)
		for i := range top {
			shared := rng.NormFloat64()
			top[i], bottom[i] = 1+2*shared+rng.NormFloat64(), 4+2*shared
		}
		if e := Ratio(top, bottom, 0.025); e.Low <= 0.25 && 0.25 <= e.High {
			covered++
		}
	}
	near(t, "coverage", covered/trials, 0.95, 0.012)
}

func TestAnUnboundedEstimateSurvivesJSON(t *testing.T) {
	for _, e := range []results.Estimate{Ratio([]float64{1, 2}, []float64{5, -4}, 0.025), {Value: 1, Low: 0.5, High: 2}} {
		data, err := json.Marshal(e)
		var back results.Estimate
		if err != nil || json.Unmarshal(data, &back) != nil || back != e {
			t.Errorf("%v became %s and then %v (%v)", e, data, back, err)
		}
	}
}

func TestNormalTailAgreesWithErfc(t *testing.T) {
	for x := -9.0; x < 30; x += 0.01 {
		near(t, "the ratio of tails", NormalTail(x)/(math.Erfc(x/math.Sqrt2)/2), 1, 1e-12)
	}
	near(t, "the tail at infinity", NormalTail(math.Inf(1)), 0, 0)
}
