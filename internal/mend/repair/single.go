package repair

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/literal"
	"github.com/ringfence/ringfence/internal/measure/diagnose"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// Editor returns the search for one edit, as a diagnosis asks for it. All its searches share the
// problem's trials. It never steps the world.
func Editor(p Problem) diagnose.Editor {
	r := &repairer{Problem: p}
	if r.parse() != nil {
		return nil
	}
	return func(ctx context.Context, truth *sim.Batch, lanes []int) (*diagnose.Version, error) {
		r.truth = truth
		d, err := r.current(ctx, variant{})
		if err == nil {
			d, err = r.single(ctx, d, lanes)
		}
		if d == nil || err != nil {
			return nil, err
		}
		edit := r.asOneEdit(d.variant)
		model, release, err := r.Open(ctx, edit.Text)
		return &diagnose.Version{Edit: edit, Model: model, Release: release}, err
	}
}

// Fit refits the constants that the model's results vary smoothly with, to a true batch. Unlike an
// [Editor], it needs only to lessen the errors, so another flaw does not stand in its way. It returns nil if it cannot.
func Fit(ctx context.Context, p Problem, truth *sim.Batch) (*results.Edit, error) {
	r := &repairer{Problem: p, truth: truth}
	if r.parse() != nil {
		return nil, nil //nolint:nilerr // there are no numbers to turn
	}
	d, err := r.current(ctx, variant{})
	if err == nil {
		d, err = r.retune(ctx, d)
	}
	if d == nil || err != nil {
		return nil, err
	}
	return new(r.asOneEdit(d.variant)), nil
}

func (r *repairer) asOneEdit(v variant) results.Edit {
	result := r.result(v)
	edit := result.Edits[0]
	edit.Text = result.Text
	for _, other := range result.Edits[1:] {
		edit.What += fmt.Sprintf("; on line %d, %s", other.Line, other.What)
	}
	return edit
}

// probeSize is how many of the samples to mend, and of those that are right, an edit is screened on.
const probeSize = 48

// A quest is the search for one edit that mends some samples of a draft, and spoils none.
type quest struct {
	*repairer
	draft   *draft
	targets []int
	probe   *sim.Batch // some of the targets, and then some right samples
	probed  []int      // those targets
	err     error      // the first failure to run
}

// single returns the draft with one more edit, under which the targets are right, or nil.
func (r *repairer) single(ctx context.Context, d *draft, targets []int) (*draft, error) {
	targets = lists.Keep(targets, d.errs)
	some := linear.Spread(targets, probeSize)
	q := &quest{repairer: r, draft: d, targets: targets, probed: some}
	q.probe = r.truth.Pick(slices.Concat(some, linear.Spread(r.right(d), probeSize)))
	ways := []func(context.Context) *draft{q.swap, q.prune, q.quote, q.refit, q.slide, q.drop, q.limit, q.absolute}
	if r.NumbersOnly {
		ways = []func(context.Context) *draft{q.quote, q.refit, q.slide}
	}
	for _, way := range ways {
		if len(targets) == 0 {
			break
		}
		if mended := way(ctx); mended != nil || q.err != nil || ctx.Err() != nil {
			return mended, cmp.Or(q.err, ctx.Err())
		}
	}
	return nil, nil
}

// wrongIn measures a model by the lanes of a true batch that it gets wrong.
func (q *quest) wrongIn(truth *sim.Batch) measure[[]bool] {
	return func(ctx context.Context, model sim.Model) ([]bool, error) {
		return gate.NewChecker(q.World.Spec, model, q.Tolerance).Check(ctx, truth)
	}
}

// effectOf reports whether a variant leaves some target wrong, and whether it spoils some other sample.
// One that cannot be tried does both.
func (q *quest) effectOf(ctx context.Context, v variant) (leaves, spoils bool) {
	for _, wrong := range trials(ctx, q.repairer, []variant{v}, q.wrongIn(q.truth)) {
		isNew := func(i int) bool { return !q.draft.errs(i) }
		return slices.Contains(linear.Pick(wrong, q.targets), true), slices.ContainsFunc(lists.Marked(wrong), isNew)
	}
	return true, true
}

func (q *quest) works(ctx context.Context, v variant) bool {
	leaves, spoils := q.effectOf(ctx, v)
	return !leaves && !spoils
}

// first returns, of the variants that work, the draft of the first that leaves the least wrong; or nil.
func (q *quest) first(ctx context.Context, variants ...variant) (best *draft) {
	for i, wrong := range trials(ctx, q.repairer, variants, q.wrongIn(q.probe)) {
		v := variants[i]
		if slices.Contains(wrong, true) || !q.works(ctx, v) {
			continue
		}
		d, err := q.current(ctx, v)
		if q.err = err; err != nil || len(d.wrong) == 0 {
			return d
		}
		if best == nil || len(d.wrong) < len(best.wrong) {
			best = d
		}
	}
	return best
}

