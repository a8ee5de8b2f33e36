package repair

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/engine/lanes"
	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/measure/diagnose/evidence"
	"github.com/ringfence/ringfence/sim"
)

const fitSize = 96 // samples that constants are fitted to

// retune refits the constants that the model's results vary smoothly with, such as a drag.
func (r *repairer) retune(ctx context.Context, d *draft) (*draft, error) {
	suspects := d.wrong
	if len(d.unexplained) > 0 {
		suspects = d.unexplained
	}
	suspects = r.mildest(d, suspects)
	if len(suspects) < 2*maxTuned {
		return nil, nil
	}
	v, ok, err := r.tune(ctx, d.variant, r.knobs, r.outputErrors(append(suspects, r.right(d)...)), maxTuned)
	if !ok {
		return nil, err
	}
	next, err := r.try(ctx, v)
	if next == nil || !next.improves(d) {
		return nil, err
	}
	return next, nil
}

// mildest returns some of the smaller errors, rising. The largest are likely to be something else, such as a contact.
func (r *repairer) mildest(d *draft, errors []int) []int {
	errors = slices.DeleteFunc(slices.Clone(errors), func(i int) bool { return d.checker.Got.Crash(i) != nil })
	errors = linear.Spread(errors, 4*fitSize)
	slices.SortStableFunc(errors, func(a, b int) int { return cmp.Compare(r.distance(d, a), r.distance(d, b)) })
	return linear.Spread(errors[:(len(errors)*2+2)/3], fitSize)
}

// distance is the size of a draft's error on a sample.
func (r *repairer) distance(d *draft, i int) float64 {
	worst := math.Abs(d.checker.Got.Reward[i] - r.truth.Reward[i])
	for j, column := range d.checker.Got.Next {
		worst = max(worst, math.Abs(column[i]-r.truth.Next[j][i]))
	}
	return worst
}

// right returns some of the samples that a draft gets right.
func (r *repairer) right(d *draft) []int {
	return linear.Spread(slices.DeleteFunc(lists.Range(0, d.checker.Got.N), d.errs), fitSize)
}

// outputErrors measures a model by its next states and rewards.
func (r *repairer) outputErrors(samples []int) misfit {
	want := r.truth.Pick(samples)
	return func(ctx context.Context, model sim.Model) (residuals []float64, err error) {
		got := r.World.NewBatch(want.N)
		got.Ask(want)
		if err := cmp.Or(model.Step(ctx, got), errors.Join(got.Fault...)); err != nil {
			return nil, err
		}
		for i := range got.N {
			for j, column := range got.Next {
				residuals = append(residuals, column[i]-want.Next[j][i])
			}
			residuals = append(residuals, got.Reward[i]-want.Reward[i])
		}
		return residuals, nil
	}
}

// refit moves the boundaries of the model's own rules on to the pinned points, putting back rules
// that were removed for being in the wrong place. It returns a draft that is right, or nil.
func (r *repairer) refit(ctx context.Context, base *draft) (*draft, error) {
	if r.refitFailed || len(r.record.Pins) == 0 {
		return nil, nil
	}
	restored := base.variant
	restored.removals = nil
	variants := []variant{restored}
	for i := 0; len(base.removals) > 1 && i < min(len(base.removals), 4); i++ {
		restored.removals = slices.Delete(slices.Clone(base.removals), i, i+1)
		variants = append(variants, restored)
	}
	// Adding a rule is the way out of a failure here, and it needs trials too.
	reserve := r.Trials - r.Trials/8
	r.Trials -= reserve
	defer func() { r.Trials += reserve }()
	for _, v := range variants {
		if d, err := r.move(ctx, v); err != nil || d != nil && len(d.wrong) == 0 {
			return d, err
		}
	}
	r.refitFailed = true // more evidence will not make it easier
	return nil, nil
}

