package syntax

import (
	"bytes"
	"sort"
	"strings"
	"unicode/utf8"
)

// A scanner checks the rules of layout that the grammar lets pass: indentation, brackets and the
// ends of lines. It leaves a plain text with the same offsets, in which a logical line is one line,
// indented by spaces and free of comments, and only f-strings keep their contents.
type scanner struct {
	*text
	plain    []byte
	at       int
	blocks   []block
	depth    int   // of brackets and f-string fields
	starts   []int // where each logical line begins
	ends     []int // where a line of simple statements ends
	tops     []int // where a statement of the top level begins
	comments []Span
	skipped  map[int][]*node // numbers that the plain text leaves out, by the comma before them
}

// An indent is measured with tabs of eight columns and of one. Python demands that both agree.
type indent struct{ wide, narrow int }

// A block is a run of lines at one indent.
type block struct {
	indent
	elifs int // since its last line of another kind
}

func scan(t *text) *scanner {
	s := &scanner{text: t, plain: []byte(t.Text), blocks: []block{{}}, skipped: map[int][]*node{}}
	if strings.HasPrefix(t.Text, byteOrderMark) {
		s.at = len(byteOrderMark)
		copy(s.plain, "\n\n\n")
	}
	opensBlock := false
	for s.at < len(s.plain) {
		level := s.indentation()
		if c := s.peek(); c != '#' && c != '\n' && c != 0 {
			s.checkIndent(level, opensBlock)
			s.beginLine()
			last := s.code("\n", -1)
			opensBlock = last == ':'
			if !opensBlock && last != ';' && c != '@' {
				s.ends = append(s.ends, s.at)
			}
		} else {
			s.code("\n", -1)
		}
		s.endLine('\n')
	}
	if opensBlock {
		s.fail(s.starts[len(s.starts)-1], "expected an indented block after this line")
	}
	return s
}

// beginLine notes the start of a logical line.
func (s *scanner) beginLine() {
	end := s.at
	for end < len(s.Text) && isWordByte(s.Text[end]) {
		end++
	}
	b, word := &s.blocks[len(s.blocks)-1], s.Text[s.at:end]
	b.elifs++
	if word != "elif" {
		b.elifs = 0
	} else if b.elifs > MaxDepth {
		s.fail(s.at, "the chain of 'elif' is longer than the limit of %d", MaxDepth)
	}
	isClause := word == "elif" || word == "else" || word == "except" || word == "finally"
	isDecorated := len(s.starts) > 0 && s.Text[s.starts[len(s.starts)-1]] == '@'
	if len(s.blocks) == 1 && !isClause && !isDecorated {
		s.tops = append(s.tops, s.at)
	}
	s.starts = append(s.starts, s.at)
}

// terminated returns some lines of the plain text with a semicolon at each of the ends, and the offsets of those.
// Without them the grammar may read "a = b" and a next line "[c][0] = d" as one statement.
func (s *scanner) terminated(from, to int) (text []byte, added []int) {
	ends := s.ends[sort.SearchInts(s.ends, from):sort.SearchInts(s.ends, to+1)]
	text = make([]byte, 0, to-from+len(ends)+1)
	for _, end := range ends {
		text = append(text, s.plain[from:end]...)
		text, added, from = append(text, ';'), append(added, len(text)), end
	}
	return append(append(text, s.plain[from:to]...), '\n'), added
}

// peek returns the next byte, with '\n' for any line ending and 0 at the end of the text.
func (s *scanner) peek() byte {
	switch {
	case s.at >= len(s.Text):
		return 0
	case s.Text[s.at] == '\r':
		return '\n'
	}
	return s.Text[s.at]
}

// endLine passes a line ending, and leaves c in its place.
func (s *scanner) endLine(c byte) {
	if strings.HasPrefix(s.Text[s.at:], "\r\n") {
		s.put(' ')
	}
	if s.at < len(s.plain) {
		s.put(c)
	}
}

func (s *scanner) put(c byte) {
	s.plain[s.at] = c
	s.at++
}

func (s *scanner) indentation() (level indent) {
	for {
		switch s.peek() {
		case ' ':
			level = indent{level.wide + 1, level.narrow + 1}
			s.at++
		case '\t':
			level = indent{level.wide/8*8 + 8, level.narrow + 1}
			s.put(' ')
		case '\f':
			level = indent{}
			s.put('\n')
		default:
			return level
		}
	}
}

func (s *scanner) checkIndent(level indent, opensBlock bool) {
	top := func() indent { return s.blocks[len(s.blocks)-1].indent }
	const mixed = "inconsistent use of tabs and spaces in indentation"
	switch deeper := level.wide > top().wide; {
	case deeper && level.narrow <= top().narrow:
		s.fail(s.at, mixed)
	case deeper && !opensBlock:
		s.fail(s.at, "unexpected indent")
	case deeper && len(s.blocks) >= MaxNesting:
		s.fail(s.at, "blocks are nested deeper than the limit of %d", MaxNesting)
	case deeper:
		s.blocks = append(s.blocks, block{indent: level})
	case opensBlock:
		s.fail(s.at, "expected an indented block")
	}
	for level.wide < top().wide {
		s.blocks = s.blocks[:len(s.blocks)-1]
	}
	if level.wide != top().wide {
		s.fail(s.at, "unindent does not match any outer indentation level")
	} else if level != top() {
		s.fail(s.at, mixed)
	}
}

