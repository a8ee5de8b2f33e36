package compile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/python/compile/flow"
	"github.com/ringfence/ringfence/internal/python/compile/number"
	"github.com/ringfence/ringfence/internal/python/envspec"
	"github.com/ringfence/ringfence/internal/python/syntax"
)

// A unit is a module whose source is at hand.
type unit struct {
	file    string
	globals *namespace
}

// A description makes the objects of an [envspec.Env], each when it is first needed. The data may
// come from a certificate, so nothing in it is taken to be well formed.
type description struct {
	*machine
	objects []envspec.Object
	values  []value
	places  map[value]int       // of the values that have an identity
	homes   map[*flow.Cell]home // of the cells that can hold state
}

// A home is where a cell lies among the described objects.
type home struct {
	object          int
	attribute, name string
}

func (m *machine) newDescription(objects []envspec.Object) *description {
	return &description{m, objects, make([]value, len(objects)), map[value]int{}, map[*flow.Cell]home{}}
}

// used returns the objects with all that has not been needed left opaque.
func (d *description) used() []envspec.Object {
	objects := make([]envspec.Object, len(d.objects))
	for i, v := range d.values {
		if v != nil {
			objects[i] = d.objects[i]
		}
	}
	return objects
}

func (d *description) require(ok bool) {
	if !ok {
		d.giveUp("the description of the environment is malformed")
	}
}

// value returns object i. The name says how it was come by, for messages.
func (d *description) value(i int, name string) value {
	defer d.descend()()
	d.require(i >= -1 && i < len(d.objects))
	if i < 0 {
		return opaque(name + ", whose source was not read")
	}
	if d.values[i] == nil {
		d.values[i] = d.make(i, d.objects[i], name)
	}
	return d.values[i]
}

// enter notes an object that has an identity, before anything that it holds can lead back to it.
func (d *description) enter(i int, v value) { d.values[i], d.places[v] = v, i }

func (d *description) items(o envspec.Object, name string, least int) tuple {
	d.require(len(o.Items) >= least)
	items := make(tuple, len(o.Items))
	for j, i := range o.Items {
		items[j] = d.value(i, name+"["+strconv.Itoa(j)+"]")
		if what, ok := items[j].(opaque); ok {
			d.giveUp(string(what))
		}
	}
	return items
}

func (d *description) make(i int, o envspec.Object, name string) value {
	if kind, ok := kindNamed(o.Type); ok {
		return d.parse(kind, o.Text)
	}
	switch o.Type {
	case envspec.None:
		return none{}
	case envspec.String:
		return o.Text
	case envspec.Bytes:
		return syntax.Bytes(o.Text)
	case envspec.Tuple:
		return d.items(o, name, 0)
	case envspec.Range:
		return d.call(library["range"], d.items(o, name, 3), nil)
	case envspec.Slice:
		return (*slice)(d.items(o, name, 3))
	case envspec.List, envspec.Deque, envspec.Dict, envspec.Set, envspec.FrozenSet, envspec.Array:
		return d.container(i, o, name)
	case envspec.Labels:
		d.require(sizeOf(o.Shape) == len(o.Items) && len(o.Shape) > 0 && slices.Min(o.Shape) > 0)
		return &labels{d.items(o, name, 0), o.Shape}
	case envspec.Dtype:
		if kind, ok := kindNamed(o.Kind); ok {
			return dtype(kind)
		}
	case envspec.Generator:
		return d.unseeded(o.Kind)
	case envspec.Library:
		if o.Text == logger {
			return module(logger)
		}
		return cmp.Or(library["import "+o.Text], d.builtinNamed(o.Text), value(opaque(o.Text)))
	case "":
	default:
		return d.code(i, o, name)
	}
	if what := cmp.Or(o.Text, o.Kind, name); what != name {
		return opaque(name + ", which is " + what)
	}
	return opaque(name)
}

func (d *description) parse(kind number.Kind, text string) num {
	x, err := strconv.ParseFloat(text, 64)
	d.require(err == nil && (kind.IsFloat() || x < 1<<63 && x == float64(int64(x))))
	return d.Const(kind, x)
}

