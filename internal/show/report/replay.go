package report

import (
	"context"
	"fmt"
	"slices"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/sim"
)

// maxNumbers keeps a list of actions under Linux's limit of 128 KiB on one argument.
const maxNumbers = 5000

// findReplay tries each way to a card's case, and keeps the first that gives it. The card then shows
// what that replay gave, so the two cannot differ.
func (s *section) findReplay(ctx context.Context, c *card) {
	for _, o := range s.waysTo(&c.Case) {
		o.Tolerance = s.Gate.Tolerance
		r, err := ringfence.Replay(ctx, s.Request.World, s.model, o)
		if err == nil && isSame(&r.Case, &c.Case) && len(o.Actions) <= maxNumbers {
			r.Case.Step = c.Step
			c.Case, c.Replay = r.Case, s.replayCommand(o)
			return
		}
	}
}

// waysTo returns the replays that may give a case, the shortest to write first.
func (s *section) waysTo(c *ringfence.Case) []ringfence.ReplayOptions {
	ways := []ringfence.ReplayOptions{{Seed: s.Seed + uint64(c.Episode), Step: c.Step}}
	placed := ringfence.ReplayOptions{State: slices.Concat(c.State, c.From.Hidden), Actions: c.Action}
	if sim.TraitsOf(s.Request.World.Sim).Draws || sim.TraitsOf(s.model.Sim).Draws {
		placed.Noise = c.From.Noise
	}
	ways = append(ways, placed)
	follow := func(route sim.Route) {
		if c.Step < len(route.Actions) && slices.Equal(route.Actions[c.Step], c.Action) {
			ways = append(ways, ringfence.ReplayOptions{Seed: route.Seed, Actions: slices.Concat(route.Actions[:c.Step+1]...)})
		}
	}
	if w := s.Reach.Witness; w != nil {
		follow(w.Route)
	}
	for _, p := range s.Planners {
		for _, e := range p.PerEpisode {
			if e.Lead != nil && len(e.Lead.Actions) == c.Step+1 {
				follow(*e.Lead)
			}
			for _, path := range e.Paths {
				if c.Step < len(path.Actions) && slices.Equal(path.Before(c.Step).X, c.State) {
					follow(path.Route)
				}
			}
		}
	}
	return ways
}

func (s *section) replayCommand(o ringfence.ReplayOptions) []string {
	start, end := fmt.Sprint("--seed=", o.Seed), fmt.Sprint("--step=", o.Step)
	if o.State != nil {
		start = "--state=" + phrase.Flag(o.State)
	}
	if o.Actions != nil {
		end = "--actions=" + phrase.Flag(o.Actions)
	}
	words := slices.Concat([]string{"ringfence", "replay"}, s.Request.Shared, []string{start, end})
	if o.Noise != 0 {
		words = append(words, fmt.Sprint("--noise=", uint64(o.Noise)))
	}
	return append(words, "--", s.Model)
}
