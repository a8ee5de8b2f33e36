package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ringfence/ringfence/results"

	"github.com/spf13/cobra"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/phrase"
)

func (in *invocation) gateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "gate MODEL (--world WORLD | --log FILE)",
		Short:   "Compare a model with the truth on random rollouts, or on a log",
		Example: "  ringfence gate blind --world ring --rollouts 40\n  ringfence gate model.py --log transitions.jsonl",
		Args:    oneModel,
	}
	var o ringfence.GateOptions
	t := addTarget(cmd)
	log := cmd.Flags().String("log", "", "recorded transitions, in place of a world: JSON Lines, CSV or NPZ")
	addSeed(cmd, &o.Seed)
	addRollouts(cmd, &o.Rollouts)
	addTolerance(cmd, &o.Tolerance)
	cmd.Flags().Var(&count{&o.Counterexamples, 1_000_000}, "counterexamples", "how many to show (default 5)")
	needs(cmd, "model", "world|log")
	reads(cmd, "log")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *log != "" {
			return in.gateLog(cmd.Context(), args[0], *log, t, o)
		}
		return t.withModel(cmd.Context(), args[0], func(w *ringfence.World, m *ringfence.Model) error {
			r, err := ringfence.Gate(cmd.Context(), w, m, o)
			if err != nil {
				return err
			}
			in.answer(r.Passed)
			return in.print(r, func(p *page) { p.gate(r) })
		})
	}
	return cmd
}

func (in *invocation) gateLog(ctx context.Context, model, log string, t *target, o ringfence.GateOptions) error {
	if t.world != "" || o.Rollouts != 0 {
		return errors.New("a log is the whole truth, and all of it is read: --log goes with neither --world nor --rollouts")
	}
	r, err := ringfence.GateLog(ctx, model, log, ringfence.LogOptions{Load: t.loadOptions(), Tolerance: o.Tolerance, Counterexamples: o.Counterexamples})
	if err != nil {
		return err
	}
	in.answer(r.Passed)
	return in.print(r, func(p *page) { p.gateLog(r) })
}

func (p *page) gate(r *ringfence.GateResult) {
	p.tally(&r.Gate, "rollout")
	p.engine(r.Subject)
	for _, c := range r.Counterexamples {
		p.counterexample(fmt.Sprintf("rollout %d, step %d", c.Episode, c.Step), &c)
	}
}

func (p *page) tally(r *results.Gate, episode string) {
	if r.Passed {
		p.line("passed: no error in %s", phrase.Count(r.Transitions, "transition"))
		p.line("rarity\tan error met by up to %s of %ss could still hide (95%% bound, %s)",
			phrase.Percent(r.Rarity.High), episode, phrase.Count(r.Rollouts, episode))
	} else {
		p.line("failed: wrong on %s of %s", phrase.Number(r.Failures), phrase.Count(r.Transitions, "transition"))
		p.line("rarity\t%s: %s of %s meet an error", phrase.Share(r.Rarity), phrase.Number(r.FailingRollouts), phrase.Count(r.Rollouts, episode))
	}
	p.line("tolerance\t%s", r.Tolerance)
	p.excused(r)
}

func (p *page) excused(r *results.Gate) {
	if r.Excused > 0 {
		p.line("excused\t%s, where the model is right but for the world's own rounding", phrase.Count(r.Excused, "transition"))
	}
}

func (p *page) gateLog(r *ringfence.LogResult) {
	p.tally(&r.Gate, "episode")
	p.engine(r.Subject)
	p.line("columns\t%s", r.Log.DescribeColumns())
	if !r.Log.RewardCompared {
		p.line("reward\tnot compared: the log has none")
	}
	if !r.Log.TerminationCompared {
		p.line("termination\tnot compared: the log does not tell terminated from truncated")
	}
	if r.Log.Resets > 0 {
		p.line("resets\tin %s of the failures the next state looks like an automatic reset, which is no fault of the model: see %s %s",
			phrase.Number(r.Log.Resets), r.Log.Unit, strings.ReplaceAll(strings.Trim(fmt.Sprint(r.Log.ResetLines), "[]"), " ", ", "))
	}
	p.line("play cost\t%s", r.Note)
	for _, c := range r.Counterexamples {
		p.counterexample(fmt.Sprintf("%s %d", r.Log.Unit, c.Line), &c)
	}
}
