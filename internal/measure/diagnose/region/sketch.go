package region

import (
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/literal"
)

const (
	maxSketchTerms = 4
	maxCuts        = 4     // in one term
	shapePenalty   = 0.006 // by which a curved or slanted cut must beat one along an axis
)

// A Match says how well a region sorts the points.
type Match struct{ Precision, Recall float64 }

// Sketch returns a short formula that sorts most of the points, or nil. Unlike [Fit] it needs no
// crossings and bears with noise. It is sequential covering: each term is grown a cut at a time.
// A cut has to raise a score from 0 to 1 by some gain, and a term by four times that.
func Sketch(d Data, gain float64) (*Region, Match) {
	k := &sketcher{Data: &d, scales: slices.Concat(axisScales(&d), shapeScales(&d))}
	terms := k.terms(gain)
	if terms == nil {
		return nil, Match{}
	}
	// A later term may hold all that an earlier one does.
	score := k.tally(k.covered(terms)).balanced()
	terms = thin(terms, func(fewer [][]cut) bool { return k.tally(k.covered(fewer)).balanced() >= score-gain })
	r := &Region{}
	for _, term := range terms {
		r.any = append(r.any, slices.Concat(lists.Map(term, cut.sides)...))
	}
	if len(r.any) == 1 {
		r.all, r.any = r.any[0], [][]side{nil}
	}
	t := k.tally(k.covered(terms))
	return r, Match{t.in / (t.in + t.out), t.in / t.all}
}

// A cut holds the points whose values lie from low to high.
type cut struct {
	*scale
	low, high float64
}

func (c cut) holds(point int) bool { return c.low <= c.values[point] && c.values[point] <= c.high }

func (c cut) sides() (sides []side) {
	for i, level := range []float64{c.low, c.high} {
		if !math.IsInf(level, 0) {
			s := c.surface
			s.level = level
			sides = append(sides, side{&s, i == 0})
		}
	}
	return sides
}

type sketcher struct {
	*Data
	scales  []*scale
	taken   []bool // the points inside that earlier terms hold
	scratch []run
	picked  []int
}

// A tally counts the points inside and outside that a formula holds, and all those inside.
type tally struct{ in, out, all float64 }

// score is the F-measure, leaning to precision: what one term leaves out, the next can take.
func (t tally) score() float64 { return t.in / (float64(0.1*t.all) + float64(0.9*(t.in+t.out)) + 1e-9) }

// balanced is the F-measure that weighs precision and recall alike.
func (t tally) balanced() float64 { return 2 * t.in / (t.all + t.in + t.out + 1e-9) }

func (k *sketcher) tally(held []bool) (t tally) {
	for i, inside := range k.Inside {
		if !inside || k.taken == nil || !k.taken[i] {
			t.add(inside, held[i])
		}
	}
	return t
}

func (t *tally) add(inside, held bool) {
	if inside {
		t.all++
	}
	if inside && held {
		t.in++
	} else if held {
		t.out++
	}
}

// covered marks the points that any of the terms holds.
func (k *sketcher) covered(terms [][]cut) []bool {
	held := make([]bool, len(k.Points))
	for _, term := range terms {
		for i := range held {
			held[i] = held[i] || !slices.ContainsFunc(term, func(c cut) bool { return !c.holds(i) })
		}
	}
	return held
}

func (k *sketcher) held(term []cut) []bool { return k.covered([][]cut{term}) }

func (k *sketcher) terms(gain float64) (terms [][]cut) {
	for best := 0.0; len(terms) < maxSketchTerms && best+float64(4*gain) < 1; {
		k.taken = k.covered(terms)
		term := k.term(gain)
		k.taken = nil
		more := append(slices.Clip(terms), term)
		score := k.tally(k.covered(more)).balanced()
		if len(term) == 0 || score <= best+float64(4*gain) {
			break
		}
		terms, best = more, score
	}
	return terms
}

