package region

import (
	"cmp"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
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

// A scale is a measure of every point.
type scale struct {
	surface // with no level yet
	values  []float64
	order   []int // of the points, by rising value
	penalty float64
}

func newScale(d *Data, s *surface, penalty float64) *scale {
	values := lists.Map(d.Points, func(p []float64) float64 { return s.measure(project(p, s.axes)) })
	return &scale{*s, values, linear.Order(values), penalty}
}

// axisScales returns each coordinate, and its size if it takes both signs.
func axisScales(d *Data) (scales []*scale) {
	for _, axis := range d.Axes {
		s := threshold(axis, 0)
		s.whole = !slices.ContainsFunc(d.Points, func(p []float64) bool { return p[axis] != math.Trunc(p[axis]) })
		plain := newScale(d, s, 0)
		if !linear.Finite(plain.values) || len(plain.order) == 0 {
			continue
		}
		scales = append(scales, plain)
		if plain.values[plain.order[0]] < 0 && plain.values[plain.order[len(plain.order)-1]] > 0 {
			s.shape = magnitude{}
			scales = append(scales, newScale(d, s, 0))
		}
	}
	return scales
}

// shapeScales returns, in each space, the plane and the ball that come nearest to the boundary.
func shapeScales(d *Data) (scales []*scale) {
	for _, axes := range d.Spaces {
		edge := boundary(d, axes)
		for _, family := range families[:2] {
			if len(axes) > family.most || len(edge) < 3*family.freedom(len(axes)) {
				continue
			}
			for _, s := range plainer(family.fitMost(edge, axes)) {
				if sc := newScale(d, s, shapePenalty); linear.Finite(sc.values) {
					scales = append(scales, sc)
				}
			}
		}
	}
	return scales
}

// plainer returns a surface, if there is one, after its likes about rounder centres. An arc says
// little about its centre, so one of those may well sort the points better.
func plainer(s *surface) (all []*surface) {
	if s == nil {
		return nil
	}
	if b, isBall := s.shape.(*ball); isBall && s.level > 0 && s.level <= math.MaxFloat64 {
		last := b.centre
		for digits := 2; digits > 0; digits-- { // of the radius
			centre := lists.Map(b.centre, func(v float64) float64 { return literal.Like(v, s.level, digits) })
			if !slices.Equal(centre, last) {
				all = slices.Insert(all, 0, &surface{shape: &ball{frame{centre: centre}}, axes: s.axes, unit: s.unit})
			}
			last = centre
		}
	}
	return append(all, s)
}

// boundary stands in for crossings: the middles of the closest pairs of a point inside and one outside.
func boundary(d *Data, axes []int) (edge []Crossing) {
	const tried, kept = 160, 40
	var in, out []int
	outside := make([]float64, 0, len(axes)*len(d.Points)) // side by side, as they are read many times
	for i, p := range d.Points {
		if d.Inside[i] {
			in = append(in, i)
		} else {
			out, outside = append(out, i), append(outside, project(p, axes)...)
		}
	}
	var gaps []float64
	for _, i := range linear.Spread(in, tried*min(1, len(out))) {
		p, nearest, gap := project(d.Points[i], axes), out[0], math.Inf(1)
		for k, o := range out {
			if first := p[0] - outside[k*len(p)]; first*first >= gap {
				continue
			}
			if squared := linear.SquaredDistance(p, outside[k*len(p):]); squared < gap {
				nearest, gap = o, squared
			}
		}
		middle := linear.Scaled(0.5, linear.Along(d.Points[i], 1, d.Points[nearest]))
		edge, gaps = append(edge, Crossing{ID: len(edge), On: middle}), append(gaps, gap)
	}
	slices.SortStableFunc(edge, func(a, b Crossing) int { return cmp.Compare(gaps[a.ID], gaps[b.ID]) })
	return edge[:min(len(edge), kept)]
}

// fitMost fits a member to the crossings that suit it best, and gives it short numbers.
func (f family) fitMost(edge []Crossing, axes []int) (s *surface) {
	edge = slices.Clone(edge)
	for range 3 {
		if s = f.fit(edge, axes); s == nil {
			return nil
		}
		slices.SortStableFunc(edge, func(a, b Crossing) int {
			return cmp.Compare(math.Abs(s.height(a.On)), math.Abs(s.height(b.On)))
		})
		edge = edge[:len(edge)*4/5]
	}
	thickness := func() float64 {
		low, high := math.Inf(1), math.Inf(-1)
		for _, c := range edge {
			low, high = min(low, s.height(c.On)), max(high, s.height(c.On))
		}
		return high - low
	}
	allowed := float64(2 * thickness())
	literal.Shorten(s.numbers(), nil, func() bool { return thickness() <= allowed })
	return s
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
	for best := 0.0; len(terms) < maxSketchTerms; {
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
	for len(term) < maxCuts {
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
	return thin(term, func(fewer []cut) bool { return k.tally(k.held(fewer)).score() >= score-gain })
}

// bestCut returns the cut that scores best among the points held so far. Of equals it takes the first.
func (k *sketcher) bestCut(held []bool) (best cut, score float64) {
	total, rank := k.tally(held), 0.0
	var beyond float64 // the nearest value that the best cut leaves out
	for _, s := range k.scales {
		consider := func(t tally, low, high, next float64) {
			if t.all = total.all; t.score()-s.penalty > rank+1e-9 {
				best, beyond, score, rank = cut{s, low, high}, next, t.score(), t.score()-s.penalty
			}
		}
		runs := k.runs(s, held)
		var below tally
		for i, r := range runs {
			if s.whole {
				consider(r.tally, r.value, r.value, r.value)
			}
			if i > 0 {
				consider(below, math.Inf(-1), runs[i-1].value, r.value)
				consider(tally{in: total.in - below.in, out: total.out - below.out}, r.value, math.Inf(1), runs[i-1].value)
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

// A run is the points that share a value.
type run struct {
	tally
	value float64
}

func (k *sketcher) runs(s *scale, held []bool) []run {
	// Points come in no pattern, so they are picked and counted without a branch.
	picked, n := slices.Grow(k.picked[:0], len(s.order))[:len(s.order)], 0
	for _, i := range s.order {
		picked[n] = i
		n += int(bit(held[i]) &^ (bit(k.Inside[i]) & bit(k.taken[i])))
	}
	runs := slices.Grow(k.scratch[:0], n)
	for _, i := range picked[:n] {
		if len(runs) == 0 || runs[len(runs)-1].value != s.values[i] {
			runs = append(runs, run{value: s.values[i]})
		}
		r, inside := &runs[len(runs)-1], float64(bit(k.Inside[i]))
		r.in += inside
		r.out += 1 - inside
	}
	k.picked = picked
	k.scratch = runs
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
