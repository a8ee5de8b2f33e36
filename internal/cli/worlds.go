package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/worlds"
)

func (in *invocation) worldsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "worlds",
		Short: "List the built-in worlds and their knobs",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			all, err := ringfence.BuiltIns()
			if err != nil {
				return err
			}
			return in.print(map[string]any{"worlds": all}, func(p *page) {
				for _, world := range all {
					p.line("%s: %s", world.Name, world.Summary)
					for _, k := range world.Knobs {
						p.line("  %s=%s\t%s", k.Name, k.Default, k.Meaning)
					}
					p.line("")
				}
				p.line("Set knobs after the name, as in --world ring:gap=0.6,channel=hidden")
			})
		},
	}
}

func (in *invocation) initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:       "init WORLD",
		Short:     "Write out a built-in world, as a starting point for your own",
		Example:   "  ringfence init ring:gap=0.6 > my_world.py\n  ringfence init cart -o my_world.py",
		Args:      cobra.ExactArgs(1),
		ValidArgs: worlds.Names(),
	}
	output := cmd.Flags().StringP("output", "o", "", "the new file (default: standard output)")
	force := cmd.Flags().Bool("force", false, "replace the file if it exists")
	writes(cmd, "output")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		f, err := ringfence.WorldSource(args[0])
		if err != nil {
			return err
		}
		if err := checkWorld(cmd.Context(), args[0]); err != nil {
			return err
		}
		result := map[string]string{"world": args[0], "file": *output, "source": f.Text}
		if *output == "" {
			return in.printText(result, f.Text)
		}
		if _, err := os.Lstat(*output); err == nil && !*force {
			return fmt.Errorf("%s exists; add --force to replace it", *output)
		}
		if err := source.Write(*output, []byte(f.Text)); err != nil {
			return err
		}
		return in.print(result, func(p *page) {
			p.line("wrote %s; try: ringfence audit blind --world %s", *output, filepath.ToSlash(*output))
		})
	}
	return cmd
}
