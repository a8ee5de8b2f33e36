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

func (r *runner) writeLines(ctx context.Context, w io.Writer) error {
	return r.each(ctx, linesName, func(c cell, record *Record) error {
		if record == nil {
			return errVanished
		}
		return json.NewEncoder(w).Encode(struct {
			*Record
			Parameters map[string]string `json:"parameters"`
		}{record, c.parameters()})
	})
}

func (r *runner) writeCSV(ctx context.Context, w io.Writer, t *table) error {
	out := csv.NewWriter(w)
	write := func(row []string) error {
		for i := range row {
			row[i] = inert(row[i])
		}
		return out.Write(row)
	}
	err := write(slices.Clone(t.columns))
	if err == nil {
		err = r.each(ctx, csvName, func(c cell, record *Record) error {
			if record == nil {
				return errVanished
			}
			return write(t.row(c, record))
		})
	}
	out.Flush()
	return errors.Join(err, out.Error())
}

var errVanished = errors.New("a result was removed from the folder while it was being exported")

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
	var flatten func(name string, raw json.RawMessage, value any)
	flatten = func(name string, raw json.RawMessage, value any) {
		switch value := value.(type) {
		case map[string]any:
			if _, isCounterexample := value["expected"]; !isCounterexample {
				for key, inner := range members(raw) {
					flatten(name+"."+key, inner, value[key])
				}
			}
		case string:
			if !strings.Contains(value, "\n") {
				set(name, value)
			}
		case json.Number, bool:
			set(name, string(raw))
		}
	}
	result, _ := record.decoded().(map[string]any)
	for key, raw := range members(record.Result) {
		name := key
		if c.grid.axis(key) >= 0 { // the result's echo of a parameter, or its namesake
			name = "result." + key
		}
		flatten(name, raw, result[key])
	}
	return row
}
