package ranks

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A finding is a score that is too far from its mean over some steps.
type finding struct {
	score
	evidence float64
	bounds   []results.Bound
	steps    func() []*step
}

// Differences returns the plainest difference in each column or, if it finds none, what could still hide.
// It finds any in a right model with a chance of at most errorRate. That is split evenly between the
// sums over all steps, those over regions, those over tails, and the learnt score.
func (t *Test) Differences(
	ctx context.Context, signature sim.Signature, errorRate float64,
) ([]results.Difference, *results.Margin, error) {
	if len(t.steps) == 0 {
		return nil, nil, nil
	}
	slices.SortFunc(t.steps, inOrder)
	varying, pools := t.varying()
	scores := newScores(varying)
	e := newExaminer(t, errorRate/4, len(scores))
	findings := make([]finding, len(scores))
	newTerms := func() []sum { return make([]sum, len(e.scored)) }
	err := work.EachWith(ctx, len(scores), newTerms, func(terms []sum, i int) error {
		findings[i] = e.examine(scores[i], terms)
		return nil
	})
	findings = lists.Keep(findings, func(f finding) bool { return f.evidence > 0 })
	learnt, histories := t.learn()
	if learnt.beats(threshold(errorRate/4, 1)) && !slices.ContainsFunc(findings, isLocal) {
		return []results.Difference{t.wrongOdds(histories, signature)}, nil, err
	}
	if len(findings) == 0 {
		return nil, margin(e.overall, pools, len(histories)), err
	}
	whole := lists.Keep(findings, func(f finding) bool { return !t.isPartial(f, findings) })
	return lists.Map(plainest(whole), func(f finding) results.Difference { return f.describe(signature) }), nil, err
}

func isLocal(f finding) bool { return len(f.bounds) > 0 }

func inOrder(a, b *step) int { return cmp.Or(a.Line-b.Line, a.Episode-b.Episode, a.Step-b.Step) }

// An examiner holds one score after another to all the sums. The first sixteenth of the steps only
// lays the regions out, so that they are fixed before they are tested.
type examiner struct {
	*Test
	pilot  int
	planes []plane
	cells  [][]int16 // by plane, of each step after the pilot
	cuts   [][]cut   // by tail
	// Tails share most of their steps with one another, and each is scored once.
	scored   []*step     // the test's steps, and then the others of its tails
	inTails  [][]int     // by tail, the place of each of its steps among those
	excused  []int       // the places of those that are to show nothing
	rankings [][]ranking // by column and place, since a score reads one column of every step

	overall, inRegion, inTail float64 // thresholds
}

func newExaminer(t *Test, errorRate float64, scores int) *examiner {
	e := &examiner{Test: t, pilot: 1 + len(t.steps)/16}
	e.listSteps()
	e.planes = newPlanes(t.steps[:e.pilot])
	regions := 0
	bins := map[int][]int{} // by input
	for _, p := range e.planes {
		for _, a := range []axis{p.x, p.y} {
			if bins[a.input] == nil {
				bins[a.input] = lists.Map(t.steps[e.pilot:], a.bin)
			}
		}
		x, y := bins[p.x.input], bins[p.y.input]
		cells := lists.Make(len(x), func(i int) int16 { return int16(x[i]*p.y.bins() + y[i]) })
		e.cells, regions = append(e.cells, cells), regions+p.regions()
	}
	e.cuts = lists.Map(t.tails, func(tail tail) []cut { return tail.cuts() })
	e.overall, e.inRegion = threshold(errorRate, scores), threshold(errorRate, scores*regions)
	e.inTail = threshold(errorRate, scores*len(t.tails)*tailEdges)
	return e
}

func (e *examiner) listSteps() {
	places := map[*step]int{}
	place := func(s *step) int {
		if _, ok := places[s]; !ok {
			places[s], e.scored = len(e.scored), append(e.scored, s)
		}
		return places[s]
	}
	for _, s := range e.steps {
		place(s)
	}
	e.inTails = lists.Map(e.tails, func(tail tail) []int { return lists.Map(tail.steps, place) })
	e.excused = lists.Where(e.scored, e.isExcused)
	e.rankings = lists.Make(len(e.steps[0].columns), func(int) []ranking { return make([]ranking, len(e.scored)) })
	for i, s := range e.scored {
		for j := range s.columns {
			e.rankings[j][i] = s.columns[j].ranking
		}
	}
}

// examine returns the finding with the most evidence, which is 0 if no sum passes its threshold.
func (e *examiner) examine(f score, terms []sum) finding {
	a, b := e.rankings[f.column], e.rankings[f.other]
	for i := range terms {
		terms[i] = f.term(&a[i], &b[i])
	}
	for _, i := range e.excused {
		terms[i].excuse()
	}
	var total sum
	for _, term := range terms[:len(e.steps)] {
		total.add(term)
	}
	found, everywhere := finding{score: f}, 0.0
	if total.evidence() > e.overall {
		found = finding{f, total.evidence(), []results.Bound{}, func() []*step { return e.steps }}
		everywhere = 1.1 * found.evidence // a part has to be clearly better, or it only follows the noise
	}
	for k, p := range e.planes {
		sums, tested := make([]sum, p.cells()), terms[e.pilot:][:len(e.cells[k])]
		for i, cell := range e.cells[k] {
			sums[cell].add(tested[i])
		}
		if r, evidence := p.best(sums, max(e.inRegion, everywhere, found.evidence)); r != nil {
			found = finding{f, evidence, r.bounds(), func() []*step { return lists.Keep(e.steps, r.holds) }}
		}
	}
	for k, tail := range e.tails {
		var total sum
		done, level := 0, max(e.inTail, everywhere, found.evidence)
		for _, c := range e.cuts[k] {
			for ; done < c.steps; done++ {
				total.add(terms[e.inTails[k][done]])
			}
			if total.beats(level) {
				level = total.evidence()
				found = finding{f, level, []results.Bound{c.bound}, func() []*step { return tail.steps[:c.steps] }}
			}
		}
	}
	return found
}

