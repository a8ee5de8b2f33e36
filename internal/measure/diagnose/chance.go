package diagnose

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/ir/chance"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/measure/diagnose/outline"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

const termination = "the termination"

// Chance describes the differences that a gate found between two distributions.
func Chance(spec sim.Spec, model sim.Model, f source.File, found *results.Chance) (flaws results.Diagnosis) {
	if found == nil {
		return nil
	}
	o := outline.Read(f, spec)
	columns := append(slices.Clone(o.Next), "the reward", termination)
	for _, alike := range groupAlike(found.Differences) {
		d, flaw := alike[0], chanceFlaw(alike[0].Example)
		var names []string
		for _, j := range slices.Concat(lists.Map(alike, func(d results.Difference) []int { return d.Columns })...) {
			if names = append(names, columns[j]); j < len(o.State) {
				flaw.Components = append(flaw.Components, j)
			}
		}
		slices.Sort(flaw.Components)
		flaw.Names, flaw.What = linear.Pick(o.State, flaw.Components), difference(d, names)
		if len(alike) > 1 {
			flaw.What += "; likewise " + list(names[1:])
		}
		flaw.Everywhere = len(d.Region) == 0 && d.Aspect != results.AspectOutliers
		if len(d.Region) > 0 {
			flaw.Condition = within(d.Region, slices.Concat(o.State, o.Action))
		}
		if line := o.Within(chanceLine(o, graph.Of(model), d)); line > 0 {
			flaw.Line, flaw.Code = &line, o.Code(line)
		}
		flaws = append(flaws, flaw)
	}
	return flaws[:min(len(flaws), maxFlaws)]
}

// groupAlike puts together the columns that differ in the same way and place, as those do that follow from one draw.
func groupAlike(differences []results.Difference) (groups [][]results.Difference) {
	for _, d := range differences {
		i := slices.IndexFunc(groups, func(g []results.Difference) bool {
			return len(g[0].Columns) == 1 && len(d.Columns) == 1 && g[0].Aspect == d.Aspect && reflect.DeepEqual(g[0].Region, d.Region)
		})
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], d)
	}
	return groups
}

// NoNoise is the flaw of a model that draws nothing, in a world that does.
func NoNoise(example results.Case) results.Flaw {
	flaw := chanceFlaw(example)
	flaw.What = "the world's outcome is random, and the model always gives the same one"
	return flaw
}

func chanceFlaw(example results.Case) results.Flaw {
	return results.Flaw{
		Part: results.PartChance, Components: []int{}, Names: []string{}, Kind: results.WrongOdds, Example: example,
		Condition: results.Always, Everywhere: true, Precision: 1, Recall: 1,
	}
}

func difference(d results.Difference, names []string) string {
	if odds := d.Example.Odds; odds != nil {
		return fmt.Sprintf("the odds: for one, the model gives %s a chance of %.6g where the world gives it %.6g",
			odds.Outcome.Format(d.Example.Signature.State), odds.Model, odds.World)
	}
	spreads := fmt.Sprintf("its standard deviation is about %.3g in the model and %.3g in the world", d.ModelSpread, d.WorldSpread)
	switch d.Aspect {
	case results.AspectOutliers:
		return fmt.Sprintf("in about %s the world gave an outcome that the model next to never does", phrase.Count(d.Steps, "step"))
	case results.AspectOdds:
		if names[0] == termination {
			const ends = "the episode ends with a chance of about %.2g in the model and %.2g in the world"
			return fmt.Sprintf(ends, d.ModelMean, max(0, d.ModelMean-d.Bias))
		}
		if math.Abs(d.Bias) < 3*d.WorldSpread/math.Sqrt(float64(d.Steps)) {
			return fmt.Sprintf("the odds of %s: %s", names[0], spreads)
		}
		return fmt.Sprintf("the odds of %s: its mean is off by about %+.2g, and %s", names[0], d.Bias, spreads)
	case results.AspectMean:
		return fmt.Sprintf("the mean of %s is off by about %+.2g, beside noise of %.2g", names[0], d.Bias, d.ModelSpread)
	case results.AspectSpread:
		return fmt.Sprintf("the spread of %s: %s", names[0], spreads)
	case results.AspectShape:
		return fmt.Sprintf("the shape of the noise in %s, in its skew or its tails: %s", names[0], spreads)
	}
	return fmt.Sprintf("the correlation of %s with %s", names[0], names[1])
}

// within writes a region as Python.
func within(region []results.Bound, names []string) string {
	var tests []string
	for _, b := range region {
		name := names[b.Input]
		switch {
		case b.Low == nil:
			tests = append(tests, fmt.Sprint(name, " <= ", *b.High))
		case b.High == nil:
			tests = append(tests, fmt.Sprint(name, " >= ", *b.Low))
		case *b.Low == *b.High:
			tests = append(tests, fmt.Sprint(name, " == ", *b.Low))
		default:
			tests = append(tests, fmt.Sprint(*b.Low, " <= ", name, " <= ", *b.High))
		}
	}
	return strings.Join(tests, " and ")
}

// chanceLine returns the one line that draws for the columns that differ, unless it is their mean that does.
// Failing that, it is the line that works out the first of them, or 0.
func chanceLine(o *outline.Outline, p *graph.Program, d results.Difference) int {
	if p != nil && d.Aspect != results.AspectMean {
		outputs := append(slices.Clip(p.Next), p.Reward, p.Done)
		if len(d.Columns) > 0 {
			outputs = linear.Pick(outputs, d.Columns)
		}
		lines := lists.Map(chance.Draws(p, outputs...), func(d graph.Draw) int { return d.Line })
		if len(lists.Distinct(lines)) == 1 {
			return lines[0]
		}
	}
	switch {
	case len(d.Columns) == 0:
		return 0
	case d.Columns[0] < len(o.State):
		return o.StateLine(d.Columns[0])
	case d.Columns[0] == len(o.State):
		return o.RewardLine()
	}
	return o.EndingLine()
}
