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
	Name   string
	Header []string // nil when there is none

	separator rune
	width     int // cells in a row, up to the last that is used
	first     *Chunk
	chunks    *Chunker
}

// Open reads the head of a table from UTF-8 text.
func Open(name string, r io.Reader) (*Table, error) {
	t := &Table{Name: name, chunks: NewChunker(name, r, MaxRow)}
	t.chunks.quoted = true
	head, err := t.chunks.Next(nil)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if bytes.HasPrefix(head.Text, []byte("PK\x03\x04")) || bytes.IndexByte(head.Text, 0) >= 0 {
		return nil, fmt.Errorf("%s: this is not a text table; save it as CSV in UTF-8", name)
	}
	start, err := t.sniff(head)
	if err != nil {
		return nil, err
	}
	for ; head.Line < start; head.Line++ {
		_, head.Text, _ = bytes.Cut(head.Text, []byte("\n"))
	}
	t.first = &head
	return t, nil
}

// Next returns the next chunk of rows below the header, as [Chunker.Next] does.
func (t *Table) Next(spare []byte) (Chunk, error) {
	if first := t.first; first != nil {
		t.first = nil
		return Chunk{Text: append(spare[:0], first.Text...), Line: first.Line}, nil
	}
	return t.chunks.Next(spare)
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
		if cells = trim(cells); len(cells) == 0 || comment(cells[0]) || slices.Equal(cells, t.Header) {
			continue
		}
		if len(cells) > t.width {
			return fmt.Errorf("%s:%d: the row has %d cells, but the table has %d columns; a cell that holds %q needs quotes",
				t.Name, line, len(cells), t.width, t.separator)
		}
		for len(cells) < t.width {
			cells = append(cells, "")
		}
		if err := visit(line, cells); err != nil {
			return fmt.Errorf("%s:%d: %w", t.Name, line, err)
		}
	}
}

// Column returns what messages call column i.
func (t *Table) Column(i int) string {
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
		if cells[i] = strings.TrimSpace(cells[i]); cells[i] != "" {
			used = i + 1
		}
	}
	return cells[:used]
}

// comment reports whether a row that starts with this cell is a remark or a Markdown fence. A spreadsheet's error
// value, such as #N/A or #DIV/0!, must not hide its row.
func comment(cell string) bool {
	return strings.HasPrefix(cell, "```") || strings.HasPrefix(cell, "#") && cell != "#N/A" && !strings.HasSuffix(cell, "!") && cell != "#NAME?" &&
		!strings.HasPrefix(cell, "####")
}
