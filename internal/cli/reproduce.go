package cli

import (
	"github.com/spf13/cobra"

	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/internal/study/paper"
)

func (in *invocation) reproduceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reproduce [ID...]",
		Short: "Recompute the paper's figures, and print them beside the published ones",
		Example: `  ringfence reproduce --report paper.html
  ringfence reproduce curve 'shell.*.axial'
  ringfence reproduce curve.gap0.15 --precise`,
	}
	report := cmd.Flags().String("report", "", "write the plots and the table to this HTML file")
	precise := cmd.Flags().Bool("precise", false, "also give each play cost over 1,024 episodes")
	writes(cmd, "report")
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		figures, err := paper.Select(ids)
		if err != nil {
			return err
		}
		r, err := paper.Reproduce(cmd.Context(), figures, *precise)
		if err == nil {
			err = writePage(*report, r.Page)
		}
		if err != nil {
			return err
		}
		in.answer(r.OK)
		return in.print(r, func(p *page) { p.figures(r) })
	}
	return cmd
}

func (p *page) figures(r *paper.Result) {
	p.line("id\tpublished\tmeasured\tmatch")
	matched := 0
	for _, m := range r.Figures {
		remark := "NO"
		if m.OK {
			remark, matched = "yes", matched+1
		}
		if m.Within != nil {
			remark += "; held to [" + paper.Format(m.Within[0]) + ", " + paper.Format(m.Within[1]) + "]"
		}
		if m.Precise != nil {
			remark += "; " + m.Precise.String() + " over " + phrase.Count(paper.PreciseEpisodes, "episode")
		}
		p.line("%s\t%s\t%s\t%s", m.ID, paper.Format(m.Published), paper.Format(m.Measured), remark)
	}
	p.footer(phrase.Number(matched) + " of " + phrase.Count(len(r.Figures), "figure") + " match.")
	if len(r.Skipped) > 0 {
		p.line("%s more were not recomputed; --json and --report say why.", phrase.Number(len(r.Skipped)))
	}
}
