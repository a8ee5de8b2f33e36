package repair

import (
	"context"
	"slices"

	"github.com/ringfence/ringfence/internal/base/linear"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/measure/diagnose"
	"github.com/ringfence/ringfence/internal/measure/diagnose/evidence"
	"github.com/ringfence/ringfence/internal/measure/gate"
	"github.com/ringfence/ringfence/sim"
)

// maxMisses is how many searches for a single edit may fail, of each of the two sorts, before no more are made.
const maxMisses = 2

// follow mends the first flaw of the diagnosis that a single edit can.
func (r *repairer) follow(ctx context.Context, d *draft) (*draft, error) {
	if r.flawMisses >= maxMisses {
		return nil, nil
	}
	model, release, err := r.Open(ctx, r.text(d.variant))
	if err != nil {
		return nil, err
	}
	defer release()
	flaws, err := diagnose.Partition(ctx, r.World.Spec, model, r.Tolerance, r.truth)
	if err != nil || len(flaws) == 1 && len(r.edits(d.variant)) == 0 { // that has been tried
		return nil, err
	}
	for _, lanes := range flaws[:min(len(flaws), maxMisses)] {
		if mended, err := r.seek(ctx, d, lanes); mended != nil || err != nil {
			return mended, err
		}
		r.flawMisses++
	}
	return nil, nil
}

// seek is [repairer.single], with trials of its own.
func (r *repairer) seek(ctx context.Context, d *draft, lanes []int) (*draft, error) {
	defer func(trials int) { r.Trials = trials }(r.Trials)
	r.Trials = r.questTrials
	return r.single(ctx, d, lanes)
}

// correctOnce returns the model as it was given, with one edit that mends all the evidence, or nil.
// It first pins the edge of the errors closely, so that a threshold comes out exactly.
func (r *repairer) correctOnce(ctx context.Context) (*draft, error) {
	if r.wholeMisses >= maxMisses {
		return nil, nil
	}
	d, err := r.current(ctx, variant{})
	if err != nil || len(d.wrong) == 0 {
		return nil, err
	}
	known := len(r.record.Samples)
	if err := r.straddle(ctx, d); err != nil {
		return nil, err
	}
	if d, err = r.current(ctx, variant{}); err == nil {
		d, err = r.seek(ctx, d, d.wrong)
	}
	if d == nil { // samples that close would forbid a region to round its numbers
		r.record.Samples, r.truth = r.record.Samples[:known], nil
		r.wholeMisses++
	}
	return d, err
}

func (r *repairer) straddle(ctx context.Context, d *draft) error {
	model, release, err := r.Open(ctx, r.text(d.variant))
	if err != nil {
		return err
	}
	defer release()
	checker, halvings := gate.NewChecker(r.World.Spec, model, r.Tolerance), 28
	if slices.Contains(r.World.State.Kinds, sim.Float32) {
		halvings = 12 // rounding would blur a closer pair
	}
	targets := r.samples(linear.Spread(slices.Repeat(d.wrong, 1+probeSize/len(d.wrong)), probeSize))
	if err := r.record.Surround(ctx, targets); err != nil {
		return err
	}
	return r.record.Straddle(ctx, targets, func(ctx context.Context, samples []evidence.Sample) ([]int, error) {
		wrong, err := checker.Check(ctx, r.record.Batch(samples))
		return lists.Map(wrong, lists.Bit[int]), err
	}, halvings)
}
