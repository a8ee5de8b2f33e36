package gate

import (
	"slices"
	"sync"

	"github.com/ringfence/ringfence/internal/base/maths"
	"github.com/ringfence/ringfence/internal/measure/ranks"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// FalseAlarm bounds the chance that a gate fails a model with the world's distribution. What the ranks
// and the strangers leave of it is far more than the normal draws beyond [chance.NormalReach] need.
const FalseAlarm, ranksShare, strangersShare = 0.01, 0.006, 0.003

// A study is the part of a gate that compares distributions. It is nil for a model that draws nothing,
// and is safe for concurrent use.
type study struct {
	spec     sim.Spec
	sampled  bool
	listings *listings
	ranks    ranks.Test

	mu sync.Mutex
	// Lanes by how many of their real outcome and their controls were left as strangers: those in which
	// the real one was not among them, and those in which it was.
	strangers [controls + 2][2]int
	listed    int
	all, odd  cloud // the corners of the box of listed inputs, and of those with the wrong odds
	oddSteps  int
	firstOdd  *results.Case
}

// newStudy returns a study, and a maker of the checkers that feed it. The world may be nil.
func newStudy(spec sim.Spec, world, model sim.Model, tolerance sim.Tolerance) (*study, func() *Checker) {
	var s *study
	if c := NewChecker(spec, model, tolerance).ListAgainst(world); c.noise != nil {
		s = &study{spec: spec, sampled: IsSampled(model), listings: c.noise.listings}
	}
	return s, func() *Checker {
		c := NewChecker(spec, model, tolerance)
		if s != nil {
			c.noise.study, c.noise.listings = s, s.listings
		}
		return c
	}
}

// locate says where the lanes of the next Check were met.
func (c *Checker) locate(place func(lane int) Place) {
	if c.noise != nil {
		c.noise.place = place
	}
}

// rank offers a lane's pool to the study.
func (c *Checker) rank(lane int, actual outcome, drawn cloud) {
	n := c.noise
	n.point = c.appendPoint(n.point[:0], lane)
	if at := n.place(lane); n.study.ranks.Wants(at, n.point) {
		if pool := n.log.comparable(append(cloud{actual}, drawn...)); len(pool) > 1 {
			n.study.ranks.Add(at, slices.Clone(n.point), pool, c.slack())
		}
	}
}

// appendPoint appends a lane's state and action.
func (c *Checker) appendPoint(point []float64, lane int) []float64 {
	for _, columns := range [...]sim.Columns{c.want.State, c.want.Action} {
		for _, column := range columns {
			point = append(point, column[lane])
		}
	}
	return point
}

func (s *study) addListed(c *Checker, lane int) {
	if s == nil {
		return
	}
	inputs := c.appendPoint(nil, lane)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listed, s.all = s.listed+1, widen(s.all, inputs)
	if c.oddsOf(lane) == nil {
		return
	}
	s.oddSteps, s.odd = s.oddSteps+1, widen(s.odd, inputs)
	if at := c.noise.place(lane); s.firstOdd == nil || inOrder(results.Case{Episode: at.Episode, Step: at.Step}, *s.firstOdd) < 0 {
		s.firstOdd = new(c.Case(lane))
		s.firstOdd.Episode, s.firstOdd.Step = at.Episode, at.Step
	}
}

// widen returns the two corners of a box that also holds a point.
func widen(box cloud, point []float64) cloud {
	if box == nil {
		return cloud{slices.Clone(point), slices.Clone(point)}
	}
	for j, v := range point {
		box[0][j], box[1][j] = min(box[0][j], v), max(box[1][j], v)
	}
	return box
}

// addStrangers takes the suspects that were left, in the order of their lanes.
func (s *study) addStrangers(left []suspect) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(left) > 0 {
		count, actual := 0, 0
		for ; count < len(left) && left[count].lane == left[0].lane; count++ {
			if left[count].isReal {
				actual = 1
			}
		}
		s.strangers[count][actual]++
		left = left[count:]
	}
}

// hasStrangers reports whether real outcomes were left unexplained far more often than the controls.
// For a right model they are interchangeable, so a bet on the real ones is fair, and by Markov's
// inequality it rarely gains much. One bet is bold and one cautious.
func (s *study) hasStrangers() bool {
	stakes := []float64{16, 0.5}
	return slices.ContainsFunc(stakes, func(stake float64) bool {
		var gain float64
		for count, lanes := range s.strangers {
			price := maths.Log1p(stake * float64(count) / (controls + 1))
			gain += float64(float64(lanes[1])*maths.Log1p(stake)) - float64(float64(lanes[0]+lanes[1])*price)
		}
		return gain > maths.Log(float64(len(stakes))/strangersShare)
	})
}

// conclude completes the result of a gate.
func (s *study) conclude(r results.Gate, keep int) results.Gate {
	if s == nil {
		return r
	}
	if s.sampled && r.FirstCrash == nil && r.Kinds[results.Legal] == 0 && !s.hasStrangers() {
		clean := (&Tally{Transitions: r.Transitions}).Result(s.spec.State, r.Rollouts, r.Tolerance)
		clean.Residuals, clean.Rarity.High = r.Residuals, r.Rarity.High // they may have been errors after all
		r = clean
	}
	r.Chance = &results.Chance{FalseAlarm: FalseAlarm, Listed: s.listed, Differences: s.wrongOdds()}
	if !r.Passed { // ranks would only say the same, and less well
		return r
	}
	differences, margin := s.ranks.Differences(s.spec.Signature, ranksShare)
	r.Passed, r.Chance.Ranked, r.Chance.Margin = len(differences) == 0, s.ranks.Len(), margin
	r.Chance.Differences = append(r.Chance.Differences, differences...)
	for _, d := range differences[:min(len(differences), keep)] {
		r.Counterexamples = append(r.Counterexamples, d.Example)
	}
	return r
}

// wrongOdds describes the listings that differ, by the box that holds them.
func (s *study) wrongOdds() []results.Difference {
	if s.firstOdd == nil {
		return []results.Difference{}
	}
	d := results.Difference{Aspect: results.AspectOdds, Columns: []int{}, Region: []results.Bound{}}
	d.Steps, d.Example = s.oddSteps, *s.firstOdd
	for j := range s.odd[0] {
		b := results.Bound{Input: j}
		if s.odd[0][j] > s.all[0][j] {
			b.Low = new(s.odd[0][j])
		}
		if s.odd[1][j] < s.all[1][j] {
			b.High = new(s.odd[1][j])
		}
		if b.Low != nil || b.High != nil {
			d.Region = append(d.Region, b)
		}
	}
	return []results.Difference{d}
}
