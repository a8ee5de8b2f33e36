package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/literal"
	"github.com/ringfence/ringfence/internal/measure/diagnose/effect"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// stray is the share of a group below which a wrong component is left out as an accident.
const stray = 0.05

func (d *diagnoser) describe(g *group) results.Flaw {
	members := d.members(g)
	counted := lists.Keep(members, (*step).counts)
	f := results.Flaw{Part: g.part, Components: []int{}, Share: min(1, g.weight/weigh(d.steps)), Edit: g.edit}
	columns := d.columns(g, counted)
	if g.part == results.PartState {
		f.Components = slices.Sorted(slices.Values(columns))
	}
	f.Names = linear.Pick(d.outline.State, f.Components)

	largest := func(s *step) float64 { return linear.MaxAbs(linear.Pick(s.errors, columns)) }
	f.Typical = median(counted, largest)
	f.Worst = slices.Max(lists.Map(counted, largest))
	example := counted[slices.IndexFunc(counted, func(s *step) bool { return largest(s) == f.Typical })]
	f.Example, f.Contrast, f.Kind = example.Case, d.contrast(g, example), commonestKind(g, counted)

	if example.imagined {
		f.Example = *d.Crash
	}
	culprit := d.culprit(g, f.Kind)
	condition, match := d.condition(g, culprit)
	f.Condition, f.Precision, f.Recall = condition, match.Precision, match.Recall
	f.Everywhere = g.usual && condition == results.Always
	f.What, f.Evidence = d.what(g, &f, members), d.evidence(g, members)
	if line := d.line(g, culprit, columns); line > 0 {
		f.Line, f.Code = &line, d.outline.Code(line)
	}
	return f
}

// columns returns those that are wrong in enough of a group, the furthest off first.
func (d *diagnoser) columns(g *group, members []*step) (columns []int) {
	weights, sizes := make([]float64, len(d.ranges)), make([]float64, len(d.ranges))
	for _, s := range members {
		for _, j := range s.columns {
			weights[j] += s.Weight
			sizes[j] += float64(s.Weight * min(1, s.errors[j]/d.ranges[j]))
		}
	}
	most := slices.Max(weights)
	columns = slices.DeleteFunc(slices.Clone(g.columns), func(j int) bool { return weights[j] < stray*most })
	slices.SortStableFunc(columns, func(i, j int) int { return cmp.Compare(sizes[j], sizes[i]) })
	return columns
}

func commonestKind(g *group, members []*step) results.Kind {
	switch g.part {
	case results.PartReward:
		return results.Reward
	case results.PartTermination:
		return results.Termination
	}
	weights := map[results.Kind]float64{}
	for _, s := range members {
		weights[s.Kind] += s.Weight
	}
	return slices.MaxFunc(results.Kinds, func(a, b results.Kind) int { return cmp.Compare(weights[a], weights[b]) })
}

func (d *diagnoser) line(g *group, c culprit, columns []int) int {
	switch {
	case g.part == results.PartCrash:
		return d.outline.Within(g.line)
	case g.edit != nil:
		return g.edit.Line
	case d.outline.Within(c.line) > 0:
		return c.line
	case g.part == results.PartLegal:
		return d.outline.LegalLine()
	case g.part == results.PartReward:
		return d.outline.RewardLine()
	case g.part == results.PartTermination:
		return d.outline.EndingLine()
	case g.kind == results.Omission:
		return d.outline.ReturnLine()
	}
	return d.outline.StateLine(columns[0])
}

// what says in a clause what is wrong.
func (d *diagnoser) what(g *group, f *results.Flaw, members []*step) string {
	switch {
	case g.part == results.PartCrash:
		return "the model fails: " + f.Example.Error
	case g.part == results.PartLegal:
		return "the legal actions differ: in one state, the model " + f.Example.Legal.String()
	case g.part == results.PartTermination && g.ends:
		return "the world ends the episode, and the model goes on"
	case g.part == results.PartTermination:
		return "the model ends the episode, and the world goes on"
	case g.part == results.PartReward:
		return d.offBy("the reward", d.World.State.Size(), f, members)
	}
	// A rare draw that no condition foretells is no rule, whatever it happens to look like.
	if f.Condition != results.Always || f.Everywhere || !sim.TraitsOf(d.Model).Draws {
		if rule := d.rule(members, false); rule != "" && f.Kind != results.Invention {
			return "the model lacks a rule of the world's: " + rule
		}
		if rule := d.rule(members, true); rule != "" {
			return "the model has a rule that the world lacks: " + rule
		}
	}
	if len(f.Components) == 1 && d.holdsSymbols(f.Components[0]) {
		j := f.Components[0]
		spell := func(state []float64) string { return sim.Literal(leaves(d.World.State)[j].Decode(state[j])) }
		const wrong = "%s is wrong: in one step it is %s, where the world gives %s"
		return fmt.Sprintf(wrong, d.outline.Next[j], spell(f.Example.Got.Next), spell(f.Example.Expected.Next))
	}
	if len(f.Components) == 1 {
		return d.offBy(d.outline.Next[f.Components[0]], f.Components[0], f, members)
	}
	how := offByAbout(f)
	if slices.ContainsFunc(f.Components, d.holdsSymbols) {
		how = "wrong"
	}
	return list(linear.Pick(d.outline.Next, f.Components)) + " are " + how
}

