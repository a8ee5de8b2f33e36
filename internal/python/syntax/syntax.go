// Package syntax parses Python into a small tree.
//
// The grammar is tree-sitter's, which is made for editors and accepts too much. So the text is
// first scanned for layout, and the grammar's tree is checked as it is converted. Valid Python that
// the tree does not describe becomes an [Other] node, never an error.
package syntax

import (
	"fmt"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/ringfence/ringfence/internal/base/source"
)

const (
	// MaxNesting limits how deeply brackets, and blocks, may nest.
	MaxNesting = 100
	// MaxDepth limits the depth of the tree, where a sum of n terms or a chain of n "elif" counts n.
	MaxDepth = 2000
	// maxRun limits the tokens between two commas, so that a huge chain is refused before it is parsed.
	maxRun = 25 * MaxDepth

	byteOrderMark = "\ufeff"
)

// An Error is a place where the text is not Python, or is past a limit.
type Error struct {
	File      string
	Line, Col int
	Reason    string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Col, e.Reason) }

type parsed struct {
	text   string
	module *Module
}

var modules recent[parsed]

// Parse returns the tree of a file, or an [*Error]. The tree may be shared, and must not be changed.
func Parse(f source.File) (*Module, error) {
	p, found := modules.take(func(p parsed) bool { return p.text == f.Text })
	if !found {
		if err := Catch[*Error](func() { p = parsed{f.Text, parse(f)} }); err != nil {
			return nil, err
		}
	}
	modules.put(p, len(f.Text))
	return p.module, nil
}

// Catch returns the error of type E that body panics with, if any.
func Catch[E error](body func()) (err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case E:
			err = fault
		default:
			panic(fault)
		}
	}()
	body()
	return nil
}

func parse(f source.File) *Module {
	t := newText(f)
	t.checkEncoding()
	s := scan(t)
	c := converter{text: t, starts: map[int]bool{}, scope: newScope(nil, moduleScope), mentions: map[string][]string{}}
	var body []Stmt
	if t.isLarge() {
		body = c.block(s.readInPieces())
	} else {
		tree := s.read()
		body = c.block(tree.root)
		readings.put(tree, len(f.Text))
	}
	for _, start := range s.starts {
		if !c.starts[start] { // the grammar joined this line to the one before
			t.fail(len(strings.TrimRight(string(s.plain[:start]), " \n")), "invalid syntax: the line ends too soon")
		}
	}
	return &Module{Body: body, Comments: s.comments, Mentions: c.mentions}
}

// A text is a file with the offsets of its lines.
type text struct {
	source.File
	lines []int
}

func newText(f source.File) *text {
	t := &text{File: f, lines: []int{0}}
	for i := range len(f.Text) {
		if c := f.Text[i]; c == '\n' || c == '\r' && !strings.HasPrefix(f.Text[i:], "\r\n") {
			t.lines = append(t.lines, i+1)
		}
	}
	return t
}

func (t *text) checkEncoding() {
	if len(t.Text) > source.MaxSize {
		t.fail(0, "the file is larger than the limit of %d MiB", source.MaxSize>>20)
	}
	for i, r := range t.Text {
		if r == 0 {
			t.fail(i, "the file contains a null byte")
		} else if r == utf8.RuneError && !strings.HasPrefix(t.Text[i:], "\ufffd") {
			t.fail(i, "the file is not UTF-8; save it as UTF-8")
		}
	}
}

func (t *text) line(offset int) int { return sort.SearchInts(t.lines, offset+1) }

func (t *text) span(start, end int) Span { return Span{start, end, t.line(start)} }

func (t *text) fail(offset int, format string, args ...any) {
	offset = min(offset, len(t.Text))
	line := t.line(offset)
	before := strings.TrimPrefix(t.Text[t.lines[line-1]:offset], byteOrderMark)
	panic(&Error{t.Name, line, utf8.RuneCountInString(before) + 1, fmt.Sprintf(format, args...)})
}