// move refits a variant's tests, and then any constants of what they lead to.
func (r *repairer) move(ctx context.Context, v variant) (*draft, error) {
	var pins []evidence.Sample
	for _, pin := range linear.Spread(r.record.Pins, 2*fitSize) {
		pins = append(pins, pin.Near[0])
	}
	margins := nearestMargins(r.record.Batch(pins))
	d, err := r.try(ctx, v)
	if d == nil {
		return nil, err
	}
	if hasRules, err := r.residuals(ctx, v, margins); hasRules == nil {
		return nil, err
	}
	knobs, err := r.harmless(ctx, d)
	if err != nil {
		return nil, err
	}
	v, ok, err := r.tune(ctx, v, knobs, margins, maxTuned)
	if !ok {
		return nil, err
	}
	if d, err = r.try(ctx, v); d == nil || len(d.wrong) == 0 {
		return d, err
	}
	return r.retune(ctx, d)
}

// harmless returns the knobs that can be nudged without spoiling what a draft gets right.
func (r *repairer) harmless(ctx context.Context, d *draft) (knobs []*knob, err error) {
	outputs := r.outputErrors(r.right(d))
	before, err := r.residuals(ctx, d.variant, outputs)
	if before == nil {
		return nil, err
	}
	for _, k := range r.knobs {
		after, err := r.residuals(ctx, d.turn(k, r.nudge(d.value(k))), outputs)
		if err != nil {
			return nil, err
		}
		changed := 0
		for i := range after {
			if after[i] != before[i] {
				changed++
			}
		}
		if after != nil && changed <= len(after)/20 { // a sample or two may sit on the boundary
			knobs = append(knobs, k)
		}
	}
	return knobs, nil
}

var errNoRules = errors.New("the model shows no rules")

// nearestMargins measures a model by how close the nearest of its rules comes to switching at each pin.
func nearestMargins(pins *sim.Batch) misfit {
	return func(_ context.Context, model sim.Model) ([]float64, error) {
		margins := ruleMargins(graph.Of(model))
		if margins == nil {
			return nil, errNoRules
		}
		values := sim.NewColumns(len(margins), pins.N)
		lanes.New(margins...).Eval(pins.N, values, slices.Concat(pins.State, pins.Action))
		nearest := make([]float64, pins.N)
		for i := range nearest {
			nearest[i] = slices.MinFunc(values.Row(i), func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) })
		}
		return nearest, nil
	}
}

// ruleMargins returns a number for each test that chooses a next state, which is 0 where it switches.
func ruleMargins(p *graph.Program) (margins []*graph.Node) {
	if p == nil {
		return nil
	}
	var b graph.Builder
	next := b.Calm(p).Next
	margin := map[*graph.Node]*graph.Node{}
	for _, n := range graph.Sorted(next...) {
		switch args := n.Args; n.Op {
		case graph.Less, graph.LessEq, graph.Equal:
			margin[n] = b.Apply(graph.Sub, args[1], args[0])
		case graph.Not:
			margin[n] = b.Apply(graph.Neg, cmp.Or(margin[args[0]], args[0]))
		case graph.And:
			margin[n] = b.Apply(graph.Min, cmp.Or(margin[args[0]], args[0]), cmp.Or(margin[args[1]], args[1]))
		case graph.Or:
			margin[n] = b.Apply(graph.Max, cmp.Or(margin[args[0]], args[0]), cmp.Or(margin[args[1]], args[1]))
		}
	}
	for seen := map[*graph.Node]bool{}; len(next) > 0; next = next[1:] {
		switch n := next[0]; {
		case seen[n]:
		case n.Op == graph.Float32:
			next = append(next, n.Args[0])
		case n.Op == graph.Select:
			if m := margin[n.Args[0]]; m != nil && !slices.Contains(margins, m) {
				margins = append(margins, m)
			}
			next, seen[n] = append(next, n.Args[1:]...), true
		}
	}
	return margins
}
