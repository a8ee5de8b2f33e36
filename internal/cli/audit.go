package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/show/report"
)

var requirements = []string{"proof", "gate"}

type auditFlags struct {
	*target
	options ringfence.AuditOptions
	require []string
	*reportFlags
}

func (in *invocation) auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit MODEL... --world WORLD",
		Short: "Say whether planning with a model is safe; rank several",
		Long: `Say whether planning with a model is safe: run the gate, seek a proof or a witness, and play
every planner. MODEL is a Python file, or truth, blind or filled.

Exit status: 0 for exact, gauge, tolerable and unrefuted; 1 for costly and crashes; 3 for
inconclusive; 2 for bad input. With several models it is that of the worst.`,
		Example: "  ringfence audit blind --world ring\n  ringfence audit model.py --world gym:Pendulum-v1 --require gate",
	}
	f, flags := auditFlags{reportFlags: addReport(cmd)}, cmd.Flags()
	o := &f.options
	f.target = addTarget(cmd, &o.Seed, &o.Tolerance)
	addRollouts(cmd, &o.Rollouts)
	addBudget(cmd, &o.Budget)
	flags.Var(&count{&o.Episodes, ringfence.MaxEpisodes}, "episodes",
		"the most episodes for each planner (default 1024, fewer for slow dynamics)")
	flags.StringSliceVar(&o.Planners, "planner", nil, plannerHelp()+" (default: every built-in one)")
	addSize(cmd, &o.Size)
	o.MaxCost = flags.Float64("max-cost", ringfence.DefaultMaxCost,
		"the most loss to tolerate, as a share of what planning gains over the floor")
	flags.StringSliceVar(&f.require, "require", nil, "exit 1 on anything short of a proof, or of a passed gate")
	declarePlanner(cmd, "planner")
	suggest(cmd, "require", requirements)
	needs(cmd, "model", "world")
	cmd.RunE = func(cmd *cobra.Command, models []string) error {
		if len(models) == 0 {
			return errors.New("audit takes at least one MODEL (a Python file, truth, blind or filled)")
		}
		for _, r := range f.require {
			if !slices.Contains(requirements, r) {
				return source.Unknown("requirement", r, requirements)
			}
		}
		return f.withModels(cmd.Context(), models, func(w *ringfence.World, opened []*ringfence.Model) error {
			return in.audit(cmd.Context(), w, models, opened, f)
		})
	}
	return cmd
}

func (in *invocation) audit(ctx context.Context, w *ringfence.World, names []string, models []*ringfence.Model, f auditFlags) error {
	// Everything is checked and opened first, so that a mistake costs no waiting.
	request, err := f.request(w, names)
	if err != nil {
		return err
	}
	audits := make([]*ringfence.AuditResult, len(models))
	for i, m := range models {
		if audits[i], err = ringfence.Audit(ctx, w, m, f.options); err != nil {
			return fmt.Errorf("%s: %w", m.Name, err)
		}
		request.Models[audits[i]] = m
		if in.status != statusNegative && f.status(audits[i]) != statusOK {
			in.status = f.status(audits[i])
		}
	}
	ringfence.Rank(audits)
	request.Audits = audits
	if err := writePage(f.path, func() ([]byte, error) { return report.Render(ctx, request) }); err != nil {
		return err
	}
	if len(audits) == 1 {
		return in.print(audits[0], func(p *page) { p.audit(audits[0], f.unmet(audits[0])) })
	}
	ranking := map[string]any{"verdict": audits[len(audits)-1].Verdict, "models": audits}
	return in.print(ranking, func(p *page) { p.ranking(audits) })
}

func (f auditFlags) status(r *ringfence.AuditResult) int {
	switch {
	case r.Verdict == ringfence.Costly, r.Verdict == ringfence.Crashes, f.unmet(r) != "":
		return statusNegative
	case r.Verdict == ringfence.Inconclusive:
		return statusInconclusive
	}
	return statusOK
}

// unmet returns a requirement that the audit falls short of, or "".
func (f auditFlags) unmet(r *ringfence.AuditResult) string {
	switch {
	case slices.Contains(f.require, "proof") && r.Verdict != ringfence.Exact && r.Verdict != ringfence.Gauge:
		return "proof"
	case slices.Contains(f.require, "gate") && (!r.Gate.Passed || !r.PlannedGate.Passed):
		return "gate"
	}
	return ""
}
