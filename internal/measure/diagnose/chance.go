package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/measure/diagnose/outline"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// Chance describes the differences that a gate found between two distributions.
func Chance(spec sim.Spec, model sim.Model, f source.File, found *results.Chance) (flaws results.Diagnosis) {
	if found == nil {
		return nil
	}
	o := outline.Read(f, spec)
	columns := append(slices.Clone(o.Next), "the reward", "the termination")
	for _, d := range found.Differences[:min(len(found.Differences), maxFlaws)] {
		flaw := chanceFlaw(d.Example)
		var names []string
		for _, j := range d.Columns {
			if names = append(names, columns[j]); j < len(o.State) {
				flaw.Components, flaw.Names = append(flaw.Components, j), append(flaw.Names, o.State[j])
			}
		}
		flaw.What = difference(d, names)
		if len(d.Region) > 0 {
			flaw.Condition, flaw.Everywhere = within(d.Region, slices.Concat(o.State, o.Action)), false
		}
		if line := o.Within(onlyDraw(graph.Of(model))); line > 0 && d.Aspect != results.AspectMean {
			flaw.Line, flaw.Code = &line, o.Code(line)
		}
		flaws = append(flaws, flaw)
	}
	return flaws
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
	case results.AspectOdds:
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

// onlyDraw returns the line on which a program makes all its draws, or 0.
func onlyDraw(p *graph.Program) int {
	if p == nil || len(p.Draws) == 0 || slices.ContainsFunc(p.Draws, func(d graph.Draw) bool { return d.Line != p.Draws[0].Line }) {
		return 0
	}
	return p.Draws[0].Line
}
