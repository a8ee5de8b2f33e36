package gate

import (
	"fmt"
	"slices"

	"github.com/ringfence/ringfence/results"

	"github.com/ringfence/ringfence/sim"
)

// Case describes a lane that the last Check found wrong. The caller says where it was met.
func (c *Checker) Case(lane int) results.Case { return c.describe(lane, c.Kind(lane)) }

func (c *Checker) describe(lane int, kind results.Kind) results.Case {
	want := c.want
	numbers := make([]float64, 0, 3*len(want.State)+len(want.Action)+len(want.Hidden)) // one piece, as a diagnosis describes thousands
	row := func(columns sim.Columns) []float64 {
		first := len(numbers)
		for _, column := range columns {
			numbers = append(numbers, column[lane])
		}
		return slices.Clip(numbers[first:])
	}
	outcome := func(b *sim.Batch) results.Outcome {
		o := results.Outcome{Next: row(b.Next), Reward: b.Reward[lane], Done: b.Done[lane]}
		if c.knowsSecondReward() {
			o.SecondReward = new(b.SecondReward[lane])
		}
		return o
	}
	got := outcome(c.Got)
	from := sim.State{X: row(want.State), Hidden: row(want.Hidden), Handle: want.Handle[lane], Noise: want.Noise[lane]}
	found := results.Case{State: from.X, From: from, Action: row(want.Action), Expected: outcome(want), Kind: kind}
	found.Signature, found.Legal, found.Odds = c.spec.Signature, c.legality(lane), c.oddsOf(lane)
	switch err := c.Got.Crash(lane); {
	case err == nil:
		found.Got = &got
	case c.Got.Fault[lane] == nil:
		found.Error = fmt.Sprintf("%v: %s", err, got)
	default:
		found.Error = err.Error()
	}
	return found
}

// Kind classifies a lane that the last Check found wrong.
func (c *Checker) Kind(lane int) results.Kind {
	if c.lists.differs(lane) && c.lists.got.Fault[lane] == nil { // it may well refuse an action that it does not list
		return results.Legal
	}
	if c.Got.Crash(lane) != nil {
		return results.Crash
	}
	if c.oddsOf(lane) != nil {
		return results.WrongOdds
	}
	// One side stops if it alone keeps its position, or else if it alone zeroes a component.
	var differs bool
	var world, model struct{ moves, stops bool }
	for j := range c.want.Next {
		was, want, got := c.want.State[j][lane], c.want.Next[j][lane], c.Got.Next[j][lane]
		if slices.Contains(c.spec.Position, j) {
			world.moves = world.moves || want != was
			model.moves = model.moves || got != was
		}
		if !c.tolerance.Accepts(j, want, got) {
			differs = true
			continuous := c.spec.State.Kinds[j] != sim.Integer
			world.stops = world.stops || continuous && want == 0
			model.stops = model.stops || continuous && got == 0
		}
	}
	if world.moves != model.moves {
		world.stops, model.stops = !world.moves, !model.moves
	}
	switch {
	case differs && (world.stops == model.stops || c.spec.Players != nil):
		return results.Dynamics
	case differs && world.stops:
		return results.Omission
	case differs:
		return results.Invention
	case !c.tolerance.Accepts(len(c.want.Next), c.want.Reward[lane], c.Got.Reward[lane]), !c.acceptsSecondReward(lane):
		return results.Reward
	}
	return results.Termination
}
