package compile

import (
	"fmt"
	"strings"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/flow"
	"github.com/ringfence/ringfence/internal/python/syntax"
)

// An exception is an instance of an exception class. Its line is set when it is first raised.
type exception struct {
	class   *class
	message string
	line    int
}

var exceptions = func() map[string]*class {
	classes := map[string]*class{"BaseException": {name: "BaseException", kind: exceptionClass}}
	for _, family := range []string{
		"BaseException Exception",
		"Exception ArithmeticError AssertionError AttributeError ImportError LookupError NameError",
		"Exception RuntimeError StopIteration TypeError ValueError Warning",
		"Warning DeprecationWarning FutureWarning RuntimeWarning UserWarning",
		"ArithmeticError FloatingPointError OverflowError ZeroDivisionError",
		"ImportError ModuleNotFoundError",
		"LookupError IndexError KeyError",
		"NameError UnboundLocalError",
		"RuntimeError NotImplementedError",
	} {
		names := strings.Fields(family)
		for _, name := range names[1:] {
			classes[name] = &class{name: name, base: classes[names[0]], kind: exceptionClass}
		}
	}
	return classes
}()

// Raise raises one of Python's own exceptions where a condition holds.
func (m *machine) Raise(when *graph.Node, class, message string) {
	if !when.IsConst() || when.Value != 0 {
		m.throw(when, &exception{exceptions[class], message, m.line})
	}
}

// fail raises on the whole of the current path, and does not return.
func (m *machine) fail(class, format string, args ...any) value {
	m.Raise(m.Graph.Bool(true), class, fmt.Sprintf(format, args...))
	return nil
}

func (m *machine) throw(when *graph.Node, e *exception) {
	if handler := m.handler; handler != nil {
		defer func(line int) { m.line = line }(m.line) // the handler may run a "finally" block
		m.flow.When(when, func() { handler(e) })
		return
	}
	message := strings.TrimSuffix(e.class.name+": "+strings.Join(strings.Fields(e.message), " "), ": ")
	m.end(when, graph.Raise{
		Line:     e.line,
		Message:  fmt.Sprintf("%.300s", printable(message)),
		Overflow: e.class.name == "OverflowError",
	})
}

// Escape leaves a transition to CPython where a condition holds.
func (m *machine) Escape(when *graph.Node, reason string) {
	when = m.flow.Simplify(when)
	if m.And(m.flow.Path(), when) == m.Graph.Bool(true) {
		m.giveUp(reason)
	}
	m.end(when, graph.Raise{Line: m.line, Message: reason, Escape: true})
}

// end records an outcome. The first that holds counts, so the path need not exclude it afterwards.
func (m *machine) end(when *graph.Node, outcome graph.Raise) {
	when = m.flow.Simplify(when)
	if when == m.Graph.Bool(false) {
		return
	}
	outcome.When, outcome.File = m.And(m.flow.Path(), when), m.file
	m.flow.Raises = append(m.flow.Raises, outcome)
	if when.IsConst() {
		m.flow.Stop()
	}
}

func (m *machine) newException(c *class, args []value) *exception {
	if c.find("__init__") != nil || c.find("__str__") != nil {
		m.Refuse("an exception with its own __init__ or __str__")
	}
	e := &exception{class: c}
	if len(args) > 0 {
		e.message = m.describe(args[0])
	}
	return e
}

// raiseValue is the "raise" statement.
func (m *machine) raiseValue(v value) {
	m.split(func() value {
		v := m.pick(v)
		if c, ok := v.(*class); ok && c.kind == exceptionClass {
			v = m.newException(c, nil)
		}
		e, ok := v.(*exception)
		if !ok {
			return m.fail("TypeError", "exceptions must derive from BaseException")
		}
		if e.line == 0 {
			e = &exception{e.class, e.message, m.line}
		}
		m.throw(m.Graph.Bool(true), e)
		return nil
	})
}

