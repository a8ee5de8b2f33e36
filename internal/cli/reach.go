package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/phrase"
)

func (in *invocation) reachCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reach MODEL --world WORLD",
		Short: "Prove that no error is within reach, or find a route to one",
		Example: "  ringfence reach filled --world ring --certificate proof.json\n" +
			"  ringfence reach filled --world ring:gap=0.6,channel=hidden",
		Args: oneModel,
	}
	var o ringfence.ReachOptions
	t := addTarget(cmd, &o.Seed, &o.Tolerance)
	addBudget(cmd, &o.Budget)
	path := cmd.Flags().String("certificate", "",
		"write the proof to this file; without a proof, an old certificate there is set aside")
	needs(cmd, "model", "world")
	writes(cmd, "certificate")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var r *ringfence.ReachResult
		err := t.withModel(cmd.Context(), args[0], func(w *ringfence.World, m *ringfence.Model) (err error) {
			r, err = ringfence.Reach(cmd.Context(), w, m, o)
			return err
		})
		if cmd.Context().Err() != nil {
			return cmp.Or(err, cmd.Context().Err())
		}
		if err != nil {
			withdrawal, failure := withdraw(*path)
			return errors.Join(fmt.Errorf("%w%s", err, withdrawal), failure)
		}
		remark, err := certify(*path, r)
		if err != nil {
			return err
		}
		if in.json && r.Proof == nil && remark != "" {
			fmt.Fprintln(cmd.ErrOrStderr(), "ringfence:", printable(remark))
		}
		return in.print(r, func(p *page) {
			p.reach(r)
			p.footer(remark)
		})
	}
	return cmd
}

func addBudget(cmd *cobra.Command, budget *int) {
	cmd.Flags().Var(&count{budget, ringfence.MaxSearchSteps}, "budget",
		"steps of the world to spend searching for an error (default: by the engine)")
}

func (p *page) reach(r *ringfence.ReachResult) {
	p.line("%s: %s", r.Status, reachLine(r))
	p.diagnosis(r.Diagnosis, nil)
	if r.Proof != nil {
		p.each("invariant\t%s", r.Invariant...)
		p.each("caveat\t%s", r.Caveats()...)
	}
	p.each("tried\t%s", r.Tried...)
	defer p.aliasing(r.Aliasing)
	p.hidden(r.Aliasing)
	p.line("enclosed\t%s", enclosedLine(r))
	p.engine(r.Subject)
	if r.Proof != nil && r.Beyond != nil {
		p.counterexample("beyond reach", r.Beyond)
	}
	if w := r.Witness; w != nil {
		p.route("", w.Start, w.Actions, w.Seed)
		if w.Chance != nil {
			p.line("chance\tthe seed fixes the draws; with others, these actions meet an error %s of the time", phrase.Share(*w.Chance))
		}
		p.counterexample(fmt.Sprintf("step %d", w.LastStep.Step), &w.LastStep)
	}
}

func reachLine(r *ringfence.ReachResult) string {
	switch r.Status {
	case ringfence.Unknown:
		return "no proof, and no route to an error was found"
	case ringfence.Reached:
		return "a route of " + phrase.Count(len(r.Witness.Actions), "step") + " ends in an error" +
			phrase.When(!r.Witness.Robust, ", which depends on its last digits")
	}
	return provedLine(r.Equality, r.Steps)
}

func enclosedLine(r *ringfence.ReachResult) string {
	if r.Enclosed == ringfence.Proved {
		return "proved: " + r.Enclosure
	}
	return "unknown: no region was shown to be sealed off by the world"
}
