package logs

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/ringfence/ringfence/internal/data/table"
)

// maxJSONRecord is the most bytes of one record, which may be the whole log as a dictionary of lists.
const maxJSONRecord = 256 << 20

// isRemark reports whether a trimmed line is empty, a comment or a Markdown fence.
func isRemark(line string) bool {
	return line == "" || line[0] == '#' || strings.HasPrefix(line, "//") || strings.HasPrefix(line, "```")
}

// startOfJSON returns the offset of the first line that is no remark, and whether it begins a JSON log.
func startOfJSON(head []byte) (start int, ok bool) {
	for line := range bytes.Lines(head) {
		if !isRemark(strings.TrimSpace(string(line))) {
			break
		}
		start += len(line)
	}
	return start, bytes.HasPrefix(bytes.TrimLeft(head[start:], "[ \t\r\n"), []byte("{"))
}

// recordLines returns the text with one record on each line. Its first value lies after start.
func recordLines(r *bufio.Reader, start int) io.Reader {
	head, _ := r.Peek(r.Size()) // a failure shows at the next read
	array := bytes.TrimSpace(head[start:])[0] == '['
	if array && len(head) == r.Size() { // only the end of the line tells one array from an array to a line
		r = bufio.NewReaderSize(r, table.MaxRow)
		head, _ = r.Peek(r.Size())
	}
	line, _, more := bytes.Cut(bytes.TrimSpace(head[start:]), []byte("\n"))
	indented := more && !balanced(line)
	if !indented && (!array || more) {
		return r
	}
	_, _ = r.Discard(start) // those bytes were peeked at
	c := &compactor{input: io.LimitedReader{R: r, N: maxJSONRecord}, array: array}
	c.decoder = json.NewDecoder(&c.input)
	if array {
		_, _ = c.decoder.Token() // the bracket, which was seen above
	}
	return c
}

// balanced reports whether a line closes as many brackets as it opens.
func balanced(line []byte) bool {
	count := func(bracket string) int { return bytes.Count(line, []byte(bracket)) }
	return count("{")+count("[") <= count("}")+count("]")
}

// A compactor gives a line to each member of an array, or to each of a stream of indented objects.
type compactor struct {
	input   io.LimitedReader
	decoder *json.Decoder
	array   bool // it is inside the array
	ended   bool
	line    bytes.Buffer
}

func (c *compactor) Read(p []byte) (int, error) {
	if c.line.Len() > 0 {
		return c.line.Read(p)
	}
	c.input.N = maxJSONRecord
	var record json.RawMessage
	if c.array && !c.decoder.More() {
		if _, err := c.decoder.Token(); err != nil {
			return 0, errors.New("the JSON array is cut short")
		}
		if !c.onlyRemarksRemain() {
			return 0, errors.New("text follows the JSON array")
		}
		c.array, c.ended = false, true
	}
	if c.ended {
		return 0, io.EOF
	}
	err := c.decoder.Decode(&record)
	if err == nil {
		err = json.Compact(&c.line, record)
	}
	switch {
	case err == nil:
		c.line.WriteByte('\n')
		return c.line.Read(p)
	case c.input.N == 0:
		return 0, fmt.Errorf("a JSON value is longer than the limit of %d MiB", maxJSONRecord>>20)
	case !c.array && c.onlyRemarksRemain():
		return 0, io.EOF
	}
	return 0, fmt.Errorf("not JSON after byte %d: %s", c.decoder.InputOffset(), err.Error())
}

func (c *compactor) onlyRemarksRemain() bool {
	lines := bufio.NewScanner(io.MultiReader(c.decoder.Buffered(), &c.input))
	for lines.Scan() {
		if !isRemark(strings.TrimSpace(lines.Text())) {
			return false
		}
	}
	return lines.Err() == nil
}

// members visits the text of each key and value in a JSON object, or of each value in an array, and
// reports whether they are well separated. It leaves the values to its caller: a full parser is
// several times slower, and refuses the NaN that Python writes.
func members(container string, visit func(key, value string) bool) bool {
	object := container[0] == '{'
	closing := "]"
	if object {
		closing = "}"
	}
	rest := trimSpace(container[1:])
	for more := rest != closing; more; {
		var key, value string
		if object {
			key, rest = cutValue(rest)
			if !strings.HasPrefix(key, `"`) || !strings.HasPrefix(rest, ":") {
				return false
			}
			rest = trimSpace(rest[1:])
		}
		value, rest = cutValue(rest)
		if value == "" || !visit(unquote(key), value) {
			return false
		}
		if more = strings.HasPrefix(rest, ","); more {
			rest = trimSpace(rest[1:])
		}
	}
	return rest == closing
}

func trimSpace(text string) string {
	for text != "" && text[0] <= ' ' {
		text = text[1:]
	}
	return text
}

var structural = [256]bool{'"': true, '{': true, '}': true, '[': true, ']': true, ',': true, ':': true, ' ': true, '\t': true}

// cutValue parts the value that begins a text from what follows. The value is empty if it is not closed.
func cutValue(text string) (value, rest string) {
	depth := 0
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case !structural[c]:
			continue
		case c == '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case c == '{' || c == '[':
			depth++
		case depth == 0:
			return text[:i], trimSpace(text[i:])
		case c == '}' || c == ']':
			depth--
		}
		if depth == 0 && i < len(text) {
			return text[:i+1], trimSpace(text[i+1:])
		}
	}
	return "", text
}

// unquote returns what a JSON string says, nothing for null, and any other value as it is.
func unquote(value string) string {
	switch {
	case value == "null":
		return ""
	case len(value) < 2 || value[0] != '"':
		return value
	case strings.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	text := value
	_ = json.Unmarshal([]byte(value), &text) // a bad escape stays as it is
	return text
}

// explain says what is wrong with a record. The standard parser is slow, but names the cause.
func explain(record string) error {
	var object map[string]json.RawMessage
	if err := json.Unmarshal([]byte(record), &object); err != nil {
		return fmt.Errorf("not a JSON object: %w", err)
	}
	return errors.New("not a JSON object")
}
