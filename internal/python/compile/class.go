package compile

import (
	"maps"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/python/syntax"
)

type classKind int

const (
	plainClass classKind = iota
	dataClass
	tupleClass
	enumClass
	exceptionClass
)

// A class of a model's has at most one base.
type class struct {
	name       string
	base       *class
	order      []*class // of a described class: all its ancestors, in the order in which they are searched
	kind       classKind
	attributes *namespace // nil for one of Python's own
	body       []syntax.Stmt
	dataOptions

	fields  []field // of a dataclass or named tuple
	mixin   string  // of an enum: "int" or "str", if its members are of that type too
	members tuple   // of an enum, in order
	byName  *dict   // of an enum
}

// dataOptions are the arguments of "dataclass".
type dataOptions struct{ frozen, slots, keywordOnly bool }

type (
	// An object is an instance of a plain class or a dataclass.
	object struct {
		class      *class
		attributes *namespace
	}
	// A record is an instance of a named tuple.
	record struct {
		class *class
		items tuple
	}
	// A member belongs to an enum.
	member struct {
		class *class
		name  string
		value value
	}
	// A field of a dataclass or named tuple may have an initial value, or a factory for one.
	field struct {
		name             string
		initial, factory value
	}
	// A descriptor is a "property", "staticmethod" or "classmethod".
	descriptor struct {
		kind           string
		callee, setter value
	}
	// An ancestor is the result of "super()": what follows a class among those of an instance.
	ancestor struct {
		class *class
		self  value
	}
	automatic struct{} // "enum.auto()"
)

var (
	objectClass     = &class{name: "object"}
	abstractClass   = &class{name: "ABC", base: objectClass}
	namedTupleClass = &class{name: "NamedTuple", kind: tupleClass}
	namespaceClass  = &class{name: "types.SimpleNamespace", base: objectClass}
	plainEnumClass  = &class{name: "Enum", kind: enumClass}
	intEnumClass    = &class{name: "IntEnum", kind: enumClass, base: plainEnumClass, mixin: "int"}
	strEnumClass    = &class{name: "Enum", kind: enumClass, base: plainEnumClass, mixin: "str"}
)

func classOf(v value) *class {
	switch v := v.(type) {
	case *object:
		return v.class
	case *record:
		return v.class
	case *member:
		return v.class
	case *exception:
		return v.class
	}
	return nil
}

// plain returns the tuple behind a named tuple, the int or string behind a member of a mixed enum, or else v.
func plain(v value) value {
	switch v := v.(type) {
	case *record:
		return v.items
	case *member:
		if v.class.mixin != "" {
			return v.value
		}
	}
	return v
}

// find returns an attribute of a class or its bases, or nil.
func (c *class) find(name string) value { return findAmong(c.lineage(), name) }

func findAmong(classes []*class, name string) value {
	for _, c := range classes {
		if c.attributes != nil && c.attributes.has(name) {
			return c.attributes.get(name)
		}
	}
	return nil
}

// lineage returns a class and then its ancestors, as Python searches them.
func (c *class) lineage() (classes []*class) {
	for ; c != nil; c = c.base {
		classes = append(append(classes, c), c.order...)
	}
	return classes
}

func (c *class) inherits(other *class) bool { return slices.Contains(c.lineage(), other) }

func isSpecial(name string) bool {
	return strings.HasPrefix(name, "__") && strings.HasSuffix(name, "__")
}

// honours reports whether the machine calls a special method wherever Python would.
func (c *class) honours(name string) bool {
	name = strings.Trim(name, "_")
	for _, operator := range specialNames {
		if name == operator || name == "r"+operator {
			return c.kind == plainClass
		}
	}
	return name == "repr" || name == "str" || name == "init" && c.kind == exceptionClass ||
		c.kind == plainClass && oneOf(name, "init post_init call getitem neg abs len iter slots")
}

func (f *frame) newClass(e *syntax.Class) value {
	c := &class{name: e.Name, base: objectClass, body: e.Body}
	bases := f.evalAll(e.Bases)
	if len(bases) == 1 && same(bases[0], typedDictClass) {
		return f.typedDict(c)
	} else if len(bases) == 2 && same(bases[1], plainEnumClass) && same(bases[0], library["str"]) {
		bases = tuple{strEnumClass}
	}
	for i, v := range bases {
		base, ok := v.(*class)
		if !ok || i > 0 || base.attributes != nil && base.kind != plainClass && base.kind != exceptionClass {
			f.Refuse("a class with these bases")
		}
		c.base, c.kind, c.mixin = base, base.kind, base.mixin
	}
	for base, depth := c, 0; base != nil; base, depth = base.base, depth+1 {
		if depth > maxCalls {
			f.Refuse("a class with more than %d ancestors", maxCalls)
		}
	}
	s := f.newScope(e.Scope, f.scope)
	s.class, c.attributes = c, s.namespace
	(&frame{machine: f.machine, scope: s}).block(e.Body)
	f.line = e.Line
	if oneOf(c.name, "int float bool str tuple list dict set frozenset range slice NoneType complex") {
		f.Refuse("a class named like a built-in type")
	}
	for _, name := range slices.Sorted(maps.Keys(s.cells)) {
		enumHook := c.kind == enumClass && strings.HasPrefix(name, "_") && strings.HasSuffix(name, "_")
		if (isSpecial(name) || enumHook) && !c.honours(name) {
			f.Refuse("a class with the special method %s", name)
		} else if is[*choice](s.get(name)) {
			f.Refuse("a class attribute that depends on the input")
		}
	}
	switch c.kind {
	case tupleClass:
		c.fields = f.fieldsOf(c)
	case enumClass:
		f.makeMembers(c)
	}
	return c
}

func (m *machine) instantiate(c *class, args []value, keywords []keyword) value {
	switch {
	case c.kind == exceptionClass && len(keywords) == 0:
		return m.newException(c, args)
	case c.attributes == nil, c.kind == exceptionClass, c.kind == enumClass && (len(args) != 1 || len(keywords) > 0):
		panic(m.refusal("calling %s in this way", c.name))
	case c.kind == enumClass:
		return m.memberFor(c, args[0])
	case c.kind == tupleClass:
		return &record{c, m.fieldValues(c, args, keywords)}
	}
	if c.order != nil && c.kind == plainClass && c.find("__init__") == nil {
		m.Refuse("making a new %s", c.name) // the description may have left out how
	}
	m.checkConcrete(c)
	o := &object{c, m.newNamespace()}
	initializer := c.find("__init__")
	if c.kind == dataClass {
		for i, v := range m.fieldValues(c, args, keywords) {
			o.attributes.cell(c.fields[i].name).Init(v)
		}
		initializer, args, keywords = c.find("__post_init__"), nil, nil
	}
	if initializer == nil && len(args)+len(keywords) > 0 {
		m.fail("TypeError", "%s() takes no arguments", c.name)
	}
	if initializer != nil && !is[none](m.call(m.bound(initializer, o, c), args, keywords)) {
		m.Refuse("an initializer that returns a value")
	}
	return o
}

// checkConcrete refuses a class that still has an abstract method.
func (m *machine) checkConcrete(c *class) {
	for base := c; base.attributes != nil && base.order == nil; base = base.base {
		m.Spend(len(base.attributes.cells) / 4)
		for name := range base.attributes.cells {
			v := c.find(name)
			if d, ok := v.(*descriptor); ok {
				v = d.callee
			}
			if fn, ok := v.(*function); ok && fn.abstract {
				m.Refuse("an instance of the abstract class %s", c.name)
			}
		}
	}
}

func defineClasses() {
	define("abc.abstractmethod", "_", func(m *machine, a []value) value {
		return m.marked(a[0], func(fn *function) { fn.abstract = true })
	})
	library["abc.ABC"] = abstractClass
	for _, kind := range []string{"property", "staticmethod", "classmethod"} {
		define(kind, "_", func(_ *machine, a []value) value { return &descriptor{kind: kind, callee: a[0]} })
	}
	define("super", "_ _", func(m *machine, a []value) value {
		c, ok := a[0].(*class)
		if !ok || c.kind != plainClass || !classOf(a[1]).inherits(c) {
			m.Refuse("this use of super")
		}
		return &ancestor{c, a[1]}
	})
	define("dataclasses.dataclass", "_? frozen= slots= kw_only= order= repr=", func(m *machine, a []value) value {
		options := dataOptions{m.flag(a[1]), m.flag(a[2]), m.flag(a[3])}
		decorator := &builtin{"dataclass", "_", func(m *machine, a []value) value { return m.dataclass(a[0], options) }}
		if a[0] == nil {
			return decorator
		}
		return m.invoke(decorator, a[0])
	})
	define("dataclasses.field", "default= default_factory= repr=", func(_ *machine, a []value) value {
		return &field{initial: a[0], factory: a[1]}
	})
	for _, name := range []string{"dataclasses.replace", "tuple._replace"} {
		define(name, "_ **", func(m *machine, a []value) value { return m.replacing(m.pick(a[0]), a[1].([]keyword)) })
	}
	define("collections.namedtuple", "typename field_names", of2((*machine).namedTuple))
	define("types.SimpleNamespace", "**", func(m *machine, a []value) value {
		o := &object{namespaceClass, m.newNamespace()}
		for _, k := range a[0].([]keyword) {
			o.attributes.cell(k.name).Init(k.value)
		}
		return o
	})
	define("enum.unique", "_", func(m *machine, a []value) value {
		if c, ok := a[0].(*class); !ok || c.byName == nil || len(m.entries(c.byName)) != len(c.members) {
			m.Refuse("an enum that is not unique")
		}
		return a[0]
	})
	define("enum.auto", "", func(*machine, []value) value { return automatic{} })
	library["object"], library["typing.NamedTuple"] = objectClass, namedTupleClass
	library["enum.Enum"], library["enum.IntEnum"] = plainEnumClass, intEnumClass
}
