package ranks

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/literal"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// In a finite world the outcome that is too likely may rank low in one state and high in the next, and
// sums of ranks cancel. But states repeat there. So a further score is learnt as the steps go by: how
// much more often than the model says an outcome has so far followed its state and action. It depends
// only on earlier steps, so its sum is a martingale like the others.

// A label names an outcome together with its inputs.
type label uint64

// labels returns those of a pool's members, or nil unless the inputs are whole numbers. Members that
// agree share the label of one of the model's.
func labels(inputs []float64, pool [][]float64, tolerance sim.Tolerance) []label {
	if slices.ContainsFunc(inputs, func(v float64) bool { return v != math.Trunc(v) }) {
		return nil
	}
	names := make([]label, len(pool))
	for i, member := range pool {
		if k := slices.IndexFunc(pool[1:], func(other []float64) bool { return Agrees(tolerance, member, other) }); k >= 0 {
			member = pool[1+k]
		}
		var hash sim.Noise
		for _, numbers := range [][]float64{inputs, member} {
			for _, v := range numbers {
				hash = (hash ^ sim.Noise(math.Float64bits(v+0))).Fork(0)
			}
		}
		names[i] = label(hash)
	}
	return names
}

// Agrees reports whether the outcome got counts as want.
func Agrees(t sim.Tolerance, want, got []float64) bool {
	last := len(want) - 1
	for j := range last {
		if !t.Accepts(j, want[j], got[j]) {
			return false
		}
	}
	return want[last] == got[last]
}

// A history counts how often a label was the real one, and how often it would have been by chance.
type history struct{ observed, expected float64 }

// weight is the relative excess, shrunk while the counts are small.
func (h history) weight() float64 {
	const prior, gain = 40, 4
	return min(max(gain*(h.observed-h.expected)/(h.expected+prior), -1), 1)
}

func (h history) surprise() float64 { return (h.observed - h.expected) / math.Sqrt(h.expected+1) }

// share returns the part of a pool that has a label. An outcome that is alone there counts for nothing,
// since the real one's label could then differ from the model's by rounding.
func share(pool []label, l label) float64 {
	if count := count(pool, l); count > 1 {
		return float64(count) / float64(len(pool))
	}
	return 0
}

func count(pool []label, l label) int {
	return lists.Count(pool, func(other label) bool { return other == l })
}

// learn returns the sum of the learnt score, and the history of each label.
func (t *Test) learn() (total sum, histories map[label]history) {
	histories = map[label]history{}
	for _, s := range t.steps {
		if s.labels == nil {
			continue
		}
		var actual, mean, squares float64
		for i, l := range s.labels {
			part := share(s.labels, l)
			if part == 0 || slices.Index(s.labels, l) < i {
				continue
			}
			h := histories[l]
			w := h.weight()
			if i == 0 {
				actual, h.observed = w, h.observed+1
			}
			mean, squares = mean+float64(part*w), squares+float64(part*w*w)
			histories[l] = history{h.observed, h.expected + part}
		}
		term := sum{actual - mean, actual - mean, max(0, squares-float64(mean*mean))}
		if t.isExcused(s) {
			term.excuse()
		}
		total.add(term)
	}
	return total, histories
}

// wrongOdds describes the outcome that came too often by the most.
func (t *Test) wrongOdds(histories map[label]history, signature sim.Signature) results.Difference {
	var worst *step
	for _, s := range t.steps {
		if s.labels != nil && (worst == nil || histories[s.labels[0]].surprise() > histories[worst.labels[0]].surprise()) {
			worst = s
		}
	}
	var steps, world, model float64
	for _, s := range t.steps {
		if slices.Equal(s.inputs, worst.inputs) {
			steps++
			world += float64(count(s.labels[:1], worst.labels[0]))
			model += float64(count(s.labels[1:], worst.labels[0])) / float64(len(s.labels)-1)
		}
	}
	example := worst.describe(signature)
	world, model = literal.Digits(world/steps, 2), literal.Digits(model/steps, 2)
	example.Odds = &results.Odds{Outcome: example.Expected, World: world, Model: model}
	return results.Difference{
		Aspect: results.AspectOdds, Columns: []int{}, Region: []results.Bound{}, Steps: len(t.steps), Example: example,
	}
}
