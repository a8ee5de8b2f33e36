package campaign

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/source"
)

// The exports.
const (
	csvName   = "results.csv"
	linesName = "results.jsonl"
	pageName  = "report.html"
)

// conclude analyses the campaign and, if no cell is missing, writes the exports. A shard that
// wrote partial ones could overwrite those of the last shard to finish.
func (r *runner) conclude(ctx context.Context, design, registered *Design) error {
	var header table
	plots := newPlots(r.Campaign)
	err := r.each(ctx, "collect", func(c cell, record *Record) error {
		if record == nil {
			r.summary.Missing++
			return nil
		}
		header.row(c, record)
		plots.add(c, record)
		return nil
	})
	if err == nil {
		r.summary.Analysis, err = r.analyse(design, registered)
	}
	if err != nil || r.summary.Missing > 0 {
		return err
	}
	for _, export := range []struct {
		name string
		fill func(io.Writer) error
	}{
		{csvName, func(w io.Writer) error { return r.writeCSV(ctx, w, &header) }},
		{linesName, func(w io.Writer) error { return r.writeLines(ctx, w) }},
		{pageName, func(w io.Writer) error { return plots.write(w, r.summary.Analysis) }},
	} {
		path := filepath.Join(r.dir, export.name)
		if err := locked(ctx, path, func() error { return source.Stream(path, export.fill) }); err != nil {
			return err
		}
		r.summary.Exports = append(r.summary.Exports, export.name)
	}
	return nil
}

// eachPresent is each, once every cell has been seen to have a record.
func (r *runner) eachPresent(ctx context.Context, task string, visit func(cell, *Record) error) error {
	return r.each(ctx, task, func(c cell, record *Record) error {
		if record == nil {
			return errors.New("a result was removed from the folder while it was being exported")
		}
		return visit(c, record)
	})
}

func (r *runner) writeLines(ctx context.Context, w io.Writer) error {
	return r.eachPresent(ctx, linesName, func(c cell, record *Record) error {
		return json.NewEncoder(w).Encode(struct {
			*Record
			Parameters map[string]string `json:"parameters"`
		}{record, c.parameters()})
	})
}

func (r *runner) writeCSV(ctx context.Context, w io.Writer, t *table) error {
	out := csv.NewWriter(w)
	write := func(row []string) error { return out.Write(lists.Map(row, inert)) }
	err := write(t.columns)
	if err == nil {
		err = r.eachPresent(ctx, csvName, func(c cell, record *Record) error { return write(t.row(c, record)) })
	}
	out.Flush()
	return errors.Join(err, out.Error())
}

var plainNumber = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// A formula starts a cell, and a spreadsheet set to another separator starts cells elsewhere too.
var formulaStart = regexp.MustCompile(`(^|[;\t\r\n])([\s"]*[-+=@＝＋－＠])`)

// inert keeps a spreadsheet from reading text as a formula.
func inert(text string) string {
	if plainNumber.MatchString(text) {
		return text
	}
	return formulaStart.ReplaceAllString(text, "$1'$2")
}

// A table gives each cell one row: its parameters, then every scalar of its result. Columns
// appear as they are first met.
type table struct{ columns []string }

func (t *table) row(c cell, record *Record) []string {
	row := make([]string, len(t.columns))
	set := func(name, value string) {
		i := slices.Index(t.columns, name)
		if i < 0 {
			i = len(row)
			t.columns = append(t.columns, name)
			row = append(row, "")
		}
		row[i] = value
	}
	set("cell", record.Cell)
	set("command", record.Command)
	for k, axis := range c.grid.Axes {
		set(axis.Name, c.values[k])
	}
	set("exit_status", strconv.Itoa(record.Status))
	set("failure", record.Error)
	var flatten func(name string, value gjson.Result)
	flatten = func(name string, value gjson.Result) {
		switch {
		case value.IsObject() && !value.Get("expected").Exists(): // which marks a counterexample
			for key, inner := range value.ForEach {
				flatten(name+"."+key.Str, inner)
			}
		case value.Type != gjson.JSON && value.Type != gjson.Null && !strings.Contains(value.Str, "\n"):
			set(name, spell(value))
		}
	}
	for key, value := range gjson.ParseBytes(record.Result).ForEach {
		name := key.Str
		if c.grid.axis(name) >= 0 { // the result's echo of a parameter, or its namesake
			name = "result." + name
		}
		flatten(name, value)
	}
	return row
}
