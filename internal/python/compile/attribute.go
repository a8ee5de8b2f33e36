package compile

import (
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/python/compile/number"
)

func (m *machine) attribute(v value, name string) value {
	return m.split(func() value {
		if found := m.findAttribute(m.pick(v), name); found != nil {
			return found
		}
		panic(m.refusal("the attribute %s of a %s", name, typeName(m.pick(v))))
	})
}

// findAttribute returns nil for an attribute that Python may have and the machine does not.
func (m *machine) findAttribute(v value, name string) value {
	missing := func() value {
		if isSpecial(name) {
			m.Refuse("the attribute %s", name)
		}
		return m.fail("AttributeError", "'%s' object has no attribute '%s'", typeName(v), name)
	}
	switch v := v.(type) {
	case module:
		return m.member(v, name)
	case *object:
		inherited := v.class.find(name)
		if d, ok := inherited.(*descriptor); ok && d.kind == "property" {
			return m.bound(d, v, v.class)
		}
		return m.ifBound(v.attributes.get(name), m.usable, func() value {
			if fallback := v.class.find("__getattr__"); inherited == nil && fallback != nil && !isSpecial(name) {
				return m.invoke(fallback, v, name)
			} else if inherited == nil {
				return missing()
			}
			return m.bound(inherited, v, v.class)
		})
	case *class:
		if name == "__name__" {
			return v.name
		} else if v.kind == tupleClass && v.fieldIndex(name) >= 0 {
			return nil
		}
		return m.bound(v.find(name), nil, v)
	case *ancestor:
		lineage := classOf(v.self).lineage()
		if found := findAmong(lineage[slices.Index(lineage, v.class)+1:], name); found != nil || name != "__init__" {
			return m.bound(found, v.self, classOf(v.self))
		}
		return &builtin{"object.__init__", "", func(*machine, []value) value { return none{} }}
	case *descriptor:
		if v.kind == "property" && name == "setter" {
			return &builtin{"setter", "_", func(_ *machine, a []value) value { return &descriptor{v.kind, v.callee, a[0]} }}
		}
		return nil
	case *builtin:
		if name == "__name__" && library[v.name] == v {
			return v.name[strings.LastIndex(v.name, ".")+1:]
		}
		if name == "from_iterable" || name == "fromkeys" {
			return library[v.name+"."+name+"()"]
		}
		return nil
	case none:
		return missing()
	case *unit:
		return m.ifBound(v.globals.get(name), m.usable, func() value { panic(m.refusal("the attribute %s of %s", name, v.file)) })
	case generator:
		if callee := library[v.class+"."+name]; callee != nil {
			return &method{v, callee}
		} else if name == "entropy" && v.stream > 0 && m.seed.Node != nil {
			return m.seed
		}
		m.Refuse("%s.%s", v.class, name)
	case dtype:
		if name == "type" {
			return library[number.Kind(v).String()]
		}
	case *labels:
		if name == "shape" {
			return m.ints(v.shape)
		}
	}
	return m.valueAttribute(v, name, missing)
}

func (c *class) fieldIndex(name string) int {
	return slices.IndexFunc(c.fields, func(f field) bool { return f.name == name })
}

// valueAttribute finds the attributes of numbers, containers, named tuples and members of enums.
func (m *machine) valueAttribute(v value, name string, missing func() value) value {
	switch v := v.(type) {
	case *record:
		if i := v.class.fieldIndex(name); i >= 0 {
			return v.items[i]
		}
	case complexNumber:
		switch name {
		case "real":
			return v.re
		case "imag":
			return v.im
		}
	case *member:
		switch name {
		case "name":
			return v.name
		case "value":
			return v.value
		}
	}
	if c := classOf(v); c != nil && c.find(name) != nil {
		return m.bound(c.find(name), v, c)
	}
	if isNumpy(v) {
		return m.arrayAttribute(v, name)
	}
	if b, ok := library[typeName(plain(v))+"."+name]; ok && classOf(plain(v)) == nil {
		return &method{v, b}
	}
	// Models use these to tell an array from a list or number.
	if isBasic(v) && oneOf(name, "shape ndim size dtype item tolist astype flatten reshape") {
		return missing()
	}
	return nil
}

// bound returns an attribute found in a class, as seen from an instance, or from the class if self is nil.
func (m *machine) bound(v, self value, c *class) value {
	switch v := v.(type) {
	case *function:
		if self != nil {
			return &method{self, v}
		}
	case *builtin:
		if self != nil && v.name == cachedFunction {
			return &method{self, v}
		}
	case *descriptor:
		switch {
		case v.kind == "staticmethod":
			return v.callee
		case v.kind == "classmethod":
			return &method{c, v.callee}
		case self != nil:
			return m.invoke(v.callee, self)
		}
	case *choice:
		m.Refuse("a class that exists on only some paths")
	case opaque:
		m.usable(v)
	}
	return v
}

// special returns a special method of an object.
func (m *machine) special(o *object, name string) value {
	found := o.class.find(name)
	if found == nil {
		m.Refuse("%s has no method %s", o.class.name, name)
	}
	return m.bound(found, o, o.class)
}

func (m *machine) setAttribute(target value, name string, v value) {
	m.do(func() {
		o, ok := m.pick(target).(*object)
		if !ok || isSpecial(name) || o.class.frozen || !m.hasRoom(o.class, name) {
			m.Refuse("assigning to the attribute %s of a %s", name, typeName(m.pick(target)))
		}
		switch d, ok := o.class.find(name).(*descriptor); {
		case !ok || d.kind != "property":
			m.set(o.attributes.cell(name), v)
		case d.setter == nil:
			m.fail("AttributeError", "property '%s' of '%s' object has no setter", name, o.class.name)
		default:
			m.invoke(d.setter, o, v)
		}
	})
}

// hasRoom reports whether an instance is sure to take an attribute, whatever slots its class has.
func (m *machine) hasRoom(c *class, name string) bool {
	if slots := c.find("__slots__"); slots != nil {
		return slices.ContainsFunc(m.items(slots), func(slot value) bool { return !is[string](slots) && same(slot, name) })
	}
	return !c.slots || c.fieldIndex(name) >= 0
}

// hasAttribute is "hasattr".
func (m *machine) hasAttribute(v value, name string) value {
	_, isNumber := v.(num)
	sized := isSequence(v) || is[*array](v) || is[*dict](v) || is[string](v)
	if (name == "__len__" || name == "__iter__") && (sized || isNumber) {
		return m.bool(sized)
	} else if name == "__getitem__" && (isBasic(v) || is[*array](v)) {
		return m.bool(sized)
	}
	return m.attributeOr(v, name, func(value) value { return m.bool(true) }, m.bool(false))
}

// attributeOr gives a function of an attribute, or otherwise where looking for it raises AttributeError.
func (m *machine) attributeOr(v value, name string, then func(value) value, otherwise value) value {
	return m.catching("AttributeError", otherwise, func() value { return then(m.attribute(v, name)) })
}

// implicitSuper returns the arguments that "super()" stands for.
func (f *frame) implicitSuper() tuple {
	s := f.scope
	if s == nil || s.function == nil || s.parent == nil || s.parent.class == nil || len(s.function.Params) == 0 {
		f.Refuse("super() outside a method")
	}
	return tuple{s.parent.class, f.load(s.function.Params[0].Name)}
}
