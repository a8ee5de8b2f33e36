package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/results"
)

func (in *invocation) gateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "gate MODEL (--world WORLD | --log FILE)",
		Short:   "Compare a model with the truth on random rollouts, or on a log",
		Example: "  ringfence gate blind --world ring --rollouts 40\n  ringfence gate model.py --log transitions.jsonl",
		Args:    oneModel,
	}
	var o ringfence.GateOptions
	t := addTarget(cmd, &o.Seed, &o.Tolerance)
	log := addLog(cmd)
	addRollouts(cmd, &o.Rollouts)
	cmd.Flags().Var(&count{&o.Counterexamples, 1_000_000}, "counterexamples", "how many to show (default 5)")
	cmd.Flags().StringVar((*string)(&o.Policy), "policy", "", "drive 100 rollouts by a planner, not at random: "+plannerHelp())
	declarePlanner(cmd, "policy")
	needs(cmd, "model", "world|log")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if log.path != "" && o.Policy != "" {
			return errors.New("a log's actions are already chosen: --policy does not go with --log")
		}
		if log.path != "" {
			return in.gateLog(cmd.Context(), args[0], log, t, o)
		}
		if log.layout != "" || log.columns != nil || log.bounds != nil {
			return errors.New("--layout, --columns and --action-bounds go with --log")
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

func (p *page) gate(r *ringfence.GateResult) {
	p.tally(&r.Gate, r.Diagnosis, phrase.Count(r.Transitions, "transition"), "rollout")
	p.each("policy\t%s drove the rollouts", string(r.Policy))
	p.hidden(r.Aliasing)
	p.engine(r.Subject)
	p.aliasing(r.Aliasing)
	for _, c := range r.Counterexamples {
		p.counterexample(fmt.Sprintf("rollout %d, step %d", c.Episode, c.Step), &c)
	}
}

func (p *page) tally(r *results.Gate, flaws results.Diagnosis, compared, episode string) {
	switch {
	case r.Passed:
		p.line("passed: no error in %s", compared)
		p.line("rarity\tan error met by up to %s of %ss could still hide (95%% bound, %s)",
			phrase.Percent(r.Rarity.High), episode, phrase.Count(r.Rollouts, episode))
	case r.Failures == 0:
		p.line("failed: over %s, the model's outcomes have the wrong distribution", compared)
		p.diagnosis(flaws, r.Drift)
	default:
		p.line("failed: wrong on %s of %s", phrase.Number(r.Failures), compared)
		p.diagnosis(flaws, r.Drift)
		p.line("rarity\t%s: %s of %s meet an error",
			phrase.Share(r.Rarity), phrase.Number(r.FailingRollouts), phrase.Count(r.Rollouts, episode))
	}
	p.chance(r)
	p.line("tolerance\t%s", r.Tolerance)
	p.excused(r)
}

func (p *page) chance(r *results.Gate) {
	c := r.Chance
	if c == nil {
		return
	}
	var ways []string
	if c.Listed > 0 {
		ways = append(ways, "compared exactly in "+phrase.Count(c.Listed, "step"))
	}
	if c.Ranked > 0 {
		ways = append(ways, fmt.Sprintf("compared by ranks in %s; a right model fails at most %s of gates",
			phrase.Count(c.Ranked, "step"), phrase.Percent(c.FalseAlarm)))
	}
	if ways != nil {
		p.line("chance\tdistributions were %s", strings.Join(ways, ", and "))
	}
	if m := c.Margin; r.Passed && m != nil {
		p.line("\t%s", m)
	}
}

func (p *page) excused(r *results.Gate) {
	if r.Excused > 0 {
		p.line("excused\t%s, where the model is right but for the world's own rounding", phrase.Count(r.Excused, "transition"))
	}
}
