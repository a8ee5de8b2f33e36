package effect

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/literal"
	"github.com/ringfence/ringfence/sim"
)

const (
	maxEffects = 8
	maxSeeds   = 16  // steps from which to guess each effect
	maxVoters  = 256 // steps on which guesses are compared
	// quorum is the number of different states in which a constant must recur: any one step can
	// be explained by quoting it.
	quorum = 3
)

// Find returns a few effects that explain many of the steps, the commonest first.
func Find(steps []Step, kinds []sim.Kind, t sim.Tolerance) (effects []Effect) {
	open := slices.Clone(steps)
	for len(effects) < maxEffects {
		open = slices.DeleteFunc(open, func(s Step) bool { return Explain(effects, s, t) })
		voters := linear.Spread(open, maxVoters)
		var best Effect
		most := 0
		for _, seed := range linear.Spread(open, maxSeeds) {
			e := guess(seed, voters, kinds, t)
			with := append(slices.Clip(effects), e)
			if n := lists.Count(voters, func(s Step) bool { return Explain(with, s, t) }); n > most {
				best, most = e, n
			}
			if most == len(voters) {
				break
			}
		}
		if best == nil {
			break
		}
		effects = append(effects, best)
	}
	return effects
}

func (e Effect) followers(steps []Step, t sim.Tolerance) []Step {
	return lists.Keep(steps, func(s Step) bool { return e.Holds(s, t) })
}

// guess explains each component that is wrong in the seed by the law that most voters follow.
func guess(seed Step, voters []Step, kinds []sim.Kind, t sim.Tolerance) (e Effect) {
	var lawless []int
	// Where states can be counted, a rule about one of them is a rule all the same.
	countable := !slices.ContainsFunc(kinds[:len(seed.Before)], func(k sim.Kind) bool { return k != sim.Integer })
	for j, after := range seed.After {
		if t.Accepts(j, after, seed.Landing[j]) {
			continue
		}
		var best Change
		var most []Step
		for law := range Project {
			c := solve(law, j, seed)
			if len(most) == len(voters) || !c.holds(seed, t) {
				continue
			}
			if n := lists.Count(voters, func(s Step) bool { return c.holds(s, t) }); n <= len(most) || law > Keep && n < quorum {
				continue
			}
			if following := (Effect{c}).followers(voters, t); law <= Keep || countable || varied(following) {
				best, most = c, following
			}
		}
		if most == nil {
			lawless = append(lawless, j)
		} else {
			e = append(e, shorten(best, most, kinds[j]))
		}
	}
	if lawless == nil {
		return e
	}
	// What is left may be a position, or a position and then a velocity, that a wall holds back.
	for _, size := range []int{len(lawless), len(lawless) / 2} {
		var held Effect
		for axes := range slices.Chunk(lawless, max(2, size)) {
			held = append(held, project(seed, axes, voters, t)...)
		}
		if len(held) == len(lawless) {
			return append(held, e...)
		}
	}
	return nil
}

// varied reports whether steps begin in a quorum of different states.
func varied(steps []Step) bool {
	var seen [][]float64
	for _, s := range steps {
		if !slices.ContainsFunc(seen, func(x []float64) bool { return near(x, s.Before) }) {
			seen = append(seen, s.Before)
			if len(seen) == quorum {
				return true
			}
		}
	}
	return false
}

func near(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool { return math.Abs(x-y) <= 1e-3*math.Abs(x) })
}

// shorten takes the rounding errors out of a constant. One that was seen directly is kept as seen.
func shorten(c Change, steps []Step, kind sim.Kind) Change {
	slack := 1e-14
	if kind == sim.Float32 {
		slack = 1e-6
	}
	switch {
	case c.Law == Set:
		c.Constant = commonest(steps, c.Component, kind)
	case c.Law > Set:
		tight := sim.Tolerance{Abs: []float64{slack}, Rel: []float64{slack}}
		followers := func() int { return lists.Count(steps, func(s Step) bool { return c.holds(s, tight) }) }
		were := max(followers(), len(steps)/2)
		literal.Shorten([]*float64{&c.Constant}, nil, func() bool { return followers() >= were })
	}
	return c
}

// commonest returns the median of a component's next values, which most of the steps share.
func commonest(steps []Step, j int, kind sim.Kind) float64 {
	values := lists.Map(steps, func(s Step) float64 { return s.After[j] })
	slices.Sort(values)
	if kind == sim.Float32 {
		return literal.Single(values[len(values)/2])
	}
	return values[len(values)/2]
}

// Limits returns the values below and above which a component never goes in these steps, where it
// keeps coming to rest on them although the model goes further. A missing limit is infinite.
func Limits(steps []Step, j int, kind sim.Kind, t sim.Tolerance) (low, high float64) {
	limit := func(sign float64) float64 {
		furthest := math.Inf(-1)
		for _, s := range steps {
			furthest = max(furthest, sign*s.After[j])
		}
		stopped := slices.DeleteFunc(slices.Clone(steps), func(s Step) bool {
			return sign*s.After[j] != furthest || sign*s.Landing[j] < furthest || t.Accepts(j, s.After[j], s.Landing[j])
		})
		if !varied(stopped) {
			return math.Inf(int(sign))
		}
		return commonest(stopped, j, kind)
	}
	return limit(-1), limit(1)
}
