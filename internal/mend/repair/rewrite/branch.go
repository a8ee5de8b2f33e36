package rewrite

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/base/literal"
	"github.com/ringfence/ringfence/internal/python/syntax"
)

// functions returns the file's outermost functions and methods, those that a convention calls first.
func (f *File) functions() (all []*syntax.Func) {
	syntax.Walk(f.module.Body, func(node any) bool {
		function, ok := node.(*syntax.Func)
		if ok {
			all = append(all, function)
		}
		return !ok
	})
	rank := func(function *syntax.Func) int { return -slices.Index([]string{"transition", "step"}, function.Name) }
	slices.SortStableFunc(all, func(a, b *syntax.Func) int { return rank(a) - rank(b) })
	return all
}

// decisions walks the file's functions, but not its "while" loops, which might never end without their tests.
func (f *File) decisions(visit func(node any)) {
	syntax.Walk(f.functions(), func(node any) bool {
		visit(node)
		loop, ok := node.(*syntax.Loop)
		return !ok || loop.Target != nil
	})
}

// disableEach disables each "if" whose test is wanted, the outermost first.
func (f *File) disableEach(wanted func(test syntax.Expr) bool) (edits []Edit) {
	f.decisions(func(node any) {
		block, _ := node.([]syntax.Stmt)
		for _, s := range block {
			if branch, ok := s.(*syntax.If); ok && wanted(branch.Test) {
				edits = append(edits, f.disable(branch, block))
			}
		}
	})
	return edits
}

// Branches returns the ways to disable one "if".
func (f *File) Branches() []Edit { return f.disableEach(func(syntax.Expr) bool { return true }) }

// Removals returns all the ways to take one decision out, the plainest first.
func (f *File) Removals() []Edit {
	edits := f.Branches()
	f.decisions(func(node any) {
		switch node := node.(type) {
		case *syntax.If:
			edits = append(edits, f.force(node.Test, true))
		case *syntax.Conditional:
			edits = append(edits, f.force(node.Test, false), f.force(node.Test, true))
		case *syntax.Binary:
			if (node.Op == "and" || node.Op == "or") && !isSetting(node) {
				edits = append(edits, f.dropOperand(node, node.X), f.dropOperand(node, node.Y))
			}
		case *syntax.Call:
			edits = append(edits, f.unclamp(node)...)
		}
	})
	return edits
}

// Entries returns the ways to take one entry out of a set, or one cell out of a list of cells.
func (f *File) Entries() (edits []Edit) {
	for _, table := range syntax.Find[*syntax.Display](f.module.Body) {
		for i, entry := range table.Items {
			_, isCell := entry.(*syntax.Display)
			if len(table.Items) < 2 || table.Kind != syntax.Set && (table.Kind != syntax.List || !isCell) {
				break
			}
			gone := entry.Place()
			if i == 0 { // with the comma on one side
				gone.End = table.Items[1].Place().Start
			} else {
				gone.Start = table.Items[i-1].Place().End
			}
			edits = append(edits, Edit{
				Line: gone.Line, What: fmt.Sprintf("removed `%s`, which the world does not have", f.source(entry)),
				splices: []splice{{gone.Start, gone.End, ""}}, removes: gone,
			})
		}
	}
	return edits
}

// disable comments a branch out, or makes its test false where the code around it needs it.
func (f *File) disable(branch *syntax.If, block []syntax.Stmt) Edit {
	remains := slices.ContainsFunc(block, func(s syntax.Stmt) bool { _, ok := s.(*syntax.If); return !ok })
	if branch.Else != nil || !remains {
		return f.force(branch.Test, false)
	}
	first, indent := f.lineStart(branch.Start), f.indent(branch)
	e := Edit{
		Line: branch.Line, What: "commented out a branch that the world does not have",
		splices: []splice{f.before(branch, "# Disabled by ringfence repair: the world has no such rule.")},
		removes: syntax.Span{Start: first, End: f.lineEnd(branch.End) + 1},
	}
	for at := first; at < branch.End; at = f.lineEnd(at) + 1 {
		line := f.text[at:f.lineEnd(at)]
		if strings.HasPrefix(line, indent) && strings.TrimSpace(line) != "" {
			e.splices = append(e.splices, insert(at+len(indent), "# "))
		} else if strings.TrimSpace(line) != "" {
			e.splices = append(e.splices, insert(at, "# "))
		}
	}
	return e
}

