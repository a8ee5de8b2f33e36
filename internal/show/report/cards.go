package report

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/sim"
)

// A card is one counterexample.
type card struct {
	ringfence.Case
	contrast
	Origin string   // where it was met
	Size   int      // how many of the gate's errors it stands for, if it is the first of a cluster
	Replay []string // nil if no command line gives this very case
	beyond bool
}

// maxClusters is how many of the gate's clusters get a card.
const maxClusters = 4

// dealCards shows an example of each flaw, the witness, the error beyond reach, and the gate's largest clusters.
func (s *section) dealCards(ctx context.Context) error {
	for i := range s.Flaws {
		f := &s.Flaws[i]
		f.Card = s.deal(ctx, card{Case: f.Example, Origin: "an example of “" + f.What + "”"}, true)
	}
	if w := s.Reach.Witness; w != nil {
		s.deal(ctx, card{Case: w.LastStep, Origin: "the last step of the witness"}, false)
	}
	if proof := s.Reach.Proof; proof != nil && proof.Beyond != nil {
		s.deal(ctx, card{Case: *proof.Beyond, Origin: "beyond reach: no actions lead here from the start", beyond: true}, false)
	}
	if s.Verdict == ringfence.Crashes && s.Error.Expected.Next == nil {
		s.deal(ctx, card{Case: s.Error.Case, Origin: "imagined by a planner"}, false)
	}
	for _, c := range s.clusters() {
		s.deal(ctx, c, false)
	}
	return ctx.Err()
}

// deal adds a card, unless its case has one, and returns its number. An optional card that cannot be
// replayed is left out, as number 0.
func (s *section) deal(ctx context.Context, c card, optional bool) int {
	if i := slices.IndexFunc(s.Cards, func(old card) bool { return isSame(&old.Case, &c.Case) }); i >= 0 {
		s.Cards[i].Origin += "; " + c.Origin
		s.Cards[i].Size += c.Size
		return i + 1
	}
	if s.findReplay(ctx, &c); c.Replay == nil && optional {
		return 0
	}
	c.contrast = s.compare(&c.Case)
	s.Cards = append(s.Cards, c)
	return len(s.Cards)
}

func isSame(a, b *ringfence.Case) bool {
	return slices.Equal(a.State, b.State) && slices.Equal(a.Action, b.Action) && a.Kind == b.Kind
}

// clusters groups the gate's errors of one kind that lie close together, and returns the first of each.
func (s *section) clusters() (clusters []card) {
	// Close means within a quarter of the extent of the errors and the rollouts, along both axes.
	window, axes := s.window(nil), s.Request.Axes
	isClose := func(a, b *ringfence.Case) bool {
		p, q := axes.project(a.State, a.Step), axes.project(b.State, b.Step)
		near := func(k int, r sim.Range) bool { return math.Abs(p[k]-q[k]) <= (r.High-r.Low)/4 }
		return a.Kind == b.Kind && near(0, window[0]) && near(1, window[1])
	}
	for _, c := range s.Evidence {
		if k := slices.IndexFunc(clusters, func(known card) bool { return isClose(&known.Case, &c) }); k >= 0 {
			clusters[k].Size++
			continue
		}
		clusters = append(clusters, card{Case: c, Size: 1, Origin: fmt.Sprintf("step %d of rollout %d", c.Step, c.Episode)})
	}
	slices.SortStableFunc(clusters, func(a, b card) int { return b.Size - a.Size })
	return clusters[:min(len(clusters), maxClusters)]
}
