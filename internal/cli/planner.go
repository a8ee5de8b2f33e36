package cli

import (
	"github.com/spf13/cobra"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/sim"
)

func plannerHelp() (help string) {
	for _, name := range ringfence.PlannerNames() {
		help += string(name) + ", "
	}
	return help + "or a Python file that defines plan(model, state, rng)"
}

// declarePlanner declares a flag that names built-in planners, or files to read.
func declarePlanner(cmd *cobra.Command, flag string) {
	suggest(cmd, flag, ringfence.PlannerNames())
	reads(cmd, flag)
}

func addSize(cmd *cobra.Command, o *ringfence.SizeOptions) {
	flags := cmd.Flags()
	flags.Var(&count{&o.Candidates, ringfence.MaxCandidates}, "candidates",
		"random candidates in a decision (default 200, 320 for cem; fewer for slow dynamics)")
	flags.Var(&count{&o.Simulations, ringfence.MaxSimulations}, "simulations",
		"simulations in a decision of mcts (default 600, fewer for slow dynamics)")
	flags.Var(&count{&o.Lookahead, sim.MaxHorizon}, "lookahead", "steps in a candidate (default 40, fewer on a fast plant)")
	flags.Var(&count{&o.Hold, sim.MaxHorizon}, "hold",
		"steps for which a candidate holds an action (default 10, fewer on a fast plant)")
	flags.Var(&count{&o.Commit, sim.MaxHorizon}, "commit", "steps played between decisions (default 1, more for slow dynamics)")
}
