package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/phrase"
)

func (in *invocation) gateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "gate MODEL --world WORLD",
		Short:   "Compare a model with the truth on random rollouts",
		Example: "  ringfence gate blind --world ring --rollouts 40",
		Args:    oneModel,
	}
	var o ringfence.GateOptions
	t := addTarget(cmd)
	addSeed(cmd, &o.Seed)
	addRollouts(cmd, &o.Rollouts)
	addTolerance(cmd, &o.Tolerance)
	cmd.Flags().Var(&count{&o.Counterexamples, 1_000_000}, "counterexamples", "how many to show (default 5)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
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
	if r.Passed {
		p.line("passed: no error in %s", phrase.Count(r.Transitions, "transition"))
		p.line("rarity\tan error met by up to %s of rollouts could still hide (95%% bound, %s)",
			phrase.Percent(r.Rarity.High), phrase.Count(r.Rollouts, "rollout"))
	} else {
		p.line("failed: wrong on %s of %s", phrase.Number(r.Failures), phrase.Count(r.Transitions, "transition"))
		p.line("rarity\t%s: %s of %s meet an error", phrase.Share(r.Rarity), phrase.Number(r.FailingRollouts), phrase.Count(r.Rollouts, "rollout"))
	}
	p.line("tolerance\t%s", r.Tolerance)
	p.engine(r.Subject)
	for _, c := range r.Counterexamples {
		p.counterexample(fmt.Sprintf("rollout %d, step %d", c.Episode, c.Step), &c)
	}
}
