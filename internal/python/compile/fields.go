package compile

import (
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/flow"
	"github.com/ringfence/ringfence/internal/python/compile/number"
	"github.com/ringfence/ringfence/internal/python/syntax"
)

// declared calls visit for each name that the body of a class assigns.
func (m *machine) declared(c *class, visit func(name string, s *syntax.Assign)) {
	for _, s := range c.body {
		switch s := s.(type) {
		case *syntax.Define, *syntax.Literal:
			continue
		case *syntax.Assign:
			if name, ok := s.Targets[0].(*syntax.Name); ok && len(s.Targets) == 1 {
				visit(name.ID, s)
				continue
			}
		}
		m.Refuse("this statement in the body of %s", c.name)
	}
}

func (m *machine) fieldsOf(c *class) (fields []field) {
	m.declared(c, func(name string, s *syntax.Assign) {
		if !s.Annotated || slices.Contains(s.Annotations, "ClassVar") && c.kind != tupleClass {
			return
		}
		f := field{name: name, initial: c.find(name)}
		if described, ok := f.initial.(*field); ok {
			f.initial, f.factory = described.initial, described.factory
			m.set(c.attributes.cell(name), orElse(f.initial, unbound{}))
		}
		m.Spend(len(fields))
		misplaced := len(fields) > 0 && fields[len(fields)-1].optional() && !f.optional()
		mutable := is[*list](f.initial) || is[*dict](f.initial) || is[*array](f.initial) || is[*object](f.initial)
		if misplaced || mutable || c.kind == tupleClass && name[0] == '_' ||
			slices.ContainsFunc(fields, func(g field) bool { return g.name == name }) {
			m.Refuse("the field %s of %s", name, c.name)
		}
		fields = append(fields, f)
	})
	return fields
}

func (f field) optional() bool { return f.initial != nil || f.factory != nil }

func (m *machine) makeMembers(c *class) {
	c.byName = m.newDict(tuple{})
	next := 1.0
	m.declared(c, func(name string, s *syntax.Assign) {
		v := c.attributes.get(name)
		if is[automatic](v) && next > 0 && c.mixin != "str" {
			v = m.Const(number.Int, next)
		}
		x, isNumber := v.(num)
		isInt := isNumber && x.Kind == number.Int && x.Node.IsConst()
		next = max(next, 1)
		if !isInt || x.Lo+1 < next {
			next = -1
		} else {
			next = x.Lo + 1
		}
		fits := isInt || c.mixin != "int" && (isNumber || is[string](v) || is[tuple](v))
		if s.Value == nil || name[0] == '_' || c.mixin != "" && c.mixin != typeName(v) || !fits {
			m.Refuse("the member %s of %s", name, c.name)
		}
		i := slices.IndexFunc(c.members, func(other value) bool { return m.flow.Decide(m.itemsEqual(other.(*member).value, v)) })
		if i < 0 {
			i, c.members = len(c.members), append(c.members, &member{c, name, v})
		}
		m.set(c.attributes.cell(name), c.members[i])
		m.insert(c.byName, name, c.members[i])
	})
}

func (m *machine) memberFor(c *class, v value) value {
	return m.flow.Block(func(found *flow.Join) value {
		for _, candidate := range c.members {
			matches := m.either(m.itemsEqual(candidate.(*member).value, v), func() *graph.Node { return m.identical(candidate, v) })
			m.flow.When(matches, func() { m.flow.Leave(found, candidate) })
		}
		return m.fail("ValueError", "%s is not a valid %s", m.describe(v), c.name)
	})
}

func (m *machine) fieldValues(c *class, args []value, keywords []keyword) tuple {
	signature := &syntax.Func{Name: c.name}
	for _, f := range c.fields {
		signature.Params = append(signature.Params, syntax.Param{Name: f.name, KeywordOnly: c.keywordOnly})
	}
	values, _, _ := m.bind(signature, args, keywords)
	for i, f := range c.fields {
		switch {
		case values[i] != nil:
		case f.initial != nil:
			values[i] = f.initial
		case f.factory != nil:
			values[i] = m.invoke(f.factory)
		default:
			m.fail("TypeError", "%s() missing a required argument: '%s'", c.name, f.name)
		}
	}
	return values
}

func (m *machine) fieldsIn(o *object) tuple {
	return tupleOf(o.class.fields, func(f field) value { return m.attribute(o, f.name) })
}

func (m *machine) objectsEqual(x, y *object) *graph.Node {
	if x.class == namespaceClass {
		m.Refuse("== between namespaces")
	} else if x.class != y.class || x.class.kind != dataClass {
		return m.Graph.Bool(false)
	}
	return m.allEqual(m.fieldsIn(x), m.fieldsIn(y))
}

// replacing is "dataclasses.replace" and the "_replace" of a named tuple.
func (m *machine) replacing(v value, changes []keyword) value {
	c := classOf(v)
	if c == nil || c.kind != dataClass && c.kind != tupleClass {
		m.Refuse("replacing the fields of a %s", typeName(v))
	}
	keywords := slices.Clone(changes)
	for _, f := range c.fields {
		if !slices.ContainsFunc(changes, func(k keyword) bool { return k.name == f.name }) {
			keywords = append(keywords, keyword{f.name, m.attribute(v, f.name)})
		}
	}
	if len(keywords) != len(c.fields) {
		m.Refuse("replacing a field that %s does not have", c.name)
	}
	return m.instantiate(c, nil, keywords)
}

func (m *machine) dataclass(v value, options dataOptions) value {
	c, ok := v.(*class)
	if !ok || c.kind != plainClass || c.base != objectClass || c.find("__init__") != nil {
		m.Refuse("a dataclass with a base or its own __init__")
	}
	made := *c // classes are not in cells, so the undecorated one must stay as it is
	made.kind, made.dataOptions, made.fields = dataClass, options, m.fieldsOf(c)
	return &made
}

func (m *machine) namedTuple(name, names value) value {
	if s, ok := names.(string); ok {
		names = m.invoke(m.attribute(strings.ReplaceAll(s, ",", " "), "split"))
	}
	c := &class{name: m.describe(name), base: namedTupleClass, kind: tupleClass, attributes: m.newNamespace()}
	for _, item := range m.items(names) {
		s, ok := item.(string)
		if !ok || s == "" || !is[string](name) {
			m.Refuse("a named tuple with these names")
		}
		c.body = append(c.body, &syntax.Assign{Targets: []syntax.Expr{&syntax.Name{ID: s}}, Annotated: true})
	}
	c.fields = m.fieldsOf(c)
	return c
}
