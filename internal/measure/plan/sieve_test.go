package plan

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ringfence/ringfence/sim"
)

// A listed model has a score and a bound for each candidate, whose action is its number.
type listed struct {
	sim.Model
	scores, bounds []float64
	scored         int
}

func (l *listed) Traits() sim.Traits { return sim.Traits{Bounder: l} }

func (l *listed) Bound(_ context.Context, _ sim.State, _ *sim.Plans, bounds []float64) (bool, error) {
	copy(bounds, l.bounds)
	return true, nil
}

func (l *listed) Score(_ context.Context, _ sim.State, p *sim.Plans, scores []float64) error {
	for i, number := range p.Action[0] {
		scores[i] = l.scores[int(number)]
	}
	l.scored += p.N
	return nil
}

func TestASieveKeepsTheChoiceAndTheCrashes(t *testing.T) {
	const n, decisions = 60, 2000
	r, model := rand.New(rand.NewPCG(1, 2)), &listed{scores: make([]float64, n), bounds: make([]float64, n)}
	sieved := newField(n, 1, 1, 1)
	sieved.sieve = new(sieve)
	for decision := range decisions {
		for i := range n {
			sieved.Action[0][i] = float64(i)
			model.scores[i] = float64(r.IntN(40) - 30) // whole, so that there are ties
			model.bounds[i] = model.scores[i] + float64(r.IntN(3))
			if r.IntN(30) == 0 || decision%100 == 0 {
				model.bounds[i] = math.NaN()
				model.scores[i] = []float64{model.scores[i], math.NaN()}[r.IntN(2)]
			}
		}
		if err := sieved.mark(t.Context(), Trusting(model), sim.State{}); err != nil {
			t.Fatal(err)
		}
		whole := field{sieved.Plans, Marks{Score: model.scores, Tiebreak: make([]float64, n)}}
		if got, want := sieved.best(), whole.best(); got != want {
			t.Fatalf("decision %d chose %d, not %d", decision, got, want)
		}
		for i, score := range model.scores {
			if math.IsNaN(score) != math.IsNaN(sieved.Score[i]) {
				t.Fatalf("decision %d marked candidate %d as %v, not %v", decision, i, sieved.Score[i], score)
			}
		}
	}
	if model.scored > n*decisions/4 {
		t.Errorf("%d candidates of %d were scored", model.scored, n*decisions)
	}
}
