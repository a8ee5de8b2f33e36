package repair

import (
	"context"
	"fmt"
	"slices"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/mend/repair/rewrite"
	"github.com/ringfence/ringfence/results"
)

// add writes rules for one part into a version, in the first way that leaves the least wrong.
func (r *repairer) add(ctx context.Context, result Result, rules []rewrite.Rule) (Result, error) {
	file, err := rewrite.Parse(source.File{Name: r.Source.Name, Text: result.Text})
	if err != nil {
		return result, err
	}
	var best *draft
	for _, text := range file.Add(rules, r.World.Spec) {
		d, err := r.judge(ctx, text, variant{})
		if err != nil {
			return result, err
		}
		if d != nil && (best == nil || len(d.wrong) < len(best.wrong)) && !r.errsIn(d, results.PartCrash, rules[0].Part) {
			best, result.Text = d, text
		}
		if best != nil && len(best.wrong) == 0 {
			break
		}
	}
	for _, rule := range rules {
		result.Rules = append(result.Rules, results.Rule{
			Effect: rule.Name(r.World.Spec), Changes: rule.Changes(r.World.Names),
			Shapes: rule.Region.Shapes(), Condition: rule.Condition(r.World.Spec), Unseen: rule.Region.Unseen(),
		})
	}
	if best == nil {
		return result, r.giveUp(ctx, result.Text, fmt.Sprintf(
			"a %s (%s) explains what the world does, but the model is still wrong wherever in its code that is added",
			rules[0].Name(r.World.Spec), rules[0].Condition(r.World.Spec)))
	}
	return result, nil
}

// errsIn reports whether a draft gets any of some parts wrong.
func (r *repairer) errsIn(d *draft, parts ...results.Part) bool {
	return slices.ContainsFunc(d.wrong, func(i int) bool {
		return slices.ContainsFunc(r.wrongParts(d, i), func(p results.Part) bool { return slices.Contains(parts, p) })
	})
}

// addOutcomes adds the rules for endings and rewards that a version with the right states lacks.
// Endings come first, since a model may well read its reward off them.
func (r *repairer) addOutcomes(ctx context.Context, result Result) (Result, error) {
	for _, part := range []results.Part{results.PartTermination, results.PartReward} {
		d, err := r.judge(ctx, result.Text, variant{})
		if err != nil {
			return result, err
		}
		if d == nil || !r.errsIn(d, part) {
			continue
		}
		effects, _ := r.explain(d, part, d.wrong)
		if effects == nil {
			return result, r.giveUp(ctx, result.Text, "no constant, shift or factor explains the "+string(part)+" that is left")
		}
		rules, err := r.measure(ctx, result.Text, part, effects, d.wrong)
		if err == nil {
			result, err = r.add(ctx, result, rules)
		}
		if err != nil {
			return result, err
		}
	}
	return result, nil
}
