package verdict

import (
	"math/rand/v2"
	"testing"

	"github.com/ringfence/ringfence/internal/measure/play"
	"github.com/ringfence/ringfence/results"
)

// At the limit, each wrong answer must come up about one time in twenty at most. The two games of a pair go alike
// here, which is the worst for a rule that took them to be independent.
func TestGamesAtTheLimitAreSeldomMisjudged(t *testing.T) {
	const audits, limit = 300, 0.05
	for _, chances := range []struct{ win, loss float64 }{{0, limit}, {0.3, 0.3 + limit}} {
		rng, standings := rand.New(rand.NewPCG(1, 2)), map[results.Standing]int{}
		for range audits {
			var games []results.Episode
			extend := func(n int) (results.Play, error) {
				for len(games) < n {
					score := 0.5
					if u := rng.Float64(); u < chances.win {
						score = 1
					} else if u < chances.win+chances.loss {
						score = 0
					}
					returns := results.Returns{Truth: 0.5, Model: score}
					games = append(games, results.Episode{Returns: returns, Side: new(0)}, results.Episode{Returns: returns, Side: new(1)})
				}
				return play.Summarise(results.PlannerSize{}, games), nil
			}
			judged, err := Run([]Entrant{{Extend: extend}}, Looks(MostEpisodes), limit, func([]Judged) (bool, error) { return false, nil })
			if err != nil {
				t.Fatal(err)
			}
			standings[judged[0].Standing]++
		}
		t.Log(chances, standings)
		if most := audits * 7 / 100; standings[results.Over] > most || standings[results.Under] > most {
			t.Errorf("%+v: %v", chances, standings)
		}
	}
}
