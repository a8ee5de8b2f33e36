package logs

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/data/table"
)

// A textReader turns cells into numbers, a round of chunks at a time. It reads CSV by itself, and
// JSON through [jsonLines].
type textReader struct {
	*schema
	notation table.Notation
	next     func(spare []byte) (table.Chunk, error)
	parse    func(table.Chunk, *page) error
	chunks   [roundPages]table.Chunk // the first is read ahead
	begun    bool
}

func openText(path string, text io.Reader) (format, error) {
	buffered := bufio.NewReaderSize(text, 64<<10)
	head, _ := buffered.Peek(buffered.Size()) // a failure shows at the next read
	if start, ok := startOfJSON(head); ok {
		return openJSON(path, buffered, start)
	}
	csv, err := table.Open(path, buffered)
	if err != nil {
		return nil, err
	}
	if csv.Header == nil {
		return nil, fmt.Errorf("%s: a log needs a header that names its columns, such as state,action,next_state,reward", path)
	}
	c := &csvReader{table: csv, textReader: textReader{notation: csv.Notation, next: csv.Next}}
	c.chunks[0], err = csv.Next(nil)
	return c, err
}

type csvReader struct {
	textReader
	table *table.Table
}

func (c *csvReader) columns() []string { return c.table.Header }

func (c *csvReader) start(s *schema) (traits, error) {
	c.schema = s
	c.parse = func(chunk table.Chunk, p *page) error {
		return c.table.Rows(chunk, func(line int, cells []string) error { return c.addRow(p, line, cells) })
	}
	err := c.table.Rows(c.chunks[0], func(_ int, cells []string) error {
		if s.fields != nil {
			return nil
		}
		return c.measureRow(cells)
	})
	if err == nil && s.fields == nil {
		err = noTransitions(c.table.Name)
	}
	return traits{text: true}, err
}

// measureRow takes the shapes from the cells of the first row.
func (t *textReader) measureRow(cells []string) error {
	return t.measure(func(r role, column int) ([]int, error) {
		values, err := parseCell(nil, t.notation, r, cells[column])
		if r >= episode {
			return nil, err
		}
		shape := table.Shape(cells[column], len(values))
		if shape == nil && len(t.columns[r]) == 1 && strings.ContainsAny(t.names[column], "0123456789") { // action_0
			shape, t.unsure[r] = []int{1}, true
		}
		return shape, err
	})
}

func (t *textReader) read(ctx context.Context, pages []page) ([]page, error) {
	const roundBytes = 8 << 20
	n, size := 0, 0
	if !t.begun {
		n, size, t.begun = 1, len(t.chunks[0].Text), true
	}
	for ; n < roundPages && size < roundBytes; n++ {
		chunk, err := t.next(t.chunks[n].Text)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		t.chunks[n] = chunk
		size += len(chunk.Text)
	}
	return pages[:n], work.Each(ctx, n, func(i int) error {
		pages[i].clear()
		return t.parse(t.chunks[i], &pages[i])
	})
}

func (t *textReader) close() {}

func (t *textReader) addRow(p *page, line int, cells []string) (err error) {
	p.lines = append(p.lines, line)
	for _, f := range t.fields {
		if p.values, err = t.appendCell(p.values, f, cells[f.column]); err != nil {
			return err
		}
	}
	return nil
}

// appendCell appends the numbers of one field in one row.
func (t *textReader) appendCell(dst []float64, f field, cell string) ([]float64, error) {
	before := len(dst)
	dst, err := parseCell(dst, t.notation, f.role, cell)
	switch {
	case err == nil && len(dst)-before == f.size:
		return dst, nil
	case err == nil:
		return nil, fmt.Errorf("%.40q has %d components, but had %d in the first row", t.names[f.column], len(dst)-before, f.size)
	case errors.Is(err, table.ErrEmpty) && !t.has(next) && f.role > state && f.role < episode:
		// The last state of an episode may stand alone in its row.
		return append(dst[:before], slices.Repeat([]float64{math.NaN()}, f.size)...), nil
	}
	return nil, t.blame(f.column, err)
}

// parseCell appends the numbers that a text stands for in a role.
func parseCell(dst []float64, notation table.Notation, r role, cell string) ([]float64, error) {
	if r.isFlag() {
		cell = truthValue(cell)
	}
	before := len(dst)
	dst, err := notation.Numbers(dst, cell)
	exact := err == nil && len(dst) == before+1 && math.Abs(dst[before]) < 1<<53
	if r >= episode && cell != "" && !exact {
		return append(dst[:before], identity(cell)), nil
	}
	return dst, err
}

// truthValue translates what people and their spreadsheets write for true and false.
func truthValue(cell string) string {
	if cell == "0" || cell == "false" || cell == "False" {
		return cell
	}
	switch strings.ToLower(cell) {
	case "true", "t", "yes", "y", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar":
		return "1"
	case "false", "f", "no", "n", "falsch", "faux", "falso", "onwaar":
		return "0"
	}
	return cell
}

// identity stands for the name of an episode.
func identity(cell string) float64 {
	hash := fnv.New64a()
	hash.Write([]byte(cell))
	return -float64(hash.Sum64() >> 11)
}
