package gate

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/ir/chance"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/ir/interval"
	"github.com/ringfence/ringfence/internal/measure/ranks"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// noise is what a checker needs for a model that draws. An outcome is then wrong only if the model
// cannot produce it. A cloud of the model's outcomes picks out the suspects. For a compiled model a
// listing or interval bounds decide; for any other, a larger cloud has to.
type noise struct {
	sampler
	survey   survey
	actual   outcome
	bounds   *chance.Bounds // nil if the model can only be sampled
	given    given
	listings *listings
	odds     map[int]*results.Odds // by lane, where listings differ
	isNoise  map[int][]bool        // by lane where the state is wrong: the components that chance may account for

	// What a gate adds.
	study *study
	place func(lane int) Place
	point []float64
	pool  cloud
	log   *logNoise
	// inStep says that the model's draws have so far been the world's, so that no outcome is a suspect.
	// Since it is known before the outcomes are, leaving out the controls then keeps the study's bet fair.
	inStep bool
	parted bool // in the last Check, some outcome needed other draws than the world's
}

const (
	// controls is how many of the model's own outcomes are tried as if they were real; see [study].
	controls    = 3
	lanesAtOnce = 256
	// leastEffort is how many more outcomes may be drawn for the suspects, however few the lanes.
	leastEffort    = 1024
	compiledEffort = 4 // times as many for a compiled model, whose draws are cheap
)

func newNoise(spec sim.Spec, model sim.Model) *noise {
	if !sim.TraitsOf(model).Draws {
		return nil
	}
	n := &noise{sampler: sampler{model: model, spec: spec}, listings: &listings{}}
	n.odds, n.isNoise = map[int]*results.Odds{}, map[int][]bool{}
	if !IsSampled(model) {
		n.bounds, n.listings.model = chance.NewBounds(graph.Of(model)), newLister(graph.Of(model))
		n.given = newGiven(graph.Of(model))
	}
	return n
}

// reset forgets the last Check.
func (n *noise) reset() {
	clear(n.odds)
	clear(n.isNoise)
	n.parted = false
}

// IsSampled reports whether a model draws, and can only be sampled. An outcome that a checker finds
// wrong is then just one that many draws did not come near: [Confirm] or a gate must bear it out.
func IsSampled(model sim.Model) bool {
	p := graph.Of(model)
	return sim.TraitsOf(model).Draws && (p == nil || p.Forgets != "")
}

// NoiseCost returns the nominal time that a model's draws add to the check of one transition.
func NoiseCost(model sim.Model) time.Duration {
	const overhead = 6 * time.Microsecond
	if traits := sim.TraitsOf(model); traits.Draws {
		return overhead + (ranks.PoolSize-1)*traits.StepCost
	}
	return 0
}

// A suspect is an outcome that a lane's cloud has not yet explained.
type suspect struct {
	lane     int
	outcome  outcome
	isReal   bool
	distance float64 // from its cloud, as [survey.distance] gives it
}

// excuseNoise clears the lanes whose outcome the model could have drawn.
func (c *Checker) excuseNoise(ctx context.Context) error {
	n := c.noise
	if n == nil || c.CrashesOnly {
		return nil
	}
	n.reset()
	if slices.Contains(c.wrong[:c.want.N], true) {
		n.given.evaluate(c.want)
	}
	filter := n.study.filter()
	var lanes []int
	for lane := range c.want.N {
		if c.want.Crash(lane) != nil || c.Got.Crash(lane) != nil || c.compareListings(lane) {
			continue
		}
		if n.log.isOpen(lane) && (n.bounds == nil || n.log.rows[lane].NoNext) { // only bounds can judge a part of an outcome
			c.wrong[lane] = false
		} else if c.wrong[lane] || n.study != nil && (!n.inStep || c.wants(filter, lane)) {
			lanes = append(lanes, lane)
		}
	}
	for some := range slices.Chunk(lanes, lanesAtOnce) {
		if err := c.examine(ctx, some, filter); err != nil {
			return err
		}
	}
	return nil
}

func (c *Checker) examine(ctx context.Context, lanes []int, filter ranks.Filter) error {
	n := c.noise
	n.sampler.reset()
	drawn, err := c.draw(ctx, lanes, 0, ranks.PoolSize-1)
	if err != nil {
		return err
	}
	var suspects []suspect
	clouds := slices.Clone(drawn)
	for k, lane := range lanes {
		tried := drawn[k][:min(controls, len(drawn[k]))]
		clouds[k] = drawn[k][len(tried):]
		suspects = c.accuse(suspects, lane, tried, clouds[k])
	}
	if suspects, err = c.pursue(ctx, suspects, lanes, clouds); err != nil {
		return err
	}
	n.study.addStrangers(c, suspects)
	for k, lane := range lanes {
		if n.bounds == nil {
			isReal := func(s suspect) bool { return s.lane == lane && s.isReal }
			c.wrong[lane] = c.wrong[lane] && slices.ContainsFunc(suspects, isReal)
		}
		if n.study != nil && !n.log.isOpen(lane) && c.wants(filter, lane) {
			c.rank(lane, drawn[k])
		}
		if c.wrong[lane] {
			c.blame(lane, clouds[k])
		}
	}
	return nil
}

// actual returns a lane's real outcome, which is valid until the next call.
func (c *Checker) actual(lane int) outcome {
	c.noise.actual = c.masked(readOutcome(c.noise.actual[:0], c.want, lane))
	return c.noise.actual
}

