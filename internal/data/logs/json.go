package logs

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/buger/jsonparser"

	"github.com/ringfence/ringfence/internal/data/table"
)

// jsonLines reads an object on each line as a table, whose columns are the first object's keys.
type jsonLines struct {
	name   string
	keys   []string
	column map[string]int
	first  *table.Chunk
	chunks *table.Chunker
}

func openJSON(name string, r io.Reader, head []byte) (*jsonLines, error) {
	if line, _, _ := bytes.Cut(head, []byte("\n")); head[0] == '[' || len(bytes.TrimSpace(line)) == 1 {
		r = newCompactor(r, head[0] == '[')
	}
	j := &jsonLines{name: name, column: map[string]int{}, chunks: table.NewChunker(name, r, false)}
	first, err := j.chunks.Next(nil)
	if err != nil {
		return nil, err
	}
	j.first = &first
	line, _, _ := bytes.Cut(bytes.TrimSpace(first.Text), []byte("\n"))
	err = members(line, func(key, _ []byte, _ int) {
		j.column[string(key)] = len(j.keys)
		j.keys = append(j.keys, string(key))
	})
	if err != nil {
		return nil, fmt.Errorf("%s: the first row: %w", name, err)
	}
	return j, nil
}

func (j *jsonLines) Next(spare []byte) (table.Chunk, error) {
	if first := j.first; first != nil {
		j.first = nil
		return *first, nil
	}
	return j.chunks.Next(spare)
}

func (j *jsonLines) Rows(chunk table.Chunk, visit func(line int, cells []string) error) error {
	cells, text := make([]string, len(j.keys)), string(chunk.Text)
	number, start := chunk.Line-1, 0
	for line := range bytes.Lines(chunk.Text) {
		row := text[start : start+len(line)]
		number, start = number+1, start+len(line)
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		clear(cells)
		column := -1
		err := members(line, func(key, value []byte, at int) {
			// Keys nearly always come in one order, which spares the map.
			if column++; column >= len(j.keys) || j.keys[column] != string(key) {
				var known bool
				if column, known = j.column[string(key)]; !known {
					return
				}
			}
			cells[column] = row[at : at+len(value)]
		})
		if err == nil {
			err = visit(number, cells)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", j.name, number, err)
		}
	}
	return nil
}

// members visits the keys of the object on a line, with the text of each value and its offset.
func members(line []byte, visit func(key, value []byte, at int)) error {
	end := 0
	err := jsonparser.ObjectEach(line, func(key, value []byte, kind jsonparser.ValueType, after int) error {
		end = after
		switch kind {
		case jsonparser.String:
			after-- // the closing quote
		case jsonparser.Null:
			value = nil
		}
		visit(key, value, after-len(value))
		return nil
	})
	if err == nil && string(bytes.TrimSpace(line[end:])) == "}" {
		return nil
	}
	// The standard parser is slower, but explains itself.
	var object map[string]json.RawMessage
	if err = json.Unmarshal(line, &object); err == nil {
		err = errors.New("it has no keys")
	}
	return fmt.Errorf("not a JSON object: %w", err)
}

// A compactor gives a line to each object of an array, or of a stream of indented objects.
type compactor struct {
	input   io.LimitedReader
	decoder *json.Decoder
	array   bool
	line    bytes.Buffer
}

func newCompactor(r io.Reader, array bool) *compactor {
	c := &compactor{input: io.LimitedReader{R: r, N: table.MaxRow}, array: array}
	if c.decoder = json.NewDecoder(&c.input); array {
		_, _ = c.decoder.Token() // the bracket, which the caller has seen
	}
	return c
}

func (c *compactor) Read(p []byte) (int, error) {
	if c.line.Len() > 0 {
		return c.line.Read(p)
	}
	c.input.N = table.MaxRow
	if c.array && !c.decoder.More() {
		if _, err := c.decoder.Token(); err != nil || c.decoder.More() {
			return 0, errors.New("the JSON array is cut short, or text follows it")
		}
		c.array = false
	}
	var object json.RawMessage
	err := c.decoder.Decode(&object)
	if err == nil {
		err = json.Compact(&c.line, object)
	}
	switch {
	case err != nil && c.input.N == 0:
		return 0, fmt.Errorf("a JSON value is longer than the limit of %d MiB", table.MaxRow>>20)
	case errors.Is(err, io.EOF) && !c.array:
		return 0, io.EOF
	case err != nil:
		return 0, fmt.Errorf("not JSON after byte %d: %s", c.decoder.InputOffset(), err.Error())
	}
	c.line.WriteByte('\n')
	return c.line.Read(p)
}
