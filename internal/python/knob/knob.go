// Package knob changes the module-level constants of a Python file by rewriting its text.
//
// Lines keep their numbers, and the result is plain source that any engine can run. A value is
// always written as a literal, so it cannot inject code.
package knob

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/python/compile"
	"github.com/ringfence/ringfence/internal/python/syntax"
)

// A Knob is a module-level constant that may be a bool, a string or a number.
type Knob struct {
	Name    string
	Value   string // as the source has it
	Comment string // at the end of its line, without the "#"
}

// A site is the first assignment to a name.
type site struct {
	name      string
	value     syntax.Expr // nil when the name takes a part of a computed value
	statement *syntax.Assign
	alone     bool // no other name takes the same value
}

// List returns the knobs of a file, in order.
func List(f source.File) ([]Knob, error) {
	module, err := syntax.Parse(f)
	if err != nil {
		return nil, err
	}
	var knobs []Knob
	for _, s := range sites(module) {
		at := s.place()
		knobs = append(knobs, Knob{s.name, f.Text[at.Start:at.End], comment(f, module, s.statement)})
	}
	return knobs, nil
}

// Set returns the file with a knob, named in any letter case, set to a value of the kind it has now.
func Set(f source.File, name, value string) (source.File, error) {
	module, err := syntax.Parse(f)
	if err != nil {
		return f, err
	}
	s, err := find(sites(module), name)
	if err != nil {
		return f, err
	}
	current, err := s.current(f)
	if err != nil {
		return f, err
	}
	text, err := literal(current, value)
	if err != nil {
		return f, fmt.Errorf("knob %q: %w", name, err)
	}
	f.Text = s.rewrite(f.Text, text)
	return f, nil
}

func sites(module *syntax.Module) (found []site) {
	seen := map[string]bool{}
	var visit func(target syntax.Expr, s site)
	visit = func(target syntax.Expr, s site) {
		switch target := target.(type) {
		case *syntax.Name:
			s.name = target.ID
			if !seen[s.name] && !isCollection(s.value) {
				found = append(found, s)
			}
			seen[s.name] = true
		case *syntax.Display:
			values, _ := s.value.(*syntax.Display)
			paired := values != nil && values.Kind <= syntax.List && len(values.Items) == len(target.Items) &&
				!slices.ContainsFunc(values.Items, isStar)
			for i, item := range target.Items {
				s.value = nil
				if paired {
					s.value = values.Items[i]
				}
				visit(item, s)
			}
		}
	}
	for _, statement := range module.Body {
		if assign, ok := statement.(*syntax.Assign); ok && assign.Value != nil {
			for _, target := range assign.Targets {
				visit(target, site{value: assign.Value, statement: assign, alone: len(assign.Targets) == 1})
			}
		}
	}
	return found
}

func isStar(e syntax.Expr) bool {
	_, ok := e.(*syntax.Star)
	return ok
}

// isCollection reports whether an expression is plainly not a bool, a string or a number.
func isCollection(e syntax.Expr) bool {
	switch e := e.(type) {
	case *syntax.Display, *syntax.Comprehension, *syntax.Func:
		return true
	case *syntax.Binary:
		return (e.Op == "+" || e.Op == "*") && (isCollection(e.X) || isCollection(e.Y))
	case *syntax.Call:
		callee, _ := e.Func.(*syntax.Name)
		return callee != nil && slices.Contains([]string{"list", "tuple", "dict", "set", "frozenset", "range"}, callee.ID)
	}
	return false
}

func comment(f source.File, module *syntax.Module, statement *syntax.Assign) string {
	i, _ := slices.BinarySearchFunc(module.Comments, statement.End, func(c syntax.Span, end int) int { return c.Start - end })
	if i == len(module.Comments) || strings.ContainsAny(f.Text[statement.End:module.Comments[i].Start], "\r\n") {
		return ""
	}
	return strings.TrimSpace(f.Text[module.Comments[i].Start+1 : module.Comments[i].End])
}

// find prefers the name as typed, then in capitals, then in any letter case.
func find(all []site, name string) (site, error) {
	names := lists.Map(all, func(s site) string { return s.name })
	i := slices.Index(names, name)
	if i < 0 {
		i = slices.Index(names, strings.ToUpper(name))
	}
	if i < 0 {
		i = slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
	}
	if i >= 0 {
		return all[i], nil
	}
	return site{}, source.Unknown("knob", name, lists.Map(names, strings.ToLower))
}

func (s site) place() syntax.Span {
	if s.value == nil || s.value == s.statement.Value {
		return s.statement.ValueSpan
	}
	return s.value.Place()
}

// current returns the knob's value, or a value of the same kind.
func (s site) current(f source.File) (any, error) {
	e := s.value
	if sign, ok := e.(*syntax.Unary); ok && sign.Op == "-" {
		e = sign.X
	}
	if literal, ok := e.(*syntax.Literal); ok {
		return literal.Value, nil
	}
	f.Text = f.Text[:s.statement.End]
	values, err := compile.Constants(f, s.name)
	if unsupported := new(compile.Unsupported); errors.As(err, &unsupported) {
		return nil, nil // only CPython can tell, so the new value decides
	}
	return values[s.name], err
}

// rewrite replaces the value, or assigns again on the same line when other names depend on it.
func (s site) rewrite(text, value string) string {
	if s.value == nil || !s.alone {
		return text[:s.statement.End] + "; " + s.name + " = " + value + text[s.statement.End:]
	}
	at := s.place()
	old := strings.ReplaceAll(text[at.Start:at.End], "\r\n", "\n")
	if breaks := strings.Count(old, "\n") + strings.Count(old, "\r"); breaks > 0 {
		value = "(" + value + strings.Repeat("\n", breaks) + ")"
	}
	return text[:at.Start] + value + text[at.End:]
}

// literal writes a value in Python, with the kind of the current one.
func literal(current any, value string) (string, error) {
	switch current.(type) {
	case bool:
		return boolean(value)
	case string:
		return strconv.QuoteToASCII(strings.ToValidUTF8(value, "\ufffd")), nil
	case int64:
		if n, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64); err == nil {
			return strconv.FormatInt(n, 10), nil
		}
		return float(value)
	case float64:
		return float(value)
	case nil:
		if text, err := literal(int64(0), value); err == nil {
			return text, nil
		}
		if strings.EqualFold(value, "true") || strings.EqualFold(value, "false") {
			return boolean(value)
		}
		return literal("", value)
	}
	return "", errors.New("the constant is not a bool, a string or a number")
}

func boolean(value string) (string, error) {
	switch strings.ToLower(strings.TrimSpace(value)) {
	case "true", "1", "yes", "on":
		return "True", nil
	case "false", "0", "no", "off":
		return "False", nil
	}
	return "", fmt.Errorf("%.64q is not true or false", value)
}

func float(value string) (string, error) {
	x, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil || math.IsNaN(x) {
		return "", fmt.Errorf("%.64q is not a number", value)
	}
	text := strings.NewReplacer("+Inf", "1e999", "-Inf", "-1e999").Replace(strconv.FormatFloat(x, 'g', -1, 64))
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text, nil
}
