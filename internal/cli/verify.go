package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ringfence/ringfence"
)

func (in *invocation) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "verify CERTIFICATE",
		Short:   "Check a proof again, from its certificate alone",
		Example: "  ringfence verify proof.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			v, err := ringfence.Verify(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			in.answer(v.Valid)
			return in.print(v, func(p *page) {
				if v.Valid {
					p.line("valid: the model is %s", provedLine(v.Equality, v.Steps))
					p.each("caveat\t%s", v.Caveats()...)
				} else {
					p.line("invalid: %s", v.Reason)
				}
				p.line("model\t%s\tsha256 %s", v.Model.Name, v.Model.SHA256)
				p.line("world\t%s\tsha256 %s", v.World.Name, v.World.SHA256)
			})
		},
	}
}

func provedLine(equality ringfence.Equality, steps int) string {
	line := fmt.Sprintf("proved equal to the world%s, under any actions for %d steps", equality.Describe(), steps)
	if equality == ringfence.Reals {
		line += "; rounding may still part them"
	}
	return line
}