// code scans up to one of the stops, inside the bracket at offset open (-1 for none).
// It returns the last byte that was not blank.
func (s *scanner) code(stops string, open int) (last byte) {
	for run := 0; ; {
		switch c := s.peek(); {
		case c == 0 && open >= 0:
			s.fail(open, "'%c' was never closed", s.Text[open])
		case c == 0, strings.IndexByte(stops, c) >= 0:
			return last
		case c == '\n':
			s.endLine(' ')
		case c == ' ', c == '\t', c == '\f':
			s.put(' ')
		case c == '#':
			s.comment()
		case c == '\\':
			s.put(' ')
			if s.peek() != '\n' {
				s.fail(s.at-1, "unexpected character after line continuation character")
			}
			s.endLine(' ')
		default:
			if c == ',' || c == ';' {
				run = 0
			} else if run == 0 || !isWordByte(c) || !isWordByte(s.Text[s.at-1]) {
				run++
			}
			if run > maxRun {
				s.fail(s.at, "an expression is longer than the limit of %d tokens", maxRun)
			}
			s.token(c, open)
			if c == ',' && s.isLarge() && open >= 0 && s.Text[open] == '[' {
				s.skipNumbers()
			}
			last = c
		}
	}
}

func (s *scanner) token(c byte, open int) {
	switch c {
	case '(', '[', '{':
		s.nested(func(start int) { s.code(string(")]}"[strings.IndexByte("([{", c)]), start) })
	case ')', ']', '}':
		if open < 0 {
			s.fail(s.at, "unmatched '%c'", c)
		}
		s.fail(s.at, "closing '%c' does not match the '%c' on line %d", c, s.Text[open], s.line(open))
	case '"', '\'':
		s.quoted()
	default:
		s.checkCharacter()
	}
}

// checkCharacter passes one character. The grammar would take some invisible ones for spaces.
func (s *scanner) checkCharacter() {
	r, size := utf8.DecodeRuneInString(s.Text[s.at:])
	if r < ' ' || r == '\u200b' || r == '\u2060' || r == '\ufeff' || r == '\u00a0' {
		s.fail(s.at, "invalid non-printable character %U", r)
	}
	s.at += size
}

// nested passes a bracket, its inside and the bracket that closes it.
func (s *scanner) nested(inside func(start int)) {
	s.depth++
	if s.depth > MaxNesting {
		s.fail(s.at, "brackets are nested deeper than the limit of %d", MaxNesting)
	}
	s.at++
	inside(s.at - 1)
	s.at++
	s.depth--
}

func (s *scanner) comment() {
	start := s.at
	for c := s.peek(); c != '\n' && c != 0; c = s.peek() {
		s.put(' ')
	}
	s.comments = append(s.comments, s.span(start, s.at))
}

func (s *scanner) quoted() {
	start := s.at
	word := start
	for word > 0 && start-word < 3 && isWordByte(s.Text[word-1]) {
		word--
	}
	prefix := string(bytes.ToLower(s.plain[word:start]))
	formatted := prefix == "f" || prefix == "rf" || prefix == "fr"
	quote := openingQuote(s.Text[start:])
	for s.at += len(quote); !strings.HasPrefix(s.Text[s.at:], quote); {
		switch c := s.peek(); {
		case c == 0, c == '\n' && len(quote) == 1:
			s.fail(start, "unterminated string literal")
		case formatted && strings.HasPrefix(s.Text[s.at:], "{{"):
			s.at += 2
		case formatted && c == '{':
			s.nested(s.field)
		case formatted && c == '}':
			s.at++
		case c == '\\':
			s.escape(formatted, prefix == "f")
		default:
			s.put('_')
		}
	}
	s.at += len(quote)
}

func (s *scanner) escape(formatted, named bool) {
	s.put('_')
	switch c := s.peek(); {
	case c == '\n':
		s.endLine('_')
	case named && strings.HasPrefix(s.Text[s.at:], "N{"):
		length := strings.IndexByte(s.Text[s.at:], '}') + 1
		if length == 0 {
			s.fail(s.at, "invalid escape sequence in a string")
		}
		for range length {
			s.put('_')
		}
	case c != 0 && (!formatted || c != '{' && c != '}'):
		s.put('_')
	}
}

// field scans the inside of a replacement field of an f-string.
func (s *scanner) field(start int) {
	s.code(":}", start)
	for first := true; s.peek() != '}'; first = false {
		switch c := s.peek(); {
		case c == 0:
			s.fail(start, "'{' was never closed")
		case c == '{':
			s.nested(s.field)
		case first:
			s.at++
		default:
			s.put('.') // so that ":=" is not read as an operator
		}
	}
}

func openingQuote(literal string) string {
	if triple := strings.Repeat(literal[:1], 3); strings.HasPrefix(literal, triple) {
		return triple
	}
	return literal[:1]
}

func isWordByte(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' || c >= 0x80
}
