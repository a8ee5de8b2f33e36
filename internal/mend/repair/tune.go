package repair

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/literal"
	"github.com/ringfence/ringfence/sim"
)

const (
	maxTuned  = 8 // constants that one fit may change
	shortlist = 4 // knobs that are tried in earnest, since a slope can mislead
)

// A misfit gives numbers that are all 0 for the model that is sought.
type misfit = measure[[]float64]

// residuals returns a variant's misfit, or nil if it has none to give.
func (r *repairer) residuals(ctx context.Context, v variant, f misfit) (residuals []float64, err error) {
	if r.Trials <= 0 {
		return nil, nil
	}
	ran, err := r.trial(ctx, r.text(v), func(model sim.Model) (err error) {
		residuals, err = f(ctx, model)
		return err
	})
	if !ran || !linear.Finite(residuals) {
		return nil, err
	}
	return residuals, err
}

// A tuner makes a misfit vanish by turning as few knobs as it can. It reloads the file for every
// value, so it needs nothing from an engine.
type tuner struct {
	*repairer
	misfit  misfit
	variant variant
	at      []float64 // the variant's residuals
	chosen  []*knob
	err     error // the first failure to run, after which nothing is tried
}

// tune reports whether it brought a misfit within the tolerance, by turning so many knobs at most.
func (r *repairer) tune(ctx context.Context, v variant, knobs []*knob, f misfit, most int) (variant, bool, error) {
	t := &tuner{repairer: r, misfit: f, variant: v}
	t.at = t.evaluate(ctx, v)
	if t.at == nil {
		return v, false, t.err
	}
	abs, rel := r.Tolerance.At(0)
	for linear.MaxAbs(t.at) > abs+rel {
		knobs = t.rank(ctx, knobs)
		if len(t.chosen) == most || !t.choose(ctx, knobs[:min(len(knobs), shortlist)], abs+rel) {
			return v, false, cmp.Or(t.err, ctx.Err())
		}
	}
	t.shorten(ctx)
	return t.variant, t.err == nil, t.err
}

func (t *tuner) evaluate(ctx context.Context, v variant) (residuals []float64) {
	if t.err == nil {
		residuals, t.err = t.residuals(ctx, v, t.misfit)
	}
	return residuals
}

// slopesOf yields how the residuals change with each of some knobs, but for those that change nothing.
func (t *tuner) slopesOf(ctx context.Context, knobs []*knob) iter.Seq2[*knob, []float64] {
	nudged := func(k *knob) variant { return t.variant.turn(k, t.nudge(t.variant.value(k))) }
	return func(yield func(*knob, []float64) bool) {
		for i, moved := range trials(ctx, t.repairer, lists.Map(knobs, nudged), t.misfit) {
			if moved == nil || !linear.Finite(moved) || slices.Equal(moved, t.at) {
				continue
			}
			value := t.variant.value(knobs[i])
			if !yield(knobs[i], linear.Scaled(1/(t.nudge(value)-value), linear.Minus(moved, t.at))) {
				return
			}
		}
	}
}

func (t *tuner) slopes(ctx context.Context) [][]float64 {
	columns := sim.NewColumns(len(t.chosen), len(t.at))
	for k, column := range t.slopesOf(ctx, t.chosen) {
		columns[slices.Index(t.chosen, k)] = column
	}
	return columns
}

// rank returns the knobs that matter and are not yet chosen, those that promise the most first.
func (t *tuner) rank(ctx context.Context, knobs []*knob) (live []*knob) {
	columns, size, promise := t.slopes(ctx), linear.Norm(t.at), map[*knob]float64{}
	knobs = lists.Keep(knobs, func(k *knob) bool { return !slices.ContainsFunc(t.chosen, k.overlaps) })
	for k, column := range t.slopesOf(ctx, knobs) {
		_, left := linear.LeastSquares(append(slices.Clip(columns), column), t.at)
		live, promise[k] = append(live, k), math.Round(1e4*left/size) // so that rounding errors break no tie
	}
	slices.SortStableFunc(live, func(a, b *knob) int { return cmp.Compare(promise[a], promise[b]) })
	return live
}

// choose adds whichever of some knobs does the most good, and reports whether that is much.
func (t *tuner) choose(ctx context.Context, knobs []*knob, goal float64) bool {
	start, least := *t, float64(0.97*linear.Norm(t.at))
	for _, k := range knobs {
		trial := start
		trial.chosen = append(slices.Clip(start.chosen), k)
		if trial.descend(ctx); linear.Norm(trial.at) < least || trial.err != nil {
			*t, least = trial, float64(0.97*linear.Norm(trial.at))
		}
		if linear.MaxAbs(t.at) <= goal || t.err != nil {
			break
		}
	}
	return len(t.chosen) > len(start.chosen) && t.err == nil
}

// descend takes Gauss-Newton steps over the chosen knobs, while they make good progress.
func (t *tuner) descend(ctx context.Context) {
	for before := math.Inf(1); linear.Norm(t.at) < 0.9*before; {
		before = linear.Norm(t.at)
		step, _ := linear.LeastSquares(t.slopes(ctx), t.at)
		for _, share := range []float64{1, 0.3, 0.1} {
			v := t.variant
			for i, k := range t.chosen {
				v = v.turn(k, v.value(k)-float64(share*step[i]))
			}
			if at := t.evaluate(ctx, v); at != nil && linear.Norm(at) < before {
				t.variant, t.at = v, at
				break
			}
		}
	}
}

// shorten rounds the refitted numbers as far as the misfit allows.
func (t *tuner) shorten(ctx context.Context) {
	values, originals := make([]float64, len(t.chosen)), make([]float64, len(t.chosen))
	for i, k := range t.chosen {
		values[i], originals[i] = t.variant.value(k), k.Value
	}
	allowed := max(4*linear.MaxAbs(t.at), 1e-12)
	literal.Shorten(literal.Pointers(values), append(originals, t.observed...), func() bool {
		v := t.variant
		for i, k := range t.chosen {
			v = v.turn(k, values[i])
		}
		at := t.evaluate(ctx, v)
		if at == nil || linear.MaxAbs(at) > allowed {
			return false
		}
		t.variant = v
		return true
	})
}
