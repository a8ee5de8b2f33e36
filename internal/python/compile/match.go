package compile

import (
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/flow"
	"github.com/ringfence/ringfence/internal/python/syntax"
)

func (f *frame) match(s *syntax.Match) {
	subject := f.eval(s.Subject)
	f.flow.Region(func(end *flow.Join) {
		for _, c := range s.Cases {
			var captures []func()
			f.flow.When(f.note(f.matches(c.Pattern, subject, &captures), c.Pattern), func() {
				for _, capture := range captures {
					capture()
				}
				guard := f.Graph.Bool(true)
				if c.Guard != nil {
					guard = f.test(c.Guard)
				}
				f.flow.When(guard, func() {
					f.block(c.Body)
					f.flow.Leave(end, nil)
				})
			})
		}
	})
}

// matches tests a pattern, and adds the assignments to make if the whole of it matches.
func (f *frame) matches(pattern syntax.Expr, v value, captures *[]func()) *graph.Node {
	switch p := pattern.(type) {
	case *syntax.Name:
		if p.ID != "_" {
			*captures = append(*captures, func() { f.store(p.ID, v) })
		}
		return f.Graph.Bool(true)
	case *syntax.Walrus:
		*captures = append(*captures, func() { f.store(p.Name, v) })
		return f.matches(p.Value, v, captures)
	case *syntax.Binary:
		before := len(*captures)
		cond := f.Or(f.matches(p.X, v, captures), f.matches(p.Y, v, captures))
		if len(*captures) > before {
			f.Refuse("alternative patterns that bind names")
		}
		return cond
	case *syntax.Display:
		return f.matchesSequence(p.Items, v, captures)
	case *syntax.Literal:
		if p.Value == nil || is[bool](p.Value) {
			return f.truth(f.compare("is", v, f.eval(p)))
		}
	}
	return f.truth(f.compare("==", v, f.eval(pattern)))
}

func (f *frame) matchesSequence(patterns []syntax.Expr, v value, captures *[]func()) *graph.Node {
	if l, ok := v.(*list); ok {
		v = f.dense(l.cell.Get())
	}
	items, ok := plain(v).(tuple)
	if !ok || slices.ContainsFunc(patterns, func(p syntax.Expr) bool { return is[*syntax.Other](p) }) {
		f.Refuse("this pattern")
	}
	cond := f.Graph.Bool(len(items) == len(patterns))
	for i := range min(len(items), len(patterns)) {
		cond = f.both(cond, func() *graph.Node { return f.matches(patterns[i], items[i], captures) })
	}
	return cond
}
