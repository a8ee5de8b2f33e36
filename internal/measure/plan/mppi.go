package plan

import (
	"context"
	"math"
	"sync"

	"github.com/ringfence/ringfence/results"

	"github.com/ringfence/ringfence/internal/engine/lanes"
	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

// Noise drawn afresh at every step averages out, and then MPPI does not beat random play on the
// ring. So the noise is held for a block, and the temperature follows the scores' own scale.
const (
	mppiDeviation   = 0.5
	mppiTemperature = 0.1 // times the spread of the scores
)

// mppi is model-predictive path integral control: it moves the previous plan to the mean of
// noisy copies, weighted by their scores.
type mppi struct {
	field
	axes                      []axis
	noise, exponents, weights []float64
	played                    float64 // the share of a block that passes between decisions
}

func newMPPI(spec sim.Spec, c results.PlannerSize) Method {
	size := spec.Action.Size()
	return &mppi{
		field: newField(c.Candidates, c.Blocks, c.Hold, size), axes: axes(spec),
		noise: make([]float64, c.Candidates*c.Blocks*size), exponents: make([]float64, c.Candidates), weights: make([]float64, c.Candidates),
		played: min(1, float64(c.Commit)/float64(c.Hold)),
	}
}

func (m *mppi) NewPlan() *sim.Plans {
	plan := m.newPlan()
	for k, column := range plan.Action {
		column[0] = m.axes[k%len(m.axes)].action(0)
	}
	return plan
}

func (m *mppi) Draw(stream *random.Stream) { stream.Normals(m.noise) }

func (m *mppi) Choose(ctx context.Context, judge Judge, from sim.State, plan *sim.Plans) error {
	size := len(m.axes)
	for k, column := range m.Action {
		a, action := &m.axes[k%size], plan.Action[k][0]
		if k+size < len(m.Action) { // time has moved on, a little way into the next block
			action += float64(m.played * (plan.Action[k+size][0] - action))
		}
		scatter(column, m.noise[k:], len(m.Action), a.unit(action), mppiDeviation, a)
	}
	if err := m.mark(ctx, judge, from); err != nil {
		return err
	}
	total := m.weigh()
	for k := 0; total > 0 && k < len(m.Action); k++ {
		a, sum := &m.axes[k%size], 0.0
		for i, action := range m.Action[k] {
			sum += float64(m.weights[i] * a.unit(action))
		}
		plan.Action[k][0] = a.action(sum / total)
	}
	return nil
}

var exp = sync.OnceValue(func() *lanes.Func {
	var b graph.Builder
	return lanes.New(b.Apply(graph.Exp, b.Input(0)))
})

// weigh sets the weights, and returns their sum: 0 when every candidate crashed.
func (m *mppi) weigh() (total float64) {
	top := m.Score[m.best()]
	bottom := top
	for _, score := range m.Score {
		if score < bottom {
			bottom = score
		}
	}
	for i, score := range m.Score {
		switch {
		case math.IsNaN(score):
			m.exponents[i] = math.Inf(-1)
		case score == top:
			m.exponents[i] = 0
		default: // halved, so that no difference overflows
			m.exponents[i] = -sim.Range{Low: score, High: top}.Radius() / sim.Range{Low: bottom, High: top}.Radius() / mppiTemperature
		}
	}
	exp().Eval(m.N, [][]float64{m.weights}, [][]float64{m.exponents})
	for _, weight := range m.weights {
		total += weight
	}
	return total
}
