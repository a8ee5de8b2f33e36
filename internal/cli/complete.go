package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ringfence/ringfence/worlds"
)

// offerCompletions tells the shell each flag's values. Cobra keeps these for the life of the
// process, and a campaign builds the commands once for every cell, so only a shell's request does it.
func offerCompletions(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			values, orFiles := flag.Annotations[choicesKey], cobra.ShellCompDirectiveNoFileComp
			if _, isInput := flag.Annotations[readsKey]; isInput {
				orFiles = cobra.ShellCompDirectiveDefault
			}
			if flag.Name == "world" {
				values, orFiles = worlds.Names(), cobra.ShellCompDirectiveDefault
			}
			if values != nil {
				_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(values, orFiles)) // the flag exists
			}
		})
	}
}
