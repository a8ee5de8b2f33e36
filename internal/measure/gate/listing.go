package gate

import (
	"math"
	"slices"
	"sync"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/ir/chance"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/measure/ranks"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// listings list the outcomes of compiled programs, for any number of checkers.
type listings struct {
	mu           sync.Mutex
	model, world *lister // either may be nil
}

type lister struct {
	*chance.Lister
	program *graph.Program
	known   map[string][]chance.Outcome
}

// Limits on the runs of one listing, and on how many listings are remembered.
const maxRuns, maxKnown = 256, 1 << 16

func newLister(p *graph.Program) *lister {
	l := &lister{chance.NewLister(p), p, map[string][]chance.Outcome{}}
	l.Limit = maxRuns
	return l
}

// list returns nil if the outcomes are too many, or if the graph cannot follow some.
func (ls *listings) list(l *lister, inputs []float64) []chance.Outcome {
	key := lists.Key(inputs)
	ls.mu.Lock()
	defer ls.mu.Unlock()
	listed, known := l.known[key]
	if known {
		return listed
	}
	listed = l.List(inputs)
	if slices.ContainsFunc(listed, func(o chance.Outcome) bool { return o.Raise != nil && o.Raise.Escape }) {
		listed = nil
	}
	if len(l.known) < maxKnown {
		l.known[key] = listed
	}
	return listed
}

// ListAgainst has the checker compare the chances of all outcomes with the world's, wherever both sides
// can be listed. A lane may then be wrong although the model can produce its outcome.
func (c *Checker) ListAgainst(world sim.Model) *Checker {
	if p := graph.Of(world); c.noise != nil && c.noise.bounds != nil && p != nil && showsAll(p) {
		c.noise.listings.world = newLister(p)
	}
	return c
}

// HidesChance reports whether a compiled world's outcomes depend on what it hides, for a model that draws
// in place of that. A planner that sees the hidden state then meets other odds than the model can know.
func HidesChance(world, model sim.Model) bool {
	p := graph.Of(world)
	return sim.TraitsOf(model).Draws && p != nil && !showsAll(p)
}

// showsAll reports whether a world's outcomes depend on nothing that its observation does not show.
// Otherwise a right model has only their average over the hidden states.
func showsAll(p *graph.Program) bool {
	return !slices.ContainsFunc(graph.Sorted(append(slices.Clone(p.Next), p.Reward, p.Done)...), func(n *graph.Node) bool {
		isHidden := n.Op == graph.Input && int(n.Value) >= p.StateSize+p.ActionSize && int(n.Value) < p.FirstDraw()
		isShown := func(shown *graph.Node) bool { return shown != nil && shown.Op == graph.Input && shown.Value == n.Value }
		return isHidden && !slices.ContainsFunc(p.Observation, isShown)
	})
}

// compareListings settles a lane exactly, and reports whether it could. It tries only at whole
// numbers, where the same inputs come again and again.
func (c *Checker) compareListings(lane int) bool {
	n := c.noise
	ls := n.listings
	isReal := func(column []float64) bool { return column[lane] != math.Trunc(column[lane]) }
	if ls.world == nil || slices.ContainsFunc(c.want.State, isReal) || slices.ContainsFunc(c.want.Action, isReal) {
		return false
	}
	want := ls.list(ls.world, c.inputs(ls.world.program, lane))
	got := ls.list(ls.model, c.inputs(ls.model.program, lane))
	raises := func(o chance.Outcome) bool { return o.Raise != nil }
	if want == nil || got == nil || slices.ContainsFunc(want, raises) || slices.ContainsFunc(got, raises) {
		return false
	}
	alike := func(want, got *chance.Outcome) bool { return ranks.Agrees(c.tolerance, flatten(want), flatten(got)) }
	gap := chance.Compare(want, got, alike)
	c.wrong[lane] = gap != nil
	actual := readOutcome(nil, c.want, lane)
	isActual := func(o chance.Outcome) bool { return ranks.Agrees(c.tolerance, actual, flatten(&o)) }
	if gap != nil && slices.ContainsFunc(got, isActual) {
		odds := results.Outcome{Next: gap.Next, Reward: gap.Reward, Done: gap.Done}
		n.odds[lane] = &results.Odds{Outcome: odds, World: gap.Want, Model: gap.Got}
	}
	if c.wrong[lane] && n.odds[lane] == nil {
		c.blame(lane, lists.Map(got, func(o chance.Outcome) outcome { return flatten(&o) }))
	}
	n.study.addListed(c, lane)
	return true
}

// oddsOf returns the odds that are all that is wrong in a lane, or nil.
func (c *Checker) oddsOf(lane int) *results.Odds {
	if c.noise == nil {
		return nil
	}
	return c.noise.odds[lane]
}

func flatten(o *chance.Outcome) outcome {
	return append(slices.Clip(o.Next), o.Reward, lists.Bit[float64](o.Done))
}
