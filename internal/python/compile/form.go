package compile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ringfence/ringfence/internal/ir/graph"
	"github.com/ringfence/ringfence/internal/python/compile/flow"
	"github.com/ringfence/ringfence/internal/python/compile/number"
	"github.com/ringfence/ringfence/internal/python/envspec"
	"github.com/ringfence/ringfence/sim"
)

// A shape covers all that one place in an environment has been seen to hold between steps. It only
// ever widens: a constant becomes a variable, a new form is added, or it gives up and is lost.
type shape struct {
	name  string // such as "self.state[0]", which also names its variable
	forms []*form
	isSet bool // it is the contents of a set
	lost  bool // numbers cannot stand for it, so no step may read it
}

// A form is one type of thing in a place. Each but a shape's first has a flag among the variables.
type form struct {
	example value
	flag    string
	parts   []*shape // the items of a tuple, or else the contents of a new container
	shared  bool     // another place holds it too, so it must not change
}

// maxShapes bounds the containers of one place, such as the lengths of a list that grows.
const maxShapes = 12

// A heap finds the shapes of an environment's state, and moves between objects and variables.
type heap struct {
	*description
	cells     []*flow.Cell // the described ones that some reset or step writes
	shapes    map[*flow.Cell]*shape
	variables []*stateVariable
	named     map[string]*stateVariable
	widened   bool
	hasty     bool // see patientRounds

	firstInput int
	seen       map[any]*form // the new containers met so far, by their cells or namespaces
	inside     map[any]bool  // those being taken apart
	nodes      map[*stateVariable]*graph.Node
}

// A stateVariable is one number of an environment's state.
type stateVariable struct {
	sim.Variable
	input     *graph.Node
	isFlag    bool
	isCounter bool // some form reads it as an integer
}

func (h *heap) newVariable(name string, isFlag bool) {
	if h.named[name] != nil {
		return
	}
	if len(h.variables) == 4*sim.MaxComponents {
		h.Refuse("a state of more than %d numbers", len(h.variables))
	}
	v := &stateVariable{Variable: sim.Variable{Name: name, Kind: sim.Integer}, isFlag: isFlag}
	v.input = h.Graph.Input(h.firstInput + len(h.variables))
	h.variables, h.named[name], h.widened = append(h.variables, v), v, true
}

// capture widens the shapes to cover the state as it is now, and returns each variable's value in it.
func (h *heap) capture() map[*stateVariable]*graph.Node {
	var more []*flow.Cell
	for cell, line := range h.lasting {
		if _, ok := h.homes[cell]; !ok {
			h.line = line
			h.Refuse("state that is kept in a closure")
		} else if h.shapes[cell] == nil {
			more = append(more, cell)
		}
	}
	slices.SortFunc(more, func(x, y *flow.Cell) int { return h.homes[x].compare(h.homes[y]) })
	for _, cell := range more {
		name := h.homes[cell].name
		for slices.ContainsFunc(h.cells, func(c *flow.Cell) bool { return h.shapes[c].name == name }) {
			name += "'" // a global of another module, or the first object that an attribute held
		}
		h.cells, h.shapes[cell], h.widened = append(h.cells, cell), &shape{name: name}, true
		h.shapes[cell].isSet = isSet(h.values[h.homes[cell].object])
	}
	h.seen, h.inside, h.nodes = map[any]*form{}, map[any]bool{}, map[*stateVariable]*graph.Node{}
	for _, cell := range h.cells {
		if s := h.shapes[cell]; !s.lost {
			h.cover(s, cell.Get(), h.Graph.Bool(true))
		}
	}
	return h.nodes
}

// record sets a variable, if there is one of this name, where a condition holds.
func (h *heap) record(name string, when, x *graph.Node) {
	if v := h.named[name]; v != nil {
		if h.nodes[v] == nil {
			h.nodes[v] = h.Graph.Const(0)
		}
		h.nodes[v] = h.Graph.Apply(graph.Select, when, x, h.nodes[v])
	}
}

func (h *heap) lose(s *shape) { s.lost, h.widened = true, true }

