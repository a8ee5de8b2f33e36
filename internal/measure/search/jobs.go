package search

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/sim"
)

// A job is a sequence of actions to try from a node.
type job struct {
	from    *node
	actions []float64
}

const (
	stride  = 16  // the typical length of a job
	maxJobs = 512 // in one round
)

// A generator is a [random.Source].
type generator struct{ *rand.Rand }

func (g generator) Below(n int) int { return g.IntN(n) }

func (g generator) Uniform(low, high float64) float64 {
	return min(high, low+float64((high-low)*g.Float64()))
}

// opening tries whole episodes from every start, from jittery to a single held action.
func (s *searcher) opening() []job {
	jobs := make([]job, len(s.starts))
	for i, start := range s.starts {
		holds := []int{1, 4, stride, s.limit}
		jobs[i] = job{start, s.extend(nil, s.limit, holds[i%len(holds)])}
	}
	return jobs
}

func (s *searcher) nextJobs(width int) []job {
	jobs := make([]job, 0, width)
	// A nudge replays part of a route, so it takes the steps of several pushes.
	for i := 0; i < width/4; i++ {
		if nearest := s.aim.pick(s.rng.Rand); nearest != nil {
			jobs = append(jobs, s.nudge(nearest))
		}
	}
	for tries := 0; len(jobs) < width; tries++ {
		from := s.starts[s.rng.IntN(len(s.starts))]
		if len(s.frontier.Cells) > 0 && tries < 4*width && s.rng.IntN(32) > 0 {
			from = s.frontier.pick(s.rng.Rand)
		}
		steps, hold := 1+s.rng.IntN(2*stride), 2<<s.rng.IntN(6)
		if from.parent == nil || s.rng.IntN(16) == 0 { // a long run, since speed takes time to build
			steps, hold = 8*stride, 2*stride
		}
		steps = min(steps, s.limit-from.depth)
		if steps > 0 {
			jobs = append(jobs, job{from, s.extend(nil, steps, hold)})
		}
	}
	return jobs
}

// extend appends so many steps of random actions, each held for up to twice hold.
func (s *searcher) extend(actions []float64, steps, hold int) []float64 {
	actions = slices.Grow(actions, steps*len(s.World.Actions))
	if s.World.Players != nil { // a move is seldom legal twice running
		hold = 1
	}
	for steps > 0 {
		action, run := s.action(), min(steps, 1+s.rng.IntN(2*hold-1))
		for range run {
			actions = append(actions, action...)
		}
		steps -= run
	}
	return actions
}

// action draws from inside the ranges, from their corners or from the planner's constants.
func (s *searcher) action() []float64 {
	style := s.rng.IntN(8)
	if style == 0 {
		return s.constants[s.rng.IntN(len(s.constants))]
	}
	action := make([]float64, len(s.World.Actions))
	for j, r := range s.World.Actions {
		if style == 1 && s.World.Action.Kinds[j] != sim.Integer {
			action[j] = []float64{r.Low, r.High}[s.rng.IntN(2)]
		} else {
			action[j] = random.Draw(&s.World.Spec, j, s.rng)
		}
	}
	return action
}

// nudge retries the end of the route to n with one change, large or tiny, and goes a little further.
func (s *searcher) nudge(n *node) job {
	from := n.parent
	for back := 1 << s.rng.IntN(8); from.parent != nil && n.depth-from.depth < back; {
		from = from.parent
	}
	size, steps := len(s.World.Actions), n.depth-from.depth
	actions := n.since(from)
	first := steps - 1 - s.rng.IntN(min(steps, 1<<s.rng.IntN(10)))
	last := first + 1 + s.rng.IntN(min(steps-first, 1<<s.rng.IntN(10)))
	window := actions[first*size : last*size]
	switch change := s.rng.IntN(9); {
	case change == 0:
		actions = slices.Delete(actions, first*size, min(last, first+4)*size)
	case change == 1:
		actions = slices.Insert(actions, first*size, s.extend(nil, min(last-first, 4), 4)...)
	case change == 2:
		actions = actions[:first*size]
		actions = s.extend(actions, steps-first, stride)
	case change == 3: // a run-up: go somewhere else first, and hold on for longer to make up for it
		detour := 1 + s.rng.IntN(stride)
		actions = slices.Concat(actions[:first*size], s.extend(nil, detour, 4*stride),
			slices.Repeat(window[:size], s.rng.IntN(3*detour)), actions[first*size:])
	case change == 4 || slices.Contains(s.World.Action.Kinds, sim.Integer):
		copy(window, s.extend(nil, last-first, last-first))
	default:
		s.shift(window)
	}
	if len(actions) > 0 && s.rng.IntN(2) == 0 {
		actions = append(actions, slices.Repeat(actions[len(actions)-size:], 4)...)
	}
	actions = s.extend(actions, 4, 4)
	return job{from, actions[:min(len(actions), (s.limit-from.depth)*size)]}
}

// shift moves a run of actions by one amount, whose size is spread over many scales.
func (s *searcher) shift(window []float64) {
	scale := math.Ldexp(1, -s.rng.IntN(1+s.rng.IntN(24)))
	for j, r := range s.World.Actions {
		by := float64((float64(s.rng.Float64()) - 0.5) * scale * (r.High - r.Low))
		for k := j; k < len(window); k += len(s.World.Actions) {
			window[k] = min(max(window[k]+by, r.Low), r.High)
		}
	}
}
