// Package table streams tables of numbers as spreadsheets, pandas and NumPy save them.
//
// The separator, the decimal mark and the header are found from the first rows. What is still
// ambiguous is refused with its line. Memory does not grow with the number of rows.
package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// MaxRow is the most bytes that one row may have.
const MaxRow = 16 << 20

// A Table is an open CSV file. Its chunks are taken in order, and may be parsed in parallel.
type Table struct {
	Notation
	*Chunker          // of the rows below the header
	Header   []string // nil when there is none

	separator rune
	width     int // cells in a row, up to the last that is used
}

// Open reads the head of a table from UTF-8 text.
func Open(name string, r io.Reader) (*Table, error) {
	t := &Table{Chunker: NewChunker(name, r, MaxRow)}
	t.quoted = true
	head, err := t.head()
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(head.Text, []byte("PK\x03\x04")) || bytes.IndexByte(head.Text, 0) >= 0 {
		return nil, fmt.Errorf("%s: this is not a text table; save it as CSV in UTF-8", name)
	}
	if t.line, err = t.sniff(head); err != nil {
		return nil, err
	}
	for range t.line - 1 {
		_, head.Text, _ = bytes.Cut(head.Text, []byte("\n"))
	}
	t.rest = append(head.Text, t.rest...) // the rows that were sniffed are read again
	return t, nil
}

// head returns the first chunks as one: enough to get past a title and a header, however wide they are.
func (t *Table) head() (Chunk, error) {
	const leastLines = 8
	head := Chunk{Line: t.line}
	for t.line-head.Line < leastLines {
		chunk, err := t.Next(nil)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return head, err
		}
		head.Text = append(head.Text, chunk.Text...)
	}
	return head, nil
}

// Rows visits the rows of a chunk, but for empty ones, comments and repeats of the header. The
// cells are trimmed, equal in number, and valid during the call. An error gains the row's place.
func (t *Table) Rows(chunk Chunk, visit func(line int, cells []string) error) error {
	r := newReader(chunk.Text, t.separator)
	r.ReuseRecord = true
	for {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf("%s:%d: %w", t.Name, chunk.Line+syntax.StartLine-1, syntax.Err)
		}
		line, _ := r.FieldPos(0)
		line += chunk.Line - 1
		cells = trim(cells)
		if len(cells) == 0 || comment(cells[0]) || slices.Equal(cells, t.Header) {
			continue
		}
		if len(cells) > t.width {
			return fmt.Errorf("%s:%d: the row has %d cells, but the table has %d columns; a cell that holds %q needs quotes",
				t.Name, line, len(cells), t.width, t.separator)
		}
		cells = append(cells, make([]string, t.width-len(cells))...)
		if err := visit(line, cells); err != nil {
			return fmt.Errorf("%s:%d: %w", t.Name, line, err)
		}
	}
}

func (t *Table) columnName(i int) string {
	if i < len(t.Header) && t.Header[i] != "" {
		return fmt.Sprintf("column %.40q", t.Header[i])
	}
	return fmt.Sprintf("column %d", i+1)
}

func newReader(text []byte, separator rune) *csv.Reader {
	r := csv.NewReader(bytes.NewReader(text))
	r.Comma, r.FieldsPerRecord = separator, -1
	r.TrimLeadingSpace = separator != '\t' // it would swallow empty cells between tabs
	return r
}

// trim removes the padding of each cell, and the empty cells at the end.
func trim(cells []string) []string {
	used := 0
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
		if cells[i] != "" {
			used = i + 1
		}
	}
	return cells[:used]
}

// comment reports whether a row that starts with this cell is a remark or a Markdown fence.
func comment(cell string) bool {
	// A spreadsheet's error value, such as #DIV/0!, must not hide its row.
	failed := cell == "#N/A" || cell == "#NAME?" || strings.HasSuffix(cell, "!") || strings.HasPrefix(cell, "####")
	return strings.HasPrefix(cell, "```") || strings.HasPrefix(cell, "#") && !failed
}