// cover widens a shape to cover the value that its place has where a condition holds.
func (h *heap) cover(s *shape, v value, when *graph.Node) {
	defer h.descend()()
	v = h.narrow(v)
	if c, ok := v.(*choice); ok && every(c, is[*array]) && h.coverAlike(s, c, when) {
		return
	}
	for _, o := range h.options(v) {
		f := h.formOf(s, o.value)
		if f == nil {
			return
		}
		when := h.And(when, o.when)
		h.record(f.flag, when, h.Graph.Const(1))
		if x, ok := o.value.(num); ok {
			h.coverNumber(s, f, x, when)
		} else {
			h.coverParts(s, f, o.value, when)
		}
	}
	if x, ok := whole(v); ok && is[*choice](v) { // one node for all its kinds
		h.record(s.name, when, h.real(x).Node)
	}
}

// coverAlike covers a choice of new arrays of one form by their merged elements, which are then the
// very nodes that an observation of them has. It reports whether they are of one form.
func (h *heap) coverAlike(s *shape, c *choice, when *graph.Node) bool {
	f := h.formOf(s, c.options[0].value)
	if f == nil || len(f.parts) == 0 || some(c, func(v value) bool { return h.formOf(s, v) != f }) {
		return false
	}
	for _, o := range c.options {
		h.noteSharing(f, o.value)
	}
	h.cover(s, h.snapshot(c), when)
	return true
}

func (h *heap) coverNumber(s *shape, f *form, x num, when *graph.Node) {
	if x.Kind.IsBool() {
		x = number.Condition(x.Kind, h.flow.Simplify(x.Node))
	}
	if !x.Node.IsConst() || x.Node != f.example.(num).Node {
		h.newVariable(s.name, false)
	}
	if v := h.named[s.name]; v != nil {
		v.isCounter = v.isCounter || x.Kind.IsInt()
		if x.Kind.IsFloat() {
			v.Kind = sim.Float64
		}
	}
	h.record(s.name, when, h.real(x).Node)
}

func (h *heap) coverParts(s *shape, f *form, v value, when *graph.Node) {
	if items, ok := v.(tuple); ok {
		variables := len(h.variables)
		for i, item := range items {
			h.cover(f.parts[i], item, when)
		}
		if h.hasty && len(h.variables) > variables {
			h.spread(f)
		}
		return
	}
	if len(f.parts) == 0 || f.parts[0].lost {
		return
	}
	if key := identity(v); key != nil {
		if h.inside[key] {
			h.lose(s)
			return
		}
		h.inside[key] = true
		defer delete(h.inside, key)
		h.noteSharing(f, v)
	}
	h.cover(f.parts[0], h.contents(v), when)
}

// spread makes a variable of each number in a tuple, and lets it be of any kind that another is.
func (h *heap) spread(f *form) {
	numbers := slices.DeleteFunc(slices.Clone(f.parts), func(s *shape) bool { return s.lost || !is[num](s.forms[0].example) })
	var kinds tuple
	for _, s := range numbers {
		for _, f := range s.forms {
			kinds = withKind(kinds, f.example)
		}
	}
	for _, s := range numbers {
		h.newVariable(s.name, false)
		for _, example := range kinds {
			h.formOf(s, example)
		}
	}
}

// noteSharing marks a container that a second place holds, or that is a view or a copy of a described one.
func (h *heap) noteSharing(f *form, v value) {
	share := func(f *form) { h.widened, f.shared = h.widened || !f.shared, true }
	if other := h.seen[identity(v)]; other != nil && other != f {
		share(f)
		share(other)
	}
	h.seen[identity(v)] = f
	if cell := cellOf(v); cell != nil && cell.Phase < stepping {
		share(f)
		h.widened = h.widened || h.homes[cell].name != "" && cell.Phase != frozen
		cell.Phase = frozen
	}
}

// identity returns what tells a mutable object from all others, or nil.
func identity(v value) any {
	if o, ok := v.(*object); ok {
		return o.attributes
	} else if cell := cellOf(v); cell != nil {
		return cell
	}
	return nil
}

func isSet(v value) bool { return typeName(v) == "set" || typeName(v) == "frozenset" }

