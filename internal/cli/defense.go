package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/internal/mend/defense"
	"github.com/ringfence/ringfence/results"
)

// defenseFlags hold the flags that defend play.
type defenseFlags struct {
	options          *ringfence.PlayOptions
	defense          ringfence.DefenseOptions
	base, load, save string
}

func addDefense(cmd *cobra.Command, o *ringfence.PlayOptions) *defenseFlags {
	d, flags := &defenseFlags{options: o}, cmd.Flags()
	flags.StringVar((*string)(&d.defense.Name), "defense", "", "defend the planner: auto, points, nerve or freedom")
	flags.Float64Var(&d.defense.Radius, "radius", 0, "the radius of points, nerve and freedom (default 0.5)")
	flags.BoolVar(&o.Persist, "persist", false, "keep the defense's memory from one episode to the next")
	flags.StringVar(&d.base, "base", "", "the MODEL that a patch falls back on, such as blind; freedom needs one")
	flags.IntSliceVar(&d.defense.Position, "position", nil, "the state components to fence (default: the world's POSITION)")
	flags.StringVar(&d.load, "load-memory", "", "start the defense from the memory in this file")
	flags.StringVar(&d.save, "save-memory", "", "write the defense's last memory to this file")
	flags.Lookup("position").DefValue = "" // the help text gives the real default
	suggest(cmd, "defense", defense.Names)
	return d
}

// play plays, with a defense if the flags ask for one.
func (d *defenseFlags) play(cmd *cobra.Command, w *ringfence.World, m *ringfence.Model) (r *ringfence.PlayResult, err error) {
	ctx, o := cmd.Context(), *d.options
	if d.defense.Name == "" && d.load == "" {
		for _, name := range []string{"radius", "persist", "base", "position", "save-memory"} {
			if cmd.Flags().Changed(name) {
				return nil, fmt.Errorf("--%s needs a --defense: auto, points, nerve or freedom", name)
			}
		}
		return ringfence.Play(ctx, w, m, o)
	}
	if cmd.Flags().Changed("radius") && d.defense.Radius == 0 {
		return nil, errors.New("the radius must be above 0")
	}
	if d.load != "" {
		if d.defense.Memory, err = ringfence.LoadMemory(d.load); err != nil {
			return nil, err
		}
	}
	o.Defense = &d.defense
	if d.base != "" {
		if d.defense.Base, err = w.OpenModel(ctx, d.base); err != nil {
			return nil, fmt.Errorf("--base: %w", err)
		}
		defer d.defense.Base.Close()
	}
	if r, err = ringfence.Play(ctx, w, m, o); err == nil && d.save != "" {
		err = r.Defense.Memory.Save(d.save)
	}
	return r, err
}

// defense says what a defense changed, and what it learnt.
func (p *page) defense(d *ringfence.DefenseResult) {
	name, memory := string(d.Name), "forgotten after each episode"
	if d.Learnt.Radius > 0 {
		name += fmt.Sprintf(" with radius %v", d.Learnt.Radius)
	}
	if d.Persist {
		memory = "kept across episodes, so the intervals are only a guide"
	}
	p.line("defense\t%s; its memory is %s", name, memory)
	if d.Cost != nil {
		p.line("cost\t%s before, %s after", d.UndefendedCost, d.Cost)
	}
	switch {
	case d.Worse && d.Gain.High < 0:
		p.line("effect\tthe defense makes things WORSE: the mean return changes by %s", d.Gain)
	case d.Worse:
		p.line("effect\tthe defense makes things worse here, though that may be chance: the mean return changes by %s", d.Gain)
	case d.Gain.Value == 0:
		p.line("effect\tnone: the mean return is the same without it")
	default:
		p.line("effect\tthe mean return rises by %s", d.Gain)
	}
	last := d.Curve[len(d.Curve)-1]
	p.line("learnt\t%s in all; fences %d and patches %d at the end",
		phrase.Count(d.Violations, "violation"), last.Fences, last.Patches)
	switch {
	case d.Patched == results.FallbackModel:
		p.line("base\tthe model's own motion, borrowed from the position %.4g", d.Learnt.Borrowed)
	case d.Patched == results.FallbackBase:
		p.line("base\t%s", d.Base)
	case d.Base != "":
		p.line("base\t%s, which the last memory does not use", d.Base)
	}
}

// maxCurveRows keeps the curve of a long run to a screen; JSON has all of it.
const maxCurveRows = 32

func (p *page) curve(episodes []results.DefendedEpisode) {
	p.line("")
	p.line("episode\tdefended\tundefended\ttruth\tviolations\tfences\tpatches")
	for i, l := range episodes[:min(len(episodes), maxCurveRows)] {
		p.line("%d\t%.3f\t%.3f\t%.3f\t%d\t%d\t%d", i, l.Return, l.Undefended, l.Truth, l.Violations, l.Fences, l.Patches)
	}
	if len(episodes) > maxCurveRows {
		p.line("and %s, which --json lists", phrase.Count(len(episodes)-maxCurveRows, "more episode"))
	}
}