// varying returns the columns that vary in some pool, and the number of pools in which the one that
// varies most often does.
func (t *Test) varying() (columns []int, most int) {
	for j := range t.steps[0].columns {
		pools := lists.Count(t.steps, func(s *step) bool { return s.columns[j].distinct > 1 })
		if pools > 0 {
			columns, most = append(columns, j), max(most, pools)
		}
	}
	return columns, most
}

// plainest keeps one finding for each column: the simplest of those with nearly the most evidence. A
// correlation is kept only between columns that have no other finding.
func plainest(findings []finding) []finding {
	kept := slices.DeleteFunc(slices.Clone(findings), func(f finding) bool {
		outdoes := func(g finding) bool {
			if f.degree == 0 {
				return g.degree > 0 && (g.column == f.column || g.column == f.other)
			}
			return g.degree > 0 && g.column == f.column && g.evidence/float64(g.degree) > f.evidence/float64(f.degree)
		}
		return slices.ContainsFunc(findings, outdoes)
	})
	slices.SortStableFunc(kept, func(a, b finding) int { return cmp.Compare(b.evidence, a.evidence) })
	return kept
}

// isPartial reports whether a finding's region leaves out steps in which another shows its column to differ
// too. Wrong odds, say, move the mean up in one region and down in the next.
func (t *Test) isPartial(f finding, all []finding) bool {
	const plain = 4 // evidence, which only chooses between descriptions
	return isLocal(f) && slices.ContainsFunc(all, func(g finding) bool {
		if isLocal(g) || g.degree == 0 || g.column != f.column {
			return false
		}
		var outside sum
		for _, s := range t.steps {
			if slices.ContainsFunc(f.bounds, s.isBeyond) {
				outside.add(g.of(s))
			}
		}
		return outside.beats(plain)
	})
}

func (s *step) isBeyond(b results.Bound) bool {
	v := s.inputs[b.Input]
	return b.Low != nil && v < *b.Low || b.High != nil && v > *b.High
}

func (f finding) describe(signature sim.Signature) results.Difference {
	d := results.Difference{Columns: slices.Compact([]int{f.column, f.other}), Region: f.bounds}
	var (
		errors         []float64
		variance, mean float64
		distinct       int
		total          sum
	)
	steps := f.steps()
	for _, s := range steps {
		c := s.columns[f.column]
		errors, variance, distinct = append(errors, c.mean-c.real), variance+c.variance, distinct+int(c.distinct)
		mean += c.mean / float64(len(steps))
		total.add(f.of(s))
	}
	d.Example = f.example(steps, total).describe(signature)
	variance /= float64(len(steps))
	bias, scatter := moments(errors)
	d.Steps, d.Bias, d.ModelSpread = len(steps), finite(bias), finite(math.Sqrt(variance))
	d.ModelMean, d.WorldSpread = finite(mean), finite(math.Sqrt(max(0, scatter-variance/(PoolSize-1))))
	d.Aspect = [...]results.Aspect{
		results.AspectCorrelation, results.AspectMean, results.AspectSpread, results.AspectShape, results.AspectShape,
	}[f.degree]
	switch {
	case f.degree > 0 && 2*distinct <= PoolSize*len(steps):
		d.Aspect = results.AspectOdds
	case f.degree == 2 && math.Abs(d.ModelSpread-d.WorldSpread) < 2*d.WorldSpread/math.Sqrt(float64(len(steps))):
		d.Aspect = results.AspectShape // ranks feel the middle of a distribution, and its variance may be right
	}
	return d
}

// example returns the step that leans furthest the way of a total, among those whose two outcomes differ.
func (f finding) example(steps []*step, total sum) *step {
	best, most := steps[0], math.Inf(-1)
	for _, s := range steps {
		term, c := f.of(s), &s.columns[f.column]
		if lean := math.Copysign(1, total.low) * (term.low + term.high); lean > most && c.real != c.example {
			best, most = s, lean
		}
	}
	return best
}

// finite keeps an estimate that has overflowed fit for JSON.
func finite(v float64) float64 {
	if math.IsNaN(v) {
		return math.MaxFloat64
	}
	return min(max(v, -math.MaxFloat64), math.MaxFloat64)
}

// margin takes the worst case for odds, which is even ones, and normal noise for the rest. The divisors
// are a little under the root of the information that one pool's ranks hold about each.
// Odds that lean another way for each of many labels have to be learnt, which costs as in a chi-squared test.
func margin(threshold float64, pools, labels int) *results.Margin {
	z, root := deviations(threshold), math.Sqrt(float64(pools))
	learning := math.Sqrt(z * (z + float64(2*math.Sqrt(float64(labels)))))
	return &results.Margin{Odds: min(1, learning/root/1.9), Mean: z / root / 0.8, Spread: z / root / 0.85}
}