func isFrozen(v value) bool {
	o, ok := v.(*object)
	return ok && o.attributes.phase == frozen || cellOf(v) != nil && cellOf(v).Phase == frozen
}

func (h *heap) contents(v value) value {
	switch v := v.(type) {
	case *record:
		return v.items
	case *array:
		return h.elements(v)
	case *object:
		var pairs tuple
		for _, name := range v.attributes.names() {
			pairs = append(pairs, tuple{name, v.attributes.get(name)})
		}
		return pairs
	}
	return cellOf(v).Get()
}

func (h *heap) isDescribed(v value) bool {
	if is[tuple](v) {
		return false
	}
	_, ok := h.places[v]
	return ok
}

// formOf returns the form of a value, which it may add, or nil if the shape is lost.
func (h *heap) formOf(s *shape, v value) *form {
	if s.lost {
		return nil
	}
	spelling, ok := h.spellForm(v)
	flag := s.name + " is " + spelling
	if i := slices.IndexFunc(s.forms, func(f *form) bool { return f.flag == flag }); i >= 0 {
		return s.forms[i]
	}
	if !ok || len(s.forms) >= maxForms || len(s.forms) >= maxShapes && !isScalar(v) {
		h.lose(s)
		return nil
	}
	f := &form{example: v, flag: flag}
	switch items, isTuple := v.(tuple); {
	case isTuple:
		for i := range items {
			f.parts = append(f.parts, &shape{name: partName(s.name, items, i)})
		}
	case !h.isDescribed(v) && (identity(v) != nil || is[*record](v)):
		f.parts = []*shape{{name: s.name, isSet: isSet(v)}}
	}
	if len(s.forms) > 0 {
		h.newVariable(flag, true)
	}
	s.forms, h.widened = append(s.forms, f), true
	return f
}

// partName names the value of a pair by its key, as in "self.stock['wood']", and any other item by its place.
func partName(name string, items tuple, i int) string {
	if key, ok := items[0].(string); ok && len(items) == 2 && i == 1 {
		return fmt.Sprintf("%s[%q]", name, key)
	}
	return name + "[" + strconv.Itoa(i) + "]"
}

// spellForm returns words that tell a form from all others, and whether numbers can stand for it.
func (h *heap) spellForm(v value) (string, bool) {
	if h.isDescribed(v) {
		return fmt.Sprint("object ", h.places[v]), true
	}
	switch v := v.(type) {
	case string:
		return strconv.Quote(v), true
	case unbound:
		return "unbound", true
	case generator:
		return "a " + v.class, true
	case tuple:
		return fmt.Sprint("of length ", len(v)), true
	case *array:
		return fmt.Sprint("an array of ", v.kind, v.shape), true
	case *list, *dict:
		example := h.exportExample(v)
		return strings.TrimSpace(fmt.Sprint("a ", example.Type, " ", example.Text)), true
	case *object, *record:
		return fmt.Sprint("an instance of object ", h.places[classOf(v)]), h.isDescribed(classOf(v))
	}
	return "a " + typeName(v), is[num](v) || is[none](v)
}

// install makes the state that the variables stand for. It calls stale when a step reads what is lost.
func (h *heap) install(stale func(*shape)) {
	for _, cell := range h.cells {
		s := h.shapes[cell]
		v := h.build(s, stale)
		if h.homes[cell].attribute == "" && is[opaque](v) {
			h.watch(cell, func() { stale(s) })
		} else {
			h.flow.Set(cell, v)
		}
	}
}

func (h *heap) build(s *shape, stale func(*shape)) (v value) {
	defer h.descend()()
	if s.lost {
		return opaque(s.name + ", which is kept between steps and is not a fixed set of numbers")
	}
	for i, f := range s.forms {
		built := h.buildForm(s, f, stale)
		if is[opaque](built) {
			h.lose(s)
			return built
		} else if i == 0 {
			v = built
		} else {
			v = h.Merge(h.Graph.Apply(graph.Less, h.Graph.Const(0), h.named[f.flag].input), built, v)
		}
	}
	return v
}