// swap tries another operator, sign or function.
func (q *quest) swap(ctx context.Context) *draft {
	swaps := q.file.Swaps()
	swaps = swaps[:min(len(swaps), max(0, q.Trials*2/5))] // the numbers need trials too
	return q.first(ctx, q.draft.each(swaps, variant.with)...)
}

// drop tries taking a decision out.
func (q *quest) drop(ctx context.Context) *draft {
	return q.first(ctx, q.draft.each(q.file.Removals(), variant.without)...)
}

// prune tries taking an entry out of a table, such as a wall out of a set of cells.
func (q *quest) prune(ctx context.Context) *draft {
	if !q.counts() {
		return nil
	}
	entries := q.file.Entries()
	return q.first(ctx, q.draft.each(entries[:min(len(entries), max(0, q.Trials/3))], variant.without)...)
}

// counts reports whether the state or the action has a whole number.
func (q *quest) counts() bool {
	return slices.Contains(slices.Concat(q.World.State.Kinds, q.World.Action.Kinds), sim.Integer)
}

// limit tries a clamp in the middle of the step.
func (q *quest) limit(ctx context.Context) *draft {
	return q.first(ctx, q.draft.each(q.clamps(q.draft), variant.with)...)
}

// absolute tries a missing or a needless abs. It comes last, since an abs can also just make a test vacuous.
func (q *quest) absolute(ctx context.Context) *draft {
	return q.first(ctx, q.draft.each(q.file.Absolutes(), variant.with)...)
}

// quote tries, for each number, the values that the world keeps giving, and a whole number's neighbours.
func (q *quest) quote(ctx context.Context) *draft {
	var variants []variant
	recurring := q.recurring()
	for _, k := range q.knobs {
		value, values := q.draft.value(k), slices.Clone(recurring)
		if k.Whole && q.counts() {
			values = append(values, value+1, value-1)
		}
		for _, other := range values {
			if other != value {
				variants = append(variants, q.draft.turn(k, other))
			}
		}
	}
	return q.first(ctx, variants[:min(len(variants), max(0, q.Trials/2))]...)
}

// recurring returns the size of each value that a component or the reward should have taken in many of the targets.
func (q *quest) recurring() (values []float64) {
	const most = 3
	for j, column := range append(slices.Clip(q.probe.Next), q.probe.Reward) {
		counts, got := map[float64]int{}, append(slices.Clip(q.draft.checker.Got.Next), q.draft.checker.Got.Reward)[j]
		for i, v := range column[:len(q.probed)] {
			if q.Tolerance.Accepts(j, v, got[q.probed[i]]) {
				continue
			}
			if v = math.Abs(v); q.World.Epsilon(j) > 0 {
				v = literal.Single(v)
			}
			counts[v]++
			if counts[v] == max(2, len(q.probed)/4) && v != 0 && !slices.Contains(values, v) {
				values = append(values, v)
			}
		}
	}
	return values[:min(len(values), most)]
}

// refit tries a number that the results vary smoothly with.
func (q *quest) refit(ctx context.Context) *draft {
	suspects := q.mildest(q.draft, q.targets)
	if len(suspects) < 3 || q.distance(q.draft, suspects[len(suspects)-1]) == 0 {
		return nil
	}
	errors := q.outputErrors(append(suspects, q.right(q.draft)...))
	most := 1
	if q.NumbersOnly {
		most = maxTuned
	}
	v, ok, err := q.tune(ctx, q.draft.variant, q.knobs, errors, most)
	if q.err = err; !ok {
		return nil
	}
	return q.first(ctx, v)
}

// slide tries a number that is a threshold: one that mends the targets when it is moved far enough,
// and spoils other samples when it is moved too far.
func (q *quest) slide(ctx context.Context) *draft {
	var variants []variant // two for each knob
	for _, k := range q.knobs {
		value := q.draft.value(k)
		for _, far := range []float64{value + float64(16*math.Abs(value)) + 1, value - float64(16*math.Abs(value)) - 1} {
			variants = append(variants, q.draft.turn(k, far))
		}
	}
	for i, wrong := range trials(ctx, q.repairer, variants, q.wrongIn(q.probe)) {
		if slices.Contains(wrong[:len(q.probed)], true) {
			continue
		}
		k := q.knobs[i/2]
		if found, ok := q.bisect(ctx, k, q.draft.value(k), variants[i].value(k)); ok {
			return q.first(ctx, q.draft.turn(k, found))
		}
	}
	return nil
}

func (q *quest) bisect(ctx context.Context, k *knob, near, far float64) (float64, bool) {
	const halvings = 52
	at := func(value float64) variant { return q.draft.turn(k, value) }
	if q.works(ctx, at(far)) {
		return 0, false // nothing that was seen bounds it
	}
	for range halvings {
		middle := (near + far) / 2
		switch leaves, spoils := q.effectOf(ctx, at(middle)); {
		case leaves && spoils:
			return 0, false
		case leaves:
			near = middle
		case spoils:
			far = middle
		default:
			return literal.Plainest(middle, func(value float64) bool { return q.works(ctx, at(value)) }), true
		}
	}
	return 0, false
}