// list writes out the first few of some names.
func list(names []string) string {
	const listed = 6
	if more := len(names) - listed; more > 0 {
		names = append(names[:listed:listed], fmt.Sprintf("%d more", more))
	}
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}

// rule describes the freezes, clamps and bounces that one side has and the other lacks, if they explain a group.
func (d *diagnoser) rule(members []*step, ofModel bool) string {
	const most = 200
	var steps []effect.Step
	for _, s := range linear.Spread(members, most) {
		step := effect.Step{Before: s.State, Landing: s.Got.Next, After: s.Expected.Next}
		if ofModel {
			step.Landing, step.After = step.After, step.Landing
		}
		steps = append(steps, step)
	}
	tolerance := d.Tolerance
	if d.limits[0] > 0 && !members[0].usual { // the usual error is no part of the rule
		tolerance = sim.Tolerance{Abs: linear.Scaled(4.0/farWorse, d.limits)}
	}
	var words []string
	effects := effect.Find(steps, d.World.State.Kinds, tolerance)
	mayBounce := !members[0].usual && members[0].group.edit == nil // or else a wrong sign only looks like a bounce
	effects = slices.DeleteFunc(effects[:min(len(effects), 2)], func(e effect.Effect) bool {
		isRule := e.Halts() || mayBounce && e.Name() == "bounce"
		return !isRule || slices.ContainsFunc(e, func(c effect.Change) bool { return d.holdsSymbols(c.Component) })
	})
	for _, e := range effects {
		words = append(words, e.Describe(d.outline.State))
	}
	total := len(steps)
	left := slices.DeleteFunc(steps, func(s effect.Step) bool { return effect.Explain(effects, s, tolerance) })
	if 5*len(left) > total {
		return ""
	}
	return strings.Join(words, "; or ")
}

// offBy says how one column is wrong, by the simplest account that holds throughout.
func (d *diagnoser) offBy(name string, j int, f *results.Flaw, members []*step) string {
	// constant reports whether a function of the numbers before, wanted and got hardly varies.
	constant := func(of func(was, want, got float64) float64) (float64, bool) {
		values := make([]float64, len(members))
		for i, s := range members {
			was := outcome(&results.Outcome{Next: s.State}, j)
			values[i] = of(was, outcome(&s.Expected, j), outcome(s.Got, j))
		}
		slices.Sort(values)
		low, middle, high := values[len(values)/10], values[len(values)/2], values[len(values)*9/10]
		return middle, len(values) > 2 && high-low <= 1e-3*math.Abs(middle) && !math.IsInf(middle, 0)
	}
	want, wantIsConstant := constant(func(_, want, _ float64) float64 { return want })
	got, gotIsConstant := constant(func(_, _, got float64) float64 { return got })
	if wantIsConstant && gotIsConstant && number(got) != number(want) {
		return fmt.Sprintf("%s is %s, where the world gives %s", name, number(got), number(want))
	}
	if shift, ok := constant(func(_, want, got float64) float64 { return got - want }); ok {
		return fmt.Sprintf("%s is too %s by %s", name, []string{"low", "high"}[lists.Bit[int](shift > 0)], number(math.Abs(shift)))
	}
	excess, ok := constant(func(was, want, got float64) float64 { return (got-was)/(want-was) - 1 })
	if ok && math.Abs(excess) >= 1e-3 {
		if f.Part == results.PartReward {
			return fmt.Sprintf("%s is %s times the world's", name, number(1+excess))
		}
		return fmt.Sprintf("%s changes %s times as much as in the world", d.outline.State[j], number(1+excess))
	}
	return name + " is " + offByAbout(f)
}

func offByAbout(f *results.Flaw) string {
	return fmt.Sprintf("off by about %s, and by up to %s", number(literal.Digits(f.Typical, 2)), number(literal.Digits(f.Worst, 2)))
}

func number(v float64) string { return strconv.FormatFloat(literal.Digits(v, digits), 'g', -1, 64) }