func (k *sketcher) term(gain float64) (term []cut) {
	score := k.tally(k.held(nil)).score()
	for len(term) < maxCuts && score+gain < 1 {
		c, better := k.bestCut(k.held(term))
		if better <= score+gain {
			break
		}
		term, score = append(term, c), better
		for i := range len(term) - 1 { // each was chosen without the later ones
			if c, again := k.bestCut(k.held(slices.Delete(slices.Clone(term), i, i+1))); again >= score {
				term[i], score = c, again
			}
		}
	}
	for i := 0; i < len(term) && len(term) < maxCuts && score+gain < 1; i++ {
		if ends, better := k.bothEnds(term, i); better > score+gain {
			term, score = ends, better
		}
	}
	return thin(term, func(fewer []cut) bool { return k.tally(k.held(fewer)).score() >= score-gain })
}

// bothEnds replaces a cut of a coordinate's size by two of the coordinate itself, since a band may be off centre.
func (k *sketcher) bothEnds(term []cut, i int) (ends []cut, score float64) {
	if _, isSize := term[i].shape.(magnitude); !isSize || math.IsInf(term[i].high, 0) {
		return nil, 0
	}
	along := *k
	along.scales = []*scale{k.scales[slices.Index(k.scales, term[i].scale)-1]} // see [axisScales]
	ends = slices.Delete(slices.Clone(term), i, i+1)
	for range 2 {
		var end cut
		if end, score = along.bestCut(k.held(ends)); end.scale == nil {
			return nil, 0
		}
		ends = append(ends, end)
	}
	return ends, score
}

// bestCut returns the cut that scores best among the points held so far. Of equals it takes the first.
func (k *sketcher) bestCut(held []bool) (best cut, score float64) {
	total, rank := k.tally(held), 0.0
	open := make([]uint8, len(held))
	for i := range open {
		open[i] = bit(held[i]) &^ (bit(k.Inside[i]) & bit(k.taken[i]))
	}
	var beyond float64 // the nearest value that the best cut leaves out
	for _, s := range k.scales {
		consider := func(t tally, low, high, next float64) {
			if t.all = total.all; t.score()-s.penalty > rank+1e-9 {
				best, beyond, score, rank = cut{s, low, high}, next, t.score(), t.score()-s.penalty
			}
		}
		runs := k.runs(s, open)
		var below tally
		for i, r := range runs {
			if s.whole {
				consider(r.tally, r.value, r.value, r.value)
			}
			if i > 0 {
				consider(below, math.Inf(-1), runs[i-1].last, r.value)
				consider(tally{in: total.in - below.in, out: total.out - below.out}, r.value, math.Inf(1), runs[i-1].last)
			}
			below.in, below.out = below.in+r.in, below.out+r.out
		}
	}
	switch {
	case best.scale == nil || best.whole:
	case math.IsInf(best.low, 0):
		best.high = literal.Between(best.high, beyond)
	default:
		best.low = literal.Between(best.low, beyond)
	}
	return best, score
}

// A run is the points that share a value, or neighbouring ones that are all inside or all outside. A cut
// within those is never the best: it would gain by moving to one of their ends.
type run struct {
	tally
	value, last float64
}

func (k *sketcher) runs(s *scale, open []uint8) []run {
	// Points come in no pattern, so they are picked without a branch.
	picked, n := slices.Grow(k.picked[:0], len(s.order))[:len(s.order)], 0
	for _, i := range s.order {
		picked[n] = i
		n += int(open[i])
	}
	runs := k.scratch[:0]
	for first := 0; first < n; {
		value, inside := s.values[picked[first]], int(bit(k.Inside[picked[first]]))
		end := first + 1
		for ; end < n && s.values[picked[end]] == value; end++ {
			inside += int(bit(k.Inside[picked[end]]))
		}
		in, out := float64(inside), float64(end-first-inside)
		first = end
		if last := len(runs) - 1; last >= 0 && !s.whole && (runs[last].in+in == 0 || runs[last].out+out == 0) {
			runs[last].in, runs[last].out, runs[last].last = runs[last].in+in, runs[last].out+out, value
		} else {
			runs = append(runs, run{tally{in: in, out: out}, value, value})
		}
	}
	k.picked, k.scratch = picked, runs
	return runs
}

// Round gives every level so many significant digits at most, for people to read.
func (r *Region) Round(digits int) {
	for _, s := range r.sides() {
		if !s.whole {
			s.level = literal.Digits(s.level, digits)
		}
	}
}