func (d *description) container(i int, o envspec.Object, name string) value {
	cell := &flow.Cell{Phase: importing}
	d.homes[cell] = home{object: i, name: name}
	var contents tuple
	switch o.Type {
	case envspec.List:
		d.enter(i, &list{cell: cell})
		contents = d.items(o, name, 0)
	case envspec.Deque:
		d.enter(i, &list{cell, new(max(int(d.parse(number.Int, o.Text).Lo), unlimited))})
		contents = d.items(o, name, 0)
	case envspec.Array:
		kind, ok := kindNamed(o.Kind)
		if !ok {
			return opaque(name + ", which is an array of " + o.Kind)
		}
		contents = tupleOf(strings.Fields(o.Text), func(text string) num { return d.parse(kind, text) })
		d.require(len(contents) == sizeOf(o.Shape) && !slices.ContainsFunc(o.Shape, func(n int) bool { return n < 0 }))
		d.enter(i, &array{cell, counting(len(contents)), o.Shape, kind})
	case envspec.Dict:
		d.enter(i, &dict{cell, o.Type, library[o.Text]})
		d.require(len(o.Items)%2 == 0)
		for pair := range slices.Chunk(o.Items, 2) {
			key := d.value(pair[0], name)
			contents = append(contents, tuple{key, d.value(pair[1], name+"["+spell(key)+"]")})
		}
	default:
		d.enter(i, &dict{cell: cell, kind: o.Type})
		contents = tupleOf(d.items(o, name, 0), func(key value) tuple { return tuple{key, none{}} })
	}
	if o.Frozen {
		cell.Phase = frozen
	}
	cell.Init(contents)
	return d.values[i]
}

// namespace returns the attributes of an object. Each name follows the prefix.
func (d *description) namespace(i int, prefix string) *namespace {
	attributes := d.objects[i].Attributes
	n := &namespace{cells: map[string]*flow.Cell{}, phase: importing}
	n.given = func() []string { return slices.Collect(maps.Keys(attributes)) }
	n.fill = func(cell *flow.Cell, name string) {
		if kind := d.objects[i].Type; kind == envspec.Instance || kind == envspec.Module {
			d.homes[cell] = home{i, name, prefix + name}
		}
		if j, ok := attributes[name]; ok {
			cell.Init(d.value(j, prefix+name))
		}
	}
	return n
}

// described returns an item of an object, which must be of a given type.
func described[T any](d *description, o envspec.Object, item int) T {
	d.require(item < len(o.Items))
	v, ok := d.value(o.Items[item], "").(T)
	if !ok {
		d.giveUp(cmp.Or(o.Text, "an object") + " is of a class that cannot be compiled")
	}
	return v
}

// code makes a module, a function, a class, or an instance of one.
func (d *description) code(i int, o envspec.Object, name string) value {
	switch o.Type {
	case envspec.Module:
		d.enter(i, &unit{o.Text, d.namespace(i, "")})
	case envspec.Function:
		return d.function(i, o)
	case envspec.Method:
		items := d.items(o, name, 2)
		d.enter(i, &method{items[0], items[1]})
	case envspec.Dispatcher:
		return d.dispatcher(o)
	case envspec.Property:
		items := append(d.items(o, name, 1), nil)
		return &descriptor{o.Kind, items[0], items[1]}
	case envspec.Class:
		d.class(i, o)
	case envspec.Instance:
		c := namespaceClass
		if len(o.Items) != 1 || !same(d.value(o.Items[0], ""), library[c.name]) {
			c = described[*class](d, o, 0)
		}
		d.enter(i, &object{c, d.namespace(i, name+".")})
	case envspec.Record:
		r := &record{described[*class](d, o, 0), d.items(o, name, 1)[1:]}
		d.require(len(r.items) == len(r.class.fields))
		return r
	case envspec.Member:
		if c := described[*class](d, o, 0); d.values[i] == nil { // making the class makes its members
			d.enter(i, &member{c, o.Text, d.items(o, name, 2)[1]})
		}
	default:
		return opaque(name + ", which is a " + o.Type)
	}
	return d.values[i]
}

