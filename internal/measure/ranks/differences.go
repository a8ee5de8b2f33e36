package ranks

import (
	"cmp"
	"math"
	"slices"

	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A finding is a score that is too far from its mean in some region.
type finding struct {
	score
	region   region
	evidence float64
}

// Differences returns the plainest difference in each column. It finds any in a right model with a
// chance of at most errorRate, in thirds: for sums over all steps, for those over regions, and for the learnt score.
// The first sixteenth of the steps only lays the regions out, so that they are fixed before they are tested.
// If it finds none, it says what could still hide.
func (t *Test) Differences(signature sim.Signature, errorRate float64) ([]results.Difference, *results.Margin) {
	if len(t.steps) == 0 {
		return nil, nil
	}
	slices.SortFunc(t.steps, func(a, b *step) int { return cmp.Or(a.Line-b.Line, a.Episode-b.Episode, a.Step-b.Step) })
	learnt, histories := t.learn()
	if learnt.evidence() > threshold(errorRate/3, 1) {
		return []results.Difference{t.wrongOdds(histories, signature)}, nil
	}
	varying, pools := t.varying()
	scores, pilot := newScores(varying), 1+len(t.steps)/16
	planes, regions := newPlanes(t.steps[:pilot]), 0
	cells := make([][]int16, len(planes))
	for k, p := range planes {
		regions += p.regions()
		for _, s := range t.steps[pilot:] {
			cells[k] = append(cells[k], int16(p.cell(s)))
		}
	}
	overall, local := threshold(errorRate/3, len(scores)), threshold(errorRate/3, len(scores)*regions)

	var findings []finding
	terms := make([]sum, len(t.steps))
	for _, f := range scores {
		var total sum
		for i, s := range t.steps {
			terms[i] = f.of(s)
			total.add(terms[i])
		}
		found := finding{score: f}
		if total.evidence() > overall {
			found.evidence = total.evidence()
		}
		for k, p := range planes {
			sums := make([]sum, p.cells())
			for i, cell := range cells[k] {
				sums[cell].add(terms[pilot+i])
			}
			// A smaller region has to be clearly better, or it only follows the noise.
			if r, evidence := p.best(sums); evidence > max(local, 1.1*found.evidence) {
				found.region, found.evidence = r, evidence
			}
		}
		if found.evidence > 0 {
			findings = append(findings, found)
		}
	}
	if findings == nil {
		return nil, margin(overall, pools, len(histories))
	}
	var differences []results.Difference
	for _, f := range plainest(findings) {
		differences = append(differences, t.describe(f, signature))
	}
	return differences, nil
}

// varying returns the columns that vary in some pool, and the number of pools in which the one that
// varies most often does.
func (t *Test) varying() (columns []int, most int) {
	for j := range t.steps[0].columns {
		pools := 0
		for _, s := range t.steps {
			pools += min(1, int(s.columns[j].distinct)-1)
		}
		if pools > 0 {
			columns, most = append(columns, j), max(most, pools)
		}
	}
	return columns, most
}

// plainest keeps one finding for each column: the simplest of those with nearly the most evidence. A
// correlation is kept only between columns that have no other finding.
func plainest(findings []finding) (kept []finding) {
	for _, f := range findings {
		outdoes := func(g finding) bool {
			if f.degree == 0 {
				return g.degree > 0 && (g.column == f.column || g.column == f.other)
			}
			return g.degree > 0 && g.column == f.column && g.evidence/float64(g.degree) > f.evidence/float64(f.degree)
		}
		if !slices.ContainsFunc(findings, outdoes) {
			kept = append(kept, f)
		}
	}
	slices.SortStableFunc(kept, func(a, b finding) int { return cmp.Compare(b.evidence, a.evidence) })
	return kept
}

func (t *Test) describe(f finding, signature sim.Signature) results.Difference {
	d := results.Difference{Columns: slices.Compact([]int{f.column, f.other}), Region: f.region.bounds()}
	var (
		errors   []float64
		variance float64
		distinct int
		total    sum
	)
	steps := slices.DeleteFunc(slices.Clone(t.steps), func(s *step) bool { return !f.region.holds(s) })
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
