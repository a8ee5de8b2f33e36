package ringfence

import (
	"cmp"
	"context"

	"github.com/ringfence/ringfence/results"
)

// The paper's seeds for its held-out gate, as an offset, and for playing an artifact.
const (
	heldOutOffset    = 5_000_000
	artifactSeed     = 900_000
	artifactEpisodes = 6
)

func (o *SynthOptions) heldOutSeed() uint64 { return o.Seed + uint64(max(heldOutOffset, o.Rollouts)) }

// judge runs the held-out gate, once, and the audit. Nothing of either goes back to the loop.
func (r *SynthResult) judge(ctx context.Context, w *World, o SynthOptions) error {
	m, err := w.ParseModel(ctx, Source{Name: cmp.Or(o.Output, generatedName), Text: r.Kept.Code})
	if err != nil {
		return err
	}
	defer m.Close()
	r.Passed = r.Kept.Gate.Passed
	r.Gate = &GateResult{Subject: subject(w, m), Gate: r.Kept.Gate, Seed: o.Seed}
	r.Gate.Counterexamples = r.Gate.Counterexamples[:min(defaultCounterexamples, len(r.Gate.Counterexamples))]
	if o.Paper {
		return r.judgeAsPublished(ctx, w, m, o)
	}
	audit := AuditOptions{Seed: o.heldOutSeed(), Rollouts: o.HeldOutRollouts, Tolerance: o.Tolerance}
	if r.Stopped != results.Clean { // it is rejected whatever its cost, which is not worth a long wait
		b, shares := newBudget(w, m), len(w.usualPlanners())
		audit.Episodes = min(DefaultEpisodes, b.episodes(b.shooting(w, shares).Cost(b.horizon), shares))
	}
	audit.searched = r.searched[r.Kept.Code]
	if r.Audit, err = Audit(ctx, w, m, audit); err != nil {
		return err
	}
	r.HeldOut, r.HeldOutPassed, r.Class = r.Audit.Gate, r.Audit.Gate.Passed, r.Audit.Class
	// Even a tolerable error is a known one. A witness that lives in the last digits is not:
	// two right ways to write a boundary can part there.
	witness := r.Audit.Reach.Witness // nil if only the distribution is wrong
	harmless := r.Audit.Error == nil || r.Audit.Verdict == Tolerable && witness != nil && !witness.Robust
	r.Accepted = r.Passed && r.HeldOutPassed && r.Kept.Counterexamples == 0 && harmless && r.Audit.Verdict != Costly
	return nil
}

func (r *SynthResult) judgeAsPublished(ctx context.Context, w *World, m *Model, o SynthOptions) (err error) {
	if r.Class, err = w.classify(ctx, m); err != nil {
		return err
	}
	r.HeldOut, err = Gate(ctx, w, m, GateOptions{Seed: o.heldOutSeed(), Rollouts: o.HeldOutRollouts, Tolerance: o.Tolerance})
	if err != nil {
		return err
	}
	r.Accepted, r.HeldOutPassed = r.Passed, r.HeldOut.Passed
	if r.Passed {
		r.Play, err = Play(ctx, w, m, PlayOptions{Seed: artifactSeed, Episodes: artifactEpisodes, Tolerance: o.Tolerance})
	}
	return err
}