// dispatcher is a function under "functools.singledispatch", called on an instance of a described class.
func (d *description) dispatcher(o envspec.Object) value {
	d.require(len(o.Items)%2 == 0)
	return &builtin{o.Text, "_ * **", func(m *machine, a []value) value {
		for _, c := range classOf(m.pick(a[0])).lineage() {
			for pair := range slices.Chunk(o.Items, 2) {
				if place, ok := d.places[c]; ok && place == pair[0] {
					return m.call(d.value(pair[1], o.Text), m.concat(a[:1], a[1].(tuple)), a[2].([]keyword))
				}
			}
		}
		panic(m.refusal("%s of a %s", o.Text, typeName(m.pick(a[0]))))
	}}
}

func (d *description) class(i int, o envspec.Object) {
	c := &class{name: o.Text, base: objectClass, attributes: d.namespace(i, o.Text+"."), order: []*class{}}
	d.enter(i, c)
	for j := range o.Items {
		c.order = append(c.order, described[*class](d, o, j))
	}
	switch o.Kind {
	case "exception":
		c.kind = exceptionClass
	case "dataclass", "namedtuple":
		c.kind, c.frozen = dataClass, o.Frozen
		if o.Kind == "namedtuple" {
			c.kind = tupleClass
		}
		for _, name := range o.Names {
			// A field with no default here may have one that a factory makes.
			c.fields = append(c.fields, field{name: name, initial: c.find(name)})
			if f := &c.fields[len(c.fields)-1]; f.initial == nil {
				f.factory = opaque("the default of the field " + name)
			}
		}
	case "enum", "int enum":
		c.kind, c.mixin = enumClass, strings.TrimSpace(strings.TrimSuffix(o.Kind, "enum"))
		var byName tuple
		for _, name := range o.Names {
			member, ok := c.find(name).(*member)
			d.require(ok)
			c.members, byName = append(c.members, member), append(byName, tuple{name, member})
		}
		c.byName = &dict{cell: &flow.Cell{Phase: frozen}, kind: "dict"}
		c.byName.cell.Init(byName)
	}
}

func (d *description) function(i int, o envspec.Object) value {
	module := described[*unit](d, o, 0)
	definition, err := parseFunction(module.file, o)
	if err != nil {
		return opaque(fmt.Sprintf("a function whose source cannot be read (%v)", err))
	}
	free := map[string]bool{}
	for name := range o.Attributes {
		free[name] = true
	}
	closure := &scope{Scope: &syntax.Scope{Locals: free}, namespace: d.namespace(i, ""), unit: module, captured: true}
	fn := &function{Func: definition, defaults: make([]value, len(definition.Params)), closure: closure}
	d.enter(i, fn)
	if c, ok := closure.get("__class__").(*class); ok { // for "super()"
		fn.closure = d.newScope(&syntax.Scope{}, closure)
		fn.closure.class = c
	}
	d.require(len(o.Items) == 1+len(fn.defaults))
	for j, item := range o.Items[1:] {
		if item >= 0 {
			fn.defaults[j] = d.value(item, "the default of "+definition.Params[j].Name)
		}
	}
	return fn
}

// parseFunction reads a function at its own lines, under a heading that gives its names their meaning.
func parseFunction(file string, o envspec.Object) (*syntax.Func, error) {
	heading, nested := "", strings.TrimLeft(o.Text, " \t") != o.Text
	if nested && o.Kind != "" {
		heading = "class " + o.Kind + ":"
	} else if nested {
		heading = "def _(" + strings.Join(slices.Sorted(maps.Keys(o.Attributes)), ", ") + "):"
	}
	text := heading + strings.Repeat("\n", min(max(o.Line-1, 0), source.MaxSize)) + o.Text
	module, err := syntax.Parse(source.File{Name: file, Text: text})
	if err != nil {
		return nil, err
	}
	for body := module.Body; len(body) == 1; nested = false {
		var node any = body[0]
		if define, ok := node.(*syntax.Define); ok {
			node = define.Value
		}
		body = nil
		switch node := node.(type) {
		case *syntax.Class:
			body = node.Body
		case *syntax.Func:
			if !nested {
				return node, nil
			}
			body = node.Body
		}
	}
	return nil, fmt.Errorf("%s:%d: no function begins here", file, o.Line)
}

func (h home) compare(other home) int {
	return cmp.Or(cmp.Compare(h.object, other.object), cmp.Compare(h.attribute, other.attribute))
}
