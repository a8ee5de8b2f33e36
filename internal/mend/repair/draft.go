package repair

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/measure/diagnose/effect"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/internal/mend/repair/rewrite"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// A variant is the model with changes to its own code. It is immutable.
type variant struct {
	removals, changes []rewrite.Edit
	values            map[int]float64 // for some of the file's numbers
}

func (v variant) without(removals ...rewrite.Edit) variant {
	v.removals = slices.Concat(v.removals, removals)
	return v
}

func (v variant) with(changes ...rewrite.Edit) variant {
	v.changes = slices.Concat(v.changes, changes)
	return v
}

func (r *repairer) edits(v variant) []rewrite.Edit {
	edits := slices.Concat(v.removals, v.changes)
	for _, i := range slices.Sorted(maps.Keys(v.values)) {
		if v.values[i] != r.numbers[i].Value {
			edits = append(edits, r.file.Set(r.numbers[i], v.values[i]))
		}
	}
	return edits
}

func (r *repairer) text(v variant) string { return r.file.Apply(r.edits(v)) }

// A draft is a version of the model, judged on the evidence so far.
type draft struct {
	variant
	checker     *gate.Checker   // with its answers
	wrong       []int           // rising indices of samples
	effects     []effect.Effect // on the state
	unexplained []int           // those of wrong that the effects do not account for
}

// trial loads a version of the model for the length of a job, and reports whether it ran. An edit
// may well break a file, so that is no error.
func (r *repairer) trial(ctx context.Context, text string, job func(sim.Model) error) (bool, error) {
	r.Trials--
	return r.runs(ctx, text, job), ctx.Err()
}

func (r *repairer) runs(ctx context.Context, text string, job func(sim.Model) error) bool {
	model, release, err := r.Open(ctx, text)
	if err != nil {
		return false
	}
	defer release()
	return job(model) == nil
}

// trials yields what a measure gives of each variant that runs, until the trials are used up. It measures
// several at once, but a trial is spent only when its turn comes, so the workers change no result.
func trials[T any](ctx context.Context, r *repairer, variants []variant, measure measure[T]) iter.Seq2[int, T] {
	return func(yield func(int, T) bool) {
		for first := 0; first < len(variants) && r.Trials > 0; {
			n := min(len(variants)-first, r.Trials, 2*work.Workers())
			results, ran := make([]T, n), make([]bool, n)
			err := work.Each(ctx, n, func(i int) error {
				ran[i] = r.runs(ctx, r.text(variants[first+i]), func(model sim.Model) (err error) {
					results[i], err = measure(ctx, model)
					return err
				})
				return nil
			})
			if err != nil && ctx.Err() == nil {
				panic(err) // a bug of ours, which the workers caught
			}
			for i := 0; i < n && r.Trials > 0; i++ {
				r.Trials--
				if err != nil || ran[i] && !yield(first+i, results[i]) {
					return
				}
			}
			first += n
		}
	}
}

// A measure asks something of a model. It is safe for concurrent use.
type measure[T any] func(ctx context.Context, model sim.Model) (T, error)

// try judges a variant. It returns nil if that does not run, or if the trials are used up.
func (r *repairer) try(ctx context.Context, v variant) (*draft, error) {
	if r.Trials <= 0 {
		return nil, nil
	}
	return r.judge(ctx, r.text(v), v)
}

// judge is try for any text.
func (r *repairer) judge(ctx context.Context, text string, v variant) (d *draft, err error) {
	_, err = r.trial(ctx, text, func(model sim.Model) (err error) {
		d, err = r.examine(ctx, model, v)
		return err
	})
	return d, err
}

// current judges a variant that is known to run, so that any failure is an error.
func (r *repairer) current(ctx context.Context, v variant) (*draft, error) {
	model, release, err := r.Open(ctx, r.text(v))
	if err != nil {
		return nil, err
	}
	defer release()
	return r.examine(ctx, model, v)
}

func (r *repairer) examine(ctx context.Context, model sim.Model, v variant) (*draft, error) {
	if r.record != nil && (r.truth == nil || r.truth.N != len(r.record.Samples)) {
		r.truth = r.record.Batch(r.record.Samples)
	}
	d := &draft{variant: v, checker: gate.NewChecker(r.World.Spec, model, r.Tolerance)}
	wrong, err := d.checker.Check(ctx, r.truth)
	if err != nil {
		return nil, err
	}
	d.wrong = lists.Marked(wrong)
	d.effects, d.unexplained = r.explain(d, results.PartState, d.wrong)
	return d, nil
}

// explain returns the effects on one part that account for some of a draft's errors, and the errors left.
func (r *repairer) explain(d *draft, part results.Part, errors []int) (effects []effect.Effect, left []int) {
	var steps []effect.Step
	var samples []int
	for _, i := range errors {
		if slices.Contains(r.wrongParts(d, i), part) {
			steps, samples = append(steps, step(part, r.truth, d.checker.Got, i)), append(samples, i)
		} else {
			left = append(left, i)
		}
	}
	effects = effect.Find(steps, append(slices.Clip(r.World.State.Kinds), sim.Float64), r.Tolerance)
	for k, s := range steps {
		if !effect.Explain(effects, s, r.Tolerance) {
			left = append(left, samples[k])
		}
	}
	slices.Sort(left)
	return effects, left
}

// wrongParts says what a draft gets wrong in a sample. A wrong state may be the cause of the rest,
// so it stands alone.
func (r *repairer) wrongParts(d *draft, i int) (parts []results.Part) {
	got := d.checker.Got
	switch d.checker.Kind(i) {
	case results.Crash:
		return []results.Part{results.PartCrash}
	case results.Reward:
		parts = append(parts, results.PartReward)
	case results.Termination:
	default:
		return []results.Part{results.PartState}
	}
	if got.Done[i] != r.truth.Done[i] {
		parts = append(parts, results.PartTermination)
	}
	return parts
}

// lawless returns a draft's errors that no effect accounts for, on the state, the reward or the ending.
func (r *repairer) lawless(d *draft) []int {
	_, left := r.explain(d, results.PartReward, d.unexplained)
	return slices.DeleteFunc(left, func(i int) bool { return r.wrongParts(d, i)[0] == results.PartTermination })
}

// step sets one part of the model's answer in a lane beside the world's. The reward or the ending
// is one more component, after those of the state.
func step(part results.Part, want, got *sim.Batch, i int) effect.Step {
	s := effect.Step{Before: want.State.Row(i), Action: want.Action.Row(i), Landing: got.Next.Row(i), After: want.Next.Row(i)}
	value := func(b *sim.Batch) float64 {
		if part == results.PartReward {
			return b.Reward[i]
		}
		return lists.Bit[float64](b.Done[i])
	}
	if part != results.PartState {
		s.Landing, s.After = append(s.Landing, value(got)), append(slices.Clone(s.Landing), value(want))
	}
	return s
}

func (d *draft) errs(sample int) bool {
	_, found := slices.BinarySearch(d.wrong, sample)
	return found
}

// mends counts the samples that another draft gets wrong and this one right.
func (d *draft) mends(other *draft) int { return len(other.wrong) - lists.Count(other.wrong, d.errs) }

// plain reports whether all that the draft lacks is freezes, clamps and stops. Other effects may
// only be undoing a mistake of the model's own.
func (d *draft) plain() bool {
	return len(d.unexplained) == 0 && !slices.ContainsFunc(d.effects, func(e effect.Effect) bool { return !e.Halts() })
}
