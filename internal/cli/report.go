package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/show/report"
)

// sharedFlags are those of an audit that the other commands on its page need too.
var sharedFlags = []string{"world", "engine", "python", "trust", "read", "timeout", "memory", "tolerance", "relative-tolerance"}

type reportFlags struct {
	path  string
	axes  []string
	flags *pflag.FlagSet
}

func addReport(cmd *cobra.Command) *reportFlags {
	f := &reportFlags{flags: cmd.Flags()}
	f.flags.StringVar(&f.path, "report", "", "write a self-contained HTML page to this file")
	f.flags.StringSliceVar(&f.axes, "axes", nil,
		"the two state components of the report's map, by name or index (default: POSITION)")
	writes(cmd, "report")
	return f
}

// request checks the flags, and returns a request that lacks only the audits.
func (f *reportFlags) request(w *ringfence.World, models []string) (report.Request, error) {
	r := report.Request{World: w, Models: map[*ringfence.AuditResult]*ringfence.Model{}, Command: []string{"ringfence", "audit"}}
	f.flags.Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		if flag.Name != "read" { // a path may hold a comma
			values = []string{strings.Join(values, ",")}
		}
		words := lists.Map(values, func(value string) string { return "--" + flag.Name + "=" + value })
		if !slices.Contains([]string{"report", "axes", "json", "events", "workers"}, flag.Name) {
			r.Command = append(r.Command, words...)
		}
		if slices.Contains(sharedFlags, flag.Name) {
			r.Shared = append(r.Shared, words...)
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
