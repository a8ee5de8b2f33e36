package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/phrase"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// logFlags say which log is meant, and how to read it.
type logFlags struct {
	path, layout string
	columns      []string
	bounds       []float64
}

func addLog(cmd *cobra.Command) *logFlags {
	l, flags := &logFlags{}, cmd.Flags()
	flags.StringVar(&l.path, "log", "", "recorded transitions, as the truth: JSON, CSV, NPZ, Parquet, HDF5 or a dataset's folder")
	flags.StringVar(&l.layout, "layout", "", "the library that wrote the log (default: found from its columns)")
	flags.StringSliceVar(&l.columns, "columns", nil,
		"the roles of the log's columns, such as state=pos+vel,terminated=fell,ignore=bonus")
	flags.Var(numbers{&l.bounds}, "action-bounds",
		"LOW,HIGH of actions that were logged scaled to [-1, 1]: one pair, or one per component")
	suggest(cmd, "layout", ringfence.LogLayouts())
	reads(cmd, "log")
	return l
}

func (l *logFlags) options() (o ringfence.LogOptions, err error) {
	o.Layout = ringfence.LogLayout(l.layout)
	o.Columns = map[results.Role][]string{}
	for _, pair := range l.columns {
		role, names, ok := strings.Cut(pair, "=")
		if !ok {
			return o, fmt.Errorf("--columns takes ROLE=NAME, not %q", pair)
		}
		key := results.Role(strings.TrimSpace(role))
		o.Columns[key] = append(o.Columns[key], strings.FieldsFunc(names, func(c rune) bool { return c == '+' })...)
	}
	if len(l.bounds)%2 != 0 {
		return o, errors.New("--action-bounds takes pairs of LOW,HIGH")
	}
	for pair := range slices.Chunk(l.bounds, 2) {
		o.ActionBounds = append(o.ActionBounds, sim.Range{Low: pair[0], High: pair[1]})
	}
	return o, nil
}

func (in *invocation) gateLog(ctx context.Context, model string, log *logFlags, t *target, gate ringfence.GateOptions) error {
	if gate.Rollouts != 0 {
		return errors.New("all of a log is read, so --log does not go with --rollouts")
	}
	o, err := log.options()
	if err != nil {
		return err
	}
	o.Load, o.Tolerance, o.Counterexamples = t.loadOptions(), gate.Tolerance, gate.Counterexamples
	run := func(w *ringfence.World) error {
		o.World = w
		r, err := ringfence.GateLog(ctx, model, log.path, o)
		if err != nil {
			return err
		}
		in.answer(r.Passed)
		return in.print(r, func(p *page) { p.gateLog(r) })
	}
	if t.world == "" {
		return run(nil)
	}
	return t.withWorld(ctx, run)
}

func (p *page) gateLog(r *ringfence.LogResult) {
	log := &r.Log
	compared := phrase.Count(r.Transitions, "transition")
	if log.LastRows > 0 {
		compared += fmt.Sprintf(" and %s with no next state", phrase.Count(log.LastRows, "last step"))
	}
	p.tally(&r.Gate, r.Diagnosis, compared, "episode")
	if log.Decimals > 0 {
		p.line("precision\tand the log's own rounding, to as few as %s; --tolerance turns that off",
			phrase.Count(log.Decimals, "decimal"))
	}
	p.engine(r.Subject)
	p.line("layout\t%s", log.Layout)
	p.line("columns\t%s", log.DescribeColumns())
	if log.OneHot {
		p.line("one-hot\tvectors were read as their index")
	}
	if log.ActionBounds != nil {
		p.line("actions\tscaled back from [-1, 1]; the first to [%v, %v]", log.ActionBounds[0].Low, log.ActionBounds[0].High)
	}
	if !log.RewardCompared {
		p.line("reward\tnot compared: the log has none")
	}
	switch {
	case log.UndecidedEndings > 0:
		p.line("termination\tnot compared at %s, which may be time limits; if none is, give --columns terminated=NAME",
			phrase.Count(log.UndecidedEndings, "ending"))
	case log.Columns[results.RoleDone] == nil && log.Columns[results.RoleTerminated] == nil:
		p.line("termination\tnot compared: the log has none")
	}
	if log.Resets > 0 {
		p.line("resets\tin %s of the failures the next state looks like an automatic reset, "+
			"which is no fault of the model: see %s %s",
			phrase.Number(log.Resets), log.Unit, strings.ReplaceAll(strings.Trim(fmt.Sprint(log.ResetLines), "[]"), " ", ", "))
	}
	p.line("play cost\t%s", r.Note)
	for _, c := range r.Counterexamples {
		p.counterexample(fmt.Sprintf("%s %d", log.Unit, c.Line), &c)
		if c.Expected.Next == nil {
			p.line("  logged\tno next state, reward %v, done %v", c.Expected.Reward, c.Expected.Done)
		}
	}
}
