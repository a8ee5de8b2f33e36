package plan

import (
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/sim"
)

const (
	// favourites is how many of the highest bounds are scored first, to set the bar for the rest.
	favourites = 4
	// Bounds that leave over a third of the candidates save nothing, and are dropped for some decisions.
	leftShare, firstRest = 3, 4
)

// A sieve finds the best candidate by bounding them all, and scoring only those that could still win.
// Whether it does so changes the time taken, and never the choice.
type sieve struct {
	resting, rest int // decisions: still to go without bounds, and in all last time

	lanes  []int
	chosen sim.Plans
	scores []float64
}

func (s *sieve) score(ctx context.Context, m sim.Model, from sim.State, p *sim.Plans, scores []float64) error {
	bounder := sim.TraitsOf(m).Bounder
	if s.resting = max(0, s.resting-1); bounder == nil || s.resting > 0 || p.Truncated != nil || p.N <= leftShare*favourites {
		return sim.Score(ctx, m, from, p, scores)
	}
	if bounded, err := bounder.Bound(ctx, from, p, scores); err != nil {
		return err
	} else if !bounded {
		return sim.Score(ctx, m, from, p, scores)
	}

	first := highest(scores)
	s.lanes = append(s.lanes[:0], first[:]...)
	if err := s.settle(ctx, m, from, p, scores); err != nil {
		return err
	}
	bar := math.Inf(-1)
	for _, i := range first {
		if scores[i] > bar {
			bar = scores[i]
		}
	}
	s.lanes = s.lanes[:0]
	for i, bound := range scores {
		if !(bound < bar) && !slices.Contains(first[:], i) {
			s.lanes = append(s.lanes, i)
		}
	}
	if leftShare*len(s.lanes) > p.N {
		s.rest = max(firstRest, 2*s.rest)
		s.resting = s.rest
	} else {
		s.rest = 0
	}
	return s.settle(ctx, m, from, p, scores)
}

// highest returns the places of the highest bounds, in falling order unless some are NaN.
func highest(bounds []float64) (places [favourites]int) {
	var least float64
	for i, bound := range bounds {
		if i >= favourites && !(bound > least) {
			continue
		}
		rank := min(i, favourites-1)
		for ; rank > 0 && bound > bounds[places[rank-1]]; rank-- {
			places[rank] = places[rank-1]
		}
		places[rank] = i
		least = bounds[places[favourites-1]]
	}
	return places
}

// settle replaces the bounds of the listed lanes by their scores.
func (s *sieve) settle(ctx context.Context, m sim.Model, from sim.State, p *sim.Plans, scores []float64) error {
	if len(s.lanes) == 0 {
		return nil
	}
	p.SelectInto(&s.chosen, s.lanes)
	s.scores = slices.Grow(s.scores[:0], len(s.lanes))[:len(s.lanes)]
	err := sim.Score(ctx, m, from, &s.chosen, s.scores)
	for k, i := range s.lanes {
		scores[i] = s.scores[k]
	}
	return err
}
