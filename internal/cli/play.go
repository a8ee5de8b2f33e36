package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/phrase"
)

func (in *invocation) playCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "play MODEL --world WORLD",
		Short:   "Measure what planning with a model costs",
		Example: "  ringfence play blind --world ring:gap=0.1\n  ringfence play blind --world ring --defense auto --persist",
		Args:    oneModel,
	}
	var o ringfence.PlayOptions
	t := addTarget(cmd, &o.Seed, &o.Tolerance)
	cmd.Flags().Var(&count{&o.Episodes, ringfence.MaxEpisodes}, "episodes",
		"paired episodes, or games (default 16, or 64 games; fewer for slow dynamics)")
	cmd.Flags().StringVar((*string)(&o.Planner), "planner", "", plannerHelp()+" (default shooting, or mcts in a game)")
	addSize(cmd, &o.Size)
	cmd.Flags().BoolVar(&o.NoAxial, "no-axial", false, "leave out shooting's constant pushes along one axis")
	declarePlanner(cmd, "planner")
	d := addDefense(cmd, &o)
	needs(cmd, "model", "world")
	reads(cmd, "base", "load-memory")
	writes(cmd, "save-memory", "load-memory")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return t.withModel(cmd.Context(), args[0], func(w *ringfence.World, m *ringfence.Model) error {
			r, err := d.play(cmd, w, m)
			if err != nil {
				return err
			}
			return in.print(r, func(p *page) { p.play(r) })
		})
	}
	return cmd
}

func (p *page) play(r *ringfence.PlayResult) {
	episode, floor := "paired episode", "the best of random play and the constant actions"
	switch {
	case r.Games != nil:
		episode, floor = "game", "random play"
		p.line("play cost %s: one half less the model's score against planning on the truth", r.Cost)
	case r.Cost == nil:
		p.line("play cost undefined: planning on the truth does not beat random play")
	default:
		p.line("play cost %s, where 0 is planning on the truth and 1 is random play", r.Cost)
	}
	p.line("loss\t%s, where 1 is the floor: %s", cost(r.Loss), floor)
	if r.Cost != nil && !r.Competent {
		p.line("caution\tplanning on the truth is not clearly better than the floor")
	}
	if r.MetUnknownMoves() {
		p.line("caution\tthe model lists something that is no action of the world, which its planner could not choose")
	}
	if r.Defense != nil {
		p.defense(r.Defense)
	}
	p.line("returns\ttruth %.3f, model %.3f, floor %.3f, random %.3f",
		r.Returns.Truth, r.Returns.Model, r.Returns.Floor, r.Returns.Random)
	p.line("planner\t%s; %s from seed %d", r.Size, phrase.Count(r.Episodes, episode), r.Seed)
	p.each("\t%s", r.Notes()...)
	p.line("contacts\t%s played that the model gets wrong, in %s of episodes",
		phrase.Count(r.Contacts, "step"), phrase.Percent(r.ContactRate))
	if r.Crashes > 0 {
		p.line("crashes\t%s crashed in the model; the cost above hides them, since none can win",
			phrase.Count(r.Crashes, "candidate"))
	}
	p.engine(r.Subject)
	if r.Defense != nil {
		p.curve(r.Defense.Curve)
	}
	if c := r.FirstContact; c != nil {
		p.counterexample(fmt.Sprintf("episode %d, step %d", c.Episode, c.Step), c)
	}
	if c := r.FirstCrash; c != nil {
		p.counterexample(fmt.Sprintf("episode %d, imagined", c.Episode), c)
	}
}
