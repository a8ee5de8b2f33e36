package campaign

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/source"
)

// An entry is a TOML value that knows where it was written, for messages and for the order of axes.
type entry struct {
	doc   *document
	path  string // such as "/grid/0/seed"
	name  string
	value any
}

type document struct {
	source.File
	offsets map[string]int // by path
}

// maxBrackets bounds how deeply the decoder can be made to recurse.
const maxBrackets = 10_000

func parseTOML(f source.File) (entry, error) {
	if strings.Count(f.Text, "[")+strings.Count(f.Text, "{") > maxBrackets {
		return entry{}, fmt.Errorf("%s: more than the limit of %d lists and tables", f.Name, maxBrackets)
	}
	var value map[string]any
	if err := toml.Unmarshal([]byte(f.Text), &value); err != nil {
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := at.Position()
			return entry{}, fmt.Errorf("%s:%d: %s", f.Name, line, syntaxCause(f.Text, at))
		}
		return entry{}, fmt.Errorf("%s: %w", f.Name, err)
	}
	doc := &document{f, map[string]int{}}
	doc.locate()
	return entry{doc: doc, value: value}, nil
}

// syntaxCause words an error of the decoder. It names a character that cannot be seen, as pasted text often has.
func syntaxCause(text string, err *toml.DecodeError) string {
	line, column := err.Position()
	lines := strings.Split(text, "\n")
	for offset, c := range lines[min(line, len(lines))-1] {
		near := column-1-utf8.UTFMax <= offset && offset <= column
		if near && c > unicode.MaxASCII && unicode.In(c, unicode.Zs, unicode.Cf) {
			return fmt.Sprintf("there is a no-break space or another invisible character (%U); type a plain space in its place",
				c)
		}
	}
	return strings.TrimPrefix(err.Error(), "toml: ")
}

// locate records where each key first appears. The text is known to parse.
func (d *document) locate() {
	var parser unstable.Parser
	parser.Reset([]byte(d.Text))
	table, lengths := "", map[string]int{}
	for parser.NextExpression() {
		expr := parser.Expression()
		if expr.Kind == unstable.KeyValue {
			d.locatePair(table, expr)
			continue
		}
		table = ""
		for keys := expr.Key(); keys.Next(); {
			table = d.note(table+"/"+string(keys.Node().Data), keys.Node())
			if expr.Kind == unstable.ArrayTable && keys.IsLast() {
				lengths[table]++
			}
			if n := lengths[table]; n > 0 {
				table = d.note(table+"/"+strconv.Itoa(n-1), keys.Node())
			}
		}
	}
}

func (d *document) locatePair(path string, pair *unstable.Node) {
	for keys := pair.Key(); keys.Next(); {
		path = d.note(path+"/"+string(keys.Node().Data), keys.Node())
	}
	if pair.Value().Kind == unstable.InlineTable {
		for inner := pair.Value().Children(); inner.Next(); {
			if inner.Node().Kind == unstable.KeyValue {
				d.locatePair(path, inner.Node())
			}
		}
	}
}

func (d *document) note(path string, key *unstable.Node) string {
	if _, known := d.offsets[path]; !known {
		d.offsets[path] = int(key.Raw.Offset)
	}
	return path
}

// offset is that of the entry's key, or of the nearest one around it.
func (e entry) offset() int {
	for path := e.path; path != ""; path = path[:strings.LastIndex(path, "/")] {
		if offset, ok := e.doc.offsets[path]; ok {
			return offset
		}
	}
	return 0
}

func (e entry) line() int { return 1 + strings.Count(e.doc.Text[:e.offset()], "\n") }

func (e entry) errorf(format string, args ...any) error {
	return at(e.doc.Name, e.line(), fmt.Errorf(format, args...))
}

func at(file string, line int, err error) error { return fmt.Errorf("%s:%d: %w", file, line, err) }

// fields returns the entries of a table in the order written, with their names in one spelling.
func (e entry) fields() ([]entry, error) {
	table, ok := e.value.(map[string]any)
	if !ok {
		return nil, e.errorf("%s must be a table", e.name)
	}
	fields := lists.Map(slices.Sorted(maps.Keys(table)), func(key string) entry {
		return entry{e.doc, e.path + "/" + key, strings.ToLower(key), table[key]}
	})
	slices.SortStableFunc(fields, func(a, b entry) int { return a.offset() - b.offset() })
	return fields, nil
}

// items returns the entries of a list; any other value is a list of one.
func (e entry) items() []entry {
	list, ok := e.value.([]any)
	if !ok {
		return []entry{e}
	}
	return lists.Make(len(list), func(i int) entry { return entry{e.doc, e.path + "/" + strconv.Itoa(i), e.name, list[i]} })
}

// A schema gives the reader for each key of a table.
type schema map[string]func(entry) error

// read applies a schema, and sends any other key to rest, or refuses it if rest is nil.
func (e entry) read(s schema, rest func(entry) error) error {
	fields, err := e.fields()
	for i := 0; err == nil && i < len(fields); i++ {
		switch field := fields[i]; {
		case s[field.name] != nil:
			err = s[field.name](field)
		case rest != nil:
			err = rest(field)
		default:
			err = field.errorf("%w", source.Unknown("key", field.name, slices.Sorted(maps.Keys(s))))
		}
	}
	return err
}

// word returns a string, number or bool as it would be typed on a command line.
func (e entry) word() (string, error) {
	switch v := e.value.(type) {
	case string, int64, bool:
		return fmt.Sprint(v), nil
	case float64:
		if v < 1<<63 && v == float64(int64(v)) {
			return strconv.FormatInt(int64(v), 10), nil
		}
		return strconv.FormatFloat(v, 'g', -1, 64), nil
	}
	return "", e.errorf("%s must be a string, a number, true or false", e.name)
}

func text(dst *string) func(entry) error {
	return func(e entry) (err error) {
		*dst, err = e.word()
		return err
	}
}

func texts(dst *[]string) func(entry) error {
	return func(list entry) (err error) {
		*dst, err = lists.Try(list.items(), entry.word)
		return err
	}
}

func number(dst **float64) func(entry) error {
	return func(e entry) error {
		switch v := e.value.(type) {
		case int64:
			*dst = new(float64(v))
		case float64:
			*dst = &v
		}
		if *dst == nil || math.IsNaN(**dst) || math.IsInf(**dst, 0) {
			return e.errorf("%s must be a finite number", e.name)
		}
		return nil
	}
}
