package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/ringfence/ringfence/internal/base/lists"
)

// Commands declare what they need, read and write. Campaigns are checked by that, and inputs protected.
const (
	needsKey   = "needs"
	writesKey  = "writes"
	readsKey   = "reads"
	choicesKey = "choices"
)

const (
	modelParameter = "model"  // stands for a command's arguments
	modelOutput    = "output" // the flag that names Python to write
)

// needs declares the parameters that a command cannot run without. "world|log" means either.
func needs(cmd *cobra.Command, parameters ...string) {
	cmd.Annotations = map[string]string{needsKey: strings.Join(parameters, " ")}
}

// reads declares flags that name a file or folder to read.
func reads(cmd *cobra.Command, flags ...string) {
	for _, flag := range flags {
		annotate(cmd, flag, readsKey)
	}
}

// writes declares a flag that names a file to write, and the parameters whose file it may update in place.
func writes(cmd *cobra.Command, flag string, updates ...string) {
	annotate(cmd, flag, writesKey, updates...)
}

// suggest declares a flag's only values, for shell completion and for checking campaigns.
func suggest[Name ~string](cmd *cobra.Command, flag string, values []Name) {
	annotate(cmd, flag, choicesKey, lists.Map(values, func(value Name) string { return string(value) })...)
}

func annotate(cmd *cobra.Command, flag, key string, values ...string) {
	if err := cmd.Flags().SetAnnotation(flag, key, values); err != nil {
		panic(err) // there is no such flag
	}
}
