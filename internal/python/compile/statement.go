package compile

import (
	"slices"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/flow"
	"github.com/ringfence/ringfence/internal/python/syntax"
)

func (f *frame) block(body []syntax.Stmt) {
	for _, s := range body {
		f.exec(s)
	}
}

// running returns a side of a branch that runs a block.
func (f *frame) running(body []syntax.Stmt) func() value {
	return func() value { f.block(body); return nil }
}

func (f *frame) exec(s syntax.Stmt) {
	defer f.descend()()
	f.line = s.Place().Line
	switch s := s.(type) {
	case *syntax.Assign:
		f.assignment(s)
	case *syntax.Update:
		f.update(s)
	case *syntax.Define:
		f.define(s)
	case *syntax.Alias:
		f.store(s.Name, &hint{})
	case *syntax.If:
		f.flow.Branch(f.test(s.Test), f.running(s.Body), f.running(s.Else))
	case *syntax.Loop:
		f.loop(s)
	case *syntax.Jump:
		f.onJump(s)
	case *syntax.Return:
		f.onReturn(f.evalOrNone(s.Value))
	case *syntax.Raise:
		f.raise(s)
	case *syntax.Assert:
		f.flow.When(f.Not(f.test(s.Test)), func() {
			message := ""
			if s.Message != nil {
				message = f.describe(f.evalComplaint(s.Message))
			}
			f.line = s.Line
			f.fail("AssertionError", "%s", message)
		})
	case *syntax.Delete:
		f.delete(s.Targets)
	case *syntax.Import:
		f.importing(s)
	case *syntax.Yield:
		f.yield(s)
	case *syntax.Try:
		if f.onYield != nil { // its handlers would catch the consumer's exceptions
			f.Refuse("'try' in a generator function")
		}
		f.try(s)
	case *syntax.With:
		for _, context := range s.Contexts {
			if !is[quietContext](f.eval(context)) {
				f.Refuse("a 'with' statement")
			}
		}
		f.block(s.Body)
	case *syntax.Match:
		f.match(s)
	default:
		f.eval(s)
	}
}

// test evaluates one of the source's own tests, and notes it if it depends on the input.
func (f *frame) test(e syntax.Expr) *graph.Node { return f.note(f.holds(e), e) }

func (f *frame) note(cond *graph.Node, e syntax.Expr) *graph.Node {
	cond = f.flow.Simplify(cond)
	if !cond.IsConst() {
		f.flow.Branches = append(f.flow.Branches, graph.Branch{Cond: cond, Path: f.flow.Path(), Line: e.Place().Line})
	}
	return cond
}

func (f *frame) yield(s *syntax.Yield) {
	if v := f.evalOrNone(s.Value); s.From {
		f.iterate(v, f.onYield)
	} else {
		f.onYield(v)
	}
}

func (f *frame) assignment(s *syntax.Assign) {
	if s.Value != nil {
		v := f.eval(s.Value)
		for _, target := range s.Targets {
			f.assign(target, v)
		}
	}
	if f.scope == nil || f.scope.class != nil {
		f.checkAnnotations(s.Annotations)
	}
}

func (f *frame) assign(target syntax.Expr, v value) {
	switch target := target.(type) {
	case *syntax.Name:
		f.store(target.ID, v)
	case *syntax.Star:
		f.assign(target.X, v)
	case *syntax.Display:
		f.line = target.Line
		star := slices.IndexFunc(target.Items, func(e syntax.Expr) bool { return is[*syntax.Star](e) })
		for i, item := range f.unpack(v, len(target.Items), star) {
			f.assign(target.Items[i], item)
		}
	default:
		_, set := f.place(target)
		set(v)
	}
}

