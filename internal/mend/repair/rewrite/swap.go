package rewrite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/python/syntax"
)

// counterparts lists what each operator or function is easily mistaken for.
var counterparts = map[string][]string{
	"+": {"-"}, "-": {"+"}, "*": {"/"}, "/": {"*"}, "and": {"or"}, "or": {"and"},
	"<": {">", "<="}, "<=": {">=", "<"}, ">": {"<", ">="}, ">=": {"<=", ">"}, "==": {"!="}, "!=": {"=="},
	"sin": {"cos"}, "cos": {"sin"}, "min": {"max"}, "max": {"min"}, "True": {"False"}, "False": {"True"},
	"1": {"2"}, "2": {"1", "3"}, "3": {"2"}, // as powers
}

// Swaps returns the ways to change one operator, sign, power, index, function or truth value, the likeliest first.
func (f *File) Swaps() []Edit {
	var edits, unlikely []Edit
	// swap offers edits of the word that lies between two places.
	swap := func(word string, from, to int) {
		at := from + strings.Index(f.text[from:to], word)
		for _, other := range counterparts[word] {
			e := f.replace(at, at+len(word), other)
			if word == "*" || word == "/" {
				unlikely = append(unlikely, e)
			} else if at >= from {
				edits = append(edits, e)
			}
		}
	}
	f.decisions(func(node any) {
		switch node := node.(type) {
		case *syntax.Binary:
			if power, ok := node.Y.(*syntax.Literal); ok && node.Op == "**" {
				swap(f.source(power), power.Start, power.End)
			} else if !isSetting(node) {
				swap(node.Op, node.X.Place().End, node.Y.Place().Start)
			}
		case *syntax.Index:
			if key, ok := node.Key.(*syntax.Literal); ok {
				if i, ok := key.Value.(int64); ok {
					for _, other := range []int64{i + 1, i - 1}[:1+min(i, 1)] {
						unlikely = append(unlikely, f.replace(key.Start, key.End, fmt.Sprint(other)))
					}
				}
			}
		case *syntax.Update:
			swap(node.Op, node.Target.Place().End, node.Value.Place().Start)
		case *syntax.Compare:
			for i, op := range node.Ops {
				if !isSetting(node) {
					swap(op, node.Operands[i].Place().End, node.Operands[i+1].Place().Start)
				}
			}
		case *syntax.Unary:
			if node.Op == "-" || node.Op == "not" {
				edits = append(edits, f.replace(node.Start, node.Start+len(node.Op), ""))
			}
		case *syntax.Call:
			callee := f.source(node.Func)
			name := callee[strings.LastIndexByte(callee, '.')+1:]
			swap(name, node.Func.Place().End-len(name), node.Func.Place().End)
		case *syntax.Literal:
			if _, ok := node.Value.(bool); ok {
				swap(f.source(node), node.Start, node.End)
			}
		}
	})
	return append(edits, unlikely...)
}

// Absolutes returns the ways to take the absolute value of a variable that is compared or multiplied, and to stop taking one.
func (f *File) Absolutes() (edits []Edit) {
	wrap := func(operands ...syntax.Expr) {
		for _, x := range operands {
			switch at := x.Place(); x := x.(type) {
			case *syntax.Name:
				if x.ID != strings.ToUpper(x.ID) { // not a constant
					edits = append(edits, f.replace(at.Start, at.End, "abs("+x.ID+")"))
				}
			case *syntax.Index:
				edits = append(edits, f.replace(at.Start, at.End, "abs("+f.source(x)+")"))
			}
		}
	}
	f.decisions(func(node any) {
		switch node := node.(type) {
		case *syntax.Compare:
			if len(node.Ops) == 1 && strings.ContainsAny(node.Ops[0], "<>") {
				wrap(node.Operands...)
			}
		case *syntax.Binary:
			if node.Op == "*" {
				wrap(node.X, node.Y)
			}
		case *syntax.Call:
			if at := node.Func.Place(); strings.HasSuffix(f.source(node.Func), "abs") {
				edits = append(edits, f.replace(at.Start, at.End, ""))
			}
		}
	})
	return edits
}

// isSetting reports whether a test is about a string, and so about how the file is set up and not about a step.
func isSetting(test syntax.Expr) bool {
	return slices.ContainsFunc(syntax.Find[*syntax.Literal](test), func(l *syntax.Literal) bool {
		_, isString := l.Value.(string)
		return isString
	}) && len(syntax.Find[*syntax.Index](test)) == 0
}

// replace changes a word, and says so by quoting it with its neighbours.
func (f *File) replace(start, end int, word string) Edit {
	const context = 14
	from, to := max(f.lineStart(start), start-context), min(f.lineEnd(end), end+context)
	for from > f.lineStart(start) && f.text[from-1] != ' ' {
		from--
	}
	for to < f.lineEnd(end) && f.text[to] != ' ' {
		to++
	}
	was, becomes := f.text[from:to], f.text[from:start]+word+f.text[end:to]
	return Edit{
		Line:    f.line(start),
		What:    fmt.Sprintf("changed `%s` to `%s`", strings.TrimSpace(was), strings.TrimSpace(becomes)),
		splices: []splice{{start, end, word}},
	}
}
