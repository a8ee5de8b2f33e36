// Package ranks tests whether real outcomes could have come from a model that draws at random.
//
// Each real outcome is ranked in a pool with several of the model's from the same state and action.
// If the model is right, any member of the pool is as likely as any other to be the real one. So a
// score of the real one's rank, less the pool's mean score, has mean 0 and a known variance, whatever
// the distribution and whatever went before. Ties share their mean rank, which averages over all the
// ways to break them at random.
//
// The scores are those of Neyman's smooth test, and products of two ranks. Their sums are martingales,
// and are held to Freedman's inequality, which needs no large sample. See [Test.Differences].
package ranks

import (
	"math"
	"slices"
	"sync"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// PoolSize is the most outcomes in a pool, the real one included.
const PoolSize = 16

// A Test gathers pools, and keeps an even sample of them whatever the order of their arrival. Its
// zero value is empty. It is safe for concurrent use.
type Test struct {
	// BeyondFailures leaves out the differences that the steps which failed alone can account for.
	BeyondFailures bool

	mu    sync.Mutex
	steps []*step
	level int // one step in 2^level is kept
	tails []tail
}

// Limits on what a test keeps.
const maxSteps, maxColumns = 1 << 16, 1 << 19

// A Place says where a transition was met.
type Place struct{ Episode, Step, Line int }

func (p Place) isKept(level int) bool {
	return sim.NoiseOf(uint64(p.Episode)).Fork(p.Step).Bits(0)&(1<<level-1) == 0
}

type step struct {
	Place
	inputs  []float64 // the state and the action
	failed  bool
	columns []column
	labels  []label // of the members, or nil
}

// A column is one number of the outcomes in a pool.
type column struct {
	ranking
	real, example  float64
	mean, variance float64 // of the model's
}

// A ranking is all that a score reads of a column. Its ranks count from 0 in halves.
type ranking struct {
	ranks          [PoolSize]uint8 // the real one's is the first
	low, high      uint8           // the real one's, when it is moved within the tolerance
	size, distinct uint8           // members of the pool, and values among them
}

// A Filter tells the steps that a test is sure to drop. It saves work, and changes no result.
type Filter struct {
	level  int
	floors []float64 // by tail
}

// Filter returns the one that holds from now on.
func (t *Test) Filter() Filter {
	t.mu.Lock()
	defer t.mu.Unlock()
	return Filter{t.level, lists.Map(t.tails, tail.floor)}
}

// Wants reports whether [Test.Add] might keep a step.
func (f Filter) Wants(at Place, inputs []float64) bool {
	for j, v := range inputs[:len(f.floors)/2] {
		if v > f.floors[2*j] || -v > f.floors[2*j+1] {
			return true
		}
	}
	return at.isKept(f.level)
}

// Add takes a pool of outcomes, the real one first. Each is the next state, the reward, and 1 or 0 for
// the termination. The step has failed if the real one is wrong by itself.
func (t *Test) Add(at Place, inputs []float64, pool [][]float64, failed bool, tolerance sim.Tolerance) {
	s := &step{Place: at, inputs: inputs, failed: failed, columns: make([]column, len(pool[0]))}
	s.labels = labels(inputs, pool, tolerance)
	var values [PoolSize]float64
	for j := range s.columns {
		for i, outcome := range pool {
			values[i] = outcome[j]
		}
		if j == len(s.columns)-1 {
			tolerance = sim.Tolerance{}
		}
		abs, rel := tolerance.At(j)
		s.columns[j].rank(values[:len(pool)], abs+float64(rel*math.Abs(values[0])))
	}
	if !slices.ContainsFunc(s.columns, func(c column) bool { return c.distinct > 1 }) {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.tails == nil {
		t.tails = newTails(len(inputs))
	}
	for k := range t.tails {
		t.tails[k].add(s)
	}
	if at.isKept(t.level) {
		t.steps = append(t.steps, s)
	}
	for len(t.steps) > min(maxSteps, maxColumns/len(s.columns)) {
		t.level++
		t.steps = slices.DeleteFunc(t.steps, func(s *step) bool { return !s.isKept(t.level) })
	}
}

// rank ranks the values, of which the first is real. That one ties with a repeated value that it is
// near. Among other near values, it may take any place.
func (c *column) rank(values []float64, tolerance float64) {
	c.real, c.example, c.size = values[0], values[1], uint8(len(values))
	if !slices.ContainsFunc(values, func(v float64) bool { return v != c.real }) {
		c.mean, c.distinct = c.real, 1
		return
	}
	c.mean, c.variance = moments(values[1:])
	var below, near uint8
	nearest, alike := c.real, true
	for _, v := range values[1:] {
		if math.Abs(v-c.real) <= tolerance {
			alike = alike && (near == 0 || v == nearest)
			nearest, near = v, near+1
		} else if v < c.real {
			below++
		}
	}
	c.low, c.high = 2*below, 2*(below+near)
	if alike && (near > 1 || nearest == c.real) {
		values[0], c.low, c.high = nearest, 2*below+near, 2*below+near
	}
	var tied [PoolSize]uint8 // how many values have so many below them
	for i, v := range values {
		var less uint8
		for _, other := range values {
			less += one(other < v)
		}
		c.ranks[i] = less
		c.distinct += one(tied[less] == 0)
		tied[less]++
	}
	for i, less := range c.ranks[:len(values)] {
		c.ranks[i] = 2*less + tied[less] - 1
	}
}

func one(holds bool) uint8 { return lists.Bit[uint8](holds) }

func moments(values []float64) (mean, variance float64) {
	for _, v := range values {
		mean += v - values[0]
	}
	mean = values[0] + mean/float64(len(values))
	for _, v := range values {
		variance += float64((v - mean) * (v - mean))
	}
	return mean, variance / float64(max(1, len(values)-1))
}

// isExcused reports whether a step is to show nothing.
func (t *Test) isExcused(s *step) bool { return s.failed && t.BeyondFailures }

// Len returns how many steps are kept.
func (t *Test) Len() int { return len(t.steps) }

// describe returns a step as a case, with one of the model's outcomes.
func (s *step) describe(signature sim.Signature) results.Case {
	size := len(s.columns) - 2
	outcome := func(of func(column) float64) results.Outcome {
		row := lists.Map(s.columns, of)
		return results.Outcome{Next: row[:size], Reward: row[size], Done: row[size+1] != 0}
	}
	return results.Case{
		Episode: s.Episode, Step: s.Step, Line: s.Line, Kind: results.WrongOdds, Signature: signature,
		State: s.inputs[:size], Action: s.inputs[size:],
		Expected: outcome(func(c column) float64 { return c.real }),
		Got:      new(outcome(func(c column) float64 { return c.example })),
	}
}
