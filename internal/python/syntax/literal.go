package syntax

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

var strayUnderscore = regexp.MustCompile(`_($|[^0-9])`)

func (c *converter) number(n *node) Expr {
	at, written := c.at(n), strings.ToLower(c.source(n))
	digits := strings.ReplaceAll(written, "_", "")
	based := len(digits) > 1 && digits[0] == '0' && strings.IndexByte("xob", digits[1]) >= 0
	switch {
	case strings.HasSuffix(digits, "l"):
		c.fail(n.start, "an integer that ends in L is Python 2")
	case !based && digits != written && strayUnderscore.MatchString(written):
		c.fail(n.start, "invalid decimal literal")
	case strings.HasSuffix(digits, "j"):
		value, _ := strconv.ParseFloat(strings.TrimSuffix(digits, "j"), 64)
		return &Literal{at, complex(0, value)}
	case n.kind == "float":
		value, _ := strconv.ParseFloat(digits, 64) // out of range is infinity, as in Python
		return &Literal{at, value}
	case !based && digits[0] == '0' && strings.Trim(digits, "0") != "":
		c.fail(n.start, "leading zeros in an integer are not permitted; use 0o for octal")
	}
	value, err := strconv.ParseInt(digits, 0, 64)
	if err != nil {
		return &Other{at, "an integer past 2**53"}
	}
	return &Literal{at, value}
}

// strings converts adjacent string literals.
func (c *converter) strings(at Span, literals []*node) Expr {
	var parts []Expr
	isBytes := func(n *node) bool { return strings.ContainsAny(c.source(n.kids[0]), "bB") }
	for _, n := range literals {
		if isBytes(n) != isBytes(literals[0]) {
			c.fail(n.start, "cannot mix bytes and text literals")
		}
		opening := c.source(n.kids[0])
		prefix := strings.ToLower(strings.TrimRight(opening, `"'`))
		switch prefix {
		case "b", "br", "rb":
			text := c.Text[n.kids[0].end:n.last().start]
			if len(literals) == 1 && !strings.ContainsFunc(text, func(r rune) bool { return r == '\\' || r < ' ' || r > '~' }) {
				return &Literal{at, Bytes(text)}
			}
			parts = append(parts, &Other{at, "a bytes literal"})
		case "", "u", "r", "f", "fr", "rf":
			parts = append(parts, c.pieces(n, n.kids[0].end, n.last().start, prefix)...)
		default:
			c.fail(n.start, "invalid syntax: %s does not begin a string in Python 3", opening)
		}
	}
	var joined strings.Builder
	for _, part := range parts {
		literal, ok := part.(*Literal)
		if !ok {
			return &FString{at, parts}
		}
		joined.WriteString(literal.Value.(string))
	}
	return &Literal{at, joined.String()}
}

// pieces converts the text from start to end, and the fields of n that lie in it.
func (c *converter) pieces(n *node, start, end int, prefix string) (parts []Expr) {
	for _, kid := range n.kids {
		if kid.kind == "interpolation" || kid.kind == "format_expression" {
			parts = append(parts, c.characters(start, kid.start, prefix), c.field(kid))
			start = kid.end
		}
	}
	return append(parts, c.characters(start, end, prefix))
}

func (c *converter) field(n *node) Expr {
	f := &Field{Span: c.at(n), X: c.expr(n.kids[0])}
	if conversion := n.find("type_conversion"); conversion != nil {
		f.Conversion = c.source(conversion)[1:]
		if !strings.Contains("sra", f.Conversion) {
			c.fail(conversion.start, "invalid conversion in an f-string: expected 's', 'r' or 'a'")
		}
	}
	if n.find("=") != nil {
		f.Conversion = "="
	}
	if spec := n.find("format_specifier"); spec != nil {
		f.Spec = &FString{c.at(spec), c.pieces(spec, spec.start+1, spec.end, "")}
	}
	return f
}

var errNamedEscape = errors.New(`a \N escape`)

func (c *converter) characters(start, end int, prefix string) Expr {
	at, s := c.span(start, end), c.Text[start:end]
	s = strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
	if strings.Contains(prefix, "f") {
		s = strings.ReplaceAll(strings.ReplaceAll(s, "{{", "{"), "}}", "}")
	}
	if strings.Contains(prefix, "r") {
		return &Literal{at, s}
	}
	s, err := unescape(s)
	if errors.Is(err, errNamedEscape) {
		return &Other{at, err.Error()}
	} else if err != nil {
		c.fail(start, "invalid escape sequence in a string")
	}
	return &Literal{at, s}
}

func unescape(s string) (string, error) {
	var out strings.Builder
	for {
		before, after, _ := strings.Cut(s, `\`)
		if after == "" {
			return out.String() + s, nil
		}
		out.WriteString(before)
		s = after[1:]
		switch c := after[0]; {
		case c == '\n':
		case c == 'N':
			return "", errNamedEscape
		case c == 'x', c == 'u', c == 'U':
			size := 2 << strings.IndexByte("xuU", c)
			code, err := strconv.ParseUint(s[:min(size, len(s))], 16, 21)
			if err != nil || len(s) < size {
				return "", strconv.ErrSyntax
			}
			out.WriteRune(rune(code))
			s = s[size:]
		case c >= '0' && c <= '7':
			digits := after[:min(3, len(after))]
			digits = digits[:len(digits)-len(strings.TrimLeft(digits, "01234567"))]
			code, _ := strconv.ParseUint(digits, 8, 16)
			out.WriteRune(rune(code))
			s = after[len(digits):]
		default:
			if i := strings.IndexByte(`abfnrtv\'"`, c); i >= 0 {
				out.WriteByte("\a\b\f\n\r\t\v\\'\""[i])
			} else {
				out.WriteString(`\` + after[:1])
			}
		}
	}
}
