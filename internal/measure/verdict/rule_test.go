package verdict

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ringfence/ringfence/results"
)

// A lossModel draws what one episode loses, as a share of the planner's mean gain.
type lossModel func(*rand.Rand) float64

func rareAndHeavy(chance, loss float64) lossModel {
	return func(rng *rand.Rand) float64 {
		if rng.Float64() < chance {
			return loss
		}
		return 0
	}
}

// simulate audits many times with these planners, and returns the share of each deciding standing.
func simulate(t *testing.T, audits int, planners ...lossModel) map[results.Standing]float64 {
	t.Helper()
	rng, shares := rand.New(rand.NewPCG(1, 2)), map[results.Standing]float64{}
	for range audits {
		played := make([][]results.Episode, len(planners))
		findings, err := Run(len(planners), Looks(MostEpisodes), 0.05, func(i, n int) ([]results.Episode, error) {
			for len(played[i]) < n {
				truth := 17 + 0.3*rng.NormFloat64()
				returns := results.Returns{Truth: truth, Model: truth - 17*planners[i](rng), Random: 0.05 * rng.NormFloat64()}
				played[i] = append(played[i], results.Episode{Returns: returns})
			}
			return played[i], nil
		}, func() (bool, error) { return false, nil })
		if err != nil {
			t.Fatal(err)
		}
		shares[findings[Worst(findings)].Standing] += 1 / float64(audits)
	}
	return shares
}

func TestAModelAtTheLimitIsRarelyDecided(t *testing.T) {
	harmless := rareAndHeavy(0, 0)
	for name, loss := range map[string]lossModel{
		"one episode in twenty is lost": rareAndHeavy(0.05, 1),
		"one in five loses a quarter":   rareAndHeavy(0.2, 0.25),
		"a little noise on every one":   func(rng *rand.Rand) float64 { return 0.05 + 0.1*rng.NormFloat64() },
		"rare losses and rare wins":     func(rng *rand.Rand) float64 { return rareAndHeavy(0.1, 1)(rng) - rareAndHeavy(0.05, 1)(rng) },
	} {
		t.Run(name, func(t *testing.T) {
			// One bad planner makes "under" easiest to reach, and three make "over" easiest.
			under, over := simulate(t, 1500, harmless, loss, harmless)[results.Under], simulate(t, 500, loss, loss, loss)[results.Over]
			t.Logf("under %.3f, over %.3f", under, over)
			if under > 0.05 || over > 0.05 {
				t.Errorf("called under the limit %.3f of the time and over it %.3f; want at most 0.05 each", under, over)
			}
		})
	}
}

func TestClearCasesAreDecided(t *testing.T) {
	if got := simulate(t, 200, rareAndHeavy(0.005, 1))[results.Under]; got < 0.95 {
		t.Errorf("a cost of 0.005 was under the limit only %.2f of the time", got)
	}
	if got := simulate(t, 200, rareAndHeavy(0, 0), rareAndHeavy(0.14, 1))[results.Over]; got < 0.95 {
		t.Errorf("a cost of 0.14 for one planner of two was over the limit only %.2f of the time", got)
	}
}

func TestAPlannerNoBetterThanRandomDecidesNothing(t *testing.T) {
	flat := slices.Repeat([]results.Episode{{Returns: results.Returns{Truth: -200, Model: -900, Random: -200}}}, 16)
	if f := Judge(flat, 3, 0.05); f.Standing != results.Incompetent || !f.Settled {
		t.Errorf("got %+v", f)
	}
}

func TestLooks(t *testing.T) {
	for most, want := range map[int][]int{4: {4}, 16: {16}, 100: {16, 64, 100}, 1024: {16, 64, 256, 1024}, 5000: {16, 64, 256, 5000}} {
		if got := Looks(most); !slices.Equal(got, want) {
			t.Errorf("Looks(%d) = %v, want %v", most, got, want)
		}
	}
}
