package syntax

import "strings"

// The grammar takes about a microsecond a byte, and several times that where the text is wrong. So a
// large text is shown to it in pieces, up to the first that has an error, and without its tables of numbers.

const pieceSize = 16 << 10

func (t *text) isLarge() bool { return len(t.Text) > maxRecentSize }

// readInPieces returns the tree of the whole text.
func (s *scanner) readInPieces() *node {
	root, from := &node{kind: "module"}, 0
	for _, to := range s.tops {
		if to-from >= pieceSize {
			root.kids, from = append(root.kids, s.parse(from, to-1, 0).kids...), to
		}
	}
	root.kids = append(root.kids, s.parse(from, len(s.plain), 0).kids...)
	return root
}

// skipNumbers blanks the plain numbers that follow a comma in square brackets, each with a comma of its own.
func (s *scanner) skipNumbers() {
	var numbers []*node
	comma := s.at - 1
	for {
		rest := strings.TrimLeft(s.Text[s.at:], " \r\n")
		n := leadingNumber(rest, len(s.Text)-len(rest))
		if n == nil || !strings.HasPrefix(s.Text[n.end:], ",") {
			break
		}
		numbers = append(numbers, n)
		for s.at <= n.end {
			s.put(' ')
		}
	}
	if numbers != nil {
		s.skipped[comma] = numbers
	}
}

// leadingNumber returns the grammar's node for the start of a text, if that is like 1, -2.5 or 3.0e-4.
func leadingNumber(text string, start int) *node {
	rest := text
	// take passes one of some prefixes and the digits after it, if there are both.
	take := func(prefixes ...string) bool {
		for _, prefix := range prefixes {
			digits, found := strings.CutPrefix(rest, prefix)
			if after := strings.TrimLeft(digits, "0123456789"); found && len(after) < len(digits) {
				rest = after
				return true
			}
		}
		return false
	}
	if !take("", "-") {
		return nil
	}
	fraction, exponent := take("."), take("e", "e-", "e+")
	n := &node{kind: "integer", start: start, end: start + len(text) - len(rest)}
	if fraction || exponent {
		n.kind = "float"
	}
	if text[0] != '-' {
		return n
	}
	n.start++
	return &node{"unary_operator", start, n.end, []*node{n}, []*node{{kind: "-", start: start, end: n.start}, n}}
}