func (f *frame) raise(s *syntax.Raise) {
	v := f.handling
	if s.Value != nil {
		v = f.evalComplaint(s.Value)
	} else if v == nil {
		f.fail("RuntimeError", "No active exception to reraise")
	}
	if s.Cause != nil && !every(f.eval(s.Cause), func(v value) bool { return is[none](v) || is[*exception](v) }) {
		f.Refuse("a cause that is not an exception")
	}
	f.line = s.Line
	f.raiseValue(v)
}

// evalComplaint evaluates what is about to be raised. Few transitions come this way, so whatever is
// refused here leaves only those to CPython.
func (f *frame) evalComplaint(e syntax.Expr) value {
	defer func(outer bool) { f.complaining = outer }(f.complaining)
	f.complaining = f.phase == stepping
	return f.eval(e)
}

// withHandler runs body with another place for exceptions to go.
func (m *machine) withHandler(handler func(*exception), body func()) {
	defer func(outer func(*exception)) { m.handler = outer }(m.handler)
	m.handler = handler
	body()
}

// try runs the "finally" block once on each way out.
func (f *frame) try(s *syntax.Try) {
	if len(s.Finally) == 0 {
		f.tryExcept(s)
		return
	}
	outer, handling, inner := f.handler, f.handling, *f
	finally := func(current value, then func()) {
		defer func(before value) { f.handling = before }(f.handling)
		f.handling = current
		f.withHandler(outer, func() { f.block(s.Finally); then() })
	}
	inner.onReturn = func(v value) { finally(handling, func() { f.onReturn(v) }) }
	inner.onJump = func(j *syntax.Jump) { finally(handling, func() { f.onJump(j) }) }
	f.withHandler(func(e *exception) { finally(e, func() { f.raiseValue(e) }) }, func() { inner.tryExcept(s) })
	f.block(s.Finally)
}

func (f *frame) tryExcept(s *syntax.Try) {
	f.flow.Region(func(end *flow.Join) {
		caught := f.flow.Block(func(handlers *flow.Join) value {
			f.withHandler(func(e *exception) { f.flow.Leave(handlers, e) }, func() { f.block(s.Body) })
			f.block(s.Else)
			f.flow.Leave(end, nil)
			return nil
		})
		defer func(outer value) { f.handling = outer }(f.handling)
		f.handling = caught
		for _, h := range s.Handlers {
			f.flow.When(f.catches(h, caught), func() {
				f.handle(h, caught)
				f.flow.Leave(end, nil)
			})
		}
		f.raiseValue(caught)
	})
}

func (f *frame) catches(h syntax.Handler, caught value) *graph.Node {
	if h.Type == nil {
		return f.Graph.Bool(true)
	}
	types := f.eval(h.Type)
	all, ok := types.(tuple)
	if !ok {
		all = tuple{types}
	}
	for _, t := range all {
		if c, ok := t.(*class); !ok || c.kind != exceptionClass {
			f.Refuse("catching a %s", typeName(t))
		}
	}
	return f.where(caught, func(e value) bool { return f.isInstance(e, types) })
}

func (f *frame) handle(h syntax.Handler, caught value) {
	if h.Name == "" {
		f.block(h.Body)
		return
	}
	f.store(h.Name, caught)
	forget := &syntax.Delete{Span: h.Type.Place(), Targets: []syntax.Expr{&syntax.Name{ID: h.Name}}}
	f.try(&syntax.Try{Body: h.Body, Finally: []syntax.Stmt{forget}})
}

// catching runs body, and gives otherwise where it raises an exception of the named class.
func (m *machine) catching(class string, otherwise value, body func() value) value {
	outer := m.handler
	return m.flow.Block(func(end *flow.Join) (result value) {
		m.withHandler(func(e *exception) {
			if e.class.inherits(exceptions[class]) {
				m.flow.Leave(end, otherwise)
			}
			m.withHandler(outer, func() { m.raiseValue(e) })
		}, func() { result = body() })
		return result
	})
}
