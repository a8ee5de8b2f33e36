package gate

import (
	"cmp"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/engine/lanes"
	"github.com/ringfence/ringfence/internal/ir/chance"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/sim"
)

// given holds the reward and the ending that a compiled model gives for the real next state, where
// they follow from that. It shows errors in them that are far smaller than the state's noise.
type given struct {
	hidden, draws int // how many inputs
	reward, done  givenResult
}

type givenResult struct {
	f      *lanes.Func // nil if the result does not follow
	values []float64
}

func newGiven(p *graph.Program) given {
	of := func(result *graph.Node) (r givenResult) {
		if n := chance.Given(p, result); n != nil {
			r.f = lanes.Machine{}.Func(n)
		}
		return r
	}
	return given{len(p.Hidden), len(p.Draws), of(p.Reward), of(p.Done)}
}

func (g *given) evaluate(want *sim.Batch) {
	for _, r := range []*givenResult{&g.reward, &g.done} {
		if r.f != nil {
			unread := slices.Repeat(want.Next[:1], g.draws)
			r.values = slices.Grow(r.values[:0], want.N)[:want.N]
			r.f.Eval(want.N, [][]float64{r.values}, slices.Concat(want.State, want.Action, want.Hidden[:g.hidden], unread, want.Next))
		}
	}
}

// contradictsGiven reports whether a lane's reward or ending is not the one for its next state.
func (c *Checker) contradictsGiven(lane int) bool {
	reward, done := &c.noise.given.reward, &c.noise.given.done
	if done.f != nil && (done.values[lane] != 0) != c.want.Done[lane] {
		return true
	}
	return reward.f != nil && !c.IgnoreReward && !c.slack().Accepts(len(c.want.Next), c.want.Reward[lane], reward.values[lane])
}

// blame finds the part of a wrong lane that chance does not explain: the state, or else the reward, or
// else the ending. The model's answer becomes one in which the parts before that are the world's, since
// the answer that it happened to draw differs in those too.
func (c *Checker) blame(lane int, drawn cloud) {
	n, size := c.noise, len(c.want.Next)
	actual := c.actual(lane)
	isWrong := func(columns int) bool {
		if n.bounds != nil {
			return c.isImpossible(lane, actual, columns)
		}
		return drawn.isStrangerIn(c.slack(), actual, columns)
	}
	if len(drawn) == 0 {
		return
	}
	if isWrong(size) {
		n.isNoise[lane] = drawn.spans(c.slack(), actual[:size])
		return
	}
	c.Got.Next.SetRow(lane, actual[:size])
	c.Got.Reward[lane], c.Got.Done[lane] = c.want.Reward[lane], !c.want.Done[lane]
	if c.IgnoreReward || !isWrong(size+1) {
		return
	}
	c.Got.Reward[lane], c.Got.Done[lane] = drawn.nearest(actual[:size])[size], c.want.Done[lane]
	if r := &n.given.reward; r.f != nil && !math.IsNaN(r.values[lane]-r.values[lane]) {
		c.Got.Reward[lane] = r.values[lane]
	}
	if done := &n.given.done; done.f != nil {
		c.Got.Done[lane] = done.values[lane] != 0
	}
}

// spans marks the components of a state that are among a cloud's usual ones. It returns nil if all are.
func (c cloud) spans(t sim.Tolerance, state []float64) []bool {
	spanned, s := make([]bool, len(state)), new(survey).take(c, t)
	for j, v := range state {
		isSame := func(o outcome) bool { return t.Accepts(j, v, o[j]) }
		spanned[j] = slices.ContainsFunc(c, isSame) || !s.isFew && !s.isOutside(j, v)
	}
	if !slices.Contains(spanned, false) {
		return nil
	}
	return spanned
}

// nearest returns the outcome whose state is nearest to this one.
func (c cloud) nearest(state []float64) outcome {
	return slices.MinFunc(c, func(a, b outcome) int {
		return cmp.Compare(linear.SquaredDistance(state, a), linear.SquaredDistance(state, b))
	})
}