// accuse appends the strangers among a lane's real outcome and its controls. For a compiled model it
// also settles whether the lane is wrong.
func (c *Checker) accuse(suspects []suspect, lane int, controls, others cloud) []suspect {
	n := c.noise
	isOpen := n.log.isOpen(lane) // as to whether the episode ends
	bets := n.study != nil && !n.inStep && !isOpen
	if !bets && !c.wrong[lane] {
		return suspects
	}
	actual, survey := c.actual(lane), n.survey.take(others, c.slack())
	isStranger := survey.isStranger(actual)
	if n.bounds != nil && c.wrong[lane] {
		c.wrong[lane] = (isStranger || c.contradictsGiven(lane)) && c.isImpossible(lane, actual, len(actual)-lists.Bit[int](isOpen))
		if c.wrong[lane] {
			return suspects
		}
		n.parted = true
	}
	if isStranger && (bets || n.bounds == nil) {
		suspects = append(suspects, suspect{lane, slices.Clone(actual), true, survey.distance(actual)})
	}
	for _, control := range controls {
		if bets && survey.isStranger(control) {
			suspects = append(suspects, suspect{lane: lane, outcome: control})
		}
	}
	return suspects
}

// pursue grows the suspects' clouds for as long as the effort lasts, and returns those that are left.
func (c *Checker) pursue(ctx context.Context, suspects []suspect, all []int, drawn []cloud) ([]suspect, error) {
	cloudOf := func(lane int) *cloud { return &drawn[slices.Index(all, lane)] }
	effort := max(leastEffort, ranks.PoolSize*len(all))
	if c.noise.bounds != nil {
		effort *= compiledEffort
	}
	for size := ranks.PoolSize - 1; len(suspects) > 0 && size < leastEffort; {
		lanes := slices.Compact(lists.Map(suspects, func(s suspect) int { return s.lane }))
		each := min(2*size, effort/len(lanes))
		if each == 0 {
			break
		}
		more, err := c.draw(ctx, lanes, size, size+each)
		if err != nil {
			return nil, err
		}
		for k, lane := range lanes {
			*cloudOf(lane) = append(*cloudOf(lane), more[k]...)
		}
		left := suspects[:0]
		for _, s := range suspects {
			if survey := c.noise.survey.take(*cloudOf(s.lane), c.slack()); survey.isStranger(s.outcome) {
				s.distance = survey.distance(s.outcome)
				left = append(left, s)
			}
		}
		suspects = left
		size, effort = size+each, effort-each*len(lanes)
	}
	return suspects, nil
}

func (c *Checker) draw(ctx context.Context, lanes []int, first, end int) ([]cloud, error) {
	clouds, err := c.noise.draw(ctx, c.want, lanes, first, end)
	for _, cloud := range clouds {
		for _, o := range cloud {
			c.masked(o)
		}
	}
	return clouds, err
}

// masked clears the reward of an outcome if that is to be ignored.
func (c *Checker) masked(o outcome) outcome {
	if c.IgnoreReward {
		o[len(o)-2] = 0
	}
	return o
}

// slack returns the tolerance for outcomes that are drawn.
func (c *Checker) slack() sim.Tolerance {
	if log := c.noise.log; log != nil {
		return log.tolerance
	}
	return c.tolerance
}

// inputs returns what a program reads in a lane, but for its draws.
func (c *Checker) inputs(p *graph.Program, lane int) []float64 {
	return append(c.appendPoint(nil, lane), c.want.Hidden[:len(p.Hidden)].Row(lane)...)
}

// radius returns how far the truth may lie from the value v of input j.
func (c *Checker) radius(j int, v float64) float64 {
	if c.noise.log != nil {
		return c.noise.log.radius(j, v)
	}
	if j >= len(c.want.State) {
		return 0
	}
	return 2 * shownEpsilon(&c.spec, j) * math.Abs(v)
}

// isImpossible reports whether a compiled model is shown never to give the first so many columns of an outcome.
func (c *Checker) isImpossible(lane int, actual outcome, columns int) bool {
	inputs := c.inputs(graph.Of(c.model), lane)
	box, want := make([]interval.Interval, len(inputs)), make([]interval.Interval, len(actual))
	for j, v := range inputs {
		radius := c.radius(j, v)
		box[j] = interval.Of(v-radius, v+radius)
	}
	if !slices.ContainsFunc(box, func(r interval.Interval) bool { return !r.IsPoint() }) {
		if listed := c.noise.listings.list(c.noise.listings.model, inputs); listed != nil {
			gives := func(o chance.Outcome) bool {
				return o.Raise == nil && ranks.Agrees(c.slack(), only(actual, columns), only(c.masked(flatten(&o)), columns))
			}
			return !slices.ContainsFunc(listed, gives)
		}
	}
	for j, v := range actual {
		abs, rel := c.slack().At(j)
		want[j] = interval.Point(v).Add(interval.Around(abs + float64(rel*math.Abs(v))))
	}
	last := len(actual) - 1
	if want[last] = interval.Point(actual[last]); c.IgnoreReward {
		want[last-1] = interval.Any
	}
	for j := columns; j < len(want); j++ {
		want[j] = interval.Any
	}
	return c.noise.bounds.Excludes(box, want)
}
