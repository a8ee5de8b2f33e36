package gate

import (
	"context"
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
	// strangest is the step whose real outcome was left as a stranger, and at the greatest distance.
	strangest *results.Case
	distance  float64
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

// followDraws is called before each step of a group of rollouts, to note whether the model is still in step.
func (c *Checker) followDraws(time int) {
	if n := c.noise; n != nil && n.bounds != nil {
		n.inStep = (time == 1 || time > 1 && n.inStep) && !n.parted
	}
}

func (s *study) filter() (f ranks.Filter) {
	if s != nil {
		f = s.ranks.Filter()
	}
	return f
}

// wants reports whether the ranks may keep a lane.
func (c *Checker) wants(filter ranks.Filter, lane int) bool {
	n := c.noise
	n.point = c.appendPoint(n.point[:0], lane)
	return filter.Wants(n.place(lane), n.point)
}

// rank offers a lane's pool to the study.
func (c *Checker) rank(lane int, drawn cloud) {
	n := c.noise
	n.pool = append(append(n.pool[:0], c.actual(lane)), drawn...)
	if pool := n.log.comparable(n.pool); len(pool) > 1 {
		n.study.ranks.Add(n.place(lane), c.appendPoint(nil, lane), pool, c.wrong[lane], c.slack())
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
	s.firstOdd = c.earlier(s.firstOdd, lane)
}

// earlier returns a case, which may be nil, or else a lane's if that was met before it.
func (c *Checker) earlier(first *results.Case, lane int) *results.Case {
	if at := c.noise.place(lane); first == nil || inOrder(results.Case{Episode: at.Episode, Step: at.Step}, *first) < 0 {
		first = new(c.Case(lane))
		first.Episode, first.Step, first.Line = at.Episode, at.Step, at.Line
	}
	return first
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
func (s *study) addStrangers(c *Checker, left []suspect) {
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
				s.noteStranger(c, left[count])
			}
		}
		s.strangers[count][actual]++
		left = left[count:]
	}
}

func (s *study) noteStranger(c *Checker, stranger suspect) {
	if stranger.distance > s.distance {
		s.strangest, s.distance = nil, stranger.distance
	}
	if stranger.distance == s.distance {
		s.strangest = c.earlier(s.strangest, stranger.lane)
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
func (s *study) conclude(ctx context.Context, r results.Gate, keep int) (results.Gate, error) {
	if s == nil {
		return r, nil
	}
	if s.sampled && r.FirstCrash == nil && r.Kinds[results.Legal] == 0 && !s.hasStrangers() {
		clean := (&Tally{Transitions: r.Transitions}).Result(s.spec.State, r.Rollouts, r.Tolerance)
		clean.Residuals, clean.Rarity.High = r.Residuals, r.Rarity.High // they may have been errors after all
		r = clean
	}
	s.ranks.BeyondFailures = !r.Passed
	differences, margin, err := s.ranks.Differences(ctx, s.spec.Signature, ranksShare)
	if r.Passed && len(differences) == 0 && s.hasStrangers() {
		differences = append(differences, s.outliers())
	}
	r.Chance = &results.Chance{FalseAlarm: FalseAlarm, Listed: s.listed, Ranked: s.ranks.Len()}
	r.Chance.Differences = append(s.wrongOdds(), differences...)
	if r.Passed = r.Passed && len(differences) == 0; r.Passed {
		r.Chance.Margin = margin
	}
	for _, d := range differences[:min(len(differences), keep-len(r.Counterexamples))] {
		r.Counterexamples = append(r.Counterexamples, d.Example)
	}
	return r, err
}

// outliers describes the real outcomes that were left as strangers, although none is shown to be impossible.
func (s *study) outliers() results.Difference {
	d := results.Difference{Aspect: results.AspectOutliers, Columns: []int{}, Region: []results.Bound{}, Example: *s.strangest}
	d.Example.Kind = results.WrongOdds
	var drawn int // the controls, which show how many of the real ones are there by chance
	for count, lanes := range s.strangers {
		d.Steps, drawn = d.Steps+lanes[1], drawn+count*(lanes[0]+lanes[1])-lanes[1]
	}
	d.Steps -= drawn / controls
	return d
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
