package compile

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/ringfence/ringfence/internal/python/compile/number"
)

// A text is a string that is only partly known. It can be printed or raised, and nothing more.
type text struct{ outline string }

const unknownText = "..."

// spelled returns "str(v)" when it is known exactly.
func spelled(v value) (string, bool) {
	switch v := v.(type) {
	case string:
		return v, true
	case none:
		return "None", true
	case num:
		switch x, known := v.Const(); {
		case !known, v.Kind == number.Float32, math.IsNaN(x), math.IsInf(x, 0):
		case v.Kind.IsBool() && x == 0:
			return "False", true
		case v.Kind.IsBool():
			return "True", true
		case v.Kind.IsInt():
			return strconv.FormatInt(int64(x), 10), true
		case x == math.Trunc(x) && math.Abs(x) < 1e16:
			return strconv.FormatFloat(x, 'f', 1, 64), true
		case math.Abs(x) >= 1e-4 && math.Abs(x) < 1e16:
			return strconv.FormatFloat(x, 'f', -1, 64), true
		default:
			return strconv.FormatFloat(x, 'e', -1, 64), true
		}
	}
	return unknownText, false
}

// describe returns as much of "str(v)" as is known, for a message.
func (m *machine) describe(v value) string {
	switch v := v.(type) {
	case text:
		return v.outline
	case *exception:
		return v.message
	}
	s, _ := spelled(v)
	return s
}

// printable keeps a model's message from driving the terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return '?'
	}, s)
}

func (m *machine) characters(s string) tuple {
	m.allot(len(s))
	return tupleOf(strings.Split(s, ""), strings.Clone)
}

func (m *machine) concatenate(parts tuple) value {
	var joined strings.Builder
	exact := true
	for _, part := range parts {
		s := m.describe(part)
		m.Spend(1 + len(s)/16)
		if joined.Len()+len(s) > maxItems {
			m.Refuse("a string of more than %d bytes", maxItems)
		}
		joined.WriteString(s)
		exact = exact && is[string](part)
	}
	if exact {
		return joined.String()
	}
	return text{joined.String()}
}

// str is the built-in of that name.
func (m *machine) str(v value) value {
	if !every(v, func(v value) bool {
		c := classOf(v)
		return c == nil || c.find("__str__") == nil && c.find("__repr__") == nil
	}) {
		m.Refuse("printing an object that has its own __str__ or __repr__")
	}
	if m.listing { // the name of a move has to be known
		return m.split(func() value { return m.spelling(m.settled(m.pick(v))) })
	}
	return m.spelling(v)
}

func (m *machine) spelling(v value) value {
	if s, ok := spelled(v); ok {
		return s
	}
	return text{m.describe(v)}
}

var (
	numberSpec    = regexp.MustCompile(`^[<>^]?[-+ ]?\d{0,3},?((\.\d\d?)?[efgEFG%]|d)?$`)
	percentFields = regexp.MustCompile(`%(?:[-+ ]?\d{0,3}(?:\.\d\d?)?[efgsrd]|%)?`)
)

// format is a field of an f-string. Its text is rarely needed, but it must be sure not to raise.
func (m *machine) format(v value, conversion string, spec value) value {
	s, known := spec.(string)
	switch {
	case is[none](spec) && conversion == "":
		return m.str(v)
	case is[none](spec):
		return text{m.describe(m.str(v))}
	case known && conversion != "r" && conversion != "s" && numberSpec.MatchString(s) &&
		everyKind(v, func(k number.Kind) bool { return k.IsInt() || k.IsFloat() && !strings.HasSuffix(s, "d") }):
		return text{m.describe(v)}
	}
	panic(m.refusal("this format"))
}

func (m *machine) percentFormat(template, v value) value {
	s, known := template.(string)
	args, ok := v.(tuple)
	if !ok {
		args = tuple{v}
	}
	m.Spend(len(s))
	outline := percentFields.ReplaceAllStringFunc(s, func(field string) string {
		if field == "%%" {
			return "%"
		}
		letter := field[len(field)-1]
		if known = known && len(args) > 0 && letter != '%'; !known {
			return ""
		}
		known = letter == 's' || letter == 'r' || everyKind(args[0], func(k number.Kind) bool { return letter != 'd' || k.IsInt() })
		arg := args[0]
		args = args[1:]
		return m.describe(m.str(arg))
	})
	if !known || len(args) > 0 {
		m.Refuse("this format")
	}
	return text{outline}
}

