package gate

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A Sample keeps some of the failures of any number of gates, for a diagnosis. They are sorted into
// strata by the size of their errors, so that a rare large one is kept however common the small
// ones are. Each stratum keeps those with the lowest hash, whatever the order of their arrival.
//
// Its zero value is empty, and a nil one keeps nothing. It is safe for concurrent use.
type Sample struct {
	Transitions, Episodes int // that the gates compared

	mu     sync.Mutex
	strata map[stratumKey]*stratum
}

// A Step is one transition of a sample.
type Step struct {
	results.Case // its Kind is empty if the model is right
	// IsNoise, if it is not nil, marks the components of a wrong state that chance may account for.
	IsNoise []bool
	Weight  float64 // how many failures it stands for
	// Path, if it is not nil, gives the true path that the step lies on.
	Path func() (sim.Path, error)

	hash uint64
}

// A stratumKey is the order of magnitude of a few groups of columns, and what else is wrong.
type stratumKey struct {
	state               [4]int16
	reward              int16
	right, crash, ended bool
}

type stratum struct {
	count int
	kept  []Step // by rising hash
}

const (
	keptFailures = 96   // in each of the many strata of wrong states
	keptOthers   = 1200 // in each of the few others
	maxFailures  = 2000 // in all, unless there are more strata than that
)

// An origin says where a lane was met, and how to get there again.
type origin struct {
	Place
	path func(episode int) (sim.Path, error)
}

// add offers the lanes that c has just found wrong.
func (s *Sample) add(c *Checker, wrong []bool, at func(lane int) origin) {
	if s == nil || !slices.Contains(wrong, true) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for lane := range wrong {
		if wrong[lane] && c.oddsOf(lane) == nil {
			s.offer(c, lane, c.stratum(lane), at(lane))
		}
	}
}

// addRight offers a lane that the model gets right. Those next to a failure are kept apart, since
// they show where it begins.
func (s *Sample) addRight(c *Checker, lane int, nearFailure bool, at Place) {
	if s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.offer(c, lane, stratumKey{right: true, ended: nearFailure}, origin{Place: at})
	}
}

func (s *Sample) count(transitions, episodes int) {
	if s != nil {
		s.Transitions, s.Episodes = s.Transitions+transitions, s.Episodes+episodes
	}
}

func (s *Sample) offer(c *Checker, lane int, key stratumKey, at origin) {
	in := s.strata[key]
	if in == nil {
		if s.strata == nil {
			s.strata = map[stratumKey]*stratum{}
		}
		in = &stratum{}
		s.strata[key] = in
	}
	in.count++
	room := keptFailures
	if key.state == [4]int16{} {
		room = keptOthers
	}
	hash := mix(mix(uint64(at.Episode), uint64(at.Step)), math.Float64bits(c.want.Action[0][lane]))
	if len(in.kept) == room && hash >= in.kept[room-1].hash {
		return
	}
	step := c.Step(lane, !key.right)
	step.Episode, step.Step, step.Line, step.hash = at.Episode, at.Step, at.Line, hash
	if at.path != nil {
		step.Path = func() (sim.Path, error) { return at.path(at.Episode) }
	}
	rank, _ := slices.BinarySearchFunc(in.kept, step, byHash)
	in.kept = slices.Insert(in.kept, rank, step)
	in.kept = in.kept[:min(room, len(in.kept))]
}

func byHash(a, b Step) int { return cmp.Compare(a.hash, b.hash) }

// mix is a round of SplitMix64.
func mix(a, b uint64) uint64 {
	x := a*0x9e3779b97f4a7c15 + b + 1
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Step describes any lane of the last Check.
func (c *Checker) Step(lane int, wrong bool) Step {
	if !wrong {
		return Step{Case: c.describe(lane, "")}
	}
	step := Step{Case: c.Case(lane)}
	if c.noise != nil {
		step.IsNoise = c.noise.isNoise[lane]
	}
	return step
}

func (c *Checker) stratum(lane int) (key stratumKey) {
	if c.Got.Crash(lane) != nil {
		return stratumKey{crash: true}
	}
	// magnitude rises by one with each factor of 16, and is 0 for no error.
	magnitude := func(j int, want, got float64) int16 {
		if c.tolerance.Accepts(j, want, got) {
			return 0
		}
		return int16(1 + math.Float64bits(math.Abs(got-want))>>54)
	}
	for j, want := range c.want.Next {
		slot := &key.state[j%len(key.state)]
		*slot = max(*slot, magnitude(j, want[lane], c.Got.Next[j][lane]))
	}
	key.reward = magnitude(len(c.want.Next), c.want.Reward[lane], c.Got.Reward[lane])
	key.ended = c.want.Done[lane] != c.Got.Done[lane]
	return key
}

// Clear forgets every step.
func (s *Sample) Clear() {
	if s != nil {
		s.strata = nil
	}
}

// Failed reports whether any failure was met.
func (s *Sample) Failed() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(s.strata)), func(key stratumKey) bool { return !key.right })
}

// Steps returns what was kept, in an order that is random and repeatable.
func (s *Sample) Steps() (steps []Step) {
	for key, in := range s.strata {
		kept := in.kept
		if !key.right {
			kept = kept[:min(len(kept), max(1, maxFailures/len(s.strata)))]
		}
		for _, step := range kept {
			if !key.right {
				step.Weight = float64(in.count) / float64(len(kept))
			}
			steps = append(steps, step)
		}
	}
	slices.SortFunc(steps, func(a, b Step) int {
		return cmp.Or(byHash(a, b), slices.Compare(a.State, b.State), cmp.Compare(a.Weight, b.Weight))
	})
	return steps
}
