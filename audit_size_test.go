package ringfence_test

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/sim"
)

// A plane is dynamics of two state components and one action, with a nominal cost.
type plane struct {
	step func(x, y, action float64) (x2, y2, reward float64)
	cost time.Duration
}

func (p plane) StepCost() time.Duration { return p.cost }

func (p plane) Step(_ context.Context, b *sim.Batch) error {
	for i := range b.N {
		b.Next[0][i], b.Next[1][i], b.Reward[i] = p.step(b.State[0][i], b.State[1][i], b.Action[0][i])
		b.Done[i], b.Fault[i] = false, nil
	}
	return nil
}

func TestFewStatesAreListedEvenInASlowWorld(t *testing.T) {
	walk := func(x, y, action float64) (x2, y2, reward float64) {
		move := [][2]float64{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}[int(action)]
		x2, y2 = min(max(x+move[0], 0), 39), min(max(y+move[1], 0), 39)
		if x2 == 31 && y2 == 17 {
			reward = 1
		}
		return x2, y2, reward
	}
	whole := func(n int) sim.Layout { return sim.Layout{Kinds: []sim.Kind{sim.Integer, sim.Integer}[:n]} }
	w := must(ringfence.NewWorld("grid", plane{walk, 1500 * time.Microsecond}, sim.Spec{
		Signature: sim.Signature{State: whole(2), Action: whole(1)},
		Horizon:   80, Actions: []sim.Range{{High: 3}}, Start: []sim.Start{{Fixed: true}, {Fixed: true}},
	}))(t)
	m := ringfence.NewModel("fast", plane{walk, sim.LeastStepCost})
	r := must(ringfence.Audit(t.Context(), w, m, ringfence.AuditOptions{Episodes: 2}))(t)
	if search := r.Planners[0]; !search.Optimal || search.Returns.Model == 0 {
		t.Errorf("%s returns %+v", search.Size, search.Returns)
	}
}

func TestAnErraticBeamIsWidened(t *testing.T) {
	cart := func(drift float64) plane {
		return plane{cost: sim.LeastStepCost, step: func(x, v, push float64) (x2, v2, reward float64) {
			x2, v2, reward = x+0.2*v+drift*push, v+0.2*push, -0.05*push*push
			if math.Abs(x2-6) < 0.3 && math.Abs(v2) < 0.3 {
				reward++
			}
			return x2, v2, reward
		}}
	}
	spec := sim.Spec{Horizon: 40, Actions: []sim.Range{{Low: -1, High: 1}}, Start: []sim.Start{{Fixed: true}, {Fixed: true}}}
	w := must(ringfence.NewWorld("cart", cart(0.005), spec))(t)
	o := ringfence.AuditOptions{Planners: []string{"search"}, Rollouts: 10, Episodes: 16}
	if r := must(ringfence.Audit(t.Context(), w, ringfence.NewModel("model", cart(0)), o))(t); r.Play.Size.Candidates <= 100 {
		t.Errorf("%s: %s", r.Play.Size, r.Summary)
	}
}

// A batchedPlane scores in batches.
type batchedPlane struct{ plane }

func (n batchedPlane) Traits() sim.Traits { return sim.Traits{StepCost: n.cost, Batcher: n} }

func (n batchedPlane) ScoreAll(ctx context.Context, questions []sim.Scoring) error {
	for _, q := range questions {
		if err := sim.Score(ctx, n.plane, q.From, q.Plans, q.Scores); err != nil {
			return err
		}
	}
	return nil
}

func TestASamplerTooSlowFor256EpisodesStillLeavesTimeForMany(t *testing.T) {
	slide := func(x, y, push float64) (x2, y2, reward float64) { return x + 0.1*push, y, -math.Abs(x - 3) }
	spec := sim.Spec{Horizon: 200, Actions: []sim.Range{{Low: -1, High: 1}}, Start: []sim.Start{{Fixed: true}, {Fixed: true}}}
	w := must(ringfence.NewWorld("slide", plane{slide, sim.LeastStepCost}, spec))(t)
	m := ringfence.NewModel("network", batchedPlane{plane{slide, 4 * time.Microsecond}})
	o := ringfence.AuditOptions{Planners: []string{"shooting"}, Rollouts: 10, Budget: 1000, Episodes: 2}
	if size := must(ringfence.Audit(t.Context(), w, m, o))(t).Play.Size; size.Commit != 5 || size.Candidates > 70 {
		t.Errorf("it plays %s", size)
	}
}
