package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/internal/data/table"
	"github.com/ringfence/ringfence/internal/measure/sense"
	"github.com/ringfence/ringfence/results"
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
	t, flags := addTarget(cmd), cmd.Flags()
	addSeed(cmd, &o.Seed)
	addTolerance(cmd, &o.Tolerance)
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

func (p *page) sense(r *ringfence.SenseResult, promptOnly bool) {
	if promptOnly {
		for line := range strings.SplitSeq(r.Summary, "\n") {
			p.line("%s", line)
		}
		return
	}
	if r.Probed != nil {
		p.probed(r)
	} else {
		p.barcodeReading(r)
	}
	p.cloud(r)
	for _, note := range r.Notes {
		p.line("note\t%s", note)
	}
	if r.Subject != nil {
		p.engine(*r.Subject)
	}
	if r.Probed == nil {
		p.bars(r)
	}
}

func (p *page) probed(r *ringfence.SenseResult) {
	closure := map[results.Closure]string{
		results.ClosureProved:    "closure is proved",
		results.ClosureUnrefuted: "closure is unrefuted, and not proved",
		results.ClosureRefuted:   "a true trajectory passes through the loop of contacts",
		results.ClosureNone:      "the contacts that were found enclose nothing",
	}[r.Closure]
	if r.Contacts == 0 {
		closure = "the search met no contact"
	}
	p.line("%s: %s", phrase.Count(r.Holes, "hole"), closure)
	for _, hole := range r.Enclosures {
		side := "trajectories run inside it"
		if hole.Side == results.Outside {
			side = "seen from outside, where hollow and solid give the same contacts"
		}
		p.line("hole\tat %s, about %.3g from the nearest contact; %s", r.Position(hole.Place), hole.Radius, side)
	}
	if r.Proof != "" {
		p.line("proof\t%s", r.Proof)
	}
	for _, o := range r.Openings {
		p.line("opening\t%s", r.OpeningText(o))
		p.route("  ", o.Witness.Start, o.Witness.Actions, o.Witness.Seed)
	}
	if r.Holes > 0 {
		p.line("resolution\tthe widest gap between contacts that it could be bridging is %.3g", r.Resolution.Gap)
	} else {
		p.line("resolution\tit bridges no gap")
	}
	if r.Resolution.Smallest > 0 {
		p.line("\ta loop under about %.2g across is too small for it to make out", r.Resolution.Smallest)
	}
	p.line("search\t%s from seed %d; only the reachable side of a fence is known", phrase.Count(r.Steps, "step"), r.Seed)
}

func (p *page) barcodeReading(r *ringfence.SenseResult) {
	if r.Threshold == nil {
		p.line("0 holes: a loop takes 4 distinct points, and there are too few")
		p.line("resolution\tnone")
		return
	}
	p.line("%s: of %s, counting those longer than %.3g",
		phrase.Count(r.Holes, "hole"), phrase.Count(len(r.Bars), "bar"), *r.Threshold)
	if r.Holes > 0 {
		p.line("resolution\tit bridges a gap of %.3g, and would take one of up to %.3g for closed",
			r.Resolution.Gap, r.Resolution.Limit)
	} else {
		p.line("resolution\tit bridges no gap, but in a cloud this size could take one of about %.3g for closed",
			r.Resolution.Limit)
	}
	if b := r.Bounds; b != nil {
		p.line("bounds\ta loop about %s is born in [%.3g, %.3g] and dies in [%.3g, %.3g], so reporting it is %s",
			r.Position(b.Center), b.Birth.Low, b.Birth.High, b.Death.Low, b.Death.High, b.Loop)
		p.line("\tthe widest gap spans %.2f radians, and one under about %.2f reads as closed", b.WidestAngles[0], b.BridgedAngle)
	}
	if r.Subject != nil {
		p.line("caution\tonly the reachable side of a fence is known")
	}
}

func (p *page) cloud(r *ringfence.SenseResult) {
	line := phrase.Count(r.Points, "point")
	if r.Subject != nil {
		line += " from " + phrase.Count(r.Contacts, "contact")
	} else if r.Points < r.Contacts {
		line += " of " + phrase.Number(r.Contacts)
	}
	if r.Clusters > 0 {
		line += ", in " + phrase.Count(r.Clusters, "cluster")
	}
	p.line("cloud\t%s", line)
	if r.Points > 0 {
		p.line("box\t%s", r.BoxText())
	}
}

func (p *page) bars(r *ringfence.SenseResult) {
	for i, bar := range r.Bars {
		if i == 0 {
			p.line("")
			p.line("birth\tdeath")
		}
		p.line("%.7g\t%.7g%s", bar[0], bar[1], phrase.When(i < r.Holes, "\thole"))
	}
}