func (h *heap) buildForm(s *shape, f *form, stale func(*shape)) value {
	parts := tupleOf(f.parts, func(part *shape) value { return h.build(part, stale) })
	lost := slices.IndexFunc(parts, is[opaque])
	switch example := f.example.(type) {
	case num:
		if v := h.named[s.name]; v != nil {
			return h.ofKind(num{Node: v.input, Kind: number.Float, Range: number.Anything()}, example.Kind)
		}
	case tuple:
		if lost < 0 {
			return parts
		}
	case *list, *dict:
		if lost >= 0 { // it may still be added to
			made := h.refilled(example, tuple{}, f.shared)
			h.watch(cellOf(made), func() { stale(s) })
			return made
		}
	}
	switch {
	case lost >= 0:
		return parts[lost]
	case len(parts) > 0:
		return h.refilled(f.example, parts[0], f.shared)
	}
	return f.example
}

// refilled returns a new container like the example.
func (h *heap) refilled(example, contents value, shared bool) value {
	cell := h.newCell(contents)
	if shared {
		cell.Phase = frozen
	}
	switch example := example.(type) {
	case *list:
		return example.like(cell)
	case *dict:
		return example.like(cell)
	case *array:
		return &array{cell, counting(len(example.at)), example.shape, example.kind}
	}
	items, ok := contents.(tuple)
	if r, isRecord := example.(*record); isRecord && ok {
		return &record{r.class, items}
	}
	o := &object{classOf(example), h.newNamespace()}
	o.attributes.phase = cell.Phase
	for _, pair := range items {
		name, isName := pair.(tuple)[0].(string)
		ok = ok && isName
		o.attributes.cell(name).Init(pair.(tuple)[1])
	}
	if !ok {
		return opaque("an object whose attributes come and go")
	}
	return o
}

// export returns the places of the state, given the input that each variable has become, if any.
func (h *heap) export(inputs map[*stateVariable]int) (places []envspec.Place) {
	for _, cell := range h.cells {
		at := h.homes[cell]
		places = append(places, envspec.Place{Object: at.object, Attribute: at.attribute, Shape: h.exportShape(h.shapes[cell], inputs)})
	}
	return places
}

func (h *heap) exportShape(s *shape, inputs map[*stateVariable]int) envspec.Shape {
	input := func(name string) int {
		if i, ok := inputs[h.named[name]]; ok {
			return i
		}
		return -1
	}
	out := envspec.Shape{Number: input(s.name), Set: s.isSet}
	for i := 0; i < len(s.forms) && !s.lost; i++ {
		f := envspec.Form{Example: h.exportExample(s.forms[i].example), Flag: input(s.forms[i].flag)}
		if x, ok := s.forms[i].example.(num); ok && h.named[s.name] == nil {
			f.Example.Text = strconv.FormatFloat(x.Node.Value, 'g', -1, 64)
		}
		for _, part := range s.forms[i].parts {
			f.Parts = append(f.Parts, h.exportShape(part, inputs))
		}
		out.Forms = append(out.Forms, f)
	}
	return out
}

func (h *heap) exportExample(v value) envspec.Object {
	if h.isDescribed(v) {
		return envspec.Object{Type: envspec.Same, Items: []int{h.places[v]}}
	}
	switch v := v.(type) {
	case string:
		return envspec.Object{Type: envspec.String, Text: v}
	case none:
		return envspec.Object{Type: envspec.None}
	case unbound:
		return envspec.Object{Type: envspec.Unbound}
	case generator:
		return envspec.Object{Type: envspec.Generator, Kind: v.class}
	case *array:
		return envspec.Object{Type: envspec.Array, Kind: v.kind.String(), Shape: v.shape}
	case *list:
		if isDeque(v) {
			return envspec.Object{Type: envspec.Deque, Text: strconv.Itoa(*v.maxLength)}
		}
	case *dict:
		if factory, ok := v.factory.(*builtin); ok {
			return envspec.Object{Type: envspec.Dict, Text: factory.name}
		}
	case *object:
		return envspec.Object{Type: envspec.Instance, Items: []int{h.places[v.class]}}
	case *record:
		return envspec.Object{Type: envspec.Record, Items: []int{h.places[v.class]}}
	}
	return envspec.Object{Type: typeName(v)}
}
