package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/phrase"
)

func (in *invocation) replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay MODEL --world WORLD",
		Short: "Compare a model with the truth on one transition, such as a counterexample",
		Example: "  ringfence replay model.py --world gym:CartPole-v1 --seed 3 --step 17\n" +
			"  ringfence replay blind --world cart --state 7.9,5 --actions 1",
		Args: oneModel,
	}
	var o ringfence.ReplayOptions
	t, flags := addTarget(cmd, &o.Seed, &o.Tolerance), cmd.Flags()
	flags.IntVar(&o.Step, "step", 0, "which step of the seed's random rollout, from 0")
	flags.Var(numbers{&o.Actions}, "actions", "take these in place of random ones, and compare on the last")
	flags.Var(numbers{&o.State}, "state", "start here, not where the seed does: the observation, then any hidden variables")
	flags.Uint64Var((*uint64)(&o.Noise), "noise", 0, "the key to the random draws from --state")
	needs(cmd, "model", "world")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return t.withModel(cmd.Context(), args[0], func(w *ringfence.World, m *ringfence.Model) error {
			r, err := ringfence.Replay(cmd.Context(), w, m, o)
			if err != nil {
				return err
			}
			in.answer(r.Passed)
			return in.print(r, func(p *page) { p.replay(r) })
		})
	}
	return cmd
}

func (p *page) replay(r *ringfence.ReplayResult) {
	heading := "passed: the model is right"
	if !r.Passed {
		heading = "failed: the model " + r.Case.Kind.Describe()
	}
	p.line("%s%s", heading, phrase.When(r.Case.Step > 0, fmt.Sprintf(", at step %d", r.Case.Step)))
	p.transition(&r.Case)
}