func defineStrings() {
	on := func(name, params string, run func(m *machine, s string, a []value) value) {
		define("str."+name, "_ "+params, func(m *machine, a []value) value {
			s, ok := a[0].(string)
			m.allot(len(s))
			if !ok || strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII }) {
				m.Refuse("%s of this string", name)
			}
			return run(m, s, a[1:])
		})
	}
	define("ord", "_", func(m *machine, a []value) value {
		s := m.string(a[0])
		if len(s) != 1 {
			m.Refuse("ord of this string")
		}
		return m.int(int(s[0]))
	})
	define("chr", "_", func(m *machine, a []value) value {
		code := m.count(a[0])
		if code < 0 || code > unicode.MaxASCII {
			m.Refuse("chr of this number")
		}
		return string(rune(code))
	})
	on("isdigit", "", func(m *machine, s string, _ []value) value {
		return m.bool(s != "" && strings.Trim(s, "0123456789") == "")
	})
	on("lower", "", func(_ *machine, s string, _ []value) value { return strings.ToLower(s) })
	on("upper", "", func(_ *machine, s string, _ []value) value { return strings.ToUpper(s) })
	on("strip", "", func(_ *machine, s string, _ []value) value { return strings.TrimFunc(s, isSpace) })
	on("split", "sep?", func(m *machine, s string, a []value) value {
		if !given(a[0]) {
			return m.stringList(strings.FieldsFunc(s, isSpace))
		} else if m.string(a[0]) == "" {
			m.fail("ValueError", "empty separator")
		}
		return m.stringList(strings.Split(s, m.string(a[0])))
	})
	on("splitlines", "", func(m *machine, s string, _ []value) value {
		if s == "" || strings.ContainsAny(s, "\r\v\f\x1c\x1d\x1e") {
			m.Refuse("splitlines of this string")
		}
		return m.stringList(strings.Split(strings.TrimSuffix(s, "\n"), "\n"))
	})
	on("startswith", "_", func(m *machine, s string, a []value) value { return m.bool(strings.HasPrefix(s, m.string(a[0]))) })
	on("endswith", "_", func(m *machine, s string, a []value) value { return m.bool(strings.HasSuffix(s, m.string(a[0]))) })
	on("count", "_", func(m *machine, s string, a []value) value { return m.int(strings.Count(s, m.string(a[0]))) })
	on("find", "_", func(m *machine, s string, a []value) value { return m.int(strings.Index(s, m.string(a[0]))) })
	on("index", "_", func(m *machine, s string, a []value) value {
		i := strings.Index(s, m.string(a[0]))
		if i < 0 {
			m.fail("ValueError", "substring not found")
		}
		return m.int(i)
	})
	on("replace", "_ _", func(m *machine, s string, a []value) value {
		old, with := m.string(a[0]), m.string(a[1])
		m.allot(len(s) + strings.Count(s, old)*len(with))
		return strings.ReplaceAll(s, old, with)
	})
	on("join", "_", func(m *machine, s string, a []value) value {
		var parts tuple
		for _, item := range m.items(a[0]) {
			parts = append(parts, s, m.pick(item))
			if typeName(parts[len(parts)-1]) != "str" {
				m.fail("TypeError", "sequence item: expected str instance")
			}
		}
		return m.concatenate(parts[min(1, len(parts)):])
	})
	on("format", "*", func(m *machine, s string, a []value) value {
		args, pieces := a[0].(tuple), strings.Split(s, "{")
		parts := tuple{pieces[0]}
		for i, piece := range pieces[1:] {
			field, after, closed := strings.Cut(piece, "}")
			spec, formatted := strings.CutPrefix(field, ":")
			switch {
			case !closed || i >= len(args) || strings.Count(s, "}") != len(pieces)-1 || field != "" && !formatted:
				m.Refuse("this format")
			case formatted:
				parts = append(parts, m.format(args[i], "", spec), after)
			default:
				parts = append(parts, m.str(args[i]), after)
			}
		}
		return m.concatenate(parts)
	})
}

func (m *machine) stringList(words []string) *list { return m.newList(tupleOf(words, strings.Clone)) }

func isSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }
