// Package rewrite edits a Python file in place, so that all it does not touch stays as it was.
//
// It only offers edits. Whether one does what was hoped is for the caller to find out, by running it.
package rewrite

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/python/syntax"
)

// A File is parsed source.
type File struct {
	text    string
	module  *syntax.Module
	newline string
}

// Parse reads a file's structure.
func Parse(f source.File) (*File, error) {
	module, err := syntax.Parse(f)
	return &File{f.Text, module, cmp.Or(lineBreak.FindString(f.Text), "\n")}, err
}

var lineBreak = regexp.MustCompile(`\r\n?|\n`)

// An Edit is one change to a file.
type Edit struct {
	Line int
	What string

	splices []splice
	removes syntax.Span // other edits in here have nothing left to change
}

type splice struct {
	start, end int
	text       string
}

func insert(at int, text string) splice { return splice{at, at, text} }

// within reports whether an edit lies in code that another removes.
func (e Edit) within(other Edit) bool {
	at := e.splices[0].start
	return other.removes != e.removes && other.removes.Start <= at && at < other.removes.End
}

// Repeats reports whether an earlier edit leaves this one nothing to do.
func (e Edit) Repeats(earlier Edit) bool {
	return e.within(earlier) || slices.Equal(e.splices, earlier.splices)
}

// Live returns the edits that no other makes pointless, in the order of the file.
func Live(edits []Edit) []Edit {
	live := slices.DeleteFunc(slices.Clone(edits), func(e Edit) bool { return slices.ContainsFunc(edits, e.within) })
	slices.SortStableFunc(live, func(a, b Edit) int { return a.Line - b.Line })
	return live
}

// Apply returns the text with edits made.
func (f *File) Apply(edits []Edit) string {
	var splices []splice
	for _, e := range Live(edits) {
		splices = append(splices, e.splices...)
	}
	return f.splice(splices...)
}

func (f *File) splice(splices ...splice) string {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var text strings.Builder
	done := 0
	for _, s := range splices {
		if s.start >= done {
			text.WriteString(f.text[done:s.start] + lineBreak.ReplaceAllLiteralString(s.text, f.newline))
			done = s.end
		}
	}
	return text.String() + f.text[done:]
}

func (f *File) source(node syntax.Expr) string { return f.text[node.Place().Start:node.Place().End] }

func (f *File) line(at int) int {
	before := f.text[:at]
	return 1 + strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n")
}

func (f *File) lineStart(at int) int { return strings.LastIndexAny(f.text[:at], "\r\n") + 1 }

// lineEnd returns the place of the line break that follows a place.
func (f *File) lineEnd(at int) int {
	if n := strings.IndexAny(f.text[at:], "\r\n"); n >= 0 {
		return at + n
	}
	return len(f.text)
}

// indent returns the white space at the start of a statement's line.
func (f *File) indent(s syntax.Stmt) string {
	line := f.text[f.lineStart(s.Place().Start):]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// after adds a line below a statement, in the same block.
func (f *File) after(s syntax.Stmt, line string) splice {
	return insert(f.lineEnd(s.Place().End), "\n"+f.indent(s)+line)
}

// before adds a line above a statement, in the same block.
func (f *File) before(s syntax.Stmt, line string) splice {
	return insert(f.lineStart(s.Place().Start), f.indent(s)+line+"\n")
}

// definition returns the last definition of a name in a block, with its value, if that is a T.
func definition[T syntax.Expr](block []syntax.Stmt, name string) (d *syntax.Define, value T) {
	for _, s := range block {
		if define, ok := s.(*syntax.Define); ok && define.Name == name {
			if v, ok := define.Value.(T); ok {
				d, value = define, v
			}
		}
	}
	return d, value
}

// targets returns the variables and attributes that the statements below root assign to.
func (f *File) targets(root any) (names []string) {
	var add func(target syntax.Expr)
	add = func(target syntax.Expr) {
		switch target := target.(type) {
		case *syntax.Name, *syntax.Attribute:
			names = append(names, f.source(target))
		case *syntax.Index:
			add(target.X)
		case *syntax.Display:
			for _, item := range target.Items {
				add(item)
			}
		}
	}
	for _, assign := range syntax.Find[*syntax.Assign](root) {
		for _, target := range assign.Targets {
			add(target)
		}
	}
	for _, update := range syntax.Find[*syntax.Update](root) {
		add(update.Target)
	}
	return names
}
