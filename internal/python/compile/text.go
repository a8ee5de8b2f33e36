package compile

import (
	"fmt"
	"math"
	"regexp"
	"slices"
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
	case tuple:
		return spelledTuple(v)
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

// spelledTuple spells a move such as (1, 'a'). The text of NumPy's numbers there depends on its version.
func spelledTuple(items tuple) (string, bool) {
	parts := make([]string, len(items))
	for i, item := range items {
		s, known := unknownText, false
		if !is[tuple](item) && !isNumpy(item) {
			s, known = spelled(item)
		}
		if !known || len(items) < 2 || len(items) > 8 || is[string](item) && !plainWord.MatchString(s) {
			return unknownText, false
		} else if parts[i] = s; is[string](item) {
			parts[i] = "'" + s + "'"
		}
	}
	return "(" + strings.Join(parts, ", ") + ")", len(items) > 0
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
	if m.listing && slices.ContainsFunc(parts, is[*choice]) { // the name of a move has to be known
		return m.split(func() value { return m.concatenate(tupleOf(parts, m.pick)) })
	}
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
	plainWord     = regexp.MustCompile(`^\w{0,64}$`)
	intSpec       = regexp.MustCompile(`^\d{0,3}d$`)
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
	case known && conversion == "" && intSpec.MatchString(s) && everyKind(v, number.Kind.IsInt):
		return m.padded(v, s)
	case known && conversion != "r" && conversion != "s" && numberSpec.MatchString(s) &&
		everyKind(v, func(k number.Kind) bool { return k.IsInt() || k.IsFloat() && !strings.HasSuffix(s, "d") }):
		return text{m.describe(v)}
	}
	panic(m.refusal("this format"))
}

// padded formats an int by a spec such as "02d".
func (m *machine) padded(v value, spec string) value {
	digits := m.str(v)
	return m.split(func() value {
		n, err := strconv.Atoi(m.describe(m.pick(digits)))
		if err != nil {
			return text{unknownText}
		}
		return fmt.Sprintf("%"+spec, n)
	})
}

func (m *machine) percentFormat(template, v value) value {
	s, known := template.(string)
	args, ok := v.(tuple)
	if !ok {
		args = tuple{v}
	}
	m.Spend(len(s))
	between := percentFields.Split(s, -1)
	parts := tuple{}
	for i, field := range percentFields.FindAllString(s, -1) {
		if parts = append(parts, between[i]); field == "%%" {
			parts = append(parts, "%")
			continue
		}
		letter := field[len(field)-1]
		isNumber := func(k number.Kind) bool { return letter != 'd' || k.IsInt() }
		switch {
		case len(args) == 0, letter == '%', letter != 's' && letter != 'r' && !everyKind(args[0], isNumber):
			m.Refuse("this format")
		case field == "%s":
			parts = append(parts, m.str(args[0]))
		case intSpec.MatchString(field[1:]):
			parts = append(parts, m.padded(args[0], field[1:]))
		default:
			parts = append(parts, text{m.describe(m.str(args[0]))})
		}
		args = args[1:]
	}
	if !known || len(args) > 0 {
		m.Refuse("this format")
	}
	return m.concatenate(append(parts, between[len(between)-1]))
}

// formatFields is "str.format", for fields that are named by nothing, a number or a keyword.
func (m *machine) formatFields(s string, args tuple, keywords []keyword) value {
	pieces := strings.Split(s, "{")
	parts, unnamed, numbered := tuple{pieces[0]}, 0, false
	for _, piece := range pieces[1:] {
		field, after, closed := strings.Cut(piece, "}")
		name, spec, formatted := strings.Cut(field, ":")
		var arg value
		if i := slices.IndexFunc(keywords, func(k keyword) bool { return k.name == name }); name == "" {
			arg, unnamed = itemAt(args, unnamed), unnamed+1
		} else if len(name) == 1 && unicode.IsDigit(rune(name[0])) {
			arg, numbered = itemAt(args, int(name[0]-'0')), true
		} else if i >= 0 {
			arg = keywords[i].value
		}
		switch {
		case !closed || arg == nil || strings.Count(s, "}") != len(pieces)-1 || numbered && unnamed > 0:
			m.Refuse("this format")
		case formatted:
			parts = append(parts, m.format(arg, "", spec), after)
		default:
			parts = append(parts, m.str(arg), after)
		}
	}
	return m.concatenate(parts)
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
	const lower, upper, digits = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	library["string.ascii_lowercase"], library["string.ascii_uppercase"], library["string.digits"] = lower, upper, digits
	for name, set := range map[string]string{"isdigit": digits, "isalpha": lower + upper} {
		on(name, "", func(m *machine, s string, _ []value) value { return m.bool(s != "" && strings.Trim(s, set) == "") })
	}
	on("lower", "", func(_ *machine, s string, _ []value) value { return strings.ToLower(s) })
	on("upper", "", func(_ *machine, s string, _ []value) value { return strings.ToUpper(s) })
	trims := map[string]func(string, func(rune) bool) string{
		"strip": strings.TrimFunc, "lstrip": strings.TrimLeftFunc, "rstrip": strings.TrimRightFunc,
	}
	for name, trim := range trims {
		on(name, "_?", func(m *machine, s string, a []value) value {
			if !given(a[0]) {
				return trim(s, isSpace)
			}
			set := m.string(a[0])
			return trim(s, func(r rune) bool { return strings.ContainsRune(set, r) })
		})
	}
	on("removeprefix", "_", func(m *machine, s string, a []value) value { return strings.TrimPrefix(s, m.string(a[0])) })
	on("removesuffix", "_", func(m *machine, s string, a []value) value { return strings.TrimSuffix(s, m.string(a[0])) })
	on("split", "sep? maxsplit?", func(m *machine, s string, a []value) value {
		most := m.count(orElse(a[1], m.int(-1)))
		if !given(a[0]) && most < 0 {
			return m.stringList(strings.FieldsFunc(s, isSpace))
		} else if most < 0 {
			most = len(s)
		}
		return m.stringList(strings.SplitN(s, m.separator(orElse(a[0], none{})), most+1))
	})
	on("partition", "_", func(m *machine, s string, a []value) value {
		before, after, _ := strings.Cut(s, m.separator(a[0]))
		return tuple{before, s[len(before) : len(s)-len(after)], after}
	})
	on("splitlines", "", func(m *machine, s string, _ []value) value {
		if s == "" || strings.ContainsAny(s, "\r\v\f\x1c\x1d\x1e") {
			m.Refuse("splitlines of this string")
		}
		return m.stringList(strings.Split(strings.TrimSuffix(s, "\n"), "\n"))
	})
	for name, has := range map[string]func(string, string) bool{"startswith": strings.HasPrefix, "endswith": strings.HasSuffix} {
		on(name, "_", func(m *machine, s string, a []value) value {
			ends, ok := m.pick(a[0]).(tuple)
			if !ok {
				ends = a[:1]
			}
			return m.bool(slices.ContainsFunc(ends, func(end value) bool { return has(s, m.string(end)) }))
		})
	}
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
	on("format", "* **", func(m *machine, s string, a []value) value { return m.formatFields(s, a[0].(tuple), a[1].([]keyword)) })
}

func (m *machine) separator(v value) string {
	s := m.string(v)
	if s == "" {
		m.fail("ValueError", "empty separator")
	}
	return s
}

func (m *machine) stringList(words []string) *list { return m.newList(tupleOf(words, strings.Clone)) }

func isSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }
