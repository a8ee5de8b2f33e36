package compile

import (
	"github.com/ringfence/ringfence/internal/python/syntax"
)

// A frame runs the statements of one block.
type frame struct {
	*machine
	scope    *scope // nil at the top level
	onReturn func(value)
	onJump   func(*syntax.Jump)
	onYield  func(value) // nil outside a generator function
}

// A scope holds the variables of one run of a function, class body or comprehension.
type scope struct {
	*syntax.Scope
	*namespace
	parent   *scope
	class    *class    // of a class body
	function *function // of a function
	unit     *unit     // of a described function's free variables
	captured bool      // something that may outlive the run can read it
}

func (m *machine) newScope(s *syntax.Scope, parent *scope) *scope {
	return &scope{Scope: s, namespace: m.newNamespace(), parent: parent}
}

func (s *scope) capture() *scope {
	for t := s; t != nil; t = t.parent {
		t.captured = true
	}
	return s
}

// release ends the run, so that its variables are not merged for nothing.
func (s *scope) release() {
	if !s.captured {
		for _, c := range s.cells {
			c.Dead = true
		}
	}
}

// owner returns the scope that a name belongs to, or nil for a global.
func (f *frame) owner(name string) *scope {
	for s := f.scope; s != nil; s = s.parent {
		switch {
		case s.class != nil && s != f.scope:
		case s.Globals[name]:
			return nil
		case s.Locals[name]:
			return s
		}
	}
	return nil
}

func (f *frame) variables(name string) *namespace {
	if s := f.owner(name); s != nil {
		return s.namespace
	}
	return f.unitOf(f.scope).globals
}

// unitOf returns the module that a scope lies in.
func (m *machine) unitOf(s *scope) unit {
	for ; s != nil; s = s.parent {
		if s.unit != nil {
			return *s.unit
		}
	}
	return unit{m.file, m.globals}
}

func (f *frame) store(name string, v value) { f.set(f.variables(name).cell(name), v) }

func (f *frame) load(name string) value {
	s := f.owner(name)
	if s == nil {
		return f.loadGlobal(name)
	}
	v := s.get(name)
	if _, ok := whole(v); !ok { // a number keeps all its kinds, so that it merges with itself unchanged
		v = f.narrow(v)
	}
	return f.ifBound(v, f.usable, func() value {
		switch {
		case s.class != nil:
			return f.loadGlobal(name)
		case s != f.scope:
			panic(f.refusal("'%s' may have no value in the scope around this one", name))
		}
		return f.fail("UnboundLocalError", "cannot access local variable '%s' where it is not associated with a value", name)
	})
}

func (f *frame) loadGlobal(name string) value {
	m := f.machine
	return m.ifBound(m.unitOf(f.scope).globals.get(name), m.usable, func() value {
		if v := m.builtinNamed(name); v != nil {
			return v
		}
		if isPythonBuiltin(name) {
			m.Refuse("the built-in %s", name)
		}
		return m.fail("NameError", "name '%s' is not defined", name)
	})
}

// usable refuses a value that may only be imported.
func (m *machine) usable(v value) value {
	if !some(v, is[opaque]) {
		return v
	}
	v = m.narrow(v)
	for _, o := range m.options(v) {
		if name, ok := o.value.(opaque); ok {
			m.Refuse("%s", name)
		}
	}
	return v
}

// checkAnnotations refuses an annotation that reads a missing name: it fails before Python 3.14 only.
func (f *frame) checkAnnotations(names []string) {
	if same(f.globals.get("annotations"), futureAnnotations) || f.unitOf(f.scope).globals != f.globals {
		return
	}
	for _, name := range names {
		if !f.variables(name).has(name) && !f.globals.has(name) && !isPythonBuiltin(name) {
			f.Refuse("an annotation uses '%s', which is not defined", name)
		}
	}
}