// force fixes the outcome of a test, and leaves the test for the reader to see.
func (f *File) force(test syntax.Expr, outcome bool) Edit {
	at, prefix := test.Place(), "False and ("
	if outcome {
		prefix = "True or ("
	}
	return Edit{
		Line: at.Line, What: fmt.Sprintf("made a test always %v, as the world does not follow it", outcome),
		splices: []splice{insert(at.Start, prefix), insert(at.End, ")")},
	}
}

// dropOperand fixes one side of an "and" or an "or", so that the other decides.
func (f *File) dropOperand(both *syntax.Binary, operand syntax.Expr) Edit {
	e := f.force(operand, both.Op == "and")
	e.What = fmt.Sprintf("disabled `%s`, which the world does not test", f.source(operand))
	e.splices[0].text, e.splices[1].text = "("+e.splices[0].text, "))"
	return e
}

// unclamp replaces min, max or clip by the argument that it limits.
func (f *File) unclamp(call *syntax.Call) (edits []Edit) {
	callee := f.source(call.Func)
	name, kept := callee[strings.LastIndexByte(callee, '.')+1:], call.Args
	switch {
	case name == "clip" && len(kept) == 3:
		kept = kept[:1]
	case !slices.Contains([]string{"min", "max", "minimum", "maximum"}, name) || len(kept) != 2:
		return nil
	}
	for _, arg := range kept {
		if at := arg.Place(); len(syntax.Find[*syntax.Name](arg)) > 0 {
			edits = append(edits, Edit{
				Line: call.Line, What: "removed a " + name + " that the world does not have",
				splices: []splice{{call.Start, at.Start, "("}, {at.End, call.End, ")"}},
			})
		}
	}
	return edits
}

// Clamps returns the ways to hold a variable between two limits, just after it is assigned.
func (f *File) Clamps(low, high float64) (edits []Edit) {
	for _, block := range syntax.Find[[]syntax.Stmt](f.functions()) {
		for _, s := range block {
			switch s.(type) {
			case *syntax.Assign, *syntax.Update:
				for _, name := range f.targets(s) {
					line := name + " = " + clamp(name, low, high)
					edits = append(edits, Edit{
						Line: s.Place().Line, What: "added a limit: " + line,
						splices: []splice{f.after(s, line+"  # a limit measured by ringfence repair")},
					})
				}
			}
		}
	}
	slices.Reverse(edits) // of two that work, the later is nearer to the result
	return edits
}

func clamp(value string, low, high float64) string {
	if !math.IsInf(high, 0) {
		value = "min(" + literal.Float(high) + ", " + value + ")"
	}
	if !math.IsInf(low, 0) {
		value = "max(" + literal.Float(low) + ", " + value + ")"
	}
	return value
}

// Memories returns the removals of branches that quote several numbers to full precision, directly
// or through what they call, as a model does that has memorised its examples.
func (f *File) Memories() []Edit {
	edits := f.disableEach(func(test syntax.Expr) bool { return f.quotations(test) >= 2 })
	for i := range edits {
		edits[i].What = "disabled a branch that memorised points"
	}
	return edits
}

// quotations counts the different long numbers in a test and in whatever gives its variables their
// values. Simple multiples of π are not quoted from anywhere.
func (f *File) quotations(test syntax.Expr) int {
	quoted := map[float64]bool{}
	sources := map[string][]syntax.Expr{}
	bind := func(target, value syntax.Expr) {
		for _, name := range syntax.Find[*syntax.Name](target) {
			sources[name.ID] = append(sources[name.ID], value)
		}
	}
	syntax.Walk(f.module.Body, func(node any) bool {
		switch node := node.(type) {
		case *syntax.Assign:
			bind(node.Targets[0], node.Value)
		case *syntax.Loop:
			bind(node.Target, node.X)
		case *syntax.Define:
			sources[node.Name] = append(sources[node.Name], node.Value)
		}
		return true
	})
	for open := []syntax.Expr{test}; len(open) > 0; open = open[1:] {
		for _, name := range syntax.Find[*syntax.Name](open[0]) {
			open = append(open, sources[name.ID]...)
			delete(sources, name.ID)
		}
		for _, number := range syntax.Find[*syntax.Literal](open[0]) {
			if v, ok := number.Value.(float64); ok && len(f.source(number)) >= 15 && math.Abs(math.Remainder(v, math.Pi/180)) > 1e-10 {
				quoted[v] = true
			}
		}
	}
	return len(quoted)
}
