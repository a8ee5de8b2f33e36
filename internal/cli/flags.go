package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/internal/engine/load"
	"github.com/ringfence/ringfence/sim"
)

// A count is a flag for a positive number. Left unset it stays 0, which the API takes as the default.
type count struct {
	value *int
	limit int
}

func (c *count) String() string { return strconv.Itoa(*c.value) }
func (c *count) Type() string   { return "int" }

func (c *count) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > c.limit {
		return fmt.Errorf("it must be a whole number from 1 to %d", c.limit)
	}
	*c.value = n
	return nil
}

// A target holds the flags that say which world is meant, and how Python is run.
type target struct {
	world     string
	load      ringfence.LoadOptions
	megabytes int
}

// addTarget adds the flags of every command that holds a model to the truth.
func addTarget(cmd *cobra.Command, seed *uint64, tolerance *sim.Tolerance) *target {
	t, flags := &target{}, cmd.Flags()
	flags.Uint64Var(seed, "seed", 0, "the first seed of the random stream")
	flags.Var(numbers{&tolerance.Abs}, "tolerance",
		"absolute tolerance: one value, or one per state component and then the reward "+
			"(by default it follows the world's precision)")
	flags.Var(numbers{&tolerance.Rel}, "relative-tolerance",
		"relative tolerance, in the same form (by default it follows the world's precision; 0 if --tolerance is given)")
	flags.StringVarP(&t.world, "world", "w", "", "the truth: a built-in, a file or gym:ID, then optionally :knob=value,...")
	flags.StringVar((*string)(&t.load.Engine), "engine", "", "force native, portable or cpython (default: the fastest that fits)")
	flags.StringVar(&t.load.Python, "python", "", "the interpreter for what does not compile (default: the active environment's)")
	flags.BoolVar(&t.load.Trust, "trust", false, "run models in CPython without confinement")
	flags.StringArrayVar(&t.load.Read, "read", nil, "a further file or folder that a confined model may read (repeatable)")
	flags.DurationVar(&t.load.Timeout, "timeout", 0, "how long CPython may take to answer, such as 30s")
	flags.Var(&count{&t.megabytes, 1 << 30}, "memory", "the megabytes that one CPython process may use")
	suggest(cmd, "engine", load.Engines)
	reads(cmd, "read")
	return t
}

func (t *target) loadOptions() ringfence.LoadOptions {
	t.load.Memory = int64(t.megabytes) << 20
	return t.load
}

// withWorld opens the world for the length of a job.
func (t *target) withWorld(ctx context.Context, job func(*ringfence.World) error) error {
	if t.world == "" {
		return errors.New("name the truth with --world: a built-in (see `ringfence worlds`), a file or gym:ID")
	}
	w, err := ringfence.OpenWorld(ctx, t.world, t.loadOptions())
	if err != nil {
		return err
	}
	defer w.Close()
	return job(w)
}

// checkWorld reports a world that does not load, as for a knob value that it rejects.
func checkWorld(ctx context.Context, name string) error {
	return (&target{world: name}).withWorld(ctx, func(*ringfence.World) error { return nil })
}

// withModel opens the world and a model for the length of a job.
func (t *target) withModel(ctx context.Context, model string, job func(*ringfence.World, *ringfence.Model) error) error {
	return t.withModels(ctx, []string{model}, func(w *ringfence.World, only []*ringfence.Model) error { return job(w, only[0]) })
}

type modelsJob func(*ringfence.World, []*ringfence.Model) error

// withModels is withModel for several. A game gets to know the moves that they make up.
func (t *target) withModels(ctx context.Context, names []string, job modelsJob) error {
	return t.withWorld(ctx, func(w *ringfence.World) error {
		return openModels(ctx, w, names, func(w *ringfence.World, models []*ringfence.Model) error {
			wider, err := w.WithMovesOf(ctx, models...)
			if err != nil {
				return err
			}
			if wider == nil {
				return job(w, models)
			}
			defer wider.Close()
			return openModels(ctx, wider, names, job)
		})
	})
}

func openModels(ctx context.Context, w *ringfence.World, names []string, job modelsJob) (err error) {
	models := make([]*ringfence.Model, len(names))
	for i, name := range names {
		if models[i], err = w.OpenModel(ctx, name); err != nil {
			return err
		}
		defer models[i].Close()
	}
	return job(w, models)
}

// oneModel checks the arguments of a command that takes a MODEL.
func oneModel(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s takes one MODEL (a Python file, truth, blind or filled), not %d", cmd.Name(), len(args))
	}
	return nil
}

func addRollouts(cmd *cobra.Command, rollouts *int) {
	cmd.Flags().Var(&count{rollouts, ringfence.MaxRollouts}, "rollouts",
		"random rollouts in the gate (default 10000, fewer for slow dynamics)")
}

// numbers is a flag for a list of numbers. Unlike pflag's own, it prints them without loss.
type numbers struct{ values *[]float64 }

func (n numbers) Type() string { return "numbers" }

func (n numbers) String() string { return phrase.Flag(*n.values) }

func (n numbers) Set(text string) error {
	*n.values = nil
	for word := range strings.SplitSeq(text, ",") {
		v, err := strconv.ParseFloat(strings.TrimSpace(word), 64)
		if err != nil {
			return fmt.Errorf("%q is not a number", word)
		}
		*n.values = append(*n.values, v)
	}
	return nil
}
