package gate

import (
	"context"

	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A listCheck compares the legal actions of the states that transitions start from. No such state has ended.
type listCheck struct {
	lister    sim.Lister // the model's
	want, got *sim.Batch
}

// checkRules also marks the lanes in which the model is wrong about the second player's reward, or
// about the legal actions. A model that fails to list them has crashed.
func (c *Checker) checkRules(ctx context.Context) error {
	for lane := 0; c.knowsSecondReward() && lane < c.want.N; lane++ {
		c.wrong[lane] = c.wrong[lane] || !c.acceptsSecondReward(lane) && c.want.Crash(lane) == nil
	}
	l := c.lists
	if l == nil {
		return nil
	}
	if l.want == nil || cap(l.want.Fault) < c.want.N {
		l.want, l.got = c.spec.NewBatch(c.want.N), c.spec.NewBatch(c.want.N)
	}
	l.want.Ask(c.want)
	l.got.Ask(c.want)
	if err := c.spec.Lister.List(ctx, l.want); err != nil {
		return err
	}
	if err := l.lister.List(ctx, l.got); err != nil {
		return err
	}
	for lane := range c.want.N {
		if l.differs(lane) {
			c.wrong[lane] = true
			if fault := l.got.Fault[lane]; fault != nil {
				c.Got.Fault[lane] = fault
			}
		}
	}
	return nil
}

// knowsSecondReward is false for a log of a game, which records one reward and has no lister.
func (c *Checker) knowsSecondReward() bool { return len(c.spec.Players) > 1 && c.spec.Lister != nil }

func (c *Checker) acceptsSecondReward(lane int) bool {
	return !c.knowsSecondReward() || c.tolerance.Accepts(len(c.want.Next), c.want.SecondReward[lane], c.Got.SecondReward[lane])
}

func (l *listCheck) differs(lane int) bool {
	if l == nil || l.want.Fault[lane] != nil {
		return false
	}
	return l.got.Fault[lane] != nil || !l.want.Legal.Agrees(&l.got.Legal, lane)
}

// ListsUnknown reports whether, in a lane of the last check, the model lists something that is no action of the world.
func (c *Checker) ListsUnknown(lane int) bool {
	l := c.lists
	return l.differs(lane) && l.got.Fault[lane] == nil && l.got.Legal.Stray[lane] != 0
}

// legality describes how the listings of a lane differ, or returns nil.
func (c *Checker) legality(lane int) *results.Legality {
	l := c.lists
	if !l.differs(lane) || l.got.Fault[lane] != nil {
		return nil
	}
	only := func(in, out *sim.Listing) []any {
		actions := []any{}
		for _, a := range in.Actions(lane) {
			if !out.Has(lane, a) {
				actions = append(actions, c.spec.Action.Value([]float64{float64(a)}))
			}
		}
		return actions
	}
	want, got := &l.want.Legal, &l.got.Legal
	return &results.Legality{
		Missing: only(want, got), Illegal: only(got, want),
		Stray: got.Stray[lane] != 0, WrongMover: want.Mover[lane] != got.Mover[lane],
	}
}
