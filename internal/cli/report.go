package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/show/report"
)

type reportFlags struct {
	path  string
	axes  []string
	flags *pflag.FlagSet
}

func addReport(cmd *cobra.Command) *reportFlags {
	f := &reportFlags{flags: cmd.Flags()}
	f.flags.StringVar(&f.path, "report", "", "write a self-contained HTML page to this file")
	f.flags.StringSliceVar(&f.axes, "axes", nil, "the two state components of the report's map, by name or index (default: POSITION)")
	return f
}

// request checks the flags, and returns a request that lacks only the audits.
func (f *reportFlags) request(w *ringfence.World, models []string) (report.Request, error) {
	r := report.Request{World: w, Models: map[*ringfence.AuditResult]*ringfence.Model{}, Command: []string{"ringfence", "audit"}}
	f.flags.Visit(func(flag *pflag.Flag) {
		value := flag.Value.String()
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			value = strings.Join(list.GetSlice(), ",")
		}
		word := "--" + flag.Name + "=" + value
		if !slices.Contains([]string{"report", "axes", "json", "workers"}, flag.Name) {
			r.Command = append(r.Command, word)
		}
		if slices.Contains([]string{"world", "engine", "python", "trust", "timeout", "memory", "tolerance", "relative-tolerance"}, flag.Name) {
			r.Shared = append(r.Shared, word)
		}
	})
	r.Command = slices.Concat(r.Command, []string{"--"}, models)
	var err error
	r.Axes, err = report.ChooseAxes(w.Spec, f.axes)
	return r, err
}

// writePage writes a page, if one was asked for.
func writePage(path string, render func() ([]byte, error)) error {
	if path == "" {
		return nil
	}
	html, err := render()
	if err != nil {
		return err
	}
	return source.Write(path, html)
}
