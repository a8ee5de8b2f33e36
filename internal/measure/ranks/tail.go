package ranks

import (
	"cmp"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/literal"
	"github.com/ringfence/ringfence/results"
)

// A tail keeps the steps with the highest values of one input, or the lowest. A wall that few rollouts
// meet is likely to lie there, and an even sample would keep too little of it.
type tail struct {
	input int
	sign  float64
	steps []*step // the most extreme first
}

const (
	tailSteps, maxTailed = 512, 16
	// A tail is tested up to each number of three digits, of which there are fewer than tailEdges from 1e-30 to 1e30.
	tailDigits, tailEdges = 3, 1 << 17
)

func newTails(inputs int) (tails []tail) {
	for input := range min(inputs, maxTailed) {
		tails = append(tails, tail{input: input, sign: 1}, tail{input: input, sign: -1})
	}
	return tails
}

func (t tail) height(inputs []float64) float64 { return t.sign * inputs[t.input] }

// floor returns the height that a step must exceed to be kept.
func (t tail) floor() float64 {
	if len(t.steps) < tailSteps {
		return math.Inf(-1)
	}
	return t.height(t.steps[tailSteps-1].inputs)
}

func (t *tail) add(s *step) {
	if t.height(s.inputs) <= t.floor() {
		return
	}
	i, _ := slices.BinarySearchFunc(t.steps, s, func(a, b *step) int {
		return cmp.Or(cmp.Compare(t.height(b.inputs), t.height(a.inputs)), inOrder(a, b))
	})
	t.steps = slices.Insert(t.steps, i, s)
	t.steps = t.steps[:min(len(t.steps), tailSteps)]
}

// A cut is the steps of a tail whose input, when it is rounded, is at an edge or beyond.
type cut struct {
	steps int
	bound results.Bound
}

// cuts leaves out the last edge, since some of its steps may not have been kept.
func (t *tail) cuts() (cuts []cut) {
	var last float64
	for i, s := range t.steps {
		edge := literal.Digits(s.inputs[t.input], tailDigits)
		if i > 0 && edge != last {
			c := cut{i, results.Bound{Input: t.input, Low: new(last)}}
			if t.sign < 0 {
				c.bound.Low, c.bound.High = nil, c.bound.Low
			}
			cuts = append(cuts, c)
		}
		last = edge
	}
	return cuts
}
