package cli

import (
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
					p.line("valid: the model is %s", provedLine(v.Equality == ringfence.Bits, v.Steps))
					p.ties(v.Ties)
				} else {
					p.line("invalid: %s", v.Reason)
				}
				p.line("model\t%s\tsha256 %s", v.Model.Name, v.Model.SHA256)
				p.line("world\t%s\tsha256 %s", v.World.Name, v.World.SHA256)
			})
		},
	}
}

func (p *page) ties(setAside bool) {
	if setAside {
		p.line("ties\tset aside: a test is written in two ways, and only chance or exact aim leads to its threshold")
	}
}
