package verdict

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ringfence/ringfence/internal/base/testenv"
	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/results"
)

const (
	limit = 0.05
	gain  = 17 // of the truth's planner over the floor, which is 0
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

// A yardstick draws the returns of random play and of the constant actions.
type yardstick func(*rand.Rand) (random float64, constants []float64)

func randomIsBest(rng *rand.Rand) (float64, []float64) { return 0.05 * rng.NormFloat64(), nil }

// mistakesAreFined has constants that tie, so that the best of them is flattered by luck.
func mistakesAreFined(rng *rand.Rand) (float64, []float64) {
	return -500 + 100*rng.NormFloat64(), []float64{2 * rng.NormFloat64(), 2 * rng.NormFloat64(), 2 * rng.NormFloat64()}
}

// simulate audits many times with these planners, and returns the share of each deciding standing.
func simulate(t *testing.T, audits int, baselines yardstick, planners ...lossModel) map[results.Standing]float64 {
	t.Helper()
	rng, shares := rand.New(rand.NewPCG(1, 2)), map[results.Standing]float64{}
	for range audits {
		played := make([][]results.Episode, len(planners))
		extend := func(i, n int) results.Play {
			for len(played[i]) < n {
				var e results.Episode
				e.Truth = gain + 0.3*rng.NormFloat64()
				e.Model = e.Truth - gain*planners[i](rng)
				e.Random, e.Constants = baselines(rng)
				played[i] = append(played[i], e)
			}
			return play.Summarise(results.PlannerSize{}, played[i])
		}
		entrants := make([]Entrant, len(planners))
		for i := range entrants {
			entrants[i].Extend = func(n int) (results.Play, error) { return extend(i, n), nil }
		}
		judged, err := Run(entrants, Looks(MostEpisodes), limit, func([]Judged) (bool, error) { return false, nil })
		if err != nil {
			t.Fatal(err)
		}
		shares[judged[Deciding(judged)].Standing] += 1 / float64(audits)
	}
	return shares
}

func TestAModelAtTheLimitIsRarelyDecided(t *testing.T) {
	harmless := rareAndHeavy(0, 0)
	yardsticks := map[string]yardstick{"mistakes are fined": mistakesAreFined, "random is best": randomIsBest}
	for shape, loss := range map[string]lossModel{
		"one episode in twenty is lost": rareAndHeavy(0.05, 1),
		"one in five loses a quarter":   rareAndHeavy(0.2, 0.25),
		"a little noise on every one":   func(rng *rand.Rand) float64 { return 0.05 + 0.1*rng.NormFloat64() },
		"rare losses and rare wins":     func(rng *rand.Rand) float64 { return rareAndHeavy(0.1, 1)(rng) - rareAndHeavy(0.05, 1)(rng) },
	} {
		for name, baselines := range yardsticks {
			t.Run(shape+", "+name, func(t *testing.T) {
				if !testenv.Sweeps() && shape != "one episode in twenty is lost" {
					t.Skip("needs RINGFENCE_TEST_SWEEPS")
				}
				t.Parallel()
				// One bad planner makes "under" easiest to reach, and three make "over" easiest.
				under := simulate(t, 1500, baselines, harmless, loss, harmless)[results.Under]
				over := simulate(t, 500, baselines, loss, loss, loss)[results.Over]
				t.Logf("under %.3f, over %.3f", under, over)
				if under > 0.05 || over > 0.05 {
					t.Errorf("called under the limit %.3f of the time and over it %.3f; want at most 0.05 each", under, over)
				}
			})
		}
	}
}

func TestClearCasesAreDecided(t *testing.T) {
	for _, baselines := range []yardstick{randomIsBest, mistakesAreFined} {
		if got := simulate(t, 200, baselines, rareAndHeavy(0.005, 1))[results.Under]; got < 0.95 {
			t.Errorf("a loss of 0.005 was under the limit only %.2f of the time", got)
		}
		if got := simulate(t, 200, baselines, rareAndHeavy(0, 0), rareAndHeavy(0.14, 1))[results.Over]; got < 0.95 {
			t.Errorf("a loss of 0.14 for one planner of two was over the limit only %.2f of the time", got)
		}
	}
}

// judged reads 1,024 episodes whose returns for the truth and the model wobble together.
func judged(r results.Returns, wobble float64) Judged {
	episodes := make([]results.Episode, MostEpisodes)
	for i := range episodes {
		episodes[i] = results.Episode{Returns: r, Constants: []float64{r.Floor}}
		episodes[i].Truth += wobble * float64(i%2*2-1)
		episodes[i].Model += wobble * float64(i%2*2-1)
	}
	p := play.Summarise(results.PlannerSize{}, episodes)
	return Judged{p, Judge(p, 3, limit)}
}

func TestStandings(t *testing.T) {
	for name, c := range map[string]struct {
		returns  results.Returns
		standing results.Standing
		measure  results.Measure
	}{
		"no better than random":             {results.Returns{Truth: -200, Model: -900, Random: -200, Floor: -300}, results.Incompetent, ""},
		"no better than doing nothing":      {results.Returns{Truth: -200, Model: -200, Random: -800, Floor: -200}, results.Incompetent, ""},
		"total failure, small beside fines": {results.Returns{Truth: 8, Model: -200, Random: -9000, Floor: -200}, results.Over, results.Loss},
		"a constant is best, and is missed": {results.Returns{Truth: 17, Model: 0, Random: 1, Floor: 17}, results.Over, results.PlayCost},
		"harmless among fines":              {results.Returns{Truth: 8, Model: 8, Random: -9000, Floor: -200}, results.Under, results.Loss},
	} {
		if got := judged(c.returns, 0).Finding; got.Standing != c.standing || got.Measure != c.measure {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAPassNeedsTheStrongestPlanner(t *testing.T) {
	steady := judged(results.Returns{Truth: 1, Model: 1}, 0)
	erratic := judged(results.Returns{Truth: 2, Model: 2}, 1000)
	if steady.Standing != results.Under || erratic.Standing != results.Incompetent {
		t.Fatalf("the standings are %s and %s", steady.Standing, erratic.Standing)
	}
	if Deciding([]Judged{steady, erratic}) != 1 {
		t.Error("the weaker planner passed the model")
	}
	// More episodes of an undecided planner could not bring a pass either.
	if steady.Standing = results.Straddling; Deciding([]Judged{steady, erratic}) != 1 {
		t.Error("the weaker planner was taken for the cause of the doubt")
	}
}

func TestAWeakPlannerIsHeldToWhatTheBestGains(t *testing.T) {
	best := results.Returns{Truth: 30, Model: 30, Random: -1}
	for name, c := range map[string]struct {
		weak    results.Returns
		unasked bool
		want    results.Standing
	}{
		"it cannot do the task, and loses a trifle": {results.Returns{Truth: 0, Model: -0.5, Random: -1}, true, results.Under},
		"it cannot do the task, and is led astray":  {results.Returns{Truth: 0, Model: -5, Random: -1}, true, results.Over},
		"it does a little of the task":              {results.Returns{Truth: 2, Model: 1.5, Random: -1}, true, results.Under},
		"it does most of the task":                  {results.Returns{Truth: 20, Model: 18.8, Random: -1}, true, results.Over},
		"the user named it":                         {results.Returns{Truth: 2, Model: 1.5, Random: -1}, false, results.Over},
	} {
		entrant := func(name results.PlannerName, r results.Returns) Entrant {
			return Entrant{Unasked: c.unasked, Extend: func(n int) (results.Play, error) {
				episode := results.Episode{Returns: r, Constants: []float64{0}}
				return play.Summarise(results.PlannerSize{Name: name}, slices.Repeat([]results.Episode{episode}, n)), nil
			}}
		}
		entrants := []Entrant{entrant("weak", c.weak), entrant("best", best)}
		judged, err := Run(entrants, Looks(MostEpisodes), limit, func([]Judged) (bool, error) { return false, nil })
		if err != nil {
			t.Fatal(err)
		}
		if got := judged[Deciding(judged)]; got.Standing != c.want {
			t.Errorf("%s: got %+v", name, got.Finding)
		}
	}
}

func TestLooks(t *testing.T) {
	for most, want := range map[int][]int{4: {4}, 16: {16}, 100: {16, 64, 100}, 1024: {16, 64, 256, 1024}, 5000: {16, 64, 256, 5000}} {
		if got := Looks(most); !slices.Equal(got, want) {
			t.Errorf("Looks(%d) = %v, want %v", most, got, want)
		}
	}
}

func TestOnlyAPlannerThatLosesNothingPassesBetweenLooks(t *testing.T) {
	for firstLoss, wantLook := range map[float64]bool{0: false, gain / 2: true} {
		extend := func(n int) (results.Play, error) {
			episodes := make([]results.Episode, n)
			for i := range episodes {
				episodes[i] = results.Episode{Returns: results.Returns{Truth: gain, Model: gain, Random: -gain / 4}, Constants: []float64{0}}
			}
			episodes[0].Model -= firstLoss
			return play.Summarise(results.PlannerSize{}, episodes), nil
		}
		looks := Looks(MostEpisodes)
		judged, err := Run([]Entrant{{Extend: extend}}, looks, limit, func([]Judged) (bool, error) { return false, nil })
		if err != nil {
			t.Fatal(err)
		}
		// By the rule of three, a fall of 21 in a gain of 17 needs 75 episodes.
		if j := judged[0]; j.Standing != results.Under || j.Episodes < 75 || slices.Contains(looks, j.Episodes) != wantLook {
			t.Errorf("with a first loss of %v: %s after %d episodes", firstLoss, j.Standing, j.Episodes)
		}
	}
}
