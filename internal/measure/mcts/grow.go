package mcts

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/sim"
)

// grow runs every simulation of the trees. Each round makes one move in each lane, and a lane whose
// simulation is over begins its next at once.
func (p *planner) grow(ctx context.Context, trees []*tree) error {
	b, live := p.spec.NewBatch(len(trees)), slices.Clone(trees)
	for lane, t := range live {
		t.begin(b, lane)
	}
	for len(live) > 0 {
		if err := p.move(ctx, b, live); err != nil {
			return err
		}
		for lane, t := range slices.Backward(live) {
			if t.stage != over {
				continue
			}
			if t.backUp(); !t.begin(b, lane) {
				last := len(live) - 1
				b.CopyState(lane, b, last)
				live[lane], live = live[last], live[:last]
				b.Resize(last)
			}
		}
	}
	return nil
}

func (p *planner) move(ctx context.Context, b *sim.Batch, live []*tree) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if p.spec.Lister != nil && slices.ContainsFunc(live, (*tree).needsListing) {
		if err := p.traits.Lister.List(ctx, b); err != nil {
			return err
		}
	}
	for lane, t := range live {
		t.choose(b, lane)
	}
	if err := p.model.Step(ctx, b); err != nil {
		return err
	}
	for lane, t := range live {
		t.observe(b, lane)
	}
	b.Advance()
	for lane, t := range live {
		t.coast(b, lane)
	}
	return nil
}