// place evaluates the parts of a target once, and returns the ways to read and write it.
func (f *frame) place(target syntax.Expr) (get func() value, set func(value)) {
	switch target := target.(type) {
	case *syntax.Attribute:
		x := f.eval(target.X)
		return func() value { return f.attribute(x, target.Name) }, func(v value) { f.setAttribute(x, target.Name, v) }
	case *syntax.Index:
		x, key := f.eval(target.X), f.eval(target.Key)
		return func() value { return f.index(x, key) }, func(v value) { f.setIndex(x, key, v) }
	}
	return func() value { return f.eval(target) }, func(v value) { f.assign(target, v) }
}

// unpack returns the values for n targets, of which the one at star (or none, at -1) takes the rest.
func (m *machine) unpack(v value, n, star int) tuple {
	return m.split(func() value {
		items := m.items(v)
		switch rest := len(items) - n + 1; {
		case star >= 0 && rest >= 0:
			return slices.Concat(items[:star], tuple{m.newList(items[star : star+rest])}, items[star+rest:])
		case star >= 0:
			m.fail("ValueError", "not enough values to unpack (expected at least %d, got %d)", n-1, len(items))
		case len(items) < n:
			m.fail("ValueError", "not enough values to unpack (expected %d, got %d)", n, len(items))
		case len(items) > n:
			m.fail("ValueError", "too many values to unpack (expected %d)", n)
		}
		return items
	}).(tuple)
}

func (f *frame) update(s *syntax.Update) {
	get, set := f.place(s.Target)
	x := get()
	y := f.eval(s.Value)
	f.line = s.Line
	set(f.inPlace(s.Op, x, y))
}

func (f *frame) delete(targets []syntax.Expr) {
	for _, target := range targets {
		switch target := target.(type) {
		case *syntax.Name:
			if some(f.variables(target.ID).get(target.ID), is[unbound]) {
				f.Refuse("deleting '%s', which may have no value", target.ID)
			}
			f.store(target.ID, unbound{})
		case *syntax.Display:
			f.delete(target.Items)
		case *syntax.Index:
			x, key := f.eval(target.X), f.eval(target.Key)
			f.call(f.attribute(x, "pop"), []value{key}, nil)
			if !every(x, func(v value) bool { return is[*list](v) || is[*dict](v) }) {
				f.Refuse("deleting from a %s", typeName(x))
			}
		default:
			f.Refuse("deleting an attribute")
		}
	}
}

func (f *frame) define(s *syntax.Define) {
	decorators := f.evalAll(s.Decorators)
	v := f.eval(s.Value)
	for _, decorator := range slices.Backward(decorators) {
		v = f.call(decorator, []value{v}, nil)
	}
	f.store(s.Name, v)
}

func (f *frame) loop(s *syntax.Loop) {
	f.flow.Region(func(end *flow.Join) {
		turn := func() {
			f.flow.Region(func(next *flow.Join) {
				inner := *f
				inner.onJump = func(j *syntax.Jump) {
					if j.Break {
						f.flow.Leave(end, nil)
					}
					f.flow.Leave(next, nil)
				}
				inner.block(s.Body)
			})
			f.line = s.Line
		}
		if s.Target == nil {
			f.repeat(func(int) *graph.Node { return f.test(s.X) }, func(int) { turn() })
		} else {
			f.iterate(f.eval(s.X), func(item value) { f.assign(s.Target, item); turn() })
		}
		f.block(s.Else)
	})
}

// repeat unrolls a loop for as long as its test holds. Only the turns on which some paths leave it
// count against maxTurns.
func (m *machine) repeat(test func(turn int) *graph.Node, body func(turn int)) {
	m.flow.Region(func(done *flow.Join) {
		for turn, partings := 0, 0; ; turn++ {
			path := m.flow.Path()
			m.flow.When(m.Not(test(turn)), func() { m.flow.Leave(done, nil) })
			if partings == maxTurns {
				m.Escape(m.Graph.Bool(true), "a loop that runs for more turns than were unrolled")
			}
			body(turn)
			if m.flow.Path() != path {
				partings++
			}
		}
	})
}
