package logs

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"math"
	"strings"

	"github.com/ringfence/ringfence/internal/base/work"
	"github.com/ringfence/ringfence/internal/data/table"
)

// A textFormat cuts text into rows of cells. It is a CSV table, or JSON Lines.
type textFormat interface {
	Next(spare []byte) (table.Chunk, error)
	Rows(chunk table.Chunk, visit func(line int, cells []string) error) error
}

// A textReader turns cells into numbers, a round of chunks at a time.
type textReader struct {
	*schema
	format   textFormat
	notation table.Notation
	chunks   [roundChunks]table.Chunk
	held     int // chunks that were read ahead
}

const roundChunks = 32

func openText(path string, text io.Reader) (*textReader, error) {
	buffered := bufio.NewReader(text)
	head, _ := buffered.Peek(buffered.Size()) // a failure shows at the next read
	t := &textReader{}
	var names []string
	if head = bytes.TrimSpace(head); bytes.HasPrefix(bytes.TrimLeft(head, "[ \t\r\n"), []byte("{")) {
		lines, err := openJSON(path, buffered, head)
		if err != nil {
			return nil, err
		}
		t.format, names = lines, lines.keys
	} else {
		csv, err := table.Open(path, buffered)
		if err != nil {
			return nil, err
		}
		if csv.Header == nil {
			return nil, fmt.Errorf("%s: a log needs a header that names its columns, such as state,action,next_state,reward", path)
		}
		t.format, t.notation, names = csv, csv.Notation, csv.Header
	}
	var err error
	if t.schema, err = newSchema(names); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if t.chunks[0], err = t.format.Next(nil); err != nil {
		return nil, err
	}
	t.held = 1
	if err = t.format.Rows(t.chunks[0], t.measureRow); err == nil {
		return nil, noTransitions(path)
	} else if !errors.Is(err, errMeasured) {
		return nil, err
	}
	return t, nil
}

var errMeasured = errors.New("measured")

// measureRow takes the shapes from the first row, and ends the visit with errMeasured.
func (t *textReader) measureRow(_ int, cells []string) error {
	var shapes [roles][]int
	for r := range episode {
		values, err := t.values(nil, r, cells)
		if err != nil {
			return err
		}
		if columns := t.columns[r]; len(columns) > 1 {
			shapes[r] = []int{len(values)}
		} else if len(columns) == 1 {
			shapes[r] = table.Shape(cells[columns[0]], len(values))
			if shapes[r] == nil && strings.ContainsAny(t.names[columns[0]], "0123456789") { // action_0
				shapes[r], t.unsure[r] = []int{1}, true
			}
		}
	}
	if err := t.measure(shapes); err != nil {
		return err
	}
	return errMeasured
}

func (t *textReader) readRound(ctx context.Context, pages []page) ([]page, error) {
	n := t.held
	for t.held = 0; n < roundChunks; n++ {
		chunk, err := t.format.Next(t.chunks[n].Text)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		t.chunks[n] = chunk
	}
	return pages[:n], work.Each(ctx, n, func(i int) error {
		p := &pages[i]
		p.values, p.lines = p.values[:0], p.lines[:0]
		return t.format.Rows(t.chunks[i], func(line int, cells []string) (err error) {
			p.lines = append(p.lines, line)
			p.values, err = t.appendRow(p.values, cells)
			return err
		})
	})
}

func (t *textReader) appendRow(row []float64, cells []string) ([]float64, error) {
	for r := range roles {
		if !t.has(r) {
			continue
		}
		before := len(row)
		var err error
		row, err = t.values(row, r, cells)
		if errors.Is(err, table.ErrEmpty) && !t.has(next) && r > state && r < episode {
			// The last state of an episode may stand alone in its row.
			for row, err = row[:before], nil; len(row) < before+t.size(r); {
				row = append(row, math.NaN())
			}
		}
		if err != nil {
			return nil, err
		}
		if got := len(row) - before; got != t.size(r) {
			return nil, fmt.Errorf("%s has %d components, but had %d in the first row", t.label(r), got, t.size(r))
		}
	}
	return row, nil
}

// values appends the numbers of one role.
func (t *textReader) values(dst []float64, r role, cells []string) ([]float64, error) {
	for _, column := range t.columns[r] {
		before, cell := len(dst), cells[column]
		var err error
		if r >= done && r < episode {
			cell = truthValue(cell)
		}
		dst, err = t.notation.Numbers(dst, cell)
		if r >= episode && cell != "" && (err != nil || len(dst) != before+1 || !(math.Abs(dst[before]) < 1<<53)) {
			dst, err = append(dst[:before], identity(cell)), nil
		}
		if err != nil {
			return dst, fmt.Errorf("%.40q: %w", t.names[column], err)
		}
	}
	return dst, nil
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
