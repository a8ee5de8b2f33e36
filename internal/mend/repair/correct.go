package repair

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/internal/measure/diagnose/effect"
	"github.com/ringfence/ringfence/internal/measure/diagnose/evidence"
	"github.com/ringfence/ringfence/internal/mend/repair/rewrite"
	"github.com/ringfence/ringfence/results"
)

// correct changes the model's own code until every error that is left is something that it omits.
func (r *repairer) correct(ctx context.Context) (*draft, error) {
	d, err := r.current(ctx, r.base)
	if err == nil && r.base.removals == nil {
		d, err = r.forget(ctx, d)
	}
	remedies := []func(context.Context, *draft) (*draft, error){
		r.repeat, r.follow, r.remove, r.removeTogether, r.retune, r.limit,
	}
	for i := 0; err == nil && i < len(remedies) && !d.plain(); i++ {
		var better *draft
		if better, err = remedies[i](ctx, d); better != nil {
			d, i = better, -1
		}
	}
	if err != nil {
		return nil, err
	}
	if lawless := r.lawless(d); len(lawless) > 0 {
		err = r.giveUp(ctx, r.text(d.variant), fmt.Sprintf(
			"no added rule, removed branch, changed operator or refitted constant explains %s of the %s seen",
			phrase.Number(len(lawless)), phrase.Count(len(d.wrong), "error")))
	}
	return d, err
}

func (r *repairer) samples(indices []int) []evidence.Sample {
	return linear.Pick(r.record.Samples, indices)
}

// repeat looks for more of an error that has been seen too seldom to tell a constant from a coincidence.
func (r *repairer) repeat(ctx context.Context, d *draft) (*draft, error) {
	if n := len(d.unexplained); n == 0 || n >= fitSize/2 || r.repeats == maxRounds {
		return nil, nil
	}
	r.repeats++
	if err := r.record.Surround(ctx, slices.Repeat(r.samples(d.unexplained), fitSize/len(d.unexplained))); err != nil {
		return nil, err
	}
	return r.current(ctx, d.variant)
}

// forget removes the branches that memorise points, which new evidence never meets.
func (r *repairer) forget(ctx context.Context, d *draft) (*draft, error) {
	for _, memory := range r.file.Memories() {
		next, err := r.try(ctx, d.without(memory))
		if err != nil {
			return nil, err
		}
		if next != nil && idle(d, next) && !d.hides(memory) {
			d = next
		}
	}
	return d, nil
}

// hides reports whether a removal has been made already, or is in code that is gone.
func (v variant) hides(e rewrite.Edit) bool {
	return slices.ContainsFunc(slices.Concat(v.removals, v.changes), e.Repeats)
}

// each returns a variant for every edit that is not hidden.
func (v variant) each(edits []rewrite.Edit, with func(variant, ...rewrite.Edit) variant) []variant {
	return lists.Map(slices.DeleteFunc(edits, v.hides), func(e rewrite.Edit) variant { return with(v, e) })
}

// best returns the variant that leaves the least unexplained and then mends the most, or nil if
// none improves on the draft.
func (r *repairer) best(ctx context.Context, d *draft, variants []variant) (best *draft, err error) {
	fewest, most := len(d.unexplained), 0
	for _, v := range variants {
		next, err := r.try(ctx, v)
		if err != nil {
			return nil, err
		}
		if next == nil || next.mends(d) == 0 || !next.improves(d) {
			continue
		}
		if left, mended := len(next.unexplained), next.mends(d); left < fewest || left == fewest && mended > most {
			best, fewest, most = next, left, mended
		}
		if best == next && next.plain() {
			break
		}
	}
	return best, nil
}

// improves orders drafts strictly, so that a run of improvements has to end.
func (d *draft) improves(other *draft) bool {
	return cmp.Or(len(d.unexplained)-len(other.unexplained), len(d.wrong)-len(other.wrong)) < 0
}

// remove takes out the one decision that does the most harm.
func (r *repairer) remove(ctx context.Context, d *draft) (*draft, error) {
	return r.best(ctx, d, d.each(r.file.Removals(), variant.without))
}

// removeTogether is for wrong branches that cover for each other, so that no one removal helps.
func (r *repairer) removeTogether(ctx context.Context, d *draft) (*draft, error) {
	bare, err := r.strip(ctx, d, func(with, without *draft) bool { return !without.improves(with) })
	if err != nil || !bare.improves(d) {
		return nil, err
	}
	return bare, nil
}

// idle reports whether a branch changes no answer.
func idle(with, without *draft) bool {
	return slices.Equal(with.wrong, without.wrong) &&
		slices.EqualFunc(with.checker.Got.Next, without.checker.Got.Next, slices.Equal)
}

// strip disables every branch that effects can stand in for, and then puts back each that may stay.
func (r *repairer) strip(ctx context.Context, d *draft, mayStay func(with, without *draft) bool) (*draft, error) {
	earlier := len(d.removals)
	for _, removal := range r.file.Branches() {
		next, err := r.try(ctx, d.without(removal))
		if err != nil {
			return nil, err
		}
		if next != nil && len(next.unexplained) <= len(d.unexplained) && !d.hides(removal) {
			d = next
		}
	}
	for i := len(d.removals) - 1; i >= earlier; i-- {
		v := d.variant
		v.removals = slices.Delete(slices.Clone(v.removals), i, i+1)
		next, err := r.try(ctx, v)
		if err != nil {
			return nil, err
		}
		if next != nil && mayStay(next, d) {
			d = next
		}
	}
	return d, nil
}

// limit adds a clamp in the middle of a step, such as a top speed that the position then feels.
func (r *repairer) limit(ctx context.Context, d *draft) (*draft, error) {
	return r.best(ctx, d, d.each(r.clamps(d), variant.with))
}

// clamps returns the ways to hold some variable to the limits that a component is seen to have.
func (r *repairer) clamps(d *draft) (edits []rewrite.Edit) {
	steps := make([]effect.Step, r.truth.N)
	for i := range steps {
		steps[i] = step(results.PartState, r.truth, d.checker.Got, i)
	}
	for j, kind := range r.World.State.Kinds {
		if low, high := effect.Limits(steps, j, kind, r.Tolerance); !math.IsInf(low, 0) || !math.IsInf(high, 0) {
			edits = append(edits, r.file.Clamps(low, high)...)
		}
	}
	return edits
}
