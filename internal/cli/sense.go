package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/data/table"
	"github.com/ringfence/ringfence/internal/measure/sense"
	"github.com/ringfence/ringfence/rips"
)

func (in *invocation) senseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sense (MODEL --world WORLD | MODEL --log FILE | --points FILE)",
		Short: "Find whether a model's errors form a closed fence, and where it is open",
		Example: `  ringfence sense blind --world ring:side=inside,gap=0.05
  ringfence sense blind --world ring:side=inside --method rips --prompt
  ringfence sense --points cloud.csv`,
	}
	var o ringfence.SenseOptions
	t, flags := addTarget(cmd, &o.Seed, &o.Tolerance), cmd.Flags()
	points := flags.String("points", "", "a table with a point in each row, in place of a model")
	log := flags.String("log", "", "recorded transitions, in place of a world: JSON Lines, CSV or NPZ")
	position := flags.IntSlice("position", nil, "the state components of a log to sense (default 0,1)")
	prompt := flags.Bool("prompt", false, "print only the summary for a language model")
	flags.StringVar((*string)(&o.Method), "method", "", "probe or rips (default: probe with a world, rips without)")
	flags.Var(&count{&o.Rollouts, ringfence.MaxRollouts}, "rollouts", "random rollouts to take contacts from (default 40)")
	flags.Var(&count{&o.Budget, ringfence.MaxProbeSteps}, "budget",
		"steps of the world for the probe (default 1000000, fewer for slow dynamics)")
	flags.Var(&count{&o.Cap, rips.MaxPoints}, "cap",
		"subsample the cloud to so many points (default 90 for rips, 400 for probe, all of --points)")
	flags.Uint64Var(&o.SampleSeed, "sample-seed", 0, "the seed of that subsample")
	flags.Float64Var(&o.Grid, "grid", 0, "rips keeps one point in each cell of this side (default 0.05, none for --points)")
	flags.Float64SliceVar(&o.Center, "center", nil, "x,y about which rips states its two-sided bounds (default: fitted)")
	flags.Lookup("center").DefValue, flags.Lookup("position").DefValue = "", ""
	suggest(cmd, "method", sense.Methods)
	needs(cmd, "model|points", "world|log|points")
	reads(cmd, "log", "points")
	show := func(r *ringfence.SenseResult, err error) error {
		if errors.Is(err, rips.ErrTooLarge) {
			return fmt.Errorf("%w; subsample it, as with --cap 2000", err)
		} else if err != nil {
			return err
		}
		if *points != "" && len(r.Cloud) == r.Contacts {
			r.Cloud = nil // it would only repeat the file
		}
		return in.print(r, func(p *page) { p.sense(r, *prompt) })
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if flags.Changed("grid") && o.Grid == 0 {
			return errors.New("the grid must be a positive length, not 0")
		}
		if flags.Changed("points") {
			return show(sensePoints(cmd, args, *points, o))
		}
		if err := oneModel(cmd, args); err != nil {
			return fmt.Errorf("%w; or else give --points FILE", err)
		}
		if flags.Changed("log") {
			if err := without(cmd, "log", "world", "rollouts"); err != nil {
				return err
			}
			options := ringfence.SenseLogOptions{SenseOptions: o, Load: t.loadOptions(), Position: *position}
			return show(ringfence.SenseLog(cmd.Context(), args[0], *log, options))
		}
		if *position != nil {
			return errors.New("--position is for a log; a world names its own, as POSITION")
		}
		return t.withModel(cmd.Context(), args[0], func(w *ringfence.World, m *ringfence.Model) error {
			return show(ringfence.Sense(cmd.Context(), w, m, o))
		})
	}
	return cmd
}

// without refuses the other flags that were given with one.
func without(cmd *cobra.Command, flag string, others ...string) error {
	if i := slices.IndexFunc(others, cmd.Flags().Changed); i >= 0 {
		return fmt.Errorf("--%s does not go with --%s", others[i], flag)
	}
	return nil
}

func sensePoints(cmd *cobra.Command, args []string, path string, o ringfence.SenseOptions) (*ringfence.SenseResult, error) {
	if len(args) > 0 {
		return nil, errors.New("--points takes no MODEL")
	}
	if err := without(cmd, "points", "world", "log", "position", "rollouts", "tolerance", "relative-tolerance"); err != nil {
		return nil, err
	}
	points, err := table.Points(path)
	if err != nil {
		return nil, err
	}
	return ringfence.SensePoints(cmd.Context(), points, o)
}
