package rollout

import (
	"context"
	"errors"
	"fmt"

	"github.com/ringfence/ringfence/internal/engine/random"
	"github.com/ringfence/ringfence/sim"
)

// List sets b.Legal to the world's legal actions, at real states, where a failure means that the world is broken.
func List(ctx context.Context, w sim.World, b *sim.Batch) error {
	if err := w.Lister.List(ctx, b); err != nil {
		return err
	}
	for lane := range b.N {
		if err := listingFault(b, lane); err != nil {
			return fmt.Errorf("the world itself fails at state %s: %w", w.State.Format(b.State.Row(lane)), err)
		}
	}
	return nil
}

func listingFault(b *sim.Batch, lane int) error {
	switch {
	case b.Fault[lane] != nil:
		return b.Fault[lane]
	case b.Legal.Mover[lane] < 0:
		return errors.New("none of the players is to move; chance nodes and simultaneous moves are not supported")
	case b.Legal.Stray[lane] != 0:
		return errors.New("it lists a legal action that is not among its actions; ACTIONS must cover them all")
	case b.Legal.Nth(lane, 0) < 0:
		return errors.New("it lists no legal action, and the episode has not ended")
	}
	return nil
}

// DrawLegal returns one of a lane's legal actions, uniformly. There must be one.
func DrawLegal(legal *sim.Listing, lane int, stream random.Source) float64 {
	return float64(legal.Nth(lane, stream.Below(legal.Count(lane))))
}

// Legalize replaces each illegal action of b by a legal one, which that action picks. So actions that
// were drawn without regard to the states still make a route.
func Legalize(ctx context.Context, w sim.World, b *sim.Batch) error {
	if w.Lister == nil {
		return nil
	}
	if err := List(ctx, w, b); err != nil {
		return err
	}
	for lane, action := range b.Action[0][:b.N] {
		b.Action[0][lane] = Substitute(&b.Legal, lane, action)
	}
	return nil
}

// Substitute returns an action if it is legal in a lane, and otherwise the legal one that it picks. There must be one.
func Substitute(legal *sim.Listing, lane int, action float64) float64 {
	if a := int(action); !legal.Has(lane, a) {
		return float64(legal.Nth(lane, max(a, 0)%legal.Count(lane)))
	}
	return action
}
