package ranks

import (
	"cmp"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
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
func (t *Test) Differences(signature sim.Signature, errorRate float64) ([]results.Difference, *results.Margin) {
	if len(t.steps) == 0 {
		return nil, nil
	}
	slices.SortFunc(t.steps, inOrder)
	varying, pools := t.varying()
	scores := newScores(varying)
	e := newExaminer(t, errorRate/4, len(scores))
	findings := lists.Keep(lists.Map(scores, e.examine), func(f finding) bool { return f.evidence > 0 })
	learnt, histories := t.learn()
	if learnt.evidence() > threshold(errorRate/4, 1) && !slices.ContainsFunc(findings, isLocal) {
		return []results.Difference{t.wrongOdds(histories, signature)}, nil
	}
	if len(findings) == 0 {
		return nil, margin(e.overall, pools, len(histories))
	}
	return lists.Map(plainest(findings), func(f finding) results.Difference { return f.describe(signature) }), nil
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
	scored  []*step // the test's steps, and then the others of its tails
	inTails [][]int // by tail, the place of each of its steps among those
	terms   []sum

	overall, inRegion, inTail float64 // thresholds
}

func newExaminer(t *Test, errorRate float64, scores int) *examiner {
	e := &examiner{Test: t, pilot: 1 + len(t.steps)/16}
	e.listSteps()
	e.planes = newPlanes(t.steps[:e.pilot])
	regions := 0
	for _, p := range e.planes {
		cells := lists.Map(t.steps[e.pilot:], func(s *step) int16 { return int16(p.cell(s)) })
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
	e.terms = make([]sum, len(e.scored))
}

// examine returns the finding with the most evidence, which is 0 if no sum passes its threshold.
func (e *examiner) examine(f score) finding {
	for i, s := range e.scored {
		e.terms[i] = f.of(s)
	}
	var total sum
	for _, term := range e.terms[:len(e.steps)] {
		total.add(term)
	}
	found, everywhere := finding{score: f}, 0.0
	if total.evidence() > e.overall {
		found = finding{f, total.evidence(), []results.Bound{}, func() []*step { return e.steps }}
		everywhere = 1.1 * found.evidence // a part has to be clearly better, or it only follows the noise
	}
	for k, p := range e.planes {
		sums := make([]sum, p.cells())
		for i, cell := range e.cells[k] {
			sums[cell].add(e.terms[e.pilot+i])
		}
		if r, evidence := p.best(sums); evidence > max(e.inRegion, everywhere, found.evidence) {
			found = finding{f, evidence, r.bounds(), func() []*step { return lists.Keep(e.steps, r.holds) }}
		}
	}
	for k, tail := range e.tails {
		var total sum
		done := 0
		for _, c := range e.cuts[k] {
			for ; done < c.steps; done++ {
				total.add(e.terms[e.inTails[k][done]])
			}
			if evidence := total.evidence(); evidence > max(e.inTail, everywhere, found.evidence) {
				found = finding{f, evidence, []results.Bound{c.bound}, func() []*step { return tail.steps[:c.steps] }}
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

func (f finding) describe(signature sim.Signature) results.Difference {
	d := results.Difference{Columns: slices.Compact([]int{f.column, f.other}), Region: f.bounds}
	var (
		errors   []float64
		variance float64
		distinct int
		total    sum
	)
	steps := f.steps()
	for _, s := range steps {
		c := s.columns[f.column]
		errors, variance, distinct = append(errors, c.mean-c.real), variance+c.variance, distinct+int(c.distinct)
		total.add(f.of(s))
	}
	most := math.Inf(-1)
	for _, s := range steps {
		term := f.of(s)
		if lean := math.Copysign(1, total.low) * (term.low + term.high); lean > most {
			d.Example, most = s.describe(signature), lean
		}
	}
	variance /= float64(len(steps))
	bias, scatter := moments(errors)
	d.Steps, d.Bias, d.ModelSpread = len(steps), finite(bias), finite(math.Sqrt(variance))
	d.WorldSpread = finite(math.Sqrt(max(0, scatter-variance/(PoolSize-1))))
	d.Aspect = [...]results.Aspect{
		results.AspectCorrelation, results.AspectMean, results.AspectSpread, results.AspectShape, results.AspectShape,
	}[f.degree]
	if f.degree > 0 && 2*distinct <= PoolSize*len(steps) {
		d.Aspect = results.AspectOdds
	}
	return d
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
