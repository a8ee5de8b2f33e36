package cli

import (
	"bytes"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/internal/base/source"
)

// A repairReport is a repair, and the file that it was written to, if any.
type repairReport struct {
	*ringfence.RepairResult
	Output string `json:"output,omitempty"`
}

func (in *invocation) repairCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "repair MODEL --world WORLD -o FILE",
		Short:   "Measure what a model gets wrong, and write it back mended, with no language model",
		Example: "  ringfence repair examples/blind_ring.py --world ring -o repaired.py",
		Args:    oneModel,
	}
	var (
		o      ringfence.RepairOptions
		output string
	)
	t := addTarget(cmd, &o.Seed, &o.Tolerance)
	addRollouts(cmd, &o.Rollouts)
	cmd.Flags().StringVarP(&output, "output", "o", "", "the file to write if the repair passes; it may be MODEL itself")
	needs(cmd, "model", "world")
	writes(cmd, "output", "model")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if output == "" {
			return errors.New("name the file to write with -o; it may be the model itself")
		}
		return t.withModel(cmd.Context(), args[0], func(w *ringfence.World, m *ringfence.Model) (err error) {
			report := repairReport{}
			if report.RepairResult, err = ringfence.Repair(cmd.Context(), w, m, o); err != nil {
				return err
			}
			if in.answer(report.Passed); report.Passed {
				if err := source.Write(output, []byte(byteOrderMark(m)+report.Text)); err != nil {
					return err
				}
				report.Output = output
			}
			return in.print(report, func(p *page) { p.repair(report) })
		})
	}
	return cmd
}

// byteOrderMark returns the mark that a model's file begins with, if any, so that it can be kept.
func byteOrderMark(m *ringfence.Model) string {
	const mark = "\ufeff"
	if info, err := os.Stat(m.Source.Name); err != nil || !info.Mode().IsRegular() {
		return "" // a pipe cannot be read again
	}
	if saved, _ := os.ReadFile(m.Source.Name); bytes.HasPrefix(saved, []byte(mark)) {
		return mark
	}
	return ""
}

func (p *page) repair(r repairReport) {
	switch {
	case !r.Passed:
		p.line("not repaired: no rule fits, and nothing was written")
		p.line("reason\t%s", r.Reason)
	case r.Changed:
		p.line("repaired: wrote %s", r.Output)
	default:
		p.line("nothing to repair: wrote %s unchanged", r.Output)
	}
	for _, e := range r.Edits {
		p.line("line %d\t%s", e.Line, e.What)
	}
	for _, rule := range r.Rules {
		p.line("added\ta %s: %s", rule.Effect, rule.Changes)
		p.line("  where\t%s", rule.Condition)
		p.line("  unseen\t%s", rule.Unseen)
	}
	p.each("unseen\t%s", r.Unseen)
	if r.Pins > 0 {
		p.line("evidence\t%s, found by bisection", phrase.Count(r.Pins, "boundary point"))
	}
	if r.Passed {
		p.line("checked\tno error in a fresh search, planned play, or %s from seed %d",
			phrase.Count(r.Gate.Rollouts, "rollout"), r.GateSeed)
		p.line("rarity\tan error met by up to %s of rollouts could still hide (95%% bound)", phrase.Percent(r.Gate.Rarity.High))
	}
	p.engine(r.Subject)
	if r.Counterexample != nil {
		p.counterexample("for example", r.Counterexample)
	}
}
