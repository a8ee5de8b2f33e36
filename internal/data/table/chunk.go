package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

const chunkSize = 256 << 10

// A Chunk is a run of whole rows, which can be parsed apart from the others.
type Chunk struct {
	Text []byte
	Line int // of its first row, from 1
}

// A Chunker cuts text into chunks. Where it cuts depends on the text alone.
type Chunker struct {
	Name   string // of the text, in messages
	r      io.Reader
	maxRow int
	quoted bool // a line break between double quotes ends no row
	rest   []byte
	line   int
	ended  bool
}

// NewChunker reads UTF-8 from r, in lines of at most maxRow bytes.
func NewChunker(name string, r io.Reader, maxRow int) *Chunker {
	return &Chunker{Name: name, r: r, maxRow: maxRow, line: 1}
}

// Next returns the next chunk, in the memory of spare if that is large enough, or [io.EOF].
func (c *Chunker) Next(spare []byte) (Chunk, error) {
	text, end := append(spare[:0], c.rest...), 0
	for size := chunkSize; end == 0 && !c.ended; size *= 2 {
		if size > c.maxRow {
			return Chunk{}, fmt.Errorf("%s:%d: the row is longer than the limit of %d MiB, or a quote is not closed",
				c.Name, c.line, c.maxRow>>20)
		}
		buffer := bytes.NewBuffer(slices.Grow(text, max(size-len(text), 0)+bytes.MinRead))
		_, err := io.CopyN(buffer, c.r, int64(size-len(text)))
		c.ended = errors.Is(err, io.EOF)
		if err != nil && !c.ended {
			return Chunk{}, fmt.Errorf("%s: %w", c.Name, err)
		}
		text = buffer.Bytes()
		replaceBareReturns(text)
		end = c.lastRowEnd(text)
	}
	if c.ended {
		end = len(text)
	}
	if end == 0 {
		return Chunk{}, io.EOF
	}
	chunk := Chunk{Text: text[:end], Line: c.line}
	c.rest = append(c.rest[:0], text[end:]...)
	c.line += bytes.Count(chunk.Text, []byte("\n"))
	return chunk, nil
}

// replaceBareReturns turns the line ends of a Macintosh CSV into line feeds. The last byte may be
// half of a CRLF, and Python's csv module writes CR CR LF on Windows: those stay.
func replaceBareReturns(text []byte) {
	for {
		i := bytes.IndexByte(text, '\r')
		if i < 0 || i+1 == len(text) {
			return
		}
		if text[i+1] != '\n' && text[i+1] != '\r' {
			text[i] = '\n'
		}
		text = text[i+1:]
	}
}

// lastRowEnd returns the offset just after the last whole row, or 0.
func (c *Chunker) lastRowEnd(text []byte) int {
	end := bytes.LastIndexByte(text, '\n') + 1
	if !c.quoted {
		return end
	}
	for quotes := bytes.Count(text[:end], []byte(`"`)); quotes%2 == 1; {
		start := bytes.LastIndexByte(text[:end-1], '\n') + 1
		quotes -= bytes.Count(text[start:end], []byte(`"`))
		end = start
	}
	return end
}
